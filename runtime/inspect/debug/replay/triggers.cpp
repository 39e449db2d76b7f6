#include "tilevm/runtime/inspect/debug/replay/triggers.hpp"

#include <algorithm>
#include <numeric>

#include "tilevm/emulator/jit/breakpoints.hpp"
#include "tilevm/isa/table.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm::debug {
namespace {

bool matches(std::uint64_t wanted, std::uint32_t actual) { return wanted == any || wanted == actual; }

bool is_watch_on(const Trigger& trigger, std::uint32_t core) {
  return trigger.kind == Trigger::Kind::watch && trigger.core == core;
}

}  // namespace

Triggers::Triggers() = default;
Triggers::~Triggers() = default;

void Triggers::attach(Machine& machine) {
  debuggee_.attach(machine);
  has_fabric_ = traits_of(machine.chip()).has_fabric();
  remember_watched_bytes();
}

void Triggers::assign(std::vector<Trigger> triggers) {
  triggers_ = std::move(triggers);
  conditions_.clear();
  asked_ = {};
  remember_watched_bytes();
}

const Trigger* Triggers::goal() const {
  return !triggers_.empty() && triggers_.back().id == Trigger::goal ? &triggers_.back() : nullptr;
}

const jit::Breakpoints* Triggers::breakpoints_in(const Program& program, std::uint32_t core) {
  if (const std::pair question(&program, core); std::exchange(asked_, question) == question) return answer_;
  const std::uint32_t slot_bytes = table_of(program.chip->target).slot_bytes();
  std::vector<std::uint32_t> slots;
  for (const Trigger& trigger : triggers_) {
    // On a wafer, all PEs that share the program stop at its breakpoints.
    if (trigger.core != any &&
        (has_fabric_ ? &debuggee_.machine().program(trigger.core) != &program : trigger.core != core))
      continue;
    if (trigger.kind == Trigger::Kind::instruction) {
      slots.resize(program.code.size());
      std::iota(slots.begin(), slots.end(), 0);
    } else if (const auto own = trigger.addresses.find(&program); own != trigger.addresses.end()) {
      for (const std::uint32_t address : own->second)
        slots.push_back((address - program.code_base) / slot_bytes);
    }
  }
  if (slots.empty()) return answer_ = nullptr;
  std::ranges::sort(slots);
  std::unique_ptr<jit::Breakpoints>& breakpoints = compiled_[slots];
  if (!breakpoints) breakpoints = std::make_unique<jit::Breakpoints>(std::move(slots));
  return answer_ = breakpoints.get();
}

std::vector<MemoryRange> Triggers::watched_bytes(std::uint32_t core) const {
  std::vector<MemoryRange> watched;
  for (const Trigger& trigger : triggers_)
    if (is_watch_on(trigger, core)) watched.push_back(trigger.watched);
  return watched;
}

bool Triggers::have_watched_bytes_changed(std::uint32_t core) const {
  return std::ranges::any_of(triggers_, [&](const Trigger& trigger) {
    return is_watch_on(trigger, core) && contents_of(trigger) != remembered_.at(trigger.id);
  });
}

std::vector<std::uint32_t> Triggers::followed_cores() const {
  std::vector<std::uint32_t> cores;
  for (const Trigger& trigger : triggers_) {
    if (trigger.kind != Trigger::Kind::watch && trigger.kind != Trigger::Kind::wavelet) continue;
    if (trigger.core != any) {
      cores.push_back(trigger.core);
    } else {
      cores.resize(debuggee_.machine().core_count());
      std::iota(cores.begin(), cores.end(), 0);
    }
  }
  return cores;
}

Bytes Triggers::contents_of(const Trigger& watch) const {
  Bytes bytes(watch.watched.size);
  debuggee_.machine().read(watch.core, watch.watched.space, watch.watched.address, bytes);
  return bytes;
}

