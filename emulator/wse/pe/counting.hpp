#pragma once

// Counts what a PE does, for statistics (emulator/counts.hpp). Pe::counts hold all since the image was
// loaded, and are part of the wafer's state.
//
// A tally for each PE would take more memory than the PE, so executions are tallied by program, in each job's
// results. What follows from them is thus known only for the whole wafer: the mix, the accesses of scalar
// instructions, and the cycles in which those issue. Until host/count_report.cpp takes those cycles out,
// `stall_pipeline` holds all the main thread's time but for its vector work.

#include "tilevm/emulator/wse/state/pe.hpp"

namespace tilevm::wse {

inline void count_instructions(CoreStatistics& counts, std::uint64_t instructions, Cycle cycles) {
  counts[count::instructions] += instructions;
  counts[count::cycles] += cycles;
  counts[count::stall_pipeline] += cycles;
}

// Some of an instruction's cycles were vector work.
inline void count_datapath(CoreStatistics& counts, Cycle cycles) { counts[count::stall_pipeline] -= cycles; }

inline void count_accesses(CoreStatistics& counts, bool writes, std::uint64_t accesses, unsigned size) {
  counts[writes ? count::writes : count::reads] += accesses;
  counts[writes ? count::written_bytes : count::read_bytes] += accesses * size;
}

inline void count_elements(CoreStatistics& counts, const VectorOperation& operation, std::uint64_t elements) {
  counts[count::elements] += elements;
  for (const Cursor* cursor : {&operation.dest, &operation.first, &operation.second})
    if (cursor->in_memory() || cursor->kind == Cursor::Kind::fifo)
      count_accesses(counts, cursor == &operation.dest, elements, cursor->size);
  if (operation.writes_at_end && elements != 0) count_accesses(counts, true, 1, operation.dest.size);
}

// A stream's life from the cycle `begin` up to `end`, in which it has moved in so many cycles.
inline void count_stream(CoreStatistics& counts, const Stream& stream, Cycle begin, Cycle end, Cycle active) {
  const Cycle life = std::max(end, begin + active) - begin;
  count_elements(counts, stream, stream.done);
  counts[count::stall_fabric] += life - active;
  if (stream.thread == main_thread) counts[count::cycles] += life;
}

inline void count_hops(CoreStatistics& counts, unsigned sides, std::uint64_t wavelets) {
  static_assert(count::link_west + static_cast<unsigned>(Side::north) == count::link_north);
  each_bit(sides, [&](unsigned side) { counts.values[count::link_west + side] += wavelets; });
}

}  // namespace tilevm::wse
