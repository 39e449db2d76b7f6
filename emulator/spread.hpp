#pragma once

// Under `tilevm mpi`, a host's machines are *spread*: their cores live in the processes that MPI has started,
// and the host holds only proxies. The folder `spread` implements this, and docs/clusters.md describes it.

#include "tilevm/emulator/machine.hpp"

namespace tilevm::spread {

// Whether this process runs under `tilevm mpi`.
bool is_active();
// Whether a call has found that the processes have ended, because one died or the user interrupted them.
bool is_cut_off();

// What tilevm::make_machine then gives. Throws Error.
std::unique_ptr<Machine> make_proxy(std::shared_ptr<const Image> image, std::uint32_t cores);

}  // namespace tilevm::spread
