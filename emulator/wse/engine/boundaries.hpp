#pragma once

// The links between this process's region and its two neighbours.
//
// A router sends over a boundary as over any link, into a pipe of a ghost. That pipe mirrors the real one in
// the neighbouring region: each wavelet that enters it is sent there, and a *credit* comes back for each that
// leaves the real one. A wavelet takes at least a cycle to arrive and its room a cycle to come back, so both
// pipes behave as one if they are brought up to date between cycles.

#include <functional>

#include "tilevm/emulator/wse/state/fabric.hpp"
#include "tilevm/emulator/wse/state/origins.hpp"

namespace tilevm::wse {

// The links to one neighbouring region.
class Boundary {
 public:
  // Makes a PE due no later than that cycle.
  using Wake = std::function<void(Pe&, Cycle)>;

  // `side` is north or south, as seen from this region's row `y`.
  Boundary(Fabric& fabric, Side side, std::uint32_t y);

  // The row of this region that lies at the boundary.
  std::uint32_t row() const { return y_; }
  unsigned side() const { return side_; }
  // The neighbouring region's process.
  std::uint32_t process() const { return process_; }

  // Notes what a PE of the row has sent or taken in its tick. `was_busy` is Router::busy from before that.
  void note_tick(Pe& pe, std::uint32_t was_busy, Cycle now);
  // Calling these two round a cycle of some columns does the same for all the PEs that are due in them.
  void before_ticks(std::uint32_t first_x, std::uint32_t end_x, Cycle now);
  void after_ticks(Cycle now);

  // In a *meeting*, both regions call these two for the same cycle. Each promises that it will have nothing
  // more to tell before the cycle `silent_until`, unless the other gives it cause. Both return the first
  // cycle in which the message's sender may have more to tell, or may have given cause.
  Cycle send(Cycle now, Cycle silent_until);
  Cycle receive(Cycle now, Arena& arena, const Wake& wake);

 private:
  // A wavelet that has crossed the boundary, or the credit for one.
  struct Crossing {
    std::uint16_t x = 0;
    std::uint8_t colour = 0;
    bool is_credit = false;
    Wavelet wavelet;
  };

  void take_wavelet(const Crossing& crossing, const Origin* origin, Cycle now, Arena& arena,
                    const Wake& wake);
  void take_credit(const Crossing& crossing, Cycle now, const Wake& wake);

  Fabric* fabric_;
  unsigned side_;
  std::uint32_t y_;
  std::uint32_t process_;
  std::vector<Crossing> crossings_;
  // If the wafer tracks origins, those of the wavelets among the crossings.
  std::vector<Origin> origins_;
  // The PEs that are having their tick, each with its Router::busy from before.
  std::vector<std::pair<Pe*, std::uint32_t>> ticking_;
};

// The region's boundaries, the northern one first. A wafer in one process has none.
std::vector<Boundary> boundaries_of(Fabric& fabric);

}  // namespace tilevm::wse
