#pragma once

// Brings what some ticks will touch into the host's cache. A tick follows a few chains of pointers, and on a
// wafer larger than the cache it would wait for each link in turn. Asking for one link of many PEs before the
// next lets those waits overlap.

#include "tilevm/emulator/wse/state/pe.hpp"
#include "tilevm/emulator/wse/state/prefetch_lines.hpp"

namespace tilevm::wse {

// `each_pe(visit)` calls `visit` for each of the PEs.
[[gnu::noinline]] void prefetch_ticks(Cycle now, auto each_pe) {
  const auto main_thread_is_due = [now](const Pe& pe) {
    return (pe.state == Pe::State::running || pe.may_have_task) && pe.ready_at <= now;
  };
  each_pe([](const Pe& pe) { prefetch_lines(&pe, 3); });
  each_pe([&](const Pe& pe) {
    prefetch_lines(pe.streams.data());
    each_bit(pe.router.busy, [&](unsigned colour) { prefetch_lines(pe.router.lanes[colour], 2); });
    if (main_thread_is_due(pe))
      prefetch_lines(&pe.code, (bytes_in(pe).data() + sizeof pe - bytes_in(pe.code).data()) / 64);
  });
  each_pe([&](const Pe& pe) {
    for (const Stream* stream : pe.streams) prefetch_lines(stream, 3);
    each_bit(pe.router.busy, [&](unsigned colour) {
      const Lane& lane = *pe.router.lanes[colour];
      each_bit(lane.waiting, [&](unsigned side) { prefetch_lines(lane.inputs[side]); });
      each_bit(lane.current.tx, [&](unsigned side) { prefetch_lines(lane.outputs[side]); });
    });
    // A task tends to work on the memory that the one before it did.
    if (main_thread_is_due(pe) && pe.memory != nullptr)
      for (const Dsr& dsr : pe.scratch_dsrs) prefetch_lines(pe.memory + dsr.descriptor.address);
  });
  each_pe([](const Pe& pe) {
    for (const Stream* stream : pe.streams)
      for (const Cursor* cursor : {&stream->dest, &stream->first})
        prefetch_lines(cursor->pipe != nullptr ? static_cast<void*>(cursor->pipe)
                                               : pe.memory + cursor->address);
  });
}

}  // namespace tilevm::wse
