#pragma once

// A program laid out by a worker's slots, for a profile. A group has a *cell* for each slot that it takes:
// one in which it issues, and then those in which it works. Straight-line code has consecutive cells.

#include "tilevm/emulator/ipu/code.hpp"
#include "tilevm/emulator/profile/counts.hpp"

namespace tilevm::ipu {

class SlotTable {
 public:
  struct Cell {
    // The group's instructions. Its first cycle goes to the first, and all later ones to the last.
    std::uint32_t first_site = 0;
    std::uint32_t last_site = 0;
    // This cell's place among the group's, and how many those are.
    std::uint8_t slot = 0;
    std::uint8_t slots = 0;
  };

  // Sums over some cells, packed so that one addition does all three. The difference of two is right if each
  // of its sums is below 2^20. Activity counts the instructions that issue and the slots of work.
  using Totals = std::uint64_t;
  static constexpr Totals one_cell = 1;
  static constexpr Totals one_activity = Totals{1} << 20;
  static constexpr Totals one_work = Totals{1} << 40;

  // A place between two cells, with the totals of those before it.
  struct Bound {
    Totals totals = 0;
    std::uint32_t cell = 0;
    // It stands for a jump to the second half of a bundle.
    bool skips_half = false;
  };

  explicit SlotTable(const Code& code);

  std::size_t size() const { return cells_.size(); }
  const Cell& operator[](std::uint32_t cell) const { return cells_[cell]; }
  Bound before_cell(std::uint32_t cell) const { return {totals_[cell], cell}; }

  // The bounds of an instruction's group. The second half of a bundle can be jumped to. It then
  // has the bundle's cells, since only the second half of one can be a long instruction.
  const Bound& landing_at(std::uint32_t site) const { return bounds_[site].first; }
  const Bound& leaving_from(std::uint32_t site) const { return bounds_[site].second; }
  // Both of those by instruction, for a loop that keeps the table in a register.
  using Lines = const std::pair<Bound, Bound>*;
  Lines lines() const { return bounds_.data(); }
  // An instruction beyond the code.
  std::uint32_t end_site() const { return bounds_.size() - 1; }

  // The program's call paths, whose ranges are of cells.
  const profile::CallTree& call_tree() const { return call_tree_; }

  // Moves the counts of ranges of cells to the sites.
  void add_ranges(profile::CodeCounts& code) const;

 private:
  std::vector<Cell> cells_;
  std::vector<Totals> totals_;
  std::vector<std::pair<Bound, Bound>> bounds_;
  profile::CallTree call_tree_;
};

}  // namespace tilevm::ipu
