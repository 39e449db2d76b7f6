#include "tilevm/runtime/inspect/debug/controller.hpp"

#include <algorithm>

#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/inspect/debug/goals.hpp"

namespace tilevm::debug {

void Controller::open(History& history, Run run) {
  history_ = &history;
  machine_.emplace(run.machine, history, std::move(run.why_read_only));
  reach_ = run.reach;
  earlier_launches_ = run.earlier_launches;
  cores_ = {run.machine.core_count(), std::move(run.core_numbers)};
  debuggee_.attach(*machine_);
  maps_.forget_machine();
  start_ = {};
  focus_ = {};
}

bool Controller::has_fabric() const { return traits_of(machine().chip()).has_fabric(); }

// Moving.

// The focus goes to whoever hit or, failing that, to whoever is next.
Stop Controller::arrive(Stop::Reason reason, std::vector<Hit> hits) {
  if (!hits.empty())
    focus_ = {hits.front().core, hits.front().thread};
  else if (position().core != any)
    focus_ = {position().core, position().thread};
  focus_.frame = 0;
  std::erase_if(hits, [](const Hit& hit) { return hit.id == Trigger::goal; });
  if (position().is_over())
    reason = Stop::Reason::over;
  else if (!hits.empty())
    reason = Stop::Reason::breakpoint;
  if (position().is_over() && position().core != any) focus_ = {position().core, position().thread};
  return {reason, std::move(hits)};
}

Stop Controller::go_forwards(const Search& search) {
  std::optional<std::vector<Hit>> hits = history_->go_forwards(search);
  return hits ? arrive(Stop::Reason::arrived, std::move(*hits)) : arrive(Stop::Reason::interrupted);
}

Stop Controller::go_backwards(const Search& search, Moment end) {
  const std::uint32_t goal_core = !search.triggers.empty() && search.triggers.back().id == Trigger::goal
                                      ? search.triggers.back().core
                                      : any;
  const std::uint32_t turn = has_fabric() ? 0 : std::min(goal_core, cores_.count - 1);
  const std::optional<Hit> hit =
      search.triggers.empty() ? std::nullopt : history_->find_backwards(search, start_, end, turn);
  history_->go_to(hit ? hit->moment : start_);
  return hit ? arrive(Stop::Reason::arrived, {*hit}) : arrive(Stop::Reason::start);
}

Stop Controller::enter() {
  Search search{breakpoints_.triggers()};
  search.triggers.push_back({.kind = Trigger::Kind::instruction});
  // There is no place before the first instruction to stop at or come back to.
  const auto is_interrupted = std::exchange(history_->is_interrupted, [] { return false; });
  const Stop stop = go_forwards(search);
  history_->is_interrupted = is_interrupted;
  start_ = position().moment;
  return stop;
}

Stop Controller::restart() {
  history_->start_again();
  return enter();
}

Search Controller::search_for(Motion motion, Direction direction, std::uint64_t count) {
  const bool is_backwards = direction == Direction::backwards;
  Search search;
  search.remainder.count = std::min<std::uint64_t>(count, UINT32_MAX);
  if (motion == Motion::cycles) {
    const Cycle now = position().moment.cycle;
    const Cycle cycle = is_backwards ? now - std::min(count, now) : now + std::min(count, never - 1 - now);
    const Trigger::Kind kind = is_backwards ? Trigger::Kind::earlier_cycle : Trigger::Kind::cycle;
    return {{{.kind = kind, .core = focus_.core, .number = cycle}}};
  }
  search.triggers = breakpoints_.triggers();
  if (motion == Motion::to_breakpoint) return search;

  // A microthread has no instructions to step through.
  const std::uint32_t thread = traits_of(machine().chip()).all_threads_run_code() ? focus_.thread : 0;
  // The other threads run too, and their breakpoints would only get in the way.
  std::erase_if(search.triggers, [&](const Trigger& trigger) {
    return (trigger.core != any && trigger.core != focus_.core) ||
           (trigger.thread != any && trigger.thread != thread);
  });
  for (Trigger& trigger : search.triggers)
    std::tie(trigger.core, trigger.thread) = std::pair(focus_.core, thread);

  const Goals goals(debuggee_, maps_, focus_.core, thread);
  search.triggers.push_back(motion == Motion::instruction       ? goals.instruction()
                            : motion == Motion::line            ? goals.line()
                            : motion == Motion::line_over_calls ? goals.line_over_calls(is_backwards)
                                                                : goals.outside(focus_.frame));
  const bool is_next = position().core == focus_.core && position().thread == thread;
  if (const auto calls = machine().call_frames(focus_.core, thread, 1);
      !is_backwards && !is_next && !calls.empty())
    search.remainder.shown_at = calls.front().pc;
  return search;
}

Stop Controller::move(Motion motion, Direction direction, std::uint64_t count) {
  const bool is_backwards = direction == Direction::backwards;
  if (is_backwards ? is_at_start() : position().is_over())
    return {is_backwards ? Stop::Reason::start : Stop::Reason::over};
  try {
    const Search search = search_for(motion, direction, count);
    if (is_backwards) {
      Moment end = position().moment;
      // The tiles and DPUs after the one that faulted have run since, and a wafer's fast engine may
      // overshoot.
      if (position().kind == Position::Kind::fault && position().core != any)
        end = {end.launch, has_fabric() ? 0 : position().core, end.cycle + 1};
      return go_backwards(search, end);
    }
    Stop stop = go_forwards(search);
    while (motion == Motion::to_breakpoint && --count != 0 && stop.reason == Stop::Reason::breakpoint)
      stop = go_forwards(search);
    return stop;
  } catch (const MoveAbandoned&) {
    return {Stop::Reason::abandoned};
  }
}

Stop Controller::choose_core(std::uint32_t core) {
  if (core == focus_.core || has_fabric() || position().is_over()) {
    const std::vector<std::uint32_t> threads = threads_of(core);
    focus_ = {core, std::ranges::count(threads, focus_.thread) != 0 || threads.empty() ? focus_.thread
                                                                                       : threads[0]};
    if (threads.empty() && has_fabric()) focus_.thread = 0;
    return {};
  }
  try {
    const Moment now = position().moment;
    const Moment first{now.launch, core};
    const Search search{{{.kind = Trigger::Kind::earlier_cycle, .core = core, .number = now.cycle}}};
    const std::optional<Hit> hit =
        history_->find_backwards(search, first, {now.launch, core, now.cycle + 1}, core);
    history_->go_to(hit ? hit->moment : first);
    return arrive(Stop::Reason::arrived);
  } catch (const MoveAbandoned&) {
    return {Stop::Reason::abandoned};
  }
}

void Controller::return_to(const Bookmark& bookmark) {
  history_->go_to(bookmark.moment);
  focus_ = bookmark.focus;
}

void Controller::choose_thread(std::uint32_t thread) {
  if (machine().call_frames(focus_.core, thread, 1).empty())
    fail({}, "{} is not running on {}", machine().thread_name(thread), machine().core_name(focus_.core));
  focus_ = {focus_.core, thread};
}

void Controller::choose_frame(std::size_t frame) {
  if (const std::size_t count = stack().size(); frame >= count)
    fail({}, "there is no frame {}: the outermost is {}", frame, count - 1);
  focus_.frame = frame;
}

// Looking.

std::vector<std::uint32_t> Controller::threads_of(std::uint32_t core) const {
  const auto list_threads = [](Follower& follower, std::uint32_t own_core) {
    std::vector<std::uint32_t> threads;
    for (std::uint32_t thread = 0; thread < most_threads; ++thread)
      if (!follower.machine().call_frames(own_core, thread, 1).empty()) threads.push_back(thread);
    return threads;
  };
  return history_->copy().call(list_threads, core);
}

std::vector<StackFrame> Controller::stack() {
  std::vector<StackFrame> frames = debuggee_.stack(focus_.core, focus_.thread);
  if (frames.empty())
    fail({}, "{} is not running on {}", machine().thread_name(focus_.thread),
         machine().core_name(focus_.core));
  return frames;
}

}  // namespace tilevm::debug
