#include "tilevm/emulator/jit/host.hpp"

#include <atomic>

#include "tilevm/emulator/jit/arm64/emitter.hpp"
#include "tilevm/emulator/jit/driver/driver.hpp"
#include "tilevm/emulator/jit/x64/emitter.hpp"

namespace tilevm::jit {
namespace {

struct HostTier {
  std::string_view name = "interpreter";
  EmitterFactory make_emitter = nullptr;
};

HostTier best_tier() {
#if defined(__x86_64__)
  if (x64::host_is_supported()) return {"native x86-64-v3", x64::make_emitter};
  return {};
#elif defined(TILEVM_ARM64_EMITTER)
  return {"native AArch64", arm64::make_emitter};
#else
  return {};
#endif
}

// A routine is counted before it is published, so a thread that has found it reads a count that includes it.
std::atomic<std::uint64_t> routines_compiled = 0;

}  // namespace

std::string_view host_tier() { return best_tier().name; }

bool host_has_emitter() { return best_tier().make_emitter != nullptr; }

std::unique_ptr<MachineCode> compile_for_host(const Routine& routine, std::uint32_t overrun) {
  std::unique_ptr<MachineCode> code = compile(routine, overrun, best_tier().make_emitter);
  ++routines_compiled;
  return code;
}

// An AArch64 core may fetch instructions ahead of the load that told it of them, and `isb` discards those. It
// is slow, so a thread runs it only if something has been compiled since its last one.
void synchronise_with_new_code() {
#if defined(__aarch64__)
  thread_local std::uint64_t routines_seen = 0;
  const std::uint64_t count = routines_compiled.load(std::memory_order_acquire);
  if (std::exchange(routines_seen, count) != count) asm volatile("isb" ::: "memory");
#endif
}

}  // namespace tilevm::jit
