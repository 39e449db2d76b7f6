#include "tilevm/emulator/wse/host/count_report.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/counting.hpp"

namespace tilevm::wse {

std::shared_ptr<Counts> CountReport::take(Simulation& simulation) {
  auto news = std::make_shared<Counts>();
  add_pes(simulation, simulation.fabric(), *news);
  add_programs(simulation, simulation.fabric(), *news);
  return news;
}

void CountReport::add_pes(const Simulation& simulation, const Fabric& fabric, Counts& news) {
  cores_.resize(fabric.core_count());
  fabric.for_each_pe([&](const Pe& pe) {
    if (pe.counts == nullptr) return;
    const std::uint32_t core = fabric.core_of(pe);
    CoreStatistics all = *pe.counts;
    for (const Stream* stream : pe.streams)
      if (!stream->finished) count_stream(all, *stream, simulation.now(), stream->active_cycles);
    if (all == cores_[core]) return;
    CoreStatistics& own = news.cores.emplace_back(CoreStatistics{core, all.values});
    own -= std::exchange(cores_[core], all);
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
