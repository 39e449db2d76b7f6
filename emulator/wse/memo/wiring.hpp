#pragma once

// A packed PE's *wiring* says where its payloads go: through which streams, and which ways through its
// router. It is all that moving them needs of the control state. Thousands of states share a few wirings, so
// these stay in the host's cache.

#include <vector>

#include "tilevm/emulator/wse/state/pe.hpp"
#include "tilevm/emulator/wse/vector/kernels.hpp"

namespace tilevm::wse {

// What every turn of a stream does, worked out once.
struct alignas(64) StreamPlan {
  // `timeless` is a stream without its data, pipes, progress and times.
  explicit StreamPlan(Stream& timeless);

  enum class Place : std::uint8_t { scalar, memory, fabric };
  struct Operand {
    Place place = Place::scalar;
    std::uint8_t colour = 0;
    // The bytes from one element to the next, in memory or among the payloads.
    std::int32_t step = 0;
  };

  // The destination and the two sources.
  std::array<Operand, 3> operands;
  std::uint64_t turns;
  // Null unless one kernel does whole turns of one element each, in every format of halves.
  Kernel plain_kernel = nullptr;
  Stream* stream;
  // The stream only sends, and in a way that the batcher can take over.
  bool can_begin_batch;
  bool sends_halves;
  bool accumulates;
};

// How a colour's wavelets have last gone through the router.
struct Forwarding {
  bool operator==(const Forwarding&) const = default;

  std::uint8_t from = 0;
  // The pipes that they enter.
  Sides to = 0;
  // They also leave the rectangle, where nobody takes them.
  bool is_lost = false;
};

// Each stream under way has a *seat*, where the PE keeps its progress. Only those in the first seats can be
// memoised.
inline constexpr unsigned memoised_seats = 8;
inline constexpr unsigned seat_count = memoised_seats + thread_count;
inline constexpr std::uint8_t no_seat = seat_count;

struct Wiring {
  bool operator==(const Wiring& other) const {
    return seated == other.seated && streams == other.streams &&
           std::memcmp(&forwardings, &other.forwardings, sizeof forwardings) == 0;
  }

  // StreamPlan::stream of each stream that has not finished, in the order of their seats.
  std::vector<Stream*> streams;
  // Of a colour that is not in play, this is empty.
  std::array<Forwarding, colour_count> forwardings{};
  std::array<const StreamPlan*, memoised_seats> seated{};
};

}  // namespace tilevm::wse
