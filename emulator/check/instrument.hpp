#pragma once

// Compiles the usual case of checking into the JIT's code. There an instruction whose registers are all
// defined costs a test of a mask, and an access calls a helper. Anything else leaves the code, so that the
// engine shows the instruction to the whole checker. The compiled code never makes a finding.

#include "tilevm/emulator/check/program_facts.hpp"
#include "tilevm/emulator/jit/ir/routine.hpp"

namespace tilevm::jit {
class Recorder;
}

namespace tilevm::check {

// The checker's words in a thread's array of registers, counted from the first of them.
enum CheckRegister : std::uint8_t {
  // The mask of the registers that have undefined bits.
  undefined_mask,
  // Where compiled code leaves an access's address for the helper.
  passed_address,
  // The masks of the registers whose last loaded value nothing has read, while it is still there and after it
  // has been overwritten. A read that is dropped in this way takes no part in races.
  unused_mask,
  dropped_mask,
  check_register_count
};

// What an instruction makes of the last two masks, for plain or symbolic words.
template <class Value>
std::pair<Value, Value> after_tracking_loads(const Site& site, Value unused, Value dropped) {
  const Word loaded = site.loaded();
  return {(unused & ~(site.reads | site.writes)) | loaded,
          (dropped | (unused & (site.writes & ~site.reads & ~loaded))) & ~loaded};
}

struct Instrumentation {
  // Where the CheckRegisters begin. Without `tracks_loads` only the first two exist.
  std::uint8_t first_register = 0;
  bool tracks_loads = false;
  // The guest's address is the JIT's plus `memory_origin`, within `address_mask`.
  Word memory_origin = 0;
  Word address_mask = ~0U;
  // The helper for an access of some size, whose argument is an AccessSite.
  jit::Helper::Function (*helper_for)(unsigned size, bool stores) = nullptr;
};

// Call once the instruction's accesses have been recorded, and before it calls a helper of its own. The site
// must outlive the code.
void instrument(jit::Recorder& recorder, const Site& site, const Instrumentation& how);

}  // namespace tilevm::check
