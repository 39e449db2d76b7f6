#include "tilevm/emulator/wse/host/count_report.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/counting.hpp"

namespace tilevm::wse {
namespace {

// A wafer has no DMAs, so Counts::transfers stays empty.
void put_counts(MessageWriter& message, const Counts& counts) {
  message.put_list(counts.cores);
  message.put(counts.joint);
  for (const auto& [form, executions] : counts.mix) {
    message.put(form);
    message.put(executions);
  }
}

Counts get_counts(MessageReader& message) {
  Counts counts{message.get_list<std::vector<CoreStatistics>>(), message.get<CoreStatistics>()};
  while (!message.at_end()) {
    const auto form = message.get<std::uint16_t>();
    counts.mix[form] = message.get<std::uint64_t>();
  }
  return counts;
}

}  // namespace

std::shared_ptr<Counts> CountReport::take(Simulation& simulation) {
  auto news = std::make_shared<Counts>();
  add_pes(simulation, simulation.fabric(), *news);
  add_programs(simulation, simulation.fabric(), *news);
  simulation.fabric().regions.collect_at_host(
      [&](MessageWriter& message) { put_counts(message, *news); },
      [&](MessageReader& message) { news->add(get_counts(message)); });
  return news;
}

void CountReport::add_pes(const Simulation& simulation, const Fabric& fabric, Counts& news) {
  cores_.resize(fabric.pes().size());
  fabric.for_each_pe([&](const Pe& pe) {
    if (pe.counts == nullptr) return;
    CoreStatistics& reported = cores_[fabric.index_of(pe)];
    CoreStatistics all = *pe.counts;
    for (const Stream* stream : pe.streams)
      if (!stream->finished) count_stream(all, *stream, simulation.now(), stream->active_cycles);
    if (all == reported) return;
    CoreStatistics& own = news.cores.emplace_back(CoreStatistics{fabric.core_of(pe), all.values});
    own -= std::exchange(reported, all);
    using namespace count;
    for (const Kind kind : {reads, read_bytes, writes, written_bytes, stall_pipeline})
      news.joint[kind] += std::exchange(own[kind], 0);
  });
}

void CountReport::add_programs(const Simulation& simulation, const Fabric& fabric, Counts& news) {
  executions_.resize(fabric.codes.size());
  for (const Code& code : fabric.codes) {
    std::vector<std::uint64_t> executions = simulation.executions(code);
    std::vector<std::uint64_t>& reported = executions_[code.number];
    reported.resize(code.size);
    if (executions == reported) continue;
    for (std::uint32_t index = 0; index < code.size; ++index) {
      executions[index] -= std::exchange(reported[index], executions[index]);
      if (code.slots[index].cycles != 0) news.joint[count::stall_pipeline] -= executions[index];
    }
    const Census& census = code.census.get(code.program->code, instruction_table(), try_meaning);
    census.add_accesses(executions, news.joint);
    census.add_mix(executions, news);
  }
}

}  // namespace tilevm::wse
