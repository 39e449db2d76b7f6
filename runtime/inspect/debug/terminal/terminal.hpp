#pragma once

#include "tilevm/runtime/inspect/debug/front_end.hpp"

namespace tilevm::debug {

// The front end that reads commands from a script or, if its name is empty, from standard input. Throws Error
// if the script cannot be read.
std::unique_ptr<FrontEnd> make_terminal(const std::string& script);

}  // namespace tilevm::debug
