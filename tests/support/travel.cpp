#include "tilevm/tests/support/travel.hpp"

#include <algorithm>
#include <random>

#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/inspect/debug/controller.hpp"

namespace tilevm::test {
namespace {

using debug::any;
using debug::Breakpoint;
using debug::Direction;
using debug::Motion;

constexpr int rounds_of_travel = 3;
constexpr int moves_in_round = 8;
// Of a larger memory, only this much is compared.
constexpr std::uint32_t most_compared_bytes = 1 << 20;
// Conditions and edits use the first few registers, which every target has.
constexpr std::uint32_t registers_used = 8;

// All that the debugger can show of a core or, on a wafer, of all cores.
std::string state_of(const Machine& machine, std::uint32_t focus) {
  std::string state;
  const Chip& chip = machine.chip();
  for (std::uint32_t core = 0; core < machine.core_count(); ++core) {
    if (core != focus && !traits_of(chip).has_fabric()) continue;
    for (std::uint32_t thread = 0; thread < most_threads; ++thread) {
      const std::vector<CallFrame> frames = machine.call_frames(core, thread, 1);
      if (frames.empty()) continue;
      state += fmt::format("\ncore {}, thread {} at {:#x}:", core, thread, frames[0].pc);
      for (const auto& [name, value] : machine.registers(core, thread))
        state += fmt::format(" {}={:x}", name, value);
    }
    for (const auto& [name, fields] : machine.descriptor_registers(core))
      for (const auto& [field, value] : fields) state += fmt::format(" {}.{}={}", name, field, value);
    for (const char* topic : {"locks", "queues", "routes", "tasks"}) state += machine.describe(core, topic);
    for (Space space = 0; space == 0 || space < chip.code_space; ++space) {
      Bytes memory(std::min(chip.spaces[space].size, most_compared_bytes));
      machine.read(core, space, chip.spaces[space].origin, memory);
      state += fmt::format("\nspace {}: {:x}", space, std::hash<std::string_view>()(tilevm::text_of(memory)));
    }
  }
  return state;
}

// An instruction that is about to run, or a change to the watched memory.
struct Event {
  bool is_change = false;
  std::uint32_t core = 0;
  std::uint32_t thread = 0;
  Cycle cycle = 0;
  std::uint32_t address = 0;
  // Whether the condition that breakpoints may have holds.
  bool is_odd = false;
};

// The model's own record of an edit. `step` counts the instructions of `stopped_core`.
struct ModelEdit {
  std::uint32_t stopped_core = 0;
  std::size_t step = 0;
  std::function<void(Machine&)> make;
};

struct Watch {
  std::uint32_t core = any;
  MemoryRange range;
};

// Lists the events of a launch on the stepper. It shares no code with the debugger.
class StepperModel final : public Observer {
 public:
  StepperModel(Machine& machine, const Watch& watch, const std::vector<ModelEdit>& edits)
      : machine_(machine), watch_(watch), edits_(edits), steps_(machine.core_count()), watched_(contents()) {
    interest = {.descriptions = false, .pauses = true, .origins = false};
  }

  void before(const Step& step) override {
    for (const ModelEdit& edit : edits_) {
      if (edit.stopped_core != step.core || edit.step != steps_[step.core]) continue;
      edit.make(machine_);
      watched_ = contents();
    }
    ++steps_[step.core];
    if (const auto wanted = states.find(events.size()); wanted != states.end())
      wanted->second = state_of(machine_, step.core);
    const bool is_odd = machine_.call_frames(step.core, step.thread, 1).at(0).registers[1] % 2 != 0;
    events.push_back({false, step.core, step.thread, step.cycle, step.address, is_odd});
  }

  void instruction(const Step& step) override {
    for (const Effect& effect : step.effects) {
      if (effect.kind != Effect::Kind::memory_write) continue;
      writes.push_back({step.core, {effect.space, effect.address, std::min(effect.size, 4U)}});
      if (step.core == watch_.core && std::exchange(watched_, contents()) != contents())
        events.push_back({true, step.core, step.thread, step.cycle, step.address});
    }
  }

  std::vector<Event> events;
  std::vector<Watch> writes;
  // The states before the events with these indices are filled in.
  std::map<std::size_t, std::string> states;