void Triggers::remember_watched_bytes() {
  for (const Trigger& trigger : triggers_)
    if (trigger.kind == Trigger::Kind::watch) remembered_[trigger.id] = contents_of(trigger);
}

bool Triggers::is_at(const Trigger& trigger, const Step& step) const {
  if (trigger.kind != Trigger::Kind::code) return trigger.kind == Trigger::Kind::instruction;
  const auto own = trigger.addresses.find(&debuggee_.machine().program(step.core));
  return own != trigger.addresses.end() && std::ranges::binary_search(own->second, step.address);
}

bool Triggers::condition_holds(const Trigger& trigger, const Step& step) {
  const std::unique_ptr<FrameView> view = debuggee_.view(step.core, step.thread);
  const values::Variables& variables = view->frame.variables;
  const auto entry = conditions_.try_emplace({trigger.id, &variables}, trigger.condition, variables).first;
  return entry->second.holds(view->frame);
}

std::optional<Hit> Triggers::qualify(const Trigger& trigger, const Step& step) {
  if (!matches(trigger.core, step.core) || !matches(trigger.thread, step.thread)) return std::nullopt;
  const auto calls_up_to = [&](std::uint32_t most) {
    return debuggee_.machine().call_frames(step.core, step.thread, most + 1).size();
  };
  if (trigger.most_calls != any && calls_up_to(trigger.most_calls) > trigger.most_calls) return std::nullopt;
  if (trigger.most_frames != any &&
      debuggee_.stack(step.core, step.thread, trigger.most_frames + 1).size() > trigger.most_frames)
    return std::nullopt;
  Hit hit{.id = trigger.id, .core = step.core, .thread = step.thread, .address = step.address};
  try {
    if (!trigger.condition.empty() && !condition_holds(trigger, step)) return std::nullopt;
  } catch (const Error& error) {
    hit.problem = error.reason();
  }
  return hit;
}

std::optional<Hit> Triggers::watch_hit(const Trigger& trigger, const Step& step) {
  const MemoryRange& watched = trigger.watched;
  const auto writes_it = [&](const Effect& effect) {
    return effect.kind == Effect::Kind::memory_write && effect.space == watched.space &&
           effect.address < watched.address + watched.size && watched.address < effect.address + effect.size;
  };
  if (std::ranges::none_of(step.effects, writes_it)) return std::nullopt;
  Bytes& remembered = remembered_.at(trigger.id);
  Bytes old_bytes = std::exchange(remembered, contents_of(trigger));
  std::optional<Hit> hit = old_bytes != remembered ? qualify(trigger, step) : std::nullopt;
  if (hit) std::tie(hit->old_bytes, hit->new_bytes) = std::pair(std::move(old_bytes), remembered);
  return hit;
}

std::optional<Hit> Triggers::wavelet_hit(const Trigger& trigger, const Step& step) {
  const auto effect = std::ranges::find_if(step.effects, [&](const Effect& each) {
    const bool is_wavelet = each.kind == Effect::Kind::send || each.kind == Effect::Kind::receive;
    return is_wavelet && matches(trigger.number, each.colour);
  });
  std::optional<Hit> hit = effect != step.effects.end() ? qualify(trigger, step) : std::nullopt;
  if (hit)
    hit->wavelet = {effect->colour, static_cast<std::uint32_t>(effect->value),
                    effect->kind == Effect::Kind::send};
  return hit;
}

// Every watchpoint is asked, so that each remembers its new value.
std::optional<Hit> Triggers::hit_by_effects(const Step& step) {
  std::optional<Hit> first;
  for (const Trigger& trigger : triggers_) {
    std::optional<Hit> hit;
    if (is_watch_on(trigger, step.core)) hit = watch_hit(trigger, step);
    if (trigger.kind == Trigger::Kind::wavelet) hit = wavelet_hit(trigger, step);
    if (!first) first = std::move(hit);
  }
  return first;
}

}  // namespace tilevm::debug
