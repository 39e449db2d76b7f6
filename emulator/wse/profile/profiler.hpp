#pragma once

// Profiles a wafer on either engine, by the rules of profile/attribution.hpp. Each PE has an account, which
// ticks charge as they go, into counters that belong to their job. A main thread that runs ahead of its
// microthreads leaves segments of code behind, which are counted as the wafer reaches them.

#include "tilevm/emulator/profile/call_stack.hpp"
#include "tilevm/emulator/profile/collector.hpp"
#include "tilevm/emulator/wse/pe/tick.hpp"
#include "tilevm/emulator/wse/profile/region_profile.hpp"
#include "tilevm/emulator/wse/profile/segment_counter.hpp"

namespace tilevm::wse {

class Profiler final : public ProfileHooks {
 public:
  // `jobs` holds the results of every tick.
  Profiler(const Fabric& fabric, std::span<const JobResults> jobs);

  // Call these two round a run, with no PE ahead. `end` is collective, and only the host's process has a
  // collector.
  void begin(Cycle activity_offset, Cycle now);
  void end(const Statistics& statistics, profile::Collector* collector);

  // For a rewind, which can go back to the last `save`. `begin` counts as one. No PE may be ahead.
  void save(Cycle now);
  Cycle saved_at() const { return saved_at_; }
  void restore();

  void executed(Tick& tick, std::uint16_t address, bool is_early) override;
  void stalled(Tick& tick) override;
  void took_wavelet_for_task(Tick& tick) override;
  void stream_moved(Tick& tick, const Stream& stream, bool uses_fabric) override;
  void wavelet_left(Tick& tick, unsigned colour, Sides sides) override;
  bool may_run_ahead(const Pe& pe) const override;
  void before_run(Tick& tick, jit::Environment& environment) override;
  void vector_operation(Tick& tick, const Operation& op, std::uint32_t cycles) override;
  void after_run(Tick& tick, jit::Progress to, const jit::Environment& environment) override;

  // For the batcher, which repeats the period that it has watched.
  void watch_period(Cycle begin, Cycle period);
  void repeat_period(std::uint64_t times);

 private:
  static constexpr unsigned link_count = 4;

  struct PeState {
    // Charges each of the PE's cycles to an instruction.
    profile::CycleAttribution account{/*has_microthreads=*/true};
    // The main thread's calls, as far as it has run ahead.
    profile::CallStack stack;
    // By thread, the address and the counter of the instruction that started its latest stream. A stream
    // outlasts the calls that led to it. A counter is never 0.
    std::array<std::uint16_t, thread_count> stream_addresses{};
    std::array<std::uint32_t, thread_count> stream_counters{};
    // See profile::CoreCounts.
    std::uint64_t transferring = 0;
    bool took_wavelet = false;
    // PeBuffers::ahead has segments that are yet to be counted.
    bool has_segments = false;
    // By side: a bit for each colour that has used the link, and how many wavelets have.
    std::array<std::uint32_t, link_count> colours{};
    std::array<std::uint64_t, link_count> hops{};
  };

  // One element that a stream has moved in the watched period.
  struct StreamStep {
    std::uint32_t counter = 0;
    // The step's cycle within the watched period.
    std::uint16_t offset = 0;
    std::uint8_t thread = 0;
  };

  // What a PE has only for a while, and so needs no saving.
  struct PeBuffers {
    std::vector<Segment> ahead;
    std::uint32_t next_segment = 0;
    // Which watched period `hops` and `steps` belong to.
    std::uint32_t period_number = 0;
    std::array<std::uint16_t, link_count> hops{};
    std::vector<StreamStep> steps;
  };

  struct VectorCost {
    std::uint32_t site = 0;
    std::uint32_t cycles = 0;
  };

  struct JobCounts {
    // By Code::number. An entry has no tree until it is used.
    std::vector<profile::CodeCounts> codes;
    profile::Activity activity;
  };

  struct alignas(64) Job : JobCounts {
    std::vector<jit::TakenJump> jump_log;
    std::vector<VectorCost> vector_costs;
    // The PEs that have done something in the watched period.
    std::vector<std::uint32_t> watched_cores;
  };

  // How many PEs have a step of each thread in each cycle of the watched period.
  using PeriodSteps = std::vector<std::array<std::uint32_t, thread_count>>;

  // The profiler numbers cores within its region.
  std::uint32_t core_of(const Pe& pe) const { return fabric_.index_of(pe); }
  Job& job_of(const Tick& tick) { return jobs_[&tick.results - results_]; }
  profile::CodeCounts& counts_of(Job& job, const Code& code);
  SegmentCounter segment_counter(Job& job, std::uint32_t core);
  std::uint32_t follow_instruction(Tick& tick, std::uint16_t address);
  std::uint32_t counter_of(Tick& tick, const Stream& stream);
  void count_segments_before(Job& job, std::uint32_t core, Cycle until);
  void add_step(Job& job, std::uint32_t core, const profile::Issued& step);
  PeBuffers* watched_buffers(const Tick& tick);
  void repeat_steps(std::uint32_t core, std::uint64_t times, PeriodSteps& step_counts);
  RegionProfile take_profile(Cycle cycles);

  const Fabric& fabric_;
  const JobResults* results_;
  // These two are by Code::number.
  std::vector<SegmentCosts> costs_;
  std::deque<profile::CallTree> trees_;
  std::vector<PeState> states_;
  std::vector<PeBuffers> buffers_;
  std::vector<Job> jobs_;
  // `begin` has been called, and `end` not yet.
  bool is_open_ = false;
  Cycle first_cycle_ = 0;

  Cycle saved_at_ = 0;
  std::vector<PeState> saved_states_;
  std::vector<JobCounts> saved_jobs_;

  std::uint32_t period_number_ = 0;
  Cycle period_begin_ = 0;
  Cycle period_ = 0;
};

}  // namespace tilevm::wse
