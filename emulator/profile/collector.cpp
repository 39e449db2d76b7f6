#include "tilevm/emulator/profile/collector.hpp"

namespace tilevm::profile {

CodeCounts& LaunchCounts::of(const CallTree& tree) {
  const auto known = std::ranges::find(codes, &tree, &CodeCounts::tree);
  CodeCounts& code = known != codes.end() ? *known : codes.emplace_back(CodeCounts{&tree});
  code.fit();
  return code;
}

void LaunchCounts::add(const LaunchCounts& other) {
  for (const CodeCounts& code : other.codes) of(*code.tree).add_sites(code);
}

void Collector::ReturnToPool::operator()(Counters* counters) const {
  const std::lock_guard lock(collector->mutex_);
  collector->spare_counters_.push_back(counters);
}

void Collector::begin(std::uint32_t core_count, Cycle first_cycle, Cycle earlier_cycles) {
  activity_offset_ = earlier_cycles - first_cycle;
  counts = {};
  cores.assign(core_count, {});
  links.clear();
  accounts_.clear();
  for (Counters& counters : counters_) static_cast<LaunchCounts&>(counters) = {};
}

Activity Collector::activity() const {
  Activity sum;
  for (const Counters& counters : counters_) sum.add(counters.activity);
  return sum;
}

Collector::Lease Collector::lease() {
  const std::lock_guard lock(mutex_);
  if (spare_counters_.empty()) spare_counters_.push_back(&counters_.emplace_back());
  Lease counters(spare_counters_.back(), {this});
  spare_counters_.pop_back();
  counters->activity.set_offset(activity_offset_);
  return counters;
}

CoreAccount& Collector::open_account(std::uint32_t core, const CallTree& tree) {
  const std::lock_guard lock(mutex_);
  accounts_.resize(cores.size());
  accounts_[core].tree = &tree;
  return accounts_[core];
}

void Collector::end_core(std::uint32_t core, const Statistics& statistics) {
  // A core that faults as it is launched has opened no account.
  accounts_.resize(cores.size());
  const CoreAccount& account = accounts_[core];
  CoreCounts& own = cores[core];
  own.running = statistics.cycles;
  own.dma_engine = account.dma_engine_cycles;
  own.threads = static_cast<std::uint32_t>(statistics.threads.size());
  for (const ThreadStatistics& thread : statistics.threads) {
    const std::uint64_t spins = std::min(account.spins[thread.thread], thread.instructions);
    own.spinning += spins;
    own.dma_waits += thread.dma;
    own.longest_thread = std::max(own.longest_thread, thread.instructions - spins);
  }
}

void Collector::end(const Statistics& statistics, const std::function<void(CodeCounts&)>& add_ranges) {
  const Lease own = lease();
  for (std::size_t core = 0; core < accounts_.size(); ++core) {
    CoreAccount& account = accounts_[core];
    if (account.tree == nullptr) continue;
    if (statistics.instructions != 0)
      account.attribution.end(statistics.cycles, {own->of(*account.tree).sites.data(), own->activity});
    cores[core].busy = account.attribution.busy();
  }
  for (Counters& counters : counters_) {
    for (CodeCounts& code : counters.codes) add_ranges(code);
    if (counts.codes.empty())
      counts = std::move(static_cast<LaunchCounts&>(counters));
    else
      counts.add(counters);
  }
}

}  // namespace tilevm::profile
