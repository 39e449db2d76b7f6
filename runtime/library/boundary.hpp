#pragma once

// What the library's two classes share behind the public header.

#include "tilevm/isa/image.hpp"
#include "tilevm/runtime/machine/request.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/tilevm.hpp"

namespace tilevm {

struct Kernel::Built {
  std::shared_ptr<const Image> image;
  std::optional<std::uint32_t> cores;
  std::string warnings;
  // KernelOptions::machine, which wins over the environment, and names the plug-ins.
  MachineRequest machine;
};

// Runs the work and turns an Error, which is not part of the public interface, into a UsageError.
auto with_public_errors(auto work) {
  try {
    return work();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace tilevm
