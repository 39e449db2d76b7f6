#include "tilevm/emulator/wse/host/count_report.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/counting.hpp"

namespace tilevm::wse {
namespace {

void add_executions(const Code& code, std::span<const std::uint64_t> executions, Counts& news) {
  for (std::uint32_t index = 0; index < code.size; ++index)
    if (code.slots[index].cycles != 0) news.joint[count::stall_pipeline] -= executions[index];
  const Census& census = code.census.get(code.program->code, instruction_table(), try_meaning);
  census.add_accesses(executions, news.joint);
  census.add_mix(executions, news);
}

}  // namespace

// Only the host's process turns executions into a mix, since each process numbers a plug-in's instructions
// for itself.
std::shared_ptr<Counts> CountReport::take(Simulation& simulation) {
  const Fabric& fabric = simulation.fabric();
  auto news = std::make_shared<Counts>();
  add_pes(simulation, fabric, *news);
  const auto write = [&](Packer& message) {
    message.put(news->cores);
    message.put(news->joint);
    each_program_run(simulation, [&](const Code& code, std::span<const std::uint64_t> executions) {
      message.put(code.number);
      message.put(executions);
    });
  };
  const auto read = [&](Unpacker& message) {
    news->add({message.next<std::vector<CoreStatistics>>(), message.next<CoreStatistics>()});
    while (!message.at_end()) {
      const Code& code = fabric.codes[message.next<std::uint32_t>()];
      add_executions(code, message.next<std::vector<std::uint64_t>>(), *news);
    }
  };
  if (fabric.regions.has_host())
    each_program_run(simulation, [&](const Code& code, std::span<const std::uint64_t> executions) {
      add_executions(code, executions, *news);
    });
  fabric.regions.collect_at_host(write, read);
  return news;
}

void CountReport::add_pes(const Simulation& simulation, const Fabric& fabric, Counts& news) {
  cores_.resize(fabric.pes().size());
  fabric.for_each_pe([&](const Pe& pe) {
    if (pe.counts == nullptr) return;
    CoreStatistics& reported = cores_[fabric.index_of(pe)];
    CoreStatistics all = *pe.counts;
    for (const Stream* stream : pe.streams)
      if (!stream->finished)
        count_stream(all, *stream, stream->started_at, simulation.now(), stream->active_cycles);
    if (all == reported) return;
    CoreStatistics& own = news.cores.emplace_back(CoreStatistics{fabric.core_of(pe), all.values});
    own -= std::exchange(reported, all);
    using namespace count;
    for (const Kind kind : {reads, read_bytes, writes, written_bytes, stall_pipeline})
      news.joint[kind] += std::exchange(own[kind], 0);
  });
}

void CountReport::each_program_run(Simulation& simulation, const ProgramVisitor& visit) {
  const Fabric& fabric = simulation.fabric();
  executions_.resize(fabric.codes.size());
  for (const Code& code : fabric.codes) {
    std::vector<std::uint64_t> executions = simulation.executions(code);
    std::vector<std::uint64_t>& reported = executions_[code.number];
    reported.resize(code.size);
    if (executions == reported) continue;
    for (std::uint32_t index = 0; index < code.size; ++index)
      executions[index] -= std::exchange(reported[index], executions[index]);
    visit(code, executions);
  }
}

}  // namespace tilevm::wse
