// Launching programs, and waiting for them.

#include <dpu.h>
#include <dpu_management.h>
#include <dpu_runner.h>

#include "tilevm/emulator/parallel.hpp"
#include "tilevm/runtime/sdk/dpu/library/host_link.hpp"
#include "tilevm/runtime/sdk/dpu/library/program.hpp"
#include "tilevm/runtime/sdk/dpu/library/recorder.hpp"
#include "tilevm/runtime/sdk/dpu/library/shutdown.hpp"

namespace tilevm::dpu::sdk {
namespace {

std::unique_ptr<Machine> machine_of(const Selection& selection) {
  std::vector<Handle*> handles;
  selection.for_each([&](dpu_t& dpu) {
    // This throws for a DPU without a program, unless the host has written code into its IRAM.
    if (!dpu.core || dpu.core->program() == nullptr) program_on(dpu);
    handles.push_back(dpu.core.get());
  });
  if (selection.ranks().front()->remote) return spread::make_proxy(handles);
  std::vector<Dpu*> cores;
  for (Handle* handle : handles) cores.push_back(&static_cast<LocalHandle*>(handle)->dpu());
  return make_machine(std::move(cores));
}

Recorder::Part part_of(const Selection& selection, std::uint32_t concurrent_dpus, std::uint64_t start) {
  Recorder::Part part{{}, concurrent_dpus, start};
  selection.for_each([&](const dpu_t& dpu) {
    part.numbers.push_back(dpu.core->number());
    part.places.push_back(dpu.rank->id * MAX_NR_DPUS_PER_RANK + dpu.index);
  });
  return part;
}

// The launch's time on the hardware. Throws Failure for a fault, which the recorder explains.
RankWork work_of(const Machine& machine, const LaunchResult& result) {
  if (result.fault) throw Failure{DPU_ERR_DPU_FAULT};
  return launch_work(static_cast<double>(result.statistics.cycles) / machine.program(0).chip->clock_hz);
}

// All DPUs that were allocated with the selection, and so may be running at the same time.
std::uint32_t dpus_in_allocation(const Selection& selection) {
  std::uint32_t count = 0;
  for (const dpu_rank_t* rank : selection.ranks().front()->allocation) count += rank->enabled;
  return count;
}

std::uint64_t last_launch_end(std::span<dpu_rank_t* const> ranks) {
  std::uint64_t end = 0;
  for (const dpu_rank_t* rank : ranks) end = std::max(end, rank->launched_until);
  return end;
}

// The cycle of the run before which a launch that this thread asks for now cannot start. A callback keeps its
// own ranks' time, while the host and the other ranks go on. The result is 0 for a launch on those ranks,
// since the callers also wait for each rank's last launch.
std::uint64_t earliest_start(const Selection& selection) {
  if (CallbackScope::ranks().empty()) return Recorder::instance().host_cycle();
  return CallbackScope::covers(selection.ranks().front()) ? 0 : last_launch_end(CallbackScope::ranks());
}

void launch_and_wait(const Selection& selection) {
  const RankLock lock(selection);
  Recorder& recorder = Recorder::instance();
  const std::unique_ptr<Machine> machine = machine_of(selection);
  Ticket ticket;
  const bool in_callback = !CallbackScope::ranks().empty();
  const std::uint64_t start = std::max(earliest_start(selection), last_launch_end(selection.ranks()));
  const std::uint32_t concurrent_dpus = in_callback ? dpus_in_allocation(selection) : machine->core_count();
  const LaunchResult result = recorder.run(*machine, part_of(selection, concurrent_dpus, start), ticket);
  const std::uint64_t end =
      in_callback ? start + result.statistics.cycles : recorder.host_waits_for(result.statistics.cycles);
  for (dpu_rank_t* rank : selection.ranks()) rank->launched_until = end;
  recorder.record_launch(*machine, result.statistics, ticket.position(), end);
  const RankWork work = work_of(*machine, result);
  for (dpu_rank_t* rank : selection.ranks()) lock.add_time(*rank, work);
}

// The ranks of an asynchronous launch each run when their queue gets to it, yet count as one launch: the last
// to release this object records it.
class SharedLaunch {
 public:
  explicit SharedLaunch(const Selection& selection)
      : whole_(machine_of(selection)),
        concurrent_dpus_(dpus_in_allocation(selection)),
        asked_at_(earliest_start(selection)) {}

  ~SharedLaunch() {
    if (result_) Recorder::instance().record_launch(*whole_, result_->statistics, position_, end_);
  }

  RankWork run(const Selection& part, Ticket& ticket) {
    const BackgroundLaunch running;
    BackgroundLaunch::stop_if_exiting();
    dpu_rank_t& rank = *part.ranks().front();
    const std::unique_ptr<Machine> machine = machine_of(part);
    const std::uint64_t start = std::max(asked_at_, rank.launched_until);
    const LaunchResult result =
        Recorder::instance().run(*machine, part_of(part, concurrent_dpus_, start), ticket);
    rank.launched_until = start + result.statistics.cycles;
    const std::lock_guard lock(mutex_);
    position_ = result_ ? std::min(position_, ticket.position()) : ticket.position();
    merge(result_ ? *result_ : result_.emplace(), result);
    end_ = std::max(end_, rank.launched_until);
    return work_of(*machine, result);
  }

