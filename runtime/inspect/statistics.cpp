#include "tilevm/runtime/inspect/statistics.hpp"

#include <fmt/compile.h>

#include <nlohmann/json.hpp>

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/data/csv.hpp"
#include "tilevm/runtime/inspect/energy.hpp"

namespace tilevm {
namespace {

using Json = nlohmann::ordered_json;

// In the order of count::Kind.
constexpr std::array<std::string_view, count::kinds> count_names{
    "cycles",         "instructions",   "elements",          "reads",
    "read_bytes",     "writes",         "written_bytes",     "dma_reads",
    "dma_read_bytes", "dma_writes",     "dma_written_bytes", "dram_activations",
    "dram_row_hits",  "dram_refreshes", "link_west",         "link_east",
    "link_south",     "link_north",     "link_ramp",         "stall_pipeline",
    "stall_fetch",    "stall_dma",      "stall_lock",        "stall_thread",
    "stall_fabric"};

bool has_dram_model(const Chip& chip) { return value_of(chip, "dram.enabled") == 1; }

// The counts that the chip's cores can have, each for itself.
std::vector<count::Kind> kinds_per_core(const Chip& chip) {
  using namespace count;
  std::vector<Kind> list{cycles, instructions};
  const auto add = [&](Kind first, Kind last) {
    for (int kind = first; kind <= last; ++kind) list.push_back(static_cast<Kind>(kind));
  };
  if (traits_of(chip).has_fabric()) {
    add(elements, elements);
    add(link_west, link_ramp);
    add(stall_thread, stall_fabric);
    return list;
  }
  add(reads, traits_of(chip).has_dma() ? dma_written_bytes : written_bytes);
  if (has_dram_model(chip)) add(dram_activations, dram_refreshes);
  add(stall_pipeline, stall_thread);
  return list;
}

// Some of the totals, by their names without a prefix.
Json json_of_counts(const CoreStatistics& total, count::Kind first, count::Kind last,
                    std::string_view prefix) {
  Json object = Json::object();
  for (int kind = first; kind <= last; ++kind)
    object[std::string(count_names[kind].substr(prefix.size()))] = total.values[kind];
  return object;
}

Json json_of_times(const RunRecord& run) {
  const Statistics statistics = total_of(run);
  Json threads = Json::array();
  for (const ThreadStatistics& each : statistics.threads)
    threads.push_back({{"thread", each.thread},
                       {"name", run.thread_names.at(each.thread)},
                       {"instructions", each.instructions},
                       {"issuing", each.issuing},
                       {"dma", each.dma},
                       {"waiting", each.waiting}});
  return {{"cycles", statistics.cycles},
          {"instructions", statistics.instructions},
          {"seconds", run.seconds()},
          {"threads", std::move(threads)}};
}

Json json_of_machine(const Chip& chip) {
  Json machine = {
      {"changed", chip.is_changed()}, {"changes", Json::object()}, {"instructions", Json::array()}};
  for (const Change& change : chip.changes)
    machine["changes"][change.key] = {
        {"value", Json::parse(change.value)},
        {"shipped", change.shipped_value.empty() ? Json() : Json::parse(change.shipped_value)}};
  for (const CustomInstruction* each : chip.instructions)
    machine["instructions"].push_back({{"signature", each->form.signature()},
                                       {"cycles", each->cycles},
                                       {"replaces", each->replaces},
                                       {"plugin", each->file}});
  return machine;
}

// The peaks are those of the cores that a launch had, on average over the run.
Json json_of_roofline(const RunRecord& run, const CoreStatistics& total) {
  const TargetTraits& traits = traits_of(*run.chip);
  const PeakRates peak = traits.peak_rates(*run.chip);
  const double cores =
      run.cycles == 0 ? run.cores : static_cast<double>(run.core_cycles) / static_cast<double>(run.cycles);
  return {{"operations", total[count::instructions] + total[count::elements]},
          {"bytes", traits.has_dma() ? total[count::dma_read_bytes] + total[count::dma_written_bytes]
                                     : total[count::read_bytes] + total[count::written_bytes]},
          {"peak_operations_per_second", peak.operations * cores * run.chip->clock_hz},
          {"peak_bytes_per_second", peak.bytes * cores * run.chip->clock_hz}};
}

Json json_of_energy(const RunRecord& run) {
  const std::vector<EnergyPart> parts = energy_of(run);
  if (parts.empty()) return {{"estimated_joules", nullptr}, {"note", why_no_energy(run)}};
  Json energy = {{"estimated_joules", joules_of(parts)}};
  for (const EnergyPart& part : parts) energy["parts"][std::string(part.name)] = part.joules;
  return energy;
}

void add_counts(const RunRecord& run, Json& document) {
  using namespace count;
  const Chip& chip = *run.chip;
  const CoreStatistics total = run.counts->total();
  Json& mix = document["instruction_mix"] = Json::object();
  for (const auto& [mnemonic, executions] : instruction_mix(run)) mix[std::string(mnemonic)] = executions;
  document["memories"][std::string(chip.spaces[0].name)] = json_of_counts(total, reads, written_bytes, "");
  if (traits_of(chip).has_dma()) {
    Json dma = json_of_counts(total, dma_reads, dma_written_bytes, "dma_");
    document["memories"][std::string(chip.spaces[1].name)] = dma;
    Json& sizes = dma["sizes"] = Json::object();
    for (const auto& [bytes, each] : run.counts->transfers)
      sizes[std::to_string(bytes)] = {{"reads", each.reads}, {"writes", each.writes}};
    document["dma"] = std::move(dma);
  }
  if (has_dram_model(chip))
    document["dram"] = json_of_counts(total, dram_activations, dram_refreshes, "dram_");
  if (traits_of(chip).has_fabric()) {
    document["elements"] = total[elements];
    document["links"] = json_of_counts(total, link_west, link_ramp, "link_");
  }
  document["stalls"] = json_of_counts(total, stall_pipeline, stall_fabric, "stall_");
  if (run.chips.size() == 1) document["roofline"] = json_of_roofline(run, total);
  document["energy"] = json_of_energy(run);
}

Json json_of_graph(const GraphRecord& graph) {
  Json steps = Json::array();
  for (const StepRecord& step : graph.steps)
    steps.push_back({{"name", step.name},
                     {"runs", step.runs},
                     {"compute_cycles", step.compute_cycles},
                     {"estimated_exchange_cycles", step.exchange_cycles},
                     {"estimated_host_cycles", step.host_cycles},
                     {"bytes_moved", step.bytes_moved}});
  Json memory = Json::array();
  for (const TileMemoryRecord& each : graph.memory)
    memory.push_back({{"tile", each.tile},
                      {"bytes", each.total},
                      {"variables", each.variables},
                      {"temporaries", each.temporaries},
                      {"vertex_state", each.vertex_state},
                      {"code_and_stacks", each.code_and_stacks}});
  return {{"steps", std::move(steps)}, {"memory", std::move(memory)}};
}

// All but the launches and the cores.
Json json_of_totals(const RunRecord& run) {
  Json document = Json::object();
  if (run.chip != nullptr)
    document = {{"target", name_of(run.chip->target)},
                {"chip", run.chip->name},
                {"accuracy", run.chip->accuracy},
                {"machine", json_of_machine(*run.chip)}};
  document.update(json_of_times(run));
  document["transfer_seconds"] = run.transfer_seconds;
  document["faulted"] = run.faulted;
  if (run.chip != nullptr && run.counts) add_counts(run, document);
  for (const auto& graph : run.graphs) document["graphs"].push_back(json_of_graph(*graph));
  return document;
}

void for_each_figure(const Json& value, const std::string& name, const auto& visit) {
  if (!value.is_structured()) return visit(name, value);
  for (const auto& item : value.items())
    for_each_figure(item.value(), name.empty() ? item.key() : name + '.' + item.key(), visit);
}

// A wafer has too many cores to make a Json of each.
void for_each_core_count(const RunRecord& run, const auto& visit) {
  if (run.chip == nullptr || !run.counts) return;
  const std::vector<count::Kind> kinds = kinds_per_core(*run.chip);
  for (const CoreStatistics& core : run.counts->cores)
    for (const count::Kind kind : kinds) visit(core.core, kind, core[kind]);
}

std::string text_of_json(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace);
}

// One line for each. Making a Json of a short launch would take several times as long as running it.
std::string lines_of_launches(const RunRecord& run) {
  std::map<std::uint32_t, std::string> names;
  for (const auto& [thread, name] : run.thread_names) names[thread] = text_of_json(name);
  fmt::memory_buffer lines;
  const fmt::appender out(lines);
  for (const LaunchRecord& launch : run.launches) {
    const Statistics& times = launch.statistics;
    fmt::format_to(out,
                   R"({}    {{"entry": {}, "cores": {}, "cycles": {}, "instructions": {}, "seconds": {}, )"
                   R"("threads": [)",
                   &launch == &run.launches.front() ? "\n" : ",\n", text_of_json(launch.entry), launch.cores,
                   times.cycles, times.instructions, launch.seconds);
    for (const ThreadStatistics& each : times.threads)
      fmt::format_to(
          out,
          FMT_COMPILE(R"({}{{"thread": {}, "name": {}, "instructions": {}, "issuing": {}, "dma": {}, )"
                      R"("waiting": {}}})"),
          &each == &times.threads.front() ? "" : ", ", each.thread, names.at(each.thread), each.instructions,
          each.issuing, each.dma, each.waiting);
    lines.append(std::string_view("]}"));
  }
  return run.launches.empty() ? "" : fmt::to_string(lines) + "\n  ";
}

}  // namespace

