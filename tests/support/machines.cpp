#include "tilevm/tests/support/machines.hpp"

#include <fmt/ranges.h>

#include <random>

#include "tilevm/emulator/census/census.hpp"
#include "tilevm/emulator/observer.hpp"
#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/core/operations.hpp"
#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/machine_keys.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm::test {
namespace {

// Mostly near the shipped value, and sometimes at an end of the range, or as far as keeps a test short.
double random_value(const MachineKey& key, double shipped, std::mt19937& random) {
  const KeyRange& range = key.range;
  const double most = std::min(range.most, std::max(64.0, (random() % 4 == 0 ? 8 : 2) * shipped));
  const double least = range.type == KeyRange::Type::real ? std::max(range.least, shipped / 8) : range.least;
  const double share =
      random() % 4 == 0 ? static_cast<double>(random() % 2) : static_cast<double>(random() % 1000) / 1000;
  const double value = least + share * (most - least);
  if (range.type == KeyRange::Type::real) return value;
  const auto whole = static_cast<std::uint32_t>(std::lround(value));
  return range.type == KeyRange::Type::power_of_two ? std::bit_floor(whole) : whole - whole % range.multiple;
}

const Chip& random_chip(const Chip& shipped, std::mt19937& random) {
  for (;;) {
    const bool has_dram = random() % 2 == 0;
    std::vector<Setting> settings;
    for (const MachineKey& key : traits_of(shipped).machine_model().keys) {
      const std::optional<double> value = value_of(shipped, key.name);
      const bool is_idle =
          key.name.starts_with(has_dram ? "dma." : "dram.") && key.name.find("return") == std::string::npos;
      if (!value || is_idle || (key.shapes_code && key.name != "workers") || key.name == "tiles") continue;
      if (key.name == "dram.enabled")
        settings.push_back({key.name, "true"});
      else if (random() % 2 == 0 || key.name == "revolver_cycles")
        settings.push_back({key.name, key.text_of(random_value(key, *value, random))});
    }
    try {
      return changed_chip(shipped, settings);
    } catch (const Error& impossible) {
      INFO(impossible.what());
    }
  }
}

const char* scramble(const void*, const std::uint32_t* inputs, std::uint32_t* results) {
  results[0] = inputs[0] * 0x9e37'79b9 + (inputs[1] ^ inputs[2] >> 3);
  results[1] = inputs[0] - inputs[1];
  return nullptr;
}

const char* scramble_or_fail(const void*, const std::uint32_t* inputs, std::uint32_t* results) {
  scramble(nullptr, inputs, results);
  return results[0] % 1021 == 7 ? "an unlucky input" : nullptr;
}

// Gives the operands, in order, the values of these fields of the instruction that is replaced.
Operation custom_in_place_of(const Operation& old, const Chip& chip, const std::string& roles,
                             std::initializer_list<Field> fields, std::mt19937& random) {
  const std::uint32_t cycles = std::array{1U, 2U, 12U, 30U}[random() % 4];
  const bool may_fail = random() % 4 == 0;
  const CustomInstruction& custom =
      define_custom(chip.target, {fmt::format("custom{}{} {}", cycles, roles.size(), roles), cycles, "",
                                  may_fail ? scramble_or_fail : scramble, nullptr, may_fail});
  Operation op = custom.form.fixed;
  op.marks = old.marks;
  for (std::size_t index = 0; index < fields.size(); ++index)
    set(op, custom.form.operands[index].field, get(old, fields.begin()[index]));
  return op;
}

// Only the lowest registers are given other values, since random programs keep their structure in the rest.
Operation maybe_custom(const Operation& op, const Chip& chip, std::mt19937& random) {
  using enum Field;
  if (op.form == no_form || random() % 6 != 0) return op;
  if (op.opcode == core::Operations::opcode<core::Store<std::uint32_t>>() && op.imm % 4 == 0)
    return custom_in_place_of(op, chip, random() % 2 == 0 ? "store, in" : "update, in", {a, b}, random);
  const std::vector<OperandSlot>& operands = table_of(chip.target).form_of(op).operands;
  if (operands.size() != 3 || operands[0].field != d || operands[1].field != a || op.d >= 6) return op;
  if (op.opcode == core::Operations::opcode<core::Load<std::uint32_t>>() && op.imm % 4 == 0)
    return custom_in_place_of(op, chip, "out, load, in", {d, a, d}, random);
  if (operands[2].field == imm) return custom_in_place_of(op, chip, "inout, in, imm", {d, a, imm}, random);
  if (operands[2].field != b) return op;
  return op.b < 6 && op.b != op.d ? custom_in_place_of(op, chip, "out, in, inout, in", {d, a, b, d}, random)
                                  : custom_in_place_of(op, chip, "out, in, in", {d, a, b}, random);
}

std::string text_of_ending(const Machine& machine, const std::vector<LaunchResult>& results) {
  std::string text;
  for (const LaunchResult& result : results) {
    text += fmt::format("{} cycles, {} instructions\n{}", result.statistics.cycles,
                        result.statistics.instructions, result.fault ? render(*result.fault) : "");
    for (const ThreadStatistics& each : result.statistics.threads)
      text += fmt::format("{}: {} {} {} {}\n", each.thread, each.instructions, each.issuing, each.dma,
                          each.waiting);
    for (const CoreStatistics& core : result.counts->cores)
      text += fmt::format("core {}: {}\n", core.core, fmt::join(core.values, " "));
    text += fmt::format("all: {}\n{}\n", fmt::join(result.counts->joint.values, " "), result.counts->mix);
    for (const auto& [bytes, each] : result.counts->transfers)
      text += fmt::format("{} bytes: {} and {}\n", bytes, each.reads, each.writes);
  }
  const AddressSpace& space = machine.chip().spaces.front();
  Bytes memory(space.size);
  for (std::uint32_t core = 0; core < machine.core_count(); ++core) {
    machine.read(core, 0, space.origin, memory);
    text += fmt::format("memory {:x}\n", std::hash<std::string_view>()(tilevm::text_of(memory)));
  }
  return text;
}

// Counts from steps alone.
struct CountModel final : Observer {
  explicit CountModel(const Chip& chip) : table(table_of(chip.target)) { interest.descriptions = false; }

