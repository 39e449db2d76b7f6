#pragma once

// All that a tick depends on besides the PE's control state. Two ticks with the same state and the same input
// do the same, so the two are the key of a transition.

#include "tilevm/emulator/wse/memo/transition.hpp"

namespace tilevm::wse {

// What the instruction at the PE's pc amounts to. It is one of the last four MainSteps.
MainStep next_step_of(Pe& pe);

// Whether the tick's input must have the PE's whole setup.
inline bool reaches_beyond_view(const ControlState& state, const Occasion& occasion) {
  if (state.has_whole_setup) return false;
  if (occasion.step == MainStep::steers) return true;
  return occasion.signals.have_wavelet() && std::ranges::any_of(occasion.signals, [&](Signal signal) {
           return signal.is_control() ||
                  (signal.has_wavelet() && (state.colours_in_play >> signal.colour() & 1) == 0);
         });
}

class TickInput {
 public:
  // `waited` is the cycles since the one from which the state counts its times. `last_turns` has a bit for
  // each seat whose stream has only one turn left.
  TickInput(const ControlState& state, Cycle waited, Signals signals, MainStep step = MainStep::waits,
            std::uint8_t last_turns = 0)
      : occasion_{signals, static_cast<std::uint16_t>(std::min<Cycle>(waited, state.longest_wait)), step,
                  last_turns} {}

  // Anything else is a *detail*, such as the payload of a control wavelet.
  void add(std::uint64_t detail) {
    details_[size_++] = detail;
    sum_ = std::rotl(sum_, 7) + detail;
  }
  // Adds the address and the operands of the PE's next instruction, which must be one that steers.
  void add_instruction(Pe& pe);

  const Occasion& occasion() const { return occasion_; }
  std::span<const std::uint64_t> details() const { return {details_.data(), size_}; }

  bool is_that_of(const Transition& transition) const {
    if (transition.occasion != occasion_ || transition.details.size() != size_) return false;
    std::uint64_t differences = 0;
    for (std::size_t place = 0; place < size_; ++place)
      differences |= transition.details[place] ^ details_[place];
    return differences == 0;
  }

  std::uint32_t hash() const {
    constexpr std::uint64_t golden = 0x9e37'79b9'7f4a'7c15;
    const std::uint32_t rest = std::bit_cast<std::array<std::uint32_t, 3>>(occasion_).back();
    const std::uint64_t mixed = (std::bit_cast<std::uint64_t>(occasion_.signals) + sum_) * golden;
    return (std::rotl(mixed, 32) + rest) * golden >> 32;
  }

 private:
  void add_dsr(const Dsr& dsr);

  Occasion occasion_;
  std::size_t size_ = 0;
  std::uint64_t sum_ = 0;
  // Those of four signals, a command to send, a setup, an instruction and three DSRs.
  std::array<std::uint64_t, 4 + 1 + 1 + 1 + 3 * sizeof(Dsr) / 8> details_;
};

}  // namespace tilevm::wse
