#include "tilevm/emulator/jit/tally.hpp"

#include <algorithm>
#include <utility>

#include "tilevm/emulator/jit/driver/machine_code.hpp"

namespace tilevm::jit {

std::uint64_t* Tally::counters_of(const MachineCode& code) {
  const auto known = std::ranges::find(compiled_, &code, &Compiled::code);
  if (known != compiled_.end()) return known->counters.data();
  const std::vector<std::uint64_t> zeros(code.counted.size());
  return compiled_.emplace_back(Compiled{&code, zeros, zeros}).counters.data();
}

void Tally::save() {
  saved_ = own_;
  for (Compiled& each : compiled_) each.saved = each.counters;
}

// Runners point into the counters, which must therefore stay where they are.
void Tally::restore() {
  std::ranges::copy(saved_, own_.begin());
  for (Compiled& each : compiled_) std::ranges::copy(each.saved, each.counters.begin());
}

std::span<const std::uint64_t> Tally::totals() {
  for (Compiled& each : compiled_)
    for (std::size_t counter = 0; counter < each.counters.size(); ++counter)
      if (const std::uint64_t passes = std::exchange(each.counters[counter], 0); passes != 0)
        for (const std::uint32_t address : each.code->counted[counter]) own_[address] += passes;
  return own_;
}

}  // namespace tilevm::jit
