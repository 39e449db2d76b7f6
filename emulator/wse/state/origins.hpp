#pragma once

// Who sent each wavelet and when, which a timeline draws as arrows. Origins lie beside the pipes and are part
// of the wafer's state, so they are right at any cycle, whichever engine brought the wafer there.

#include "tilevm/emulator/wse/state/pe.hpp"

namespace tilevm::wse {

struct Origin {
  static constexpr std::uint32_t host = UINT32_MAX;

  std::uint32_t core = host;
  Cycle cycle = 0;
};

// The origins of the latest wavelets to have entered one pipe. The pipe's size tells which of them are still
// in it.
class OriginLog {
 public:
  OriginLog(const Pipe& pipe, Arena& arena) : now_(pipe, arena), watched_(pipe, arena) {}

  void push(Origin origin) { now_.origins[now_.pushes++ & (now_.origins.size() - 1)] = origin; }
  Origin latest() const { return now_.back(1); }
  // Wavelets older than the log count as the host's.
  Origin front_of(const Pipe& pipe) const { return now_.back(pipe.size()); }

  // The rest is for the batcher, which calls `watch` at the start of a period.
  void watch();
  // Whether the pipe holds what it held when watched, each sent one period later.
  bool is_periodic(const Pipe& pipe, Cycle period) const;
  void delay_by(Cycle cycles);

 private:
  struct Ring {
    Ring(const Pipe& pipe, Arena& arena) { origins.grow_to(std::bit_ceil(pipe.places()), arena); }

    // The latest origin has age 1.
    Origin back(unsigned age) const {
      return age <= pushes ? origins[(pushes - age) & (origins.size() - 1)] : Origin{};
    }

    std::uint64_t pushes = 0;
    ArenaVector<Origin> origins;
  };

  Ring now_;
  Ring watched_;
};

// `pe` is the one whose router or processor takes from the pipe.
OriginLog& origins_of(Pe& pe, Pipe& pipe, Arena& arena);
// Of the last wavelet to have entered a pipe that has a log.
inline Origin latest_origin(const Pe& pe, const Pipe& pipe) {
  return pe.origin_logs[pipe.origin_log - 1]->latest();
}

}  // namespace tilevm::wse
