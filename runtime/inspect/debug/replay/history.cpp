#include "tilevm/runtime/inspect/debug/replay/history.hpp"

#include <algorithm>
#include <cmath>

namespace tilevm::debug {
namespace {

// These two are in seconds. A copy reports at least this often, so that it can be interrupted.
constexpr double least_spacing = 0.005;
constexpr double longest_silence = 0.2;
// A fork takes time in proportion to the process's memory, and so do the page faults after it. This spacing
// keeps both to a small share of a run.
constexpr double spacing_per_byte = 0.25 / (1 << 30);

// At worst each checkpoint comes to have all its memory to itself, so a large process gets fewer.
constexpr std::uint64_t memory_for_checkpoints = std::uint64_t{2} << 30;
constexpr std::uint64_t fewest_checkpoints = 4;
constexpr std::uint64_t most_checkpoints = 40;

// A search backwards looks this many cycles back, and then ever further by this factor.
constexpr Cycle first_distance = 64;
constexpr Cycle distance_factor = 8;

}  // namespace

History::History(Copy first, std::function<void(std::string_view)> print)
    : first_(std::make_shared<Checkpoint>(Checkpoint{std::move(first)})),
      checkpoints_{{Moment(), first_}},
      present_(first_),
      print_(std::move(print)),
      spacing_(least_spacing) {}

// Checkpoints.

History::Handle History::keep(Copy copy, const Arrival& arrival, double effort) {
  const std::uint64_t resident = std::max<std::uint64_t>(arrival.resident_bytes, 1);
  spacing_ = std::max(least_spacing, static_cast<double>(resident) * spacing_per_byte);
  thin_out(std::clamp(memory_for_checkpoints / resident, fewest_checkpoints, most_checkpoints) - 1);
  Handle& entry = checkpoints_[arrival.position.moment];
  if (!entry)
    entry =
        std::make_shared<Checkpoint>(Checkpoint{std::move(copy), arrival.position, arrival.fault, effort});
  return entry;
}

// Drops the checkpoints that leave the smallest gaps for their distance from the latest work. The first and
// the last stay.
void History::thin_out(std::size_t most) {
  while (checkpoints_.size() > most) {
    const auto loss_of = [&](auto entry) {
      const double gap = std::next(entry)->second->effort - std::prev(entry)->second->effort;
      return gap / (std::abs(entry->second->effort - latest_effort_) + least_spacing);
    };
    auto cheapest = std::next(checkpoints_.begin());
    for (auto entry = cheapest; std::next(entry) != checkpoints_.end(); ++entry)
      if (loss_of(entry) < loss_of(cheapest)) cheapest = entry;
    checkpoints_.erase(cheapest);
  }
}

History::Handle History::latest_before(const Moment& moment) const {
  return std::prev(checkpoints_.lower_bound(moment))->second;
}

// Runs a search in a new copy for as long as `goes_on` says, and returns where that stops. Returns null if it
// has overshot.
History::Handle History::follow(const Checkpoint& from, Search search,
                                const std::function<bool(Arrival&)>& goes_on) {
  search.edits = edits_;
  Copy runner = from.copy.clone();
  latest_effort_ = from.effort;
  double kept_at = from.effort;
  const auto slice = [&] { return std::min(spacing_, longest_silence); };
  for (Arrival arrival = runner.search(search, slice());; arrival = runner.resume(slice())) {
    latest_effort_ += arrival.seconds;
    const bool is_wanted = goes_on(arrival);
    if (arrival.outcome == Arrival::Outcome::overshot) return nullptr;
    if (!is_wanted || arrival.outcome == Arrival::Outcome::stopped)
      return keep(std::move(runner), arrival, latest_effort_);
    if (latest_effort_ - kept_at >= spacing_) keep(runner.clone(), arrival, kept_at = latest_effort_);
  }
}

History::Handle History::checkpoint_at(const Moment& moment) {
  Handle from = std::prev(checkpoints_.upper_bound(moment))->second;
  if (from->position.moment == moment || from->position.is_over()) return from;
  return follow(*from, {.until = moment}, [&](const Arrival&) {
    if (is_interrupted()) throw MoveAbandoned();
    return true;
  });
}

// Going forwards.

std::optional<std::vector<Hit>> History::go_forwards(Search search) {
  for (Handle from = present_;;) {
    Arrival last;
    search.output_from = printed_;
    const Handle reached = follow(*from, search, [&](Arrival& arrival) {
      if (!arrival.output.empty()) print_(arrival.output);
      printed_ += arrival.output.size();
      last = arrival;
      return arrival.outcome == Arrival::Outcome::paused && !is_interrupted();
    });
    if (reached) {
      present_ = reached;
      return last.outcome == Arrival::Outcome::stopped ? std::optional(std::move(last.hits)) : std::nullopt;
    }
    // The search goes on from the start of the cycle with the hit, which a copy then steps through.
    from = checkpoint_at(*last.passed_hit);
    search.remainder = last.remainder;
  }
}

// Going backwards.

// Only the cycles since the result need be searched, while the rest is replayed at full speed.
History::Handle History::checkpoint_shortly_before(const Moment& end, std::uint32_t turn, Cycle& distance) {
  for (bool has_room = true; has_room;) {
    has_room = distance < end.cycle;
    const Moment target{end.launch, std::min(end.turn, turn), has_room ? end.cycle - distance : 0};
    if (target <= latest_before(end)->position.moment) break;
    if (has_room) distance *= distance_factor;
    if (Handle found = checkpoint_at(target); found->position.moment < end) return found;
  }
  return latest_before(end);
}

History::Findings History::latest_hits(const Checkpoint& from, const Search& search) {
  Findings findings;
  follow(from, search, [&](Arrival& arrival) {
    if (is_interrupted()) throw MoveAbandoned();
    if (arrival.passed_hit) findings = {.passed_hit = arrival.passed_hit};
    std::vector<Hit>& hits = findings.hits;
    std::ranges::move(arrival.hits, std::back_inserter(hits));
    if (hits.size() > search.remainder.count) hits.erase(hits.begin(), hits.end() - search.remainder.count);
    return true;
  });
  return findings;
}

// Searches one stretch after another, each ending where the last began.
std::optional<Hit> History::find_backwards(Search search, Moment start, Moment end,
                                           std::uint32_t likely_turn) {
  search.latest_before = end;
  Cycle distance = first_distance;
  for (Handle from; start < end;) {
    if (!from) from = checkpoint_shortly_before(end, likely_turn, distance);
    search.until = end;
    Findings findings = latest_hits(*from, search);
    if (findings.hits.size() == search.remainder.count)
      return start < findings.hits.front().moment ? std::optional(findings.hits.front()) : std::nullopt;
    search.remainder.count -= findings.hits.size();
    end = from->position.moment;
    from = nullptr;
    if (!findings.passed_hit) continue;
    // The next stretch is just the cycle with the hit, which a copy steps through if it starts there.
    from = checkpoint_at(*findings.passed_hit);
    end = *findings.passed_hit;
    ++end.cycle;
    search.latest_before = end = std::min(end, *search.latest_before);
  }
  return std::nullopt;
}

// Changing the run.

void History::change(Edit edit) {
  const Moment now = edit.moment = position().moment;
  copy().call([](Follower& follower, const Edit& own) { follower.apply(own); }, edit);
  // Within a launch, a tile or a DPU cannot affect another.
  std::erase_if(edits_, [&](const Edit& other) {
    return now < other.moment && (other.moment.launch != now.launch || other.moment.turn == now.turn);
  });
  edits_.insert(std::ranges::upper_bound(edits_, now, {}, &Edit::moment), std::move(edit));
  checkpoints_.erase(checkpoints_.lower_bound(now), checkpoints_.end());
  checkpoints_[now] = present_;
  printed_ = std::min(printed_, position().printed);
}

void History::start_again() {
  edits_.clear();
  checkpoints_ = {{Moment(), first_}};
  present_ = first_;
  printed_ = 0;
}

}  // namespace tilevm::debug
