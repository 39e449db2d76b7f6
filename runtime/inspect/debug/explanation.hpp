#pragma once

// The words in which both front ends speak of stops and breakpoints.

#include "tilevm/runtime/inspect/debug/controller.hpp"

namespace tilevm::debug {

// "DPU 0, tasklet 3, cycle 120".
std::string who_at(const Controller& controller, std::uint32_t core, std::uint32_t thread, Cycle cycle);
// Lines about the breakpoints and watchpoints that have been hit.
std::string explain(Controller& controller, const std::vector<Hit>& hits);
// "Breakpoint 2 at sum.c:10, tasklet 1, if total > 3".
std::string describe(const Controller& controller, const Breakpoint& breakpoint);

}  // namespace tilevm::debug
