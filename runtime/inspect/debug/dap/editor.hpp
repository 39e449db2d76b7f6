#pragma once

#include "tilevm/runtime/inspect/debug/front_end.hpp"

namespace tilevm::debug {

// The front end that speaks the Debug Adapter Protocol. For each launch it connects to `tilevm dap` at the
// socket, which first repeats the editor's configuration and then passes on its requests.
std::unique_ptr<FrontEnd> make_editor(std::string socket_path);

}  // namespace tilevm::debug