 private:
  Bytes contents() const {
    Bytes bytes(watch_.range.size);
    if (watch_.core != any) machine_.read(watch_.core, watch_.range.space, watch_.range.address, bytes);
    return bytes;
  }

  Machine& machine_;
  const Watch& watch_;
  const std::vector<ModelEdit>& edits_;
  std::vector<std::size_t> steps_;
  Bytes watched_;
};

class Journey {
 public:
  Journey(const std::function<std::unique_ptr<Machine>()>& make, const Launch& launch, Cycle max_cycles,
          std::uint32_t seed, TravelCounts& counts)
      : make_(make), launch_(launch), max_cycles_(max_cycles), random_(seed), counts_(counts) {
    controller_.open(history_, {*machine_});
    controller_.enter();
  }

  void travel() {
    if (const std::vector<Watch> writes = run_stepper(max_cycles_); !writes.empty()) watch_ = pick(writes);
    for (int round = 0; round < rounds_of_travel && !events_.empty(); ++round) {
      run_stepper(max_cycles_);
      for (int count = 0; count < moves_in_round; ++count) {
        INFO("round ", round, ", move ", count);
        move();
        note_state();
      }
      run_stepper(max_cycles_);
      edit();
    }
  }

 private:
  using Matcher = std::function<bool(const Event&)>;

  debug::Copy fork_first_copy() {
    follower_.begin_launch(*machine_, 0);
    if (std::optional<debug::Copy> first = debug::Copy::fork_first(follower_)) return std::move(*first);
    EngineOptions options = all_tiers[random_() % 8 == 0 ? 0 : 1 + random_() % 2].options(max_cycles_);
    options.compiles_at_once &= random_() % 4 != 0;
    options.jobs = 1;
    options.observer = &follower_;
    follower_.end_launch(machine_->launch(launch_, options));
    follower_.end_run();
  }

  template <class Item>
  const Item& pick(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }

  // Compares the states that the debugger has shown, and returns the writes. A run that ends early is only
  // for its last state.
  std::vector<Watch> run_stepper(Cycle cycles) {
    stepped_ = make_();
    StepperModel model(*stepped_, watch_, edits_);
    for (const auto& [index, state] : shown_states_) model.states[index];
    const LaunchResult result =
        stepped_->launch(launch_, {.engine = Engine::step, .max_cycles = cycles, .observer = &model});
    if (cycles != max_cycles_) return {};
    for (const auto& [index, state] : std::exchange(shown_states_, {})) REQUIRE(state == model.states[index]);
    events_ = std::move(model.events);
    result_ = result;
    return std::move(model.writes);
  }

  const debug::Position& position() const { return controller_.position(); }
  bool is_at_instruction() const { return position().kind == debug::Position::Kind::instruction; }

  // The index of the first event that is still to come.
  std::size_t present() const {
    const debug::Moment& moment = position().moment;
    const auto find = [&](const Matcher& matches) {
      return static_cast<std::size_t>(std::ranges::find_if(events_, matches) - events_.begin());
    };
    if (position().kind == debug::Position::Kind::cycle)
      return find([&](const Event& event) { return event.cycle >= moment.cycle; });
    // The tiles and DPUs after one that has faulted do not count.
    if (position().is_over())
      return find(
          [&](const Event& event) { return !controller_.has_fabric() && event.core > position().core; });
    std::uint32_t seen = 0;
    const std::size_t index = find([&](const Event& event) {
      return !event.is_change && event.core == moment.core && event.cycle == moment.cycle &&
             ++seen == moment.index;
    });
    REQUIRE(index < events_.size());
    return index;
  }

  std::optional<std::size_t> expected_event(const Matcher& matches, Direction direction,
                                            std::uint32_t count) const {
    if (direction == Direction::forwards) {
      for (std::size_t index = present() + (is_at_instruction() ? 1 : 0); index < events_.size(); ++index)
        if (matches(events_[index]) && --count == 0) return index;
    } else {
      for (std::size_t index = present(); index-- > 0;)
        if (matches(events_[index]) && --count == 0) return index;
    }
    return std::nullopt;
  }

