// Decides what limits a run, and puts the figures behind that into sentences.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/inspect/formatting.hpp"
#include "tilevm/runtime/inspect/profile/summary.hpp"

namespace tilevm::profile {
namespace {

// Fewer instructions speed up nearly any run. So they are named only if no other limit costs this much.
constexpr double large_gain = 1.25;
// A limit with less to gain, or a cause with a smaller share of the cycles, is not mentioned.
constexpr double least_gain = 1.05;
constexpr double least_share = 0.02;
constexpr std::size_t cores_named = 3;

struct Wording {
  Limit limit;
  std::string_view verdict;
  std::string_view remedy;
};

// Of two limits with the same gain the earlier is named, so the more specific come first.
constexpr Wording wordings[limit_count] = {
    {Limit::transfers, "DMA-bound", "transfers that took no time"},
    {Limit::locks, "Lock contention", "locks that were always free"},
    {Limit::link, "A congested link", "wavelets that took no time"},
    {Limit::fabric, "Waiting for the fabric", "data that always came in time"},
    {Limit::balance, "Idle cores", "work shared evenly among the cores"},
    {Limit::pipeline, "The pipeline is under-filled", "a full pipeline"},
    {Limit::instructions, "Compute-bound", "fewer instructions"}};

// Three digits, rounded up so that a bound stays a bound.
std::string text_of_gain(double gain) {
  const int decimals = gain < 10 ? 2 : gain < 100 ? 1 : 0;
  const double unit = std::pow(10, decimals);
  constexpr double rounding_error = 1e-6;
  return fmt::format("{:.{}f}", std::ceil(gain * unit - rounding_error) / unit, decimals);
}

class Judge {
 public:
  Judge(const Profile& profile, const Summary& summary, const RunRecord& run)
      : profile_(profile), summary_(summary), run_(run), traits_(traits_of(*run.chip)) {}

  Verdict verdict() {
    std::vector<Wording> ranking(std::begin(wordings), std::end(wordings) - 1);
    std::ranges::stable_sort(ranking, std::greater(),
                             [&](const Wording& each) { return gain_of(each.limit); });
    if (const double best = gain_of(ranking.front().limit);
        best < large_gain && gain_of(Limit::instructions) > best)
      ranking.insert(ranking.begin(), wordings[limit_count - 1]);

    explain_gain(ranking.front());
    explain_causes();
    name_slowest_cores();
    name_hottest_line();
    list_other_gains(std::span(ranking).subspan(1));
    if (profile_.has_lost_callers)
      say("The program has too many call paths, so some or all of its cycles are shown without callers.");
    return with_graph_steps({std::string(ranking.front().verdict), reasons_}, gain_of(ranking.front().limit));
  }

 private:
  double cycles_of_graphs(std::uint64_t (GraphRecord::*cycles)() const) const {
    std::uint64_t sum = 0;
    for (const auto& graph : run_.graphs) sum += (*graph.*cycles)();
    return static_cast<double>(sum);
  }

  // A graph also spends cycles between its launches, which may matter more than anything within them.
  Verdict with_graph_steps(Verdict verdict, double best_gain) const {
    for (const auto& [cycles, limit, part] :
         {std::tuple(exchange_cycles_, "Exchange-bound", "the exchange"),
          std::tuple(host_cycles_, "Waiting for the host", "the host's link")}) {
      if (!matters(cycles)) continue;
      const double gain = run_cycles_ / std::max(run_cycles_ - cycles, 1.0);
      const bool is_limit =
          gain > best_gain || (gain >= large_gain && verdict.limit == wordings[limit_count - 1].verdict);
      verdict.reasons.insert(
          is_limit ? verdict.reasons.begin() : verdict.reasons.end(),
          fmt::format(
              "An estimated {} of the cycles go to {}. Without those, the run would be {} times as fast.",
              percent(cycles), part, text_of_gain(gain)));
      if (!is_limit) continue;
      verdict.limit = limit;
      best_gain = gain;
    }
    return verdict;
  }

  // Launches on separate sets of cores can leave a set idle between them, which only the balance could mend.
  double gain_of(Limit limit) const {
    const Floors& floors = profile_.floors;
    const double between = exchange_cycles_ + host_cycles_;
    const double cycles = std::max(floors.cycles + between, limit == Limit::balance ? run_cycles_ : 0);
    return std::max(cycles / std::max(floors[limit] + between, 1.0), 1.0);
  }

  void explain_gain(const Wording& wording) {
    if (wording.limit != Limit::instructions)
      say("With {}, the run would be at most {} times as fast.", wording.remedy,
          text_of_gain(gain_of(wording.limit)));
    else if (const double floor = profile_.floors[Limit::instructions];
             floor < least_share * profile_.floors.cycles)
      say("With fewer instructions, the run would be faster in proportion.");
    else
      say("With fewer instructions, the run would be at most {} times as fast, and then {} would limit it.",
          text_of_gain(gain_of(Limit::instructions)), traits_.has_fabric() ? "a link" : "the DMA engine");
  }

  void list_other_gains(std::span<const Wording> others) {
    std::vector<std::string> gains;
    for (const Wording& other : others)
      if (const double gain = gain_of(other.limit); gain >= least_gain)
        gains.push_back(fmt::format("{} times with {}", text_of_gain(gain), other.remedy));
    if (!gains.empty()) say("Other gains would be at most {}.", fmt::join(gains, ", and "));
  }

