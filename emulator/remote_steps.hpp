#pragma once

// What travels between an observer and a machine in another process: the steps that the observer wants, and
// the steps themselves.

#include "tilevm/emulator/observer.hpp"
#include "tilevm/support/packing.hpp"

namespace tilevm {

struct WantedSteps {
  // As the observer would answer.
  CycleSpan next_wanted(std::uint32_t core, Cycle from) const;

  Interest interest;
  // Both lists are in order.
  std::vector<std::uint32_t> cores;
  std::vector<CycleSpan> spans;
};

template <>
inline constexpr std::size_t packed_members<WantedSteps> = 3;

// Whether the observer stops a machine and looks into it, which it cannot do from another process.
bool is_debugger(Observer* observer);
WantedSteps steps_wanted_by(const Observer& observer, std::uint32_t cores);

void put_step(Packer& out, const Step& step, const Chip& chip);

// A step, and what it points to.
class ReceivedStep {
 public:
  const Step& get(Unpacker& in, const Chip& chip);

 private:
  Step step_;
  Operation operation_;
  std::vector<Effect> effects_;
};

}  // namespace tilevm
