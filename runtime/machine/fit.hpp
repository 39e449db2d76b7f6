#pragma once

#include <memory>

#include "tilevm/isa/image.hpp"
#include "tilevm/runtime/machine/request.hpp"

namespace tilevm {

// The image with the request's keys laid over its own chip. Throws Error if it would have to be built again.
std::shared_ptr<const Image> with_keys_of(const MachineRequest& request, std::shared_ptr<const Image> image);

// Makes a built image ready to run: does that, and gives each custom instruction its plug-in's meaning.
// Throws Error also if the image needs a plug-in that is not given.
std::shared_ptr<const Image> fit_to_machine(std::shared_ptr<const Image> image, const MachineRequest& request,
                                            Diagnostics& warnings);
// The same for a host program, which prints the warnings.
std::shared_ptr<const Image> fit_to_machine(std::shared_ptr<const Image> image,
                                            const MachineRequest& request);

}  // namespace tilevm
