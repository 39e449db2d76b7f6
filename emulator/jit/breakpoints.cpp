#include "tilevm/emulator/jit/breakpoints.hpp"

#include "tilevm/emulator/jit/ir/lower.hpp"

namespace tilevm::jit {

const Program& Breakpoints::inserted_in(const Program& program, std::uint32_t first) const {
  const auto describe = [this, &program, first](Tier tier) {
    Guest guest = program.describe_(tier);
    guest.record = [this, first, record = std::move(guest.record)](Recorder& recorder,
                                                                   std::uint32_t address) {
      if (!contains(address - first)) return record(recorder, address);
      recorder.leave();
      return Recorded{};
    };
    return guest;
  };
  return versions_.try_emplace(&program, program.outline_, describe).first->second;
}

}  // namespace tilevm::jit