 private:
  std::unique_ptr<Machine> whole_;
  std::uint32_t concurrent_dpus_;
  std::uint64_t asked_at_;
  std::mutex mutex_;
  std::optional<LaunchResult> result_;
  // The earliest among the parts that have run.
  LaunchPosition position_;
  std::uint64_t end_ = 0;
};

void start_launch(const dpu_set_t& set) {
  BackgroundLaunch::register_exit_handler();
  const Selection selection(set);
  const auto launch = std::make_shared<SharedLaunch>(selection);
  for (dpu_rank_t* rank : selection.ranks()) {
    const Selection part = set.kind == DPU_SET_DPU ? selection : Selection(rank);
    enqueue(*rank, "dpu_launch",
            [launch, part, ticket = std::make_shared<Ticket>()] { return launch->run(part, *ticket); });
  }
}

dpu_error_t check_boot(std::string_view call, dpu_thread_t thread, bool should_resume) {
  return guarded(call, [&] {
    if (thread != DPU_BOOT_THREAD || should_resume)
      refuse(
          DPU_ERR_INVALID_THREAD_ID,
          because("resuming a tasklet from the host, or booting another than tasklet 0, is not implemented"));
  });
}

}  // namespace
}  // namespace tilevm::dpu::sdk

using namespace tilevm::dpu::sdk;

dpu_error_t dpu_launch(dpu_set_t set, dpu_launch_policy_t policy) {
  return guarded(__func__, [&] {
    if (policy == DPU_SYNCHRONOUS) return launch_and_wait(Selection(set));
    if (policy != DPU_ASYNCHRONOUS)
      warn_of_sdk_quirk("dpu_launch", "an unknown policy counts as DPU_ASYNCHRONOUS");
    start_launch(set);
  });
}

dpu_error_t dpu_sync(dpu_set_t set) {
  return guarded(__func__, [&] { const RankLock lock(Selection(set), /*waits_for_background=*/true); });
}

dpu_error_t dpu_status(dpu_set_t set, bool* done, bool* fault) {
  // A failed call has explained itself, and the SDK's dpu_status drops its code.
  if (dpu_sync(set) == DPU_ERR_INVALID_DPU_SET) return DPU_ERR_INVALID_DPU_SET;
  return guarded(__func__, [&] {
    required(done, "'done'") = true;
    required(fault, "'fault'") = false;
    Selection(set).for_each([&](const dpu_t& dpu) { *fault |= dpu.core && dpu.core->faulted(); });
  });
}

dpu_error_t dpu_boot_dpu(dpu_t* dpu) { return dpu_launch(dpu_set_from_dpu(dpu), DPU_ASYNCHRONOUS); }
dpu_error_t dpu_boot_rank(dpu_rank_t* rank) { return dpu_launch(dpu_set_from_rank(&rank), DPU_ASYNCHRONOUS); }

dpu_error_t dpu_launch_thread_on_dpu(dpu_t* dpu, dpu_thread_t thread, bool should_resume) {
  const dpu_error_t status = check_boot(__func__, thread, should_resume);
  return status != DPU_OK ? status : dpu_boot_dpu(dpu);
}

dpu_error_t dpu_launch_thread_on_rank(dpu_rank_t* rank, dpu_thread_t thread, bool should_resume) {
  const dpu_error_t status = check_boot(__func__, thread, should_resume);
  return status != DPU_OK ? status : dpu_boot_rank(rank);
}

dpu_error_t dpu_status_dpu(dpu_t* dpu, bool* done, bool* fault) {
  return dpu_status(dpu_set_from_dpu(dpu), done, fault);
}

dpu_error_t dpu_status_rank(dpu_rank_t* rank, bool* done, bool* fault) {
  return dpu_status(dpu_set_from_rank(&rank), done, fault);
}

dpu_error_t dpu_poll_dpu(dpu_t* dpu, bool* running, bool* fault) {
  const dpu_error_t status = dpu_status_dpu(dpu, running, fault);
  if (status == DPU_OK) *running = false;
  return status;
}

dpu_error_t dpu_poll_rank(dpu_rank_t* rank) {
  bool done = false;
  bool fault = false;
  const dpu_error_t status = dpu_status_rank(rank, &done, &fault);
  if (status != DPU_OK) return status;
  rank->polled = {};
  Selection(rank).for_each([&](const dpu_t& dpu) {
    if (dpu.core && dpu.core->faulted()) rank->polled.dpu_in_fault[dpu.slice] |= 1U << dpu.member;
  });
  return DPU_OK;
}

dpu_run_context_t dpu_get_run_context(dpu_rank_t* rank) { return &rank->polled; }
