#pragma once

// The state of a wafer: its PEs with their memories and routers, and what the host has queued for them.
//
// If the wafer is spread, a fabric has only the PEs of its own region. A row of *ghosts* then stands in for
// each neighbouring region, so that a tick need not know where a boundary lies (engine/boundaries.hpp). A
// ghost is always due in cycle 0, so nothing can bring it forward, and no engine ticks it.

#include <algorithm>
#include <deque>
#include <mutex>

#include "tilevm/emulator/wse/regions/regions.hpp"
#include "tilevm/emulator/wse/state/pe.hpp"

namespace tilevm::wse {

// A function that the host has called.
struct HostCall {
  std::string name;
  // The function's address in each program, or end_of_task in one that lacks it.
  std::vector<std::uint16_t> entries;
  std::vector<std::uint32_t> arguments;
  // A function that is not exported knows nothing of the command stream, so its return unblocks that.
  bool return_unblocks = false;
  // The call comes as one of memcpy's commands, which takes time before the function starts.
  bool is_memcpy_command = false;
};

class Fabric {
 public:
  // Places programs and routes. `peers` may be null. Throws Error.
  Fabric(std::shared_ptr<const Image> source, Lowering lowering, Peers* peers);

  // The region's PEs, in the order of the cores' numbers. `at` and `core` reach only these.
  std::span<Pe> pes() { return pes_; }
  std::span<const Pe> pes() const { return pes_; }
  std::uint32_t index_of(const Pe& pe) const { return &pe - pes_.data(); }
  bool owns(std::uint32_t core) const { return core - first_core_ < pes_.size(); }
  Pe& at(std::uint32_t x, std::uint32_t y) { return core(y * layout.width + x); }
  const Pe& at(std::uint32_t x, std::uint32_t y) const { return core(y * layout.width + x); }
  Pe& core(std::uint32_t number) { return pes_[number - first_core_]; }
  const Pe& core(std::uint32_t number) const { return pes_[number - first_core_]; }

  // These are for any core of the wafer.
  std::uint32_t core_of(const Pe& pe) const { return pe.y * layout.width + pe.x; }
  std::uint32_t core_count() const { return layout.width * layout.height; }
  std::uint32_t owner_of(std::uint32_t core) const { return regions.owner_of_row(core / layout.width); }
  std::string core_name(std::uint32_t core) const;
  // Both are null for a PE that only routes.
  const PlacedProgram* placement_of(std::uint32_t core) const { return placements_[core]; }
  const Code* code_of(std::uint32_t core) const;

  // The side must not be an outward one.
  template <class MaybeConstPe>
  MaybeConstPe& neighbour(MaybeConstPe& pe, unsigned side) const {
    return (&pe)[neighbour_offsets_[side]];
  }
  std::uint32_t neighbour_of(std::uint32_t core, unsigned side) const {
    return core + neighbour_offsets_[side];
  }
  // The sides that face out of the rectangle.
  Sides outward_sides(const Pe& pe) const {
    return (pe.x == 0 ? bit_of(Side::west) : 0) | (pe.x + 1U == layout.width ? bit_of(Side::east) : 0) |
           (pe.y == 0 ? bit_of(Side::north) : 0) | (pe.y + 1U == layout.height ? bit_of(Side::south) : 0);
  }
  // The links that lead to a neighbour.
  Sides inward_sides(const Pe& pe) const { return all_sides & ~ramp_bit & ~outward_sides(pe); }
  // The sides whose neighbours are ghosts.
  Sides boundary_sides(const Pe& pe) const {
    const Rows rows = regions.own_rows();
    return ((pe.y == rows.first ? bit_of(Side::north) : 0) |
            (pe.y + 1U == rows.end ? bit_of(Side::south) : 0)) &
           ~outward_sides(pe);
  }

  void for_each_pe(auto visit) { std::ranges::for_each(pes_, visit); }
  void for_each_pe(auto visit) const { std::ranges::for_each(std::span<const Pe>(pes_), visit); }
  void for_each_ghost(auto visit) {
    if (pes_.empty()) return;
    for (Pe& pe : pes_.first(layout.width))
      if ((boundary_sides(pe) & bit_of(Side::north)) != 0)
        visit(neighbour(pe, static_cast<unsigned>(Side::north)));
    for (Pe& pe : pes_.last(layout.width))
      if ((boundary_sides(pe) & bit_of(Side::south)) != 0)
        visit(neighbour(pe, static_cast<unsigned>(Side::south)));
  }

  // Makes a PE's memory resident up to `end`. A small program's memory is packed with its neighbours' until
  // it needs more than its data and a little stack.
  void make_resident(Pe& pe, std::size_t end) {
    if (end > pe.resident) [[unlikely]]
      unpack(pe);
  }

  // Both create their result on first use. Ticks call Tick::lane instead, which allocates from their job's
  // arena.
  Lane& lane(Pe& pe, unsigned colour) { return pe.router.lane(colour, arena_); }
  HostLink& host_link(Lane& lane);
  bool has_host_links() const { return !host_links_.empty(); }

  // Does a write of the host's.
  void write(Pe& pe, std::uint32_t address, ByteView data);

  // The call that the PE takes next, if there is one for it.
  const HostCall* next_call(const Pe& pe) const;

  // About how many bytes `save` writes.
  std::uint64_t state_size() const;
  // The parts that ticks have made lie in their jobs' arenas, which must be saved and restored with this.
  void save(Spool& spool) const;
  void restore(Spool::Reader& reader);
  // Goes back to the state in which the constructor left it.
  void reload();

  const std::shared_ptr<const Image> image;
  const Chip& chip;
  const Layout layout;
  const Regions regions;
  std::deque<Code> codes;
  // The PEs see only the first `queued_calls`. The rest are still to come in a replay.
  std::vector<HostCall> calls;
  std::size_t queued_calls = 0;
  // A bit for each colour that the host takes from any PE that sends on it without a route.
  std::uint32_t streaming_colours = 0;

  // Stays set from the first run whose observer wants the origins of wavelets. Checkpoints leave it out.
  bool tracks_origins = false;
  // Likewise from the first run with --check.
  bool is_checked = false;
  // And from the first that is counted.
  bool is_counted = false;

 private:
  void place();
  void unpack(Pe& pe);

  // By side, how far away the neighbour lies in `pes_`.
  std::array<std::ptrdiff_t, 4> neighbour_offsets_;
  std::uint32_t first_core_;
  // By core.
  std::vector<const PlacedProgram*> placements_;
  MappedMemory memory_;
  Arena arena_;
  std::span<Pe> pes_;
  std::mutex host_links_mutex_;
  std::deque<HostLink> host_links_;
};

std::string name_of(const Pe& pe);
std::string name_of_thread(std::uint32_t thread);

}  // namespace tilevm::wse
