#include "tilevm/emulator/dpu/dram.hpp"

#include <algorithm>

namespace tilevm::dpu {

DramBank::Tick DramBank::ticks_of(const Chip& chip, std::uint32_t dram_cycles) {
  return static_cast<Tick>(dram_cycles * chip.clock_hz * ticks_per_cycle / (chip.dram.clock_mhz * 1e6));
}

DramBank::Tick DramBank::refresh_interval(const Chip& chip) {
  return std::max<Tick>(1, ticks_of(chip, chip.dram.t_refi));
}

std::uint64_t DramBank::refreshes_in(const Chip& chip, Cycle cycles) {
  return chip.dram.t_refi != 0 ? cycles * ticks_per_cycle / refresh_interval(chip) : 0;
}

Cycle DramBank::serve(const Chip& chip, Cycle begin, std::uint32_t address, std::uint32_t bytes, bool reads) {
  const DramTimings& dram = chip.dram;
  Tick now = (begin + dram.setup_cycles) * ticks_per_cycle;
  for (const std::uint32_t end = address + bytes; address != end;) {
    const std::uint32_t in_row = std::min(end - address, dram.row_bytes - address % dram.row_bytes);
    if (dram.t_refi != 0) refresh_until(chip, now);
    now = open(chip, address / dram.row_bytes, now);
    now += ticks_of(chip, reads ? dram.t_cl : dram.t_cwl);
    now += static_cast<Tick>(static_cast<double>(in_row * ticks_per_cycle) * chip.clock_hz /
                             (dram.megabytes_per_second * 1e6));
    ready_at_ = std::max(ready_at_, now + (reads ? 0 : ticks_of(chip, dram.t_wr)));
    if (!dram.keeps_row_open) close(chip, now);
    address += in_row;
  }
  return (now + ticks_per_cycle - 1) / ticks_per_cycle;
}

// A refresh begins when it falls due, or else once the bank has finished with its row and any refresh before.
void DramBank::refresh_until(const Chip& chip, Tick now) {
  const Tick interval = refresh_interval(chip);
  const Tick first_due = (refreshes_ + 1) * interval;
  if (now < first_due) return;
  close(chip, first_due);
  const std::uint64_t due = now / interval - refreshes_;
  const Tick duration = ticks_of(chip, chip.dram.t_rfc);
  refreshes_ += due;
  ready_at_ = std::max(std::max(ready_at_, first_due) + due * duration, refreshes_ * interval + duration);
}

DramBank::Tick DramBank::open(const Chip& chip, std::uint32_t row, Tick now) {
  if (row == open_row_) {
    ++row_hits_;
    return now;
  }
  close(chip, now);
  const Tick activation = std::max(now, ready_at_);
  ++activations_;
  open_row_ = row;
  ready_at_ = activation + ticks_of(chip, chip.dram.t_ras);
  return activation + ticks_of(chip, chip.dram.t_rcd);
}

void DramBank::close(const Chip& chip, Tick now) {
  if (open_row_ == no_row) return;
  open_row_ = no_row;
  ready_at_ = std::max(now, ready_at_) + ticks_of(chip, chip.dram.t_rp);
}

}  // namespace tilevm::dpu
