#include "tilevm/runtime/inspect/debug/replay/follower.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "tilevm/isa/targets.hpp"
#include "tilevm/support/platform/process.hpp"

namespace tilevm::debug {
namespace {

constexpr Cycle cycles_stepped_for_goal = 256;
constexpr std::uint32_t steps_between_looks_at_clock = 1024;

// Ignoring SIGCHLD would do too, but the copies' processor time would then be counted for nobody.
void reap_children_as_they_end() {
  std::signal(SIGCHLD, [](int) {
    const int saved = errno;
    while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
    errno = saved;
  });
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace

void Follower::begin_launch(Machine& machine, Cycle start) {
  machine_ = &machine;
  has_fabric_ = traits_of(machine.chip()).has_fabric();
  ++launch_;
  // A wafer's clock runs on from one launch to the next.
  cycle_offset_ = has_fabric_ ? 0 : start;
  launch_start_ = launch_end_ = cycle_offset_ + machine.cycle();
  is_launch_new_ = true;
  triggers_.attach(machine);
}

// What the engine must show.

Moment Follower::start_of(std::uint32_t core, Cycle cycle) const {
  return {.launch = launch_, .turn = has_fabric_ ? 0 : core, .cycle = cycle};
}

// From which of its cycles the core must step, for the first place at or after the target to be shown.
Cycle Follower::cycle_to_reach(const Moment& target, std::uint32_t core) const {
  if (target <= start_of(core, cycle_offset_)) return 0;
  return target < start_of(core, never) ? target.cycle - cycle_offset_ : never;
}

// A breakpoint at a cycle is hit once, in the launch that has the cycle.
bool Follower::is_ahead(const Trigger& cycle_trigger, const Moment& moment) const {
  return cycle_trigger.id == Trigger::goal || (cycle_trigger.number >= launch_start_ &&
                                               moment < start_of(cycle_trigger.core, cycle_trigger.number));
}

Cycle Follower::first_stepped_cycle(std::uint32_t core, Cycle now) {
  stepped_cycle_ = never;
  if (arrival_.passed_hit && !search_.latest_before) stand_still(Arrival::Outcome::overshot);
  look_at_clock();
  if (is_out_of_time_ || must_stop() || start_of(core, cycle_offset_ + now) < steps_until_) return now;

  Cycle first = cycle_to_reach(search_.until, core);
  const auto edit = std::ranges::upper_bound(search_.edits, here_.moment, {}, &Edit::moment);
  if (edit != search_.edits.end()) first = std::min(first, cycle_to_reach(edit->moment, core));
  for (const Trigger& trigger : triggers_.all()) {
    if (trigger.kind == Trigger::Kind::launch && is_launch_new_) return now;
    if (!has_fabric_ && trigger.core != core) continue;
    if (trigger.kind == Trigger::Kind::earlier_cycle && cycle_offset_ + now <= trigger.number) return now;
    if (trigger.kind == Trigger::Kind::cycle && is_ahead(trigger, here_.moment))
      first = std::min(first, cycle_to_reach(start_of(core, trigger.number), core));
  }
  if (first > now) is_launch_new_ = false;
  return first;
}

// Following the steps.

void Follower::apply(const Edit& edit) {
  if (edit.register_name.empty())
    machine_->write(edit.core, edit.space, edit.address, edit.bytes);
  else
    machine_->set_register(edit.core, edit.thread, {edit.register_name, edit.value});
  triggers_.remember_watched_bytes();
}

void Follower::move_to(const Position& position) {
  const std::vector<Edit>& edits = search_.edits;
  for (auto edit = std::ranges::upper_bound(edits, here_.moment, {}, &Edit::moment);
       edit != edits.end() && edit->moment <= position.moment; ++edit)
    apply(*edit);
  here_ = position;
}

// For the triggers that go by time and not by code. A wafer stops at a cycle itself, and other cores at their
// instruction in it.
bool Follower::is_due(const Trigger& trigger, const Moment& previous) const {
  const bool is_instruction = here_.kind == Position::Kind::instruction;
  if (trigger.kind == Trigger::Kind::launch) return is_instruction && is_launch_new_;
  if (is_instruction == has_fabric_) return false;
  if (trigger.kind == Trigger::Kind::earlier_cycle) return here_.moment.cycle <= trigger.number;
  return trigger.kind == Trigger::Kind::cycle && here_.moment.cycle >= trigger.number &&
         is_ahead(trigger, previous);
}

std::optional<Hit> Follower::hit_at(const Step& step, const Moment& previous) {
  const Trigger* goal = triggers_.goal();
  if (goal != nullptr && goal->core == step.core && goal->thread == step.thread &&
      std::exchange(search_.remainder.shown_at, std::nullopt) == step.address)
    return std::nullopt;
  for (const Trigger& trigger : triggers_.all())
    if (triggers_.is_at(trigger, step) || is_due(trigger, previous))
      if (std::optional<Hit> hit = triggers_.qualify(trigger, step)) return hit;
  return std::nullopt;
}

void Follower::before(const Step& step) {
  if (!is_exact(step)) {
    const auto is_hit = [&](const Trigger& trigger) {
      return triggers_.is_at(trigger, step) && triggers_.qualify(trigger, step);
    };
    if (std::ranges::any_of(triggers_.all(), is_hit)) note_passed_hit(step);
    return;
  }
  const Moment previous = here_.moment;
  Moment moment = start_of(step.core, cycle_offset_ + step.cycle);
  moment.core = step.core;
  moment.index = 1;
  if (moment <= previous) moment.index = previous.index + 1;
  move_to({Position::Kind::instruction, moment, step.core, step.thread});
  if (std::optional<Hit> hit = hit_at(step, previous)) note(std::move(*hit), step);
  is_launch_new_ = false;
  stop_if_wanted();
}

void Follower::before_cycle(Cycle cycle) {
  stepped_cycle_ = cycle;
  const Moment previous = here_.moment;
  move_to({Position::Kind::cycle, start_of(0, cycle)});
  for (const Trigger& trigger : triggers_.all()) {
    const Step step{.cycle = cycle, .core = trigger.core};
    if (std::optional<Hit> hit =
            is_due(trigger, previous) ? triggers_.qualify(trigger, step) : std::nullopt) {
      note(std::move(*hit), step);
      break;
    }
  }
  stop_if_wanted();
}

void Follower::instruction(const Step& step) {
  std::optional<Hit> hit = step.effects.empty() ? std::nullopt : triggers_.hit_by_effects(step);
  if (hit) is_exact(step) ? note(std::move(*hit), step) : note_passed_hit(step);
}

void Follower::note(Hit hit, const Step& step) {
  hit.moment = here_.moment;
  hit.cycle = cycle_offset_ + step.cycle;
  std::vector<Hit>& hits = arrival_.hits;
  std::uint32_t& count = search_.remainder.count;
  if (!search_.latest_before) {
    if (hit.id != Trigger::goal || --count == 0) hits.push_back(std::move(hit));
  } else if (hit.moment < *search_.latest_before) {
    // Only the latest `count` matter, and dropping many at a time is cheaper than dropping each.
    if (hits.size() == 2 * std::size_t{count}) hits.erase(hits.begin(), hits.begin() + count);
    hits.push_back(std::move(hit));
  }
}

void Follower::note_passed_hit(const Step& step) {
  const Moment cycle = start_of(0, step.cycle);
  std::optional<Moment>& passed = arrival_.passed_hit;
  if (!search_.latest_before) {
    passed = std::min(passed.value_or(cycle), cycle);
  } else if (cycle < *search_.latest_before) {
    passed = std::max(passed.value_or(cycle), cycle);
    arrival_.hits.clear();
  }
}

void Follower::stop_if_wanted() {
  if (++steps_seen_ % steps_between_looks_at_clock == 0) look_at_clock();
  if (must_stop() || here_.moment >= search_.until)
    stand_still(Arrival::Outcome::stopped);
  else if (is_out_of_time_)
    stand_still(Arrival::Outcome::paused);
}

// The ends of launches.

void Follower::end_launch(const LaunchResult& result) {
  stepped_cycle_ = never;
  const std::optional<FaultOrigin>& origin = result.fault_origin;
  launch_end_ = origin ? cycle_offset_ + origin->cycle : launch_start_ + result.statistics.cycles;
  // The fast engine may have met a hit beyond a fault, where the run never comes.
  if (std::optional<Moment>& passed = arrival_.passed_hit; passed && !search_.latest_before) {
    if (!origin || passed->cycle <= launch_end_) stand_still(Arrival::Outcome::overshot);
    passed.reset();
  }
  here_.core = origin ? origin->core : any;
  here_.thread = origin ? origin->thread : any;
  if (result.fault) stand_at_end(Position::Kind::fault, render(*result.fault));
}

void Follower::refuse_launch(std::string message) {
  stand_at_end(Position::Kind::refusal, std::move(message));
}

void Follower::end_run() { stand_at_end(Position::Kind::end); }

void Follower::stand_at_end(Position::Kind kind, std::string fault) {
  here_.kind = kind;
  here_.moment = {.launch = launch_, .turn = any, .cycle = launch_end_};
  arrival_.fault = std::move(fault);
  for (;;) stand_still(Arrival::Outcome::stopped);
}

// Serving the debugger.

void Follower::stand_still(Arrival::Outcome outcome) {
  here_.printed = output_.size();
  arrival_.outcome = outcome;
  arrival_.position = here_;
  arrival_.remainder = search_.remainder;
  if (search_.output_from < output_.size() && outcome != Arrival::Outcome::overshot)
    arrival_.output = output_.substr(std::exchange(search_.output_from, output_.size()));
  arrival_.seconds = static_cast<double>(std::clock() - resumed_at_) / CLOCKS_PER_SEC;
  arrival_.resident_bytes = resident_bytes();
  Message report;
  report.put(std::exchange(arrival_, {}));
  if (!report.send(*socket_)) _exit(0);
  serve();
}

void Follower::become_first_copy(LocalSocket socket) {
  socket_ = std::move(socket);
  is_first_copy_ = true;
  // Ctrl-C is the debugger's to deal with.
  std::signal(SIGINT, SIG_IGN);
  // Copies often outlive their parents.
  adopt_orphans();
  reap_children_as_they_end();
  serve();
}

void Follower::serve() {
  for (is_standing_ = true; is_standing_;) {
    std::optional<Message> request = Message::receive(*socket_);
    if (!request) {
      while (is_first_copy_ && (wait(nullptr) >= 0 || errno == EINTR)) continue;
      _exit(0);
    }
    // A reply begins with the reason for a failure.
    Message reply;
    try {
      reply.put(std::optional<std::string>());
      request->take<Request>()(*this, *request, reply);
    } catch (const Error& error) {
      reply = {};
      reply.put(std::optional(error.reason()));
    }
    if (!reply.send(*socket_)) socket_->hang_up();
  }
}

// Both copies reply, each on its own socket.
void Follower::clone() {
  std::optional<LocalSocket> socket = socket_->receive_socket();
  const pid_t child = socket ? fork() : -1;
  if (child < 0) fail({}, "cannot make a checkpoint: {}", std::strerror(errno));
  if (child != 0) return;
  socket_ = std::move(socket);
  is_first_copy_ = false;
}

void Follower::begin_search(Search search, double seconds) {
  search_ = std::move(search);
  triggers_.assign(std::move(search_.triggers));
  steps_until_ = here_.moment;
  if (triggers_.goal() != nullptr) steps_until_.cycle += cycles_stepped_for_goal;
  resume(seconds);
}

void Follower::resume(double seconds) {
  is_standing_ = is_out_of_time_ = false;
  resumed_at_ = std::clock();
  deadline_ = resumed_at_ + static_cast<std::clock_t>(seconds * CLOCKS_PER_SEC);
}

}  // namespace tilevm::debug
