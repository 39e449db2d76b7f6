#include "tilevm/emulator/wse/engine/boundaries.hpp"

namespace tilevm::wse {

Boundary::Boundary(Fabric& fabric, Side side, std::uint32_t y)
    : fabric_(&fabric),
      side_(static_cast<unsigned>(side)),
      y_(y),
      process_(fabric.regions.owner_of_row(side == Side::north ? y - 1 : y + 1)) {}

void Boundary::note_tick(Pe& pe, std::uint32_t was_busy, Cycle now) {
  each_bit(was_busy, [&](unsigned colour) {
    const Pipe* pipe = pe.router.lanes[colour]->inputs[side_];
    if (pipe != nullptr && pipe->was_popped_in(now))
      crossings_.push_back({pe.x, static_cast<std::uint8_t>(colour), true});
  });
  const Pe& ghost = fabric_->neighbour(pe, side_);
  each_bit(ghost.router.busy, [&](unsigned colour) {
    Lane& lane = *ghost.router.lanes[colour];
    const Pipe& mirror = *lane.inputs[opposite(side_)];
    if (std::exchange(lane.sent, mirror.size()) == mirror.size()) return;
    crossings_.push_back({pe.x, static_cast<std::uint8_t>(colour), false, mirror.back()});
    if (fabric_->tracks_origins) origins_.push_back(latest_origin(ghost, mirror));
  });
}

void Boundary::before_ticks(std::uint32_t first_x, std::uint32_t end_x, Cycle now) {
  for (std::uint32_t x = first_x; x < end_x; ++x)
    if (Pe& pe = fabric_->at(x, y_); pe.wake == now) ticking_.emplace_back(&pe, pe.router.busy);
}

void Boundary::after_ticks(Cycle now) {
  for (const auto& [pe, was_busy] : ticking_) note_tick(*pe, was_busy, now);
  ticking_.clear();
}

Cycle Boundary::send(Cycle now, Cycle silent_until) {
  const Cycle next_meeting = crossings_.empty() ? silent_until : now + 1;
  fabric_->regions.send(process_, pack(next_meeting, crossings_, origins_));
  crossings_.clear();
  origins_.clear();
  return next_meeting;
}

Cycle Boundary::receive(Cycle now, Arena& arena, const Wake& wake) {
  Cycle next_meeting = 0;
  std::vector<Crossing> crossings;
  std::vector<Origin> origins;
  Unpacker(fabric_->regions.receive(process_)).get(next_meeting, crossings, origins);
  for (std::size_t wavelets = 0; const Crossing& crossing : crossings) {
    if (crossing.is_credit)
      take_credit(crossing, now, wake);
    else
      take_wavelet(crossing, origins.empty() ? nullptr : &origins[wavelets++], now, arena, wake);
  }
  return next_meeting;
}

// Does to the real pipe what the neighbour's router has done to the mirror.
void Boundary::take_wavelet(const Crossing& crossing, const Origin* origin, Cycle now, Arena& arena,
                            const Wake& wake) {
  Pe& pe = fabric_->at(crossing.x, y_);
  Lane& lane = pe.router.lane(crossing.colour, arena);
  Pipe& pipe = lane.link(side_, fabric_->chip, arena);
  const Cycle arrival = now + fabric_->chip.hop_cycles;
  if (origin != nullptr) origins_of(pe, pipe, arena).push(*origin);
  pipe.push(crossing.wavelet, arrival);
  if (pipe.size() != 1) return;
  lane.waiting |= 1U << side_;
  pe.router.busy |= 1U << crossing.colour;
  wake(pe, arrival);
}

// Does to the mirror what the neighbour's router has done to the real pipe.
void Boundary::take_credit(const Crossing& crossing, Cycle now, const Wake& wake) {
  Pe& pe = fabric_->at(crossing.x, y_);
  Router& ghost = fabric_->neighbour(pe, side_).router;
  Lane& lane = *ghost.lanes[crossing.colour];
  Pipe& mirror = *lane.inputs[opposite(side_)];
  mirror.pop(now);
  --lane.sent;
  if (mirror.empty()) {
    lane.waiting = 0;
    ghost.busy &= ~(1U << crossing.colour);
  }
  if (std::exchange(mirror.sender_waits, false)) wake(pe, now + 1);
}

std::vector<Boundary> boundaries_of(Fabric& fabric) {
  const Rows rows = fabric.regions.own_rows();
  std::vector<Boundary> boundaries;
  if (rows.count() == 0) return boundaries;
  if (rows.first != 0) boundaries.emplace_back(fabric, Side::north, rows.first);
  if (rows.end != fabric.layout.height) boundaries.emplace_back(fabric, Side::south, rows.end - 1);
  return boundaries;
}

}  // namespace tilevm::wse
