#pragma once

// Turns a PE into a control state, the progress of its streams and buffers of payloads, and back.
//
// While ticks are memoised, every PE is *packed* between its ticks: its pipes are empty, it has no streams,
// and only its data is up to date. So a PE that is unpacked for a tick can use its neighbours' pipes as
// stand-ins, which it fills as far as its own state says and empties again afterwards.

#include <map>

#include "tilevm/emulator/wse/memo/deferred_moves.hpp"
#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// What a PE hears in one cycle.
struct Inbox {
  Signals signals;
  const SignalDetails& details;
};

// What a state takes over from the ticks before it.
struct Sequel {
  // These colours stay in play, so that one with sparse traffic does not keep coming back.
  std::uint32_t colours_in_play = 0;
  // The colours whose entries in `forwardings` count. Any other gets that of its route.
  std::uint32_t forwarded_colours = 0;
  std::array<Forwarding, colour_count> forwardings{};
};

// The functions work on the tick's PE, which has this index in its band. One host thread uses a packer for
// many PEs, so that its lists keep their room.
class PePacker {
 public:
  PePacker(Memo& memo, DeferredMoves& moves) : memo_(memo), moves_(moves) {}

  // Stores the PE's payloads and its streams' progress, and returns its control state. That counts its times
  // from `since`, which no wavelet may arrive more than `longest_latency` after. It goes on from `earlier`.
  // `packed` gets the state, with its wiring and the whole setup.
  void describe(Tick& tick, std::size_t index, PackedPe& packed, Cycle since, const Sequel& earlier = {});
  // The memo's form of a stream. Only one that is memoised drops its count of turns.
  const StreamShape* shape_of(const Stream& stream, Cycle since, bool drops_progress = true);
  // How full the PE has made its neighbours' pipes. The result lasts until the next call, or `describe`.
  const std::vector<LinkLoad>& link_loads(const Tick& tick);
  // Empties the PE's own pipes, and removes its streams.
  static void clear(Pe& pe, JobResults& results);

  // Pays the PE's debts, undoes `describe` and `clear`, and lets the PE hear its inbox. Returns the loads of
  // its links, whose pipes it leaves alone.
  std::span<const LinkLoad> unpack(Tick& tick, std::size_t index, PackedPe& packed, Inbox inbox);
  // Puts that many wavelets of no meaning into a neighbour's pipe.
  static void fill(Tick& tick, LinkLoad load);

 private:
  const Setup* describe_setup(const Tick& tick);
  const Setup* view_of(const Setup& setup, std::uint32_t colours);
  void describe_colours(const Tick& tick, const Setup& setup, const Sequel& earlier);
  void describe_wavelets(const Pe& pe, std::size_t index, Cycle since);
  std::uint8_t choose_seat(const Stream& stream, const Chip& chip, std::uint64_t& taken) const;
  void describe_streams(const Tick& tick, std::size_t index, Cycle since);
  void restore_stream(Tick& tick, std::size_t index, const Stream& shape, unsigned seat, Cycle since);

  Memo& memo_;
  DeferredMoves& moves_;
  Setup setup_;
  // The setup that was last restored or described, which the next is likely to equal.
  const Setup* recent_setup_ = nullptr;
  std::map<std::pair<const Setup*, std::uint32_t>, const Setup*> views_;
  ControlState state_;
  Wiring wiring_;
  std::vector<LinkLoad> loads_;
  // The memoised streams of the PE that has been unpacked, until it is described again.
  struct SeatedStream {
    const Stream* stream;
    Cycle started_at;
    std::uint8_t seat;
  };
  std::vector<SeatedStream> seated_streams_;
  // By thread, the seats of those that are still under way.
  std::array<std::uint8_t, thread_count> earlier_seats_{};
};

}  // namespace tilevm::wse
