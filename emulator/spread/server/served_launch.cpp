#include "tilevm/emulator/spread/server/served_launch.hpp"

#include "tilevm/emulator/spread/protocol/calls.hpp"

namespace tilevm::spread {
namespace {

constexpr std::size_t full_frame_of_events = 256 << 10;
constexpr std::chrono::milliseconds event_period(100);

}  // namespace

void ServedLaunch::put(Event event, const auto&... details) const {
  if (events_.size() == 0) events_.put(Reply::events);
  events_.put(event, details...);
}

bool ServedLaunch::ask(Event question, const auto&... details) const {
  put(question, details...);
  holds_steps_ = false;
  channel_.send(events_.take());
  const std::optional<Bytes> answer = channel_.receive();
  if (!answer) throw Abandoned();
  return unpack<bool>(*answer);
}

ServedLaunch::ServedLaunch(Channel& channel, RunRequest request, const Machine& machine,
                           std::uint32_t first_core)
    : channel_(channel),
      request_(std::move(request)),
      machine_(machine),
      first_core_(first_core),
      next_progress_(Clock::now() + event_period),
      next_interruption_(next_progress_) {
  const RunSettings& settings = request_.settings;
  options_ = {.engine = settings.engine,
              .max_cycles = settings.max_cycles,
              .jobs = settings.jobs,
              .progress = [this](std::uint32_t core, Cycle cycle) { report_progress(core, cycle); },
              .earlier_cycles = settings.earlier_cycles,
              .compiles_at_once = settings.compiles_at_once,
              .orders_accesses = settings.orders_accesses,
              .counts = settings.counts};
  if (request_.steps) {
    interest = request_.steps->interest;
    options_.observer = this;
  }
  if (settings.checks) options_.findings = this;
  if (settings.profiles) {
    collector_.begin(machine.core_count(), 0, settings.activity_offset);
    options_.profile = &collector_;
  }
  if (settings.prints)
    options_.print = [this](std::string_view text) {
      const std::lock_guard lock(mutex_);
      put(Event::print, machine_.cycle(), text);
      send_if_full();
    };
}

bool ServedLaunch::is_interrupted() {
  const std::lock_guard lock(mutex_);
  if (Clock::now() < next_interruption_) return false;
  next_interruption_ = Clock::now() + event_period;
  return ask(Event::is_interrupted);
}

void ServedLaunch::send_remaining_events() {
  const std::lock_guard lock(mutex_);
  if (events_.size() != 0) channel_.send(events_.take());
}

std::optional<profile::ProfileRecord> ServedLaunch::profile() const {
  if (options_.profile == nullptr) return std::nullopt;
  return profile::record_of(collector_, machine_);
}

void ServedLaunch::instruction(const Step& step) {
  Step renumbered = step;
  renumbered.core += first_core_;
  const std::lock_guard lock(mutex_);
  put(Event::step);
  put_step(events_, renumbered, machine_.chip());
  holds_steps_ = true;
  send_if_full();
}

CycleSpan ServedLaunch::next_wanted(std::uint32_t core, Cycle from) const {
  return request_.steps->next_wanted(first_core_ + core, from);
}

bool ServedLaunch::wants_more(std::uint32_t core, Cycle cycle) const {
  const std::lock_guard lock(mutex_);
  return ask(Event::wants_more, first_core_ + core, cycle);
}

void ServedLaunch::add(check::Finding finding) {
  finding.core += first_core_;
  const std::lock_guard lock(mutex_);
  put(Event::finding, finding);
  send_if_full();
}

void ServedLaunch::end_core(std::uint32_t core) {
  const std::lock_guard lock(mutex_);
  put(Event::end_core, first_core_ + core);
}

void ServedLaunch::report_progress(std::uint32_t core, Cycle cycle) {
  if (channel_.is_closed()) throw Abandoned();
  // Another thread may be waiting for the host, which need not hold this one up.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || Clock::now() < next_progress_) return;
  next_progress_ = Clock::now() + event_period;
  put(Event::progress, first_core_ + core, cycle);
  send_events();
}

void ServedLaunch::send_if_full() {
  if (events_.size() >= full_frame_of_events) send_events();
}

void ServedLaunch::send_events() {
  if (holds_steps_)
    ask(Event::is_ready);
  else
    channel_.send(events_.take());
}

}  // namespace tilevm::spread
