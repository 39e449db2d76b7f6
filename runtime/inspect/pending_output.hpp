#pragma once

#include <functional>

#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

// Adds what one launch produced to the output of the whole run: text to files, costs to the profile, and
// findings to standard error. A DPU host's launches can run in any order, so everything that depends on their
// order is done here, and these are called in the order in which the host asked for the launches. The
// launch's machine may be gone by then.
using PendingOutput = std::function<void(Diagnostics& warnings)>;

}  // namespace tilevm