  void instruction(const Step& step) override {
    ++mix[mnemonic_of(*step.operation, table)];
    for (const Effect& effect : step.effects)
      if (effect.kind == Effect::Kind::memory_write)
        (effect.access == Effect::Access::block ? transferred_bytes : written_bytes) += effect.size;
  }

  const InstructionTable& table;
  std::map<std::uint16_t, std::uint64_t> mix;
  std::uint64_t written_bytes = 0;
  std::uint64_t transferred_bytes = 0;
};

}  // namespace

std::shared_ptr<const Image> on_random_machine(const Image& image, std::uint32_t seed) {
  std::mt19937 random(seed);
  auto changed = std::make_shared<Image>(image);
  changed->chip = &random_chip(*image.chip, random);
  const bool has_custom = random() % 3 != 0;
  for (Program& program : changed->programs) {
    program.chip = changed->chip;
    if (has_custom)
      for (Operation& op : program.code) op = maybe_custom(op, *changed->chip, random);
  }
  return changed;
}

Counts check_counts_agree(
    const std::function<std::unique_ptr<Machine>()>& make,
    const std::function<std::vector<LaunchResult>(Machine&, const EngineOptions&)>& drive) {
  std::string stepped;
  Counts sum;
  // The last compiles only once the program is hot, and so counts on both tiers.
  for (EngineOptions options : {all_tiers[0].options(), all_tiers[1].options(), all_tiers[2].options(), {}}) {
    const std::unique_ptr<Machine> machine = make();
    INFO("engine ", static_cast<int>(options.engine), " with ",
         fmt::format("{}", fmt::join(describe_changes(machine->chip()), "; ")));
    options.counts = true;
    const std::vector<LaunchResult> results = drive(*machine, options);
    if (!stepped.empty()) {
      CHECK(text_of_ending(*machine, results) == stepped);
      continue;
    }
    stepped = text_of_ending(*machine, results);
    std::uint64_t instructions = 0;
    for (const LaunchResult& result : results) {
      sum.add(*result.counts);
      instructions += result.statistics.instructions;
    }
    CHECK(sum.total()[count::instructions] == instructions);
    for (const auto& [mnemonic, executions] : sum.mix) instructions -= executions;
    CHECK(instructions == 0);
    // A difference that went below zero would be huge.
    CHECK(std::ranges::max(sum.total().values) < std::uint64_t{1} << 48);
  }
  return sum;
}

Counts check_counts_agree(const std::function<std::unique_ptr<Machine>()>& make, Cycle max_cycles) {
  CountModel model(make()->chip());
  bool has_faulted = false;
  Counts counts = check_counts_agree(make, [&](Machine& machine, EngineOptions options) {
    options.max_cycles = max_cycles;
    if (options.engine == Engine::step) options.observer = &model;
    std::vector<LaunchResult> results{machine.launch({}, options)};
    if (!results.back().fault) results.push_back(machine.launch({}, options));
    has_faulted = results.back().fault.has_value();
    return results;
  });
  // An observer may be shown an instruction that faults, which does not count.
  if (has_faulted) return counts;
  const CoreStatistics total = counts.total();
  CHECK(counts.mix == model.mix);
  CHECK(total[count::written_bytes] == model.written_bytes);
  CHECK(total[count::dma_read_bytes] + total[count::dma_written_bytes] == model.transferred_bytes);
  return counts;
}

}  // namespace tilevm::test
