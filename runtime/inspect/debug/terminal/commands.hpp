#pragma once

// The commands that a user types.

#include "tilevm/runtime/inspect/debug/controller.hpp"
#include "tilevm/runtime/inspect/values/completion.hpp"

namespace tilevm::debug {

struct Reply {
  enum class Then : std::uint8_t {
    prompt,
    // The launch is over. The host goes on, and the debugger stops at its next launch or at a breakpoint
    // there.
    next_launch,
    next_breakpoint,
    quit
  };

  std::string text;
  Then then = Then::prompt;
};

// Carries out one line. Throws Error.
Reply run_command(Controller& controller, std::string_view line);

// What could finish the last word of a line.
values::Completions complete_command(Controller& controller, std::string_view line);

}  // namespace tilevm::debug
