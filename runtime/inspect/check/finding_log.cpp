#include "tilevm/runtime/inspect/check/finding_log.hpp"

#include <algorithm>
#include <utility>

namespace tilevm::check {
namespace {

constexpr std::size_t most_findings = 200;

std::string tag_of(Kind kind) { return fmt::format(" [{}]", kind_names[static_cast<std::size_t>(kind)]); }

std::string line_of(const Site& site) {
  return site.where.file.empty() ? std::to_string(site.address) : site.line();
}

}  // namespace

FindingLog::FindingLog(const LaunchContext& context, const InspectOptions& options,
                       std::function<void(const Diagnostic&)> show)
    : context_(context), show_(std::move(show)) {
  if (!options.suppressions_file.empty()) suppressions_ = Suppressions(options.suppressions_file);
}

void FindingLog::begin() {
  is_attached_ = false;
  front_core_ = 0;
  ended_cores_.clear();
  waiting_.clear();
  launch_sites_.clear();
}

void FindingLog::add(Finding finding) {
  const std::lock_guard lock(mutex_);
  if (traits_of(*context_.chip).has_fabric() || finding.core == front_core_) return take(finding);
  const std::uint32_t core = finding.core;
  waiting_.emplace(core, std::move(finding));
}

void FindingLog::end_core(std::uint32_t core) {
  const std::lock_guard lock(mutex_);
  ended_cores_.insert(core);
  while (ended_cores_.erase(front_core_) != 0) ++front_core_;
  while (!waiting_.empty() && waiting_.begin()->first <= front_core_)
    take(waiting_.extract(waiting_.begin()).mapped());
}

PendingOutput FindingLog::end(const LaunchResult& result) {
  Diagnostics unfinished;
  if (!result.fault && !suppressions_.cover(Kind::undelivered, {}, ""))
    unfinished = context_.machine->check_end_of_run();
  for (Diagnostic& each : unfinished) each.message += tag_of(Kind::undelivered);
  return [this, unfinished, messages = std::exchange(held_, {})](Diagnostics&) {
    for (const Message& message : messages) publish(message);
    unfinished_ = unfinished;
  };
}

Diagnostics FindingLog::last_findings() {
  found_errors_ |= has_errors(unfinished_);
  return std::exchange(unfinished_, {});
}

const Site& FindingLog::site_at(std::uint32_t core, std::uint32_t address) {
  if (!std::exchange(is_attached_, true)) programs_.attach(*context_.machine);
  return programs_.on(core).site_at(address);
}

void FindingLog::take(const Finding& finding) {
  const Site& site = site_at(finding.core, finding.place.caller);
  const Site* other =
      finding.kind == Kind::race ? &site_at(finding.core, finding.notes.front().place.caller) : nullptr;
  if (is_suppressed(finding) || !launch_sites_.emplace(finding.kind, finding.severity, &site, other).second)
    return;
  const std::string own_line = line_of(site);
  const std::string other_line = other != nullptr ? line_of(*other) : "";
  Message message{
      {finding.kind, finding.severity, std::min(own_line, other_line), std::max(own_line, other_line)}};
  if (shown_.contains(message.key)) return;
  message.diagnostic = describe(finding);
  if (context_.is_out_of_order)
    held_.push_back(std::move(message));
  else
    publish(message);
}

// Any line or function that the message would name will do.
bool FindingLog::is_suppressed(const Finding& finding) {
  const auto covers_site = [&](std::uint32_t address) {
    const Site& site = site_at(finding.core, address);
    for (std::size_t call = 0; call < site.inlined.size(); ++call)
      if (suppressions_.cover(finding.kind, site.inlined[call].where, site.caller_of(call))) return true;
    return suppressions_.cover(finding.kind, site.where, site.function);
  };
  const auto covers = [&](const Place& place) {
    return covers_site(place.address) || covers_site(place.caller);
  };
  return covers(finding.place) || std::ranges::any_of(finding.notes, covers, &Finding::Note::place);
}

std::string FindingLog::who(std::uint32_t core, const Place& place) const {
  if (place.cycle != never) return context_.who(core, place.thread, place.cycle);
  return fmt::format("{}, {}", context_.machine->core_name(core),
                     context_.machine->thread_name(place.thread));
}

Diagnostic FindingLog::describe(const Finding& finding) {
  const Site& site = site_at(finding.core, finding.place.caller);
  Diagnostic diagnostic{
      finding.severity, site.where,
      fmt::format("{} ({}){}", finding.text, who(finding.core, finding.place), tag_of(finding.kind))};
  if (finding.place.caller != finding.place.address)
    diagnostic.note({}, "within {}", site_at(finding.core, finding.place.address).function);
  for (std::size_t call = site.inlined.size(); call-- > 0;)
    diagnostic.note(site.inlined[call].where, "{} was called from here, in {}", site.inlined[call].function,
                    site.caller_of(call));
  for (const auto& [place, text] : finding.notes) {
    const Site& other = site_at(finding.core, place.caller);
    diagnostic.note(other.where, "{}, in {} ({})", text, other.function, who(finding.core, place));
  }
  if (finding.kind == Kind::race && finding.severity == Severity::warning)
    diagnostic.help(
        "only the workers' fixed turns order the two, so a change to either one's code can swap them");
  return diagnostic;
}

void FindingLog::publish(const Message& message) {
  if (!shown_.insert(message.key).second) return;
  found_errors_ |= message.diagnostic.severity == Severity::error;
  if (shown_.size() <= most_findings)
    show_(message.diagnostic);
  else if (shown_.size() == most_findings + 1)
    show_(Diagnostic::warning({}, "only the first {} findings are shown", most_findings));
}

}  // namespace tilevm::check
