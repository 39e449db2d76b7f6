#pragma once

// Compiles a routine to the host's machine code, through that host's emitter.

#include "tilevm/emulator/jit/driver/emitter.hpp"
#include "tilevm/emulator/jit/driver/machine_code.hpp"

namespace tilevm::jit {

// The code stops before the time `overrun` past its limit, unless a helper's own cost takes it further. No
// block, with a landing, may take longer than that. Null on a host that forbids generated code, and for a
// routine that is too long for the host's jumps.
std::unique_ptr<MachineCode> compile(const Routine& routine, std::uint32_t overrun,
                                     EmitterFactory make_emitter);

}  // namespace tilevm::jit