std::string statistics_json(const RunRecord& run) {
  std::string text = text_of_json(json_of_totals(run));
  text.replace(text.rfind('\n'), std::string::npos, ",\n  \"launches\": [");
  text += lines_of_launches(run);
  text += "],\n  \"per_core\": [";
  bool has_cores = false;
  for_each_core_count(run, [&](std::uint32_t core, count::Kind kind, std::uint64_t value) {
    if (kind == count::cycles)
      fmt::format_to(std::back_inserter(text), "{}\n    {{\"core\": {}",
                     std::exchange(has_cores, true) ? "}," : "", core);
    fmt::format_to(std::back_inserter(text), ", \"{}\": {}", count_names[kind], value);
  });
  text += has_cores ? "}\n  ]\n}\n" : "]\n}\n";
  return text;
}

std::string statistics_csv(const RunRecord& run) {
  std::string text = "core,name,value\n";
  for_each_figure(json_of_totals(run), "", [&](const std::string& name, const Json& value) {
    const std::string cell = value.is_string() ? value.get<std::string>()
                             : value.is_null() ? ""
                                               : value.dump();
    text += csv_line(std::array{std::string(), name, cell});
  });
  for_each_core_count(run, [&](std::uint32_t core, count::Kind kind, std::uint64_t value) {
    fmt::format_to(std::back_inserter(text), "{},{},{}\n", core, count_names[kind], value);
  });
  return text;
}

std::map<std::string, double> statistics_by_name(const RunRecord& run) {
  std::map<std::string, double> figures;
  for_each_figure(json_of_totals(run), "", [&](const std::string& name, const Json& value) {
    if (value.is_number()) figures[name] = value.get<double>();
  });
  for_each_core_count(run, [&](std::uint32_t core, count::Kind kind, std::uint64_t value) {
    figures[fmt::format("per_core.{}.{}", core, count_names[kind])] = static_cast<double>(value);
  });
  return figures;
}

}  // namespace tilevm
