#include "tilevm/runtime/sdk/dpu/library/recorder.hpp"

#include <cstdio>
#include <cstdlib>

#include "tilevm/runtime/sdk/device_clock.hpp"
#include "tilevm/runtime/sdk/dpu/library/failure.hpp"
#include "tilevm/runtime/sdk/dpu/library/shutdown.hpp"

namespace tilevm::dpu::sdk {

Recorder& Recorder::instance() {
  // Never destroyed: a host's own static objects may free their DPUs after ours have gone.
  static Recorder& recorder = *new Recorder;
  return recorder;
}

Recorder::Recorder() : monitor_(run_options_from_environment()) {
  if (monitor_.options().device_clock) device_clock::enable();
  std::atexit([] { guarded("writing the files of TILEVM_OPTIONS", [] { instance().write_files(); }); });
}

LaunchResult Recorder::run(Machine& machine, Part part, Ticket& ticket) {
  std::unique_lock lock(mutex_);
  if (is_watched_) {
    // Other threads close tickets meanwhile, so test before writing. If no earlier ticket is open then, all
    // earlier output is due.
    const bool is_out_of_order = has_open_ticket_before(ticket.position());
    write_due_output();
    if (is_out_of_order) monitor_.hold_next_output();
  }
  monitor_.select_cores(std::move(part.numbers), part.concurrent_dpus);
  EngineOptions options = monitor_.prepare(machine, part.start);
  // The host decides whether to read the log.
  options.print = nullptr;
  options.progress = [show = std::move(options.progress)](std::uint32_t core, std::uint64_t cycle) {
    BackgroundLaunch::stop_if_exiting();
    if (show) show(core, cycle);
  };
  if (!is_watched_) lock.unlock();
  LaunchResult result = monitor_.run_prepared([&] { return machine.launch({}, options); });
  if (!lock.owns_lock()) lock.lock();
  if (result.counts)
    for (std::size_t index = 0; index < part.places.size(); ++index)
      result.counts->cores[index].core = part.places[index];

  const auto write_output = [output = monitor_.conclude_later(machine, result), fault = result.fault] {
    Diagnostics warnings;
    output(warnings);
    std::fputs(render(warnings).c_str(), stderr);
    if (fault) print_explanation("dpu_launch", render(*fault));
  };
  ticket.close();
  if (is_watched_) {
    held_output_.emplace(ticket.position(), write_output);
    write_due_output();
  } else {
    write_output();
  }
  return result;
}

void Recorder::write_due_output() {
  while (!held_output_.empty() && !has_open_ticket_before(held_output_.begin()->first))
    write_first_held_output();
}

void Recorder::write_first_held_output() { held_output_.extract(held_output_.begin()).mapped()(); }

void Recorder::record_launch(const Machine& machine, const Statistics& statistics,
                             const LaunchPosition& position, std::uint64_t end) {
  const std::lock_guard lock(mutex_);
  monitor_.record(machine, {{}, machine.core_count(), statistics, position}, end);
}

void Recorder::write_files() {
  // In a forked child the lock may belong to a thread that was not copied.
  if (monitor_.is_forked_copy()) return;
  const std::lock_guard lock(mutex_);
  // A host may exit while a callback is running or a launch is queued, and their tickets then stay open.
  while (!held_output_.empty()) write_first_held_output();
  monitor_.record_transfer(static_cast<double>(transfer_picoseconds_) / 1e12);
  monitor_.finish_for_host();
}

}  // namespace tilevm::dpu::sdk
