#include "tilevm/tests/support/inspection.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/isa/table.hpp"

namespace tilevm::test {
namespace {

std::string text_of(const profile::SiteCounts& site) {
  return fmt::format("{} executions, cycles {}", site.executions, site.cycles);
}

template <class Map>
Map without_zeros(Map map) {
  std::erase_if(map, [](const auto& entry) { return entry.second == typename Map::mapped_type{}; });
  return map;
}

std::vector<std::string> lines_of(const ProfileFigures& figures) {
  std::vector<std::string> lines;
  for (const auto& [place, site] : without_zeros(figures.sites))
    lines.push_back(fmt::format("instruction {}: {}", place.second, text_of(site)));
  lines.push_back(fmt::format("busy {}", without_zeros(figures.busy)));
  lines.push_back(fmt::format("DMA {}, intervals of {}", figures.dma_engine_cycles, figures.interval_cycles));
  for (const auto& [thread, counts] : without_zeros(figures.activity))
    lines.push_back(fmt::format("thread {}: {}", thread, counts));
  return lines;
}

std::string ending_of(const LaunchResult& result) {
  return fmt::format("{} cycles, {} instructions: {}", result.statistics.cycles,
                     result.statistics.instructions, result.fault ? result.fault->message : "");
}

// The stepper, the interpreter, and native code on one and on two host threads.
std::vector<EngineOptions> every_way(Cycle max_cycles) {
  return {{.engine = Engine::step, .max_cycles = max_cycles, .jobs = 2},
          {.engine = Engine::interpreter, .max_cycles = max_cycles, .jobs = 1},
          {.max_cycles = max_cycles, .jobs = 1, .compiles_at_once = true},
          {.max_cycles = max_cycles, .jobs = 2}};
}

}  // namespace

std::string first_difference(const std::vector<std::string>& found,
                             const std::vector<std::string>& expected) {
  if (found == expected) return {};
  const auto [ours, theirs] = std::ranges::mismatch(found, expected);
  return fmt::format("found    {}\nexpected {}", ours != found.end() ? *ours : "the end",
                     theirs != expected.end() ? *theirs : "the end");
}

std::string ProfileFigures::difference_from(const ProfileFigures& expected) const {
  if (without_zeros(sites) == without_zeros(expected.sites) &&
      without_zeros(busy) == without_zeros(expected.busy) &&
      dma_engine_cycles == expected.dma_engine_cycles && interval_cycles == expected.interval_cycles &&
      activity == expected.activity)
    return expected.paths_and_cores.empty() ? ""
                                            : first_difference(paths_and_cores, expected.paths_and_cores);
  return "the profiles differ\n" + first_difference(lines_of(*this), lines_of(expected));
}

void ProfileModel::begin(const Machine& machine, Cycle first_cycle, Cycle earlier_cycles) {
  machine_ = &machine;
  first_cycle_ = first_cycle;
  earlier_cycles_ = earlier_cycles;
  if (machine.program(0).chip->target != Target::wse) cores_.clear();
  for (std::uint32_t core = 0; core < machine.core_count(); ++core) cores_[core].uncharged = first_cycle;
}

void ProfileModel::instruction(const Step& step) {
  using enum profile::Cause;
  const Program& program = machine_->program(step.core);
  const InstructionTable& table = table_of(program.chip->target);
  profile::SiteCounts& site =
      figures.sites[{&program, std::min<std::size_t>((step.address - program.code_base) / table.slot_bytes(),
                                                     program.code.size())}];
  Core& core = cores_[step.core];
  Previous& previous = core.threads[step.thread];
  bool uses_dma = false;
  bool uses_fabric = false;
  for (const Effect& effect : step.effects) {
    uses_dma |= effect.kind == Effect::Kind::transfer;
    uses_fabric |= effect.kind == Effect::Kind::send || effect.kind == Effect::Kind::receive;
    if (effect.kind == Effect::Kind::transfer) figures.dma_engine_cycles += effect.transfer_cycles;
  }

  ++site.executions;
  if (step.cycle >= core.uncharged) {
    const Cycle gap = charge_instructions_under_way(step.core, step.thread, step.cycle);
    if (previous.used_dma)
      previous.site->cycles[dma] += gap;
    else if (uses_fabric)
      site.cycles[fabric] += gap;
    else if (gap > longest_round && !previous.awaits_result)
      site.cycles[waiting] += gap;
    else
      (previous.site != nullptr ? *previous.site : site).cycles[pipeline] += gap;
    const std::string_view name =
        previous.site == &site ? table.form_of(*step.operation).mnemonic : std::string_view();
    ++site.cycles[name == "acquire" || name == "resume" || name == "boot" ? spinning : issuing];
    ++figures.busy[step.core];
    core.uncharged = step.cycle + 1;
  }
  previous = {&site, uses_dma, step.cycle + step.latency, step.work, step.awaits_result};
  core.last_thread = step.thread;
  note_activity(step.thread, step.cycle);
}

void ProfileModel::end(const Statistics& statistics) {
  const Cycle end = first_cycle_ + statistics.cycles;
  for (auto& [number, core] : cores_) {
    if (statistics.instructions == 0 || core.threads.empty() || end <= core.uncharged) continue;
    const Cycle gap = charge_instructions_under_way(number, core.last_thread, end);
    if (gap <= longest_round && core.uncharged > first_cycle_)
      core.threads[core.last_thread].site->cycles[profile::pipeline] += gap;
  }
}

// Returns how many of the cycles up to `end` are left.
Cycle ProfileModel::charge_instructions_under_way(std::uint32_t number, std::uint32_t next, Cycle end) {
  Core& core = cores_[number];
  const Cycle begin = core.uncharged;
  if (begin == end) return 0;
  Cycle worked = 0;
  for (auto& [thread, previous] : core.threads) {
    for (Work& work = previous.work; work.cycles != 0 && work.first < end; work.first += work.period) {
      if (work.first < begin) continue;
      ++previous.site->cycles[profile::issuing];
      note_activity(thread, work.first);
      --work.cycles;
      ++worked;
    }
  }
  figures.busy[number] += worked;

  const Previous& holder = core.threads[machine_->program(number).chip->target == Target::wse ? 0 : next];
  const Cycle held = std::max(std::clamp(holder.ready, begin, end) - begin, worked);
  if (held > worked) holder.site->cycles[profile::pipeline] += held - worked;
  return end - begin - held;
}

void ProfileModel::note_activity(std::uint32_t thread, Cycle cycle) {
  const Cycle in_run = earlier_cycles_ + cycle - first_cycle_;
  for (; in_run / figures.interval_cycles >= profile::Activity::intervals; figures.interval_cycles *= 2) {
    for (auto& [each, counts] : figures.activity) {
      profile::Activity::Counts joined{};
      for (std::size_t index = 0; index < counts.size(); ++index) joined[index / 2] += counts[index];
      counts = joined;
    }
  }
  ++figures.activity[thread][in_run / figures.interval_cycles];
}

void add_launch(ProfileFigures& figures, const profile::Collector& collector) {
  std::vector<std::string> lines;
  for (const profile::CodeCounts& code : collector.counts.codes) {
    for (const profile::CallPath* path : code.tree->paths()) {
      if (path->entry_counter() >= code.sites.size()) break;
      std::string name;
      for (const profile::Call& call : path->calls) name += fmt::format("{}>{} ", call.from, call.to);
      for (std::uint32_t index = 0; index <= path->size; ++index) {
        const profile::SiteCounts& counts = code.sites[path->entry_counter() + index];
        if (counts == profile::SiteCounts{}) continue;
        if (index != 0) figures.sites[{&code.tree->program(), path->first_site + index - 1}] += counts;
        if (!code.tree->is_full()) lines.push_back(fmt::format("{}at {}: {}", name, index, text_of(counts)));
      }
    }
  }
  std::ranges::sort(lines);
  for (std::uint32_t core = 0; core < collector.cores.size(); ++core) {
    const profile::CoreCounts& own = collector.cores[core];
    figures.busy[core] += own.busy;
    figures.dma_engine_cycles += own.dma_engine;
    lines.push_back(fmt::format("core {}: {}", core,
                                std::array{own.running, own.spinning, own.transferring, own.longest_thread}));
  }
  figures.paths_and_cores.insert(figures.paths_and_cores.end(), lines.begin(), lines.end());
  const profile::Activity activity = collector.activity();
  figures.interval_cycles = activity.interval_cycles();
  for (std::uint32_t thread = 0; thread < activity.threads().size(); ++thread)
    if (activity.threads()[thread] != profile::Activity::Counts{})
      figures.activity[thread] = activity.threads()[thread];
}

SelectedSteps::SelectedSteps(std::uint32_t seed, Cycle cycles) {
  interest.is_selective = true;
  std::mt19937 random(seed);
  cores_ = random() % 3 == 0 ? UINT32_MAX : random();
  if (cores_ != UINT32_MAX && random() % 8 == 0) spans_.emplace_back();
  for (Cycle at = 0; spans_.empty() || (spans_.size() < 3 && at != 0 && random() % 2 == 0);
       at = spans_.back().end) {
    const Cycle first = at + random() % (1 + cycles / (1 + spans_.size()));
    spans_.push_back({first, first + 1 + random() % (1 << random() % 9)});
  }
}

CycleSpan SelectedSteps::next_wanted(std::uint32_t core, Cycle from) const {
  for (const CycleSpan span : spans_)
    if ((cores_ >> core % 32 & 1) != 0 && from < span.end) return {std::max(from, span.first), span.end};
  return {never, never};
}

void SelectedSteps::instruction(const Step& step) {
  ++steps_shown;
  if (next_wanted(step.core, step.cycle).first != step.cycle) return;
  std::string& line =
      lines.emplace_back(fmt::format("cycle {}, core {}, thread {}, at {}, for {}:", step.cycle, step.core,
                                     step.thread, step.address, step.latency));
  for (const Effect& effect : step.effects)
    line += fmt::format(" ({} {}{} at {} = {}, colour {} from {} at {}, DMA at {})",
                        static_cast<int>(effect.kind), effect.text, effect.register_name(), effect.address,
                        effect.value, effect.colour, effect.sender, effect.sent_at, effect.transfer_begin);
}

ProfileFigures check_profiles(const std::function<std::unique_ptr<Machine>()>& make, Cycle max_cycles,
                              std::uint32_t seed, const Launch& launch) {
  // A late start makes the activity's intervals long, and with them the stretches that are counted whole.
  const Cycle start = seed % 2 == 0 ? 0 : Cycle{seed} << seed % 16;
  const std::uint32_t launches = seed % 4 < 2 ? 1 : 2;
  ProfileModel model;
  std::vector<Statistics> expected;
  const auto stepped = make();
  for (Cycle earlier = start; expected.size() < launches; earlier += expected.back().cycles) {
    model.begin(*stepped, 0, earlier);
    expected.push_back(stepped->launch(launch, {.max_cycles = max_cycles, .observer = &model}).statistics);
    model.end(expected.back());
  }

  for (EngineOptions options : every_way(max_cycles)) {
    INFO("engine ", static_cast<int>(options.engine), " on ", options.jobs, " host threads");
    profile::Collector collector;
    options.profile = &collector;
    ProfileFigures figures;
    const auto machine = make();
    Cycle earlier = start;
    for (const Statistics& statistics : expected) {
      collector.begin(machine->core_count(), 0, std::exchange(earlier, earlier + statistics.cycles));
      REQUIRE((machine->launch(launch, options).statistics == statistics));
      add_launch(figures, collector);
    }
    REQUIRE(figures.difference_from(model.figures) == "");
    // The stepper comes first, and the others must have its call paths.
    model.figures.paths_and_cores = std::move(figures.paths_and_cores);
  }
  return model.figures;
}

void check_selection(const std::function<std::unique_ptr<Machine>()>& make, Cycle max_cycles,
                     std::uint32_t seed, StepsShown& shown) {
  const LaunchResult plain = make()->launch({}, {.max_cycles = max_cycles});
  SelectedSteps expected(seed, plain.statistics.cycles);
  expected.interest.is_selective = false;
  make()->launch({}, {.max_cycles = max_cycles, .observer = &expected});
  shown.selected += expected.lines.size();
  shown.by_stepper += expected.steps_shown;

  std::optional<ProfileFigures> first_profile;
  for (EngineOptions options : every_way(max_cycles)) {
    INFO("engine ", static_cast<int>(options.engine), " on ", options.jobs, " host threads");
    SelectedSteps steps(seed, plain.statistics.cycles);
    profile::Collector collector;
    options.observer = &steps;
    options.profile = seed % 2 == 0 ? &collector : nullptr;
    const auto machine = make();
    collector.begin(machine->core_count(), 0, 0);
    REQUIRE(ending_of(machine->launch({}, options)) == ending_of(plain));
    REQUIRE(first_difference(steps.lines, expected.lines) == "");
    if (options.compiles_at_once) shown.by_fast_engine += steps.steps_shown;

    ProfileFigures figures;
    add_launch(figures, collector);
    if (!first_profile) first_profile = figures;
    REQUIRE(figures.difference_from(*first_profile) == "");
  }
}

}  // namespace tilevm::test
