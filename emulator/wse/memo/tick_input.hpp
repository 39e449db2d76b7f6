#pragma once

// A tick's *input* is all that it depends on besides the PE's control state, so two ticks with the same state
// and the same input do the same. Every input has the neighbours' signals, the wait since the PE's last tick,
// the streams that are at their last turn, and the main thread's step. Anything else is a *detail*, such as
// an instruction's operands or the payload of a control wavelet. In a key, one id stands for step and
// details.

#include "tilevm/emulator/wse/memo/packed_pe.hpp"

namespace tilevm::wse {

// What the main thread does in a tick, if it is running.
enum class MainStep : std::uint8_t {
  // It is not due.
  waits,
  // It was due, but has run ahead instead.
  has_run_ahead,
  // The input has TaskState::served, by which the next task is chosen.
  ends_task,
  // Its instruction takes time and touches only data, so it matters to nothing else which one it is.
  works_on_data,
  // Its instruction may touch the control state, so the input has its address and operands.
  steers,
  // What its instruction does depends on more than an input can hold.
  is_unmemoisable,
};
static_assert(static_cast<DetailsId>(MainStep::is_unmemoisable) < Memo::first_details);

// What the instruction at the PE's pc amounts to. It is one of the last four MainSteps.
MainStep next_step_of(Pe& pe);

struct TickInput {
  TickKey key;
  MainStep step;
};

// Whether the signals bring a wavelet for which the state's view of the setup is not enough.
inline bool reach_beyond_view(const ControlState& state, Signals signals) {
  return !state.has_whole_setup && signals.have_wavelet() && std::ranges::any_of(signals, [&](Signal signal) {
    return signal.is_control() ||
           (signal.has_wavelet() && (state.colours_in_play >> signal.colour() & 1) == 0);
  });
}

// Gives the ids of details. It belongs to one host thread, and spares that the memo's lock for recent ones.
class DetailsCache {
 public:
  explicit DetailsCache(Memo& memo) : memo_(memo), recent_(std::size_t{1} << bits) {}

  // For a tick whose only details are those of the main thread's step.
  DetailsId id_of_step(MainStep step, Pe& pe, const PackedPe& packed);

  // The details that a tick has besides those.
  struct Others {
    // By side, those of the signals that have one.
    std::array<std::uint64_t, 4> of_signals{};
    // The payload of the control wavelet that a stream is to send.
    std::uint64_t command = 0;
    // The whole setup, if the signals reach beyond the view.
    const Setup* setup = nullptr;
  };
  DetailsId id_of(DetailsId step, const Others& others);

 private:
  static constexpr unsigned bits = 12;

  DetailsId id_of_vector_operation(Pe& pe, const Operation& op, std::uint64_t setup);
  template <std::size_t size>
  DetailsId id_of_words(const std::array<std::uint64_t, size>& words);

  Memo& memo_;
  std::vector<KnownDetails> recent_;
};

}  // namespace tilevm::wse
