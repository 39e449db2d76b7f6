#include "tilevm/emulator/wse/report/deadlock.hpp"

#include <set>

#include "tilevm/emulator/wse/report/wait_finder.hpp"

namespace tilevm::wse {
namespace {

constexpr std::size_t most_waits_shown = 6;

// PEs that wait at the same instruction usually do so for the same reason, so other waits are shown first.
std::vector<const Wait*> choose_waits_to_show(const std::vector<Wait>& waits, FaultReporter& reporter) {
  std::vector<const Wait*> shown;
  std::set<std::tuple<std::string, std::uint32_t, Blame>> places;
  for (const bool allows_repeats : {false, true}) {
    for (const Wait& wait : waits) {
      if (shown.size() == most_waits_shown || std::ranges::count(shown, &wait) != 0) continue;
      const SourceLocation where = reporter.source_of(wait.core, wait.address);
      if (places.emplace(where.file, where.line, wait.cause.blame).second || allows_repeats)
        shown.push_back(&wait);
    }
  }
  std::ranges::sort(shown);
  return shown;
}

}  // namespace

bool has_unfinished_work(const Fabric& fabric) {
  bool found = false;
  fabric.for_each_pe(
      [&](const Pe& pe) { found = found || is_waiting(pe) || pe.state == Pe::State::streaming; });
  return fabric.regions.any(found);
}

Diagnostics undelivered_wavelets(const Fabric& fabric) {
  std::vector<Wait> stuck;
  WaferView::inspect(fabric, [&](WaferView& view) { stuck = find_stuck_wavelets(view); });
  if (stuck.empty()) return {};
  Diagnostic report = Diagnostic::error({}, "wavelets are left undelivered at the end");
  for (const Wait& wait : std::span(stuck).first(std::min(stuck.size(), most_waits_shown)))
    report.note({}, "{}", wait.text);
  if (stuck.size() > most_waits_shown)
    report.note({}, "and more at {} other places", stuck.size() - most_waits_shown);
  return {report};
}

std::string describe_waits(const Fabric& fabric, std::uint32_t core) {
  std::string text;
  WaferView::inspect(fabric, [&](WaferView& view) {
    for (const Wait& wait : find_waits_of(view, core))
      text += wait.text + (wait.cause.text.empty() ? "" : "; " + wait.cause.text) + "\n";
  });
  return text;
}

Diagnostic explain_deadlock(const Fabric& fabric, const Goal& goal, Cycle cycle, FaultReporter& reporter) {
  Waits found;
  WaferView::inspect(fabric, [&](WaferView& view) { found = find_waits(view, goal); });
  const auto& [waits, untraced] = found;
  Diagnostic report = Diagnostic::error({}, "deadlock at cycle {}", cycle);
  const std::vector<const Wait*> shown = choose_waits_to_show(waits, reporter);
  for (const Wait* wait : shown) {
    const SourceLocation where = reporter.source_of(wait->core, wait->address);
    if (wait == shown.front()) {
      report.where = where;
      report.message += ": " + wait->text;
    } else {
      report.note(where, "{}", wait->text);
    }
    if (!wait->cause.text.empty()) report.note({}, "{}", wait->cause.text);
    if (wait->weight > 2)
      report.note({}, "{} other waits lead to {}", wait->weight - 1, fabric.core_name(wait->core));
  }
  if (const std::size_t more = waits.size() - shown.size() + untraced)
    report.note({}, "{} more {} not shown", more, more == 1 ? "wait is" : "waits are")
        .help("--waits FILE lists them all");
  return report;
}

}  // namespace tilevm::wse
