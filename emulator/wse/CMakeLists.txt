# wafer.hpp is the interface. Each folder includes only those listed before it:
#
#   regions    how rows are shared among processes, and how those agree
#   state      PEs, routers and streams as plain data, and programs made ready to run
#   pe         the context of a tick, and what all of a PE's units use: tasks, queues and configuration registers
#   router     moves wavelets
#   vector     operations on descriptors, and the microthreads that run them
#   processor  the main thread's instructions
#   run_ahead  the main thread on the JIT, ahead of the wafer's cycle
#   memo       records ticks, and repeats them on any PE that is in the same state
#   profile    counts where the cycles go
#   report     explains faults and deadlocks
#   engine     chooses which tick runs next: the stepper, and the fast engine's schedulers and batcher
#   host       implements the interface: calls, copies, runs and rewinds
target_sources(tilevm_emulator PRIVATE
  engine/batcher.cpp
  engine/boundaries.cpp
  engine/memo_budget.cpp
  engine/memo_scheduler.cpp
  engine/selected_pes.cpp
  engine/simulation.cpp
  engine/tick_scheduler.cpp
  host/count_report.cpp
  host/exports.cpp
  host/history.cpp
  host/host_action.cpp
  host/machine.cpp
  host/run_loop.cpp
  memo/actions.cpp
  memo/band.cpp
  memo/band_effects.cpp
  memo/band_sweep.cpp
  memo/deferred_moves.cpp
  memo/memo.cpp
  memo/packing.cpp
  memo/pe_prefetcher.cpp
  memo/recorder.cpp
  memo/tick_input.cpp
  memo/transition_table.cpp
  memo/wiring.cpp
  pe/checker.cpp
  pe/configuration.cpp
  pe/float_exceptions.cpp
  pe/job_results.cpp
  pe/ordering.cpp
  pe/queues.cpp
  pe/state_view.cpp
  pe/tasks.cpp
  pe/tick.cpp
  processor/processor.cpp
  processor/services.cpp
  profile/profiler.cpp
  profile/region_profile.cpp
  profile/segment_counter.cpp
  regions/region_observer.cpp
  regions/regions.cpp
  report/deadlock.cpp
  report/fault_report.cpp
  report/pe_copy.cpp
  report/route_tracer.cpp
  report/wafer_view.cpp
  report/wait_finder.cpp
  router/commands.cpp
  router/crossbar.cpp
  router/filter.cpp
  router/links.cpp
  run_ahead/lowering.cpp
  run_ahead/run_ahead.cpp
  run_ahead/shortcuts.cpp
  state/arena.cpp
  state/checks.cpp
  state/code.cpp
  state/cursor.cpp
  state/fabric.cpp
  state/host_link.cpp
  state/origins.cpp
  state/router.cpp
  state/scalar_timing.cpp
  state/stream.cpp
  vector/fifo.cpp
  vector/kernels.cpp
  vector/routine_element.cpp
  vector/stream_start.cpp
  vector/stream_step.cpp
  vector/vector_unit.cpp)

# A tick calls small functions in all of these for every wavelet and element, and must be able to inline them.
tilevm_join_folders(tilevm_emulator state pe router vector processor)