  void explain_causes() {
    const auto& cycles = summary_.whole.cycles;
    say("A core issues useful instructions in {} of the cycles.", percent(cycles[issuing]));
    if (matters(cycles[pipeline]))
      say("In {} nothing issues because instructions are still in the pipeline. {}",
          percent(cycles[pipeline]), pipeline_advice());
    if (matters(cycles[dma]))
      say("The DMA engine is busy for {}, and in {} every thread waits for it, most of all at {}.",
          percent(profile_.dma_engine_cycles), percent(cycles[dma]), line_with_most(dma));
    else if (matters(profile_.dma_engine_cycles))
      say("The DMA engine is busy for {}, but other threads run meanwhile.",
          percent(profile_.dma_engine_cycles));
    if (matters(cycles[spinning]))
      say("Spinning on locks takes {}, most of all at {}.", percent(cycles[spinning]),
          line_with_most(spinning));
    if (const double stalled = cycles[fabric] + cycles[waiting]; matters(stalled))
      say("Waiting for data or for other threads takes {}, most of all at {}.", percent(stalled),
          line_with_most(cycles[fabric] > cycles[waiting] ? fabric : waiting));
    if (!profile_.links.empty()) {
      const auto& [ends, link] = *std::ranges::max_element(
          profile_.links, {}, [](const auto& each) { return each.second.wavelets; });
      say("The busiest link, from {} to {}, carries a wavelet in {} of the cycles.", core_name(ends.first),
          core_name(ends.second), percent(static_cast<double>(link.wavelets)));
    }
    if (const auto idle = static_cast<double>(summary_.idle); matters(idle))
      say("A core has finished, or has nothing to run, for {}.", percent(idle));
  }

  std::string pipeline_advice() const {
    if (!traits_.all_threads_run_code())
      return "Scalar code waits for results and jumps. An operation on descriptors does not, and saves "
             "instructions too.";
    const auto& cycles = summary_.whole.cycles;
    const double slots = cycles[issuing] + cycles[spinning];
    const std::uint32_t needed = traits_.threads_to_fill_pipeline(*run_.chip);
    return fmt::format("It takes {} running {}s to fill it, and on average {:.1f} ran.", needed,
                       traits_.thread_noun(), needed * slots / (slots + cycles[pipeline]));
  }

  void name_slowest_cores() {
    const auto running = [&](std::uint32_t core) { return profile_.cores[core].running; };
    std::vector<std::uint32_t> cores;
    std::uint64_t sum = 0;
    for (std::uint32_t core = 0; core < profile_.cores.size(); ++core) {
      if (profile_.cores[core].was_launched) cores.push_back(core);
      sum += running(core);
    }
    if (cores.size() < 2) return;
    const std::uint64_t mean = (sum + cores.size() / 2) / cores.size();
    std::ranges::stable_sort(cores, std::greater(), running);
    if (running(cores.front()) == running(cores.back()))
      return say("Each of the {} cores runs for {} cycles.", with_commas(cores.size()), with_commas(mean));

    std::vector<std::string> slowest;
    for (const std::uint32_t core : cores)
      if (slowest.empty() || (slowest.size() < cores_named && running(core) > mean))
        slowest.push_back(fmt::format("{} for {}", core_name(core), with_commas(running(core))));
    say("The mean core runs for {} cycles, and the slowest for longer: {}.", with_commas(mean),
        fmt::join(slowest, ", "));
  }

  void name_hottest_line() {
    const Entry& line = summary_.lines.front();
    std::string library;
    const auto most =
        std::ranges::max_element(line.library_cycles, {}, [](const auto& each) { return each.second; });
    if (most != line.library_cycles.end() && matters(most->second))
      library = fmt::format(", which includes {} in {}", percent(most->second), most->first);
    say("The hottest line is {}, with {}{}.", short_place_of(line), percent(line.cost.total()), library);
  }

  std::string core_name(std::uint32_t core) const {
    return traits_.has_fabric()
               ? fmt::format("{} ({}, {})", profile_.core_noun, core % profile_.width, core / profile_.width)
               : fmt::format("{} {}", profile_.core_noun, core);
  }

  std::string line_with_most(Cause cause) const {
    return short_place_of(*std::ranges::max_element(
        summary_.lines, {}, [&](const Entry& line) { return line.cost.cycles[cause]; }));
  }

  // Leaves out the folder of a user's file, unless another file has the same name.
  std::string short_place_of(const Entry& line) const {
    const auto without_folder = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
    const std::string& file = line.where.file;
    const bool is_ambiguous = std::ranges::any_of(summary_.lines, [&](const Entry& other) {
      const std::string& path = other.where.file;
      return path != file && without_folder(path) == without_folder(file) && !is_device_library(path);
    });
    return is_ambiguous || is_device_library(file) ? line.where.place() : without_folder(line.where.place());
  }

  bool matters(double cycles) const { return cycles >= least_share * run_cycles_; }
  std::string percent(double cycles) const {
    const double share = 100 * cycles / run_cycles_;
    return share > 0 && share < 1 ? "under 1%" : fmt::format("{:.0f}%", share);
  }

  template <class... Args>
  void say(fmt::format_string<Args...> text, Args&&... args) {
    reasons_.push_back(fmt::format(text, std::forward<Args>(args)...));
  }

  const Profile& profile_;
  const Summary& summary_;
  const RunRecord& run_;
  const TargetTraits& traits_;
  const double run_cycles_ = static_cast<double>(run_.cycles);
  const double exchange_cycles_ = cycles_of_graphs(&GraphRecord::exchange_cycles);
  const double host_cycles_ = cycles_of_graphs(&GraphRecord::host_cycles);
  std::vector<std::string> reasons_;
};

}  // namespace

Verdict verdict_on(const Profile& profile, const Summary& summary, const RunRecord& run) {
  if (summary.lines.empty() || run.cycles == 0) return {run.graphs.empty() ? "Nothing ran" : "No vertex ran"};
  return Judge(profile, summary, run).verdict();
}

}  // namespace tilevm::profile
