#pragma once

// What depends on the host that the JIT is running on.

#include <memory>
#include <string_view>

#include "tilevm/emulator/jit/driver/machine_code.hpp"

namespace tilevm::jit {

struct Routine;

// The best that the fast engine can do here: "native x86-64-v3", "native AArch64" or "interpreter".
std::string_view host_tier();

bool host_has_emitter();

// `compile` with the host's emitter, which must exist.
std::unique_ptr<MachineCode> compile_for_host(const Routine& routine, std::uint32_t overrun);

// A thread calls this between finding code that another may have compiled, and running it.
void synchronise_with_new_code();

}  // namespace tilevm::jit
