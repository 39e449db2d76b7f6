#pragma once

#include "tilevm/runtime/inspect/debug/controller.hpp"

namespace tilevm::debug {

// How the user talks to a Controller.
class FrontEnd {
 public:
  enum class Parting : std::uint8_t {
    // The real run goes on, and the debugger follows its next launch.
    go_on,
    // The user has left.
    quit,
    // The same, after a command of a script has failed.
    quit_with_error
  };

  virtual ~FrontEnd() = default;

  // Takes a controller that has just been opened, and serves the user for as long as they stay in its run.
  virtual Parting attend(Controller& controller) = 0;
};

}  // namespace tilevm::debug