  Matcher add_breakpoint() {
    const Event place = pick(events_);
    Breakpoint breakpoint{.kind = Breakpoint::Kind::address,
                          .number = place.address,
                          .core = random_() % 2 == 0 ? place.core : any,
                          .thread = random_() % 2 == 0 ? place.thread : any};
    if (place.is_change || machine_->program(place.core).operation_at(place.address) == nullptr)
      return [](const Event&) { return false; };
    if (const std::string name = machine_->registers(0, 0)[1].name; random_() % 3 == 0)
      breakpoint.condition = fmt::format("${} & 1", name.substr(name.starts_with('$') ? 1 : 0));
    controller_.breakpoints().add(breakpoint);
    return [=](const Event& event) {
      return !event.is_change && event.address == place.address &&
             (breakpoint.core == any || event.core == place.core) &&
             (breakpoint.thread == any || event.thread == place.thread) &&
             (breakpoint.condition.empty() || event.is_odd);
    };
  }

  void move() {
    controller_.breakpoints().remove_if([](const Breakpoint&) { return true; });
    const bool goes_back = position().is_over() || (!controller_.is_at_start() && random_() % 5 < 2);
    const Direction direction = goes_back ? Direction::backwards : Direction::forwards;
    counts_.backwards += goes_back ? 1 : 0;
    const std::uint32_t choice = random_() % 8;
    if (choice == 0 && !position().is_over()) return change_core();
    if (choice == 1 && !goes_back) return skip_cycles();
    if (choice < 4 && is_at_instruction()) {
      const Event here = events_[present()];
      controller_.return_to({position().moment, {here.core, here.thread}});
      const auto is_own = [&](const Event& event) {
        return !event.is_change && event.core == here.core && event.thread == here.thread;
      };
      counts_.steps +=
          check_move(Motion::instruction, direction, 1 + random_() % (1 << random_() % 9), is_own);
    } else if (choice < 6 || watch_.core == any) {
      counts_.breakpoints +=
          check_move(Motion::to_breakpoint, direction, 1 + random_() % 4, add_breakpoint());
    } else {
      controller_.breakpoints().add(
          {.kind = Breakpoint::Kind::watch, .core = watch_.core, .watched = watch_.range});
      counts_.watchpoints += check_move(Motion::to_breakpoint, direction, 1, &Event::is_change);
    }
  }

  // Returns 1 if the move should come to an event, and 0 if to an end of the launch.
  std::uint32_t check_move(Motion motion, Direction direction, std::uint32_t count, const Matcher& matches) {
    const std::optional<std::size_t> expected =
        expected_event(matches, direction, motion == Motion::cycles ? 1 : count);
    INFO("motion ", int(motion), ", direction ", int(direction), ", count ", count, ", from event ",
         present());
    const debug::Stop stop = controller_.move(motion, direction, count);
    if (!expected) {
      REQUIRE((direction == Direction::forwards ? position().is_over() : controller_.is_at_start()));
      return 0;
    }
    const Event& event = events_[*expected];
    if (!event.is_change) {
      REQUIRE(is_at_instruction());
      REQUIRE(present() == *expected);
      return 1;
    }
    if (controller_.is_at_start()) return 0;
    REQUIRE(!stop.hits.empty());
    const debug::Hit& hit = stop.hits[0];
    REQUIRE(std::tie(hit.cycle, hit.thread, hit.address) ==
            std::tie(event.cycle, event.thread, event.address));
    // The run stops just after a change, or going backwards just before it.
    if (position().is_over()) return 1;
    REQUIRE((present() > *expected) == (direction == Direction::forwards));
    for (std::size_t index = std::min(present(), *expected) + 1; index < std::max(present(), *expected);
         ++index)
      REQUIRE(events_[index].is_change);
    return 1;
  }

  void skip_cycles() {
    const std::uint32_t cycles = 1 + random_() % (1 << random_() % 15);
    const Cycle target = position().moment.cycle + cycles;
    const std::uint32_t core = controller_.focus().core;
    const auto is_due = [&](const Event& event) {
      return !event.is_change && event.core == core && event.cycle >= target;
    };
    if (!controller_.has_fabric()) {
      check_move(Motion::cycles, Direction::forwards, cycles, is_due);
      return;
    }
    controller_.move(Motion::cycles, Direction::forwards, cycles);
    REQUIRE((position().is_over() ? events_.back().cycle < target : position().moment.cycle == target));
  }

