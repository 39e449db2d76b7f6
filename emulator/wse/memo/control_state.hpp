#pragma once

// A PE's *control state* is all that decides what its streams, its task scheduler and its router do next. It
// leaves out the PE's place on the wafer, the cycle, how far its streams have come, and its *data*: memory,
// registers, DSRs, payloads and where the main thread stands. So the PEs of a stencil or a collective go
// through the same few control states, PE after PE and step after step.
//
// A control state counts its times from a cycle that each PE keeps for itself, as a rule that of its last
// tick. A time that has passed by then is 0.

#include <optional>
#include <vector>

#include "tilevm/emulator/wse/memo/wiring.hpp"

namespace tilevm::wse {

// A Lane without its wavelets.
struct LaneSetup {
  bool operator==(const LaneSetup& other) const { return std::memcmp(this, &other, sizeof other) == 0; }

  Route route;
  std::uint8_t input_positions = 0;
  std::array<Sides, 2> copied{};
  std::array<Sides, side_count> message_exits{};
  std::uint8_t first_message_side = 0;
  // The capacity of the pipe up the ramp, or 0 without one.
  std::uint8_t sending_capacity = 0;
};
static_assert(std::has_unique_object_representations_v<LaneSetup>);

// The part of a control state that seldom changes.
//
// Two PEs may differ in how they route some colours, and still do the same with another. So a state mostly
// has only a *view* of the PE's setup, which leaves out all but the colours in play. A tick that could depend
// on more has the whole setup in its input.
struct Setup {
  bool operator==(const Setup&) const = default;

  const Code* code = nullptr;
  Queues queues;
  // One for each of `listed_colours`, which leaves out the lanes that are as good as new.
  std::vector<LaneSetup> lanes;
  std::uint32_t message_colours = 0;
  bool has_swaps = false;
  std::uint8_t unmasked_exceptions = 0;
  std::uint8_t blocked_microthreads = 0;
  std::uint8_t main_priority = 0;

  // No memoised tick changes the rest, so the Pe itself stays right about these. They only tell states apart.
  std::array<std::uint16_t, task_count> task_entries{};
  std::vector<SparseWords::Entry> other_entries;
  std::uint16_t warned = 0;
  Sides outward_sides = 0;
  std::uint32_t listed_colours = 0;
  std::uint32_t host_colours = 0;
  std::uint32_t streaming_colours = 0;
  bool has_host_call = false;
};

// A lane's pipes are numbered by their sides, and its delivery pipe comes after those.
inline constexpr unsigned delivery_side = side_count;

struct QueuedWavelet {
  bool operator==(const QueuedWavelet&) const = default;

  std::uint8_t colour = 0;
  std::uint8_t side = 0;
  std::uint8_t arrival = 0;
  bool control = false;
  bool advances_switch = false;
  // A control wavelet's payload steers routers and names a task. For data this is 0.
  Word command = 0;
};

// The wavelets that the PE has sent over a link, and for which no credit has come back yet.
struct LinkLoad {
  bool operator==(const LinkLoad&) const = default;

  std::uint8_t side = 0;
  std::uint8_t colour = 0;
  std::uint8_t wavelets = 0;
};

// A stream without its data, pipes and progress. The memo owns these.
struct StreamShape {
  Stream stream;
  // Null if the stream has finished.
  const StreamPlan* plan = nullptr;
};

struct ControlState {
  bool operator==(const ControlState&) const = default;

  // These three follow from the rest. After `longest_wait` cycles all of the state's times have passed.
  std::uint16_t longest_wait = 0;
  // False if what a tick does may depend on more than its TickInput, as it does with a FIFO.
  bool is_memoisable = false;
  // The seat of a stream that is to send a control wavelet.
  std::uint8_t command_seat = no_seat;

  // The colours of the PE's wavelets and streams, and those that it has had since its main thread last
  // steered.
  std::uint32_t colours_in_play = 0;
  // Otherwise `setup` is a view.
  bool has_whole_setup = false;
  // In the order of Pe::streams.
  std::vector<const StreamShape*> streams;
  Pe::State activity = Pe::State::absent;
  const Wiring* wiring = nullptr;
  // For each of `streams`. One that has finished has none.
  std::vector<std::uint8_t> seats;
  const Setup* setup = nullptr;
  // TaskState::served matters only once a task ends, and is then part of the input. So unless the PE is idle,
  // it is 0 here, and the PackedPe has it.
  TaskState tasks;
  // From this time on, and until the main thread is next due, its vector operation competes with the streams.
  std::optional<std::uint16_t> datapath_from;
  std::uint16_t flushing = 0;
  std::uint8_t microthread_wait = 0;
  std::uint8_t first_colour = 0;
  // The part of Router::busy that may be the host's doing.
  std::uint32_t busy_host_colours = 0;
  // By colour and side, and then in their order in the pipe.
  std::vector<QueuedWavelet> wavelets;
  std::vector<LinkLoad> link_loads;
};

}  // namespace tilevm::wse