  void change_core() {
    const std::uint32_t core = pick(events_).core;
    const Cycle cycle = position().moment.cycle;
    controller_.choose_core(core);
    REQUIRE(controller_.focus().core == core);
    if (controller_.has_fabric()) return;
    for (std::size_t index = present() + 1; index < events_.size() && events_[index].core == core; ++index)
      if (!events_[index].is_change && events_[index].cycle <= cycle) FAIL("a later instruction was in time");
    REQUIRE(position().core == core);
    REQUIRE(position().moment.cycle <= cycle);
  }

  void note_state() {
    const std::uint32_t core = controller_.focus().core;
    const std::string state = history_.copy().call(
        [](debug::Follower& follower, std::uint32_t focus) { return state_of(follower.machine(), focus); },
        core);
    if (is_at_instruction()) {
      REQUIRE(shown_states_.try_emplace(present(), state).first->second == state);
      return;
    }
    // A limit stops the stepper before a cycle.
    run_stepper(position().is_over() ? max_cycles_ : position().moment.cycle);
    REQUIRE(state == state_of(*stepped_, core));
    if (!position().is_over()) return;
    REQUIRE(controller_.fault() == (result_.fault ? render(*result_.fault) : ""));
    counts_.faults += result_.fault ? 1 : 0;
  }

  void edit() {
    if (!is_at_instruction()) return;
    const std::size_t index = present();
    const Event here = events_[index];
    const auto is_earlier_step = [&](const Event& event) {
      return !event.is_change && event.core == here.core;
    };
    ModelEdit edit{here.core, static_cast<std::size_t>(
                                  std::count_if(events_.begin(), events_.begin() + index, is_earlier_step))};
    const std::uint32_t value = random_() % 2 == 0 ? random_() % 64 : random_();
    if (watch_.core != any && (controller_.has_fabric() || watch_.core == here.core) && random_() % 2 == 0) {
      edit.make = [watch = watch_, value](Machine& machine) {
        machine.write(watch.core, watch.range.space, watch.range.address,
                      bytes_in(value).first(watch.range.size));
      };
    } else {
      const std::string name = machine_->registers(here.core, here.thread)[random_() % registers_used].name;
      edit.make = [=](Machine& machine) { machine.set_register(here.core, here.thread, {name, value}); };
    }
    // An edit undoes the later ones that it could affect.
    std::erase_if(edits_, [&](const ModelEdit& other) {
      const auto is_others = [&](const Event& event) {
        return !event.is_change && event.core == other.stopped_core;
      };
      const std::size_t passed = std::count_if(events_.begin(), events_.begin() + index + 1, is_others);
      return other.step >= passed && (controller_.has_fabric() || other.stopped_core == here.core);
    });
    edit.make(controller_.machine());
    edits_.push_back(std::move(edit));
    ++counts_.edits;
  }

  const std::function<std::unique_ptr<Machine>()>& make_;
  const Launch& launch_;
  Cycle max_cycles_;
  std::mt19937 random_;
  TravelCounts& counts_;

  std::unique_ptr<Machine> machine_ = make_();
  debug::Follower follower_;
  debug::History history_{fork_first_copy(), [](std::string_view) {}};
  debug::Controller controller_;

  // The model's side: the stepper's machine after its last run, and what that run did.
  Watch watch_;
  std::vector<ModelEdit> edits_;
  std::unique_ptr<Machine> stepped_;
  std::vector<Event> events_;
  LaunchResult result_;
  // What the debugger has shown since then, by the index of the event.
  std::map<std::size_t, std::string> shown_states_;
};

}  // namespace

void TravelCounts::check(std::uint32_t least) const {
  for (const std::uint32_t count : {breakpoints, watchpoints, steps, backwards, edits, faults})
    CHECK(count >= least);
}

void check_travel(const std::function<std::unique_ptr<Machine>()>& make, const Launch& launch,
                  Cycle max_cycles, std::uint32_t seed, TravelCounts& counts) {
  Journey(make, launch, max_cycles, seed, counts).travel();
}

}  // namespace tilevm::test
