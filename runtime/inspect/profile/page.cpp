// Puts a run's figures, as JSON, into page.html, whose script draws them.

#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/runtime/inspect/formatting.hpp"
#include "tilevm/runtime/inspect/profile/profile.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm::profile {
namespace {

constexpr std::string_view data_marker = "RUN_DATA";

std::string list_of(const auto& items, auto json_of) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",").append(json_of(item));
  return '[' + text + ']';
}

std::string json_of_entry(const Entry& entry) {
  return fmt::format(R"({{"name":{},"line":{},"cycles":{},"executions":{},"causes":[{:.1f}]}})",
                     json_string(entry.name), entry.line, entry.cycles, entry.cost.executions,
                     fmt::join(entry.cost.cycles, ","));
}

std::string json_of_sources(const Summary& summary) {
  std::vector<std::string> files;
  for (const Entry& line : summary.lines)
    if (!line.name.empty() && std::ranges::count(files, line.name) == 0) files.push_back(line.name);
  return list_of(files, [](const std::string& file) {
    return fmt::format(R"({{"name":{},"library":{},"text":{}}})", json_string(file), is_device_library(file),
                       list_of(source_lines(file), json_string));
  });
}

}  // namespace

std::string profile_page(const Profile& profile, const Summary& summary, const RunRecord& run) {
  const auto json_of_link = [](const auto& link) {
    return fmt::format("[{},{},{},{}]", link.first.first, link.first.second, link.second.wavelets,
                       link.second.colours);
  };
  std::vector<std::uint32_t> threads;
  for (std::uint32_t thread = 0; thread < profile.activity.threads().size(); ++thread)
    if (profile.activity.threads()[thread] != Activity::Counts{}) threads.push_back(thread);
  const auto json_of_thread = [&](std::uint32_t thread) {
    const auto name = run.thread_names.find(thread);
    return fmt::format(R"({{"name":{},"counts":[{}]}})",
                       json_string(name == run.thread_names.end() ? "thread" : name->second),
                       fmt::join(profile.activity.threads()[thread], ","));
  };
  const std::string data = fmt::format(
      R"({{"statistics":{},"duration":{},"verdict":{},"reasons":{},"causeNames":{},"causes":[{:.1f}],"idle":{},"functions":{},"lines":{},)"
      R"("sources":{},"intervalCycles":{},"activity":{},"width":{},"busy":[{}],"links":{}}})",
      statistics_json(run), json_string(time_on_chip(run)), json_string(summary.verdict),
      list_of(summary.reasons, json_string), list_of(cause_names, json_string),
      fmt::join(summary.whole.cycles, ","), summary.idle, list_of(summary.functions, json_of_entry),
      list_of(summary.lines, json_of_entry), json_of_sources(summary), profile.activity.interval_cycles(),
      list_of(threads, json_of_thread), profile.width, fmt::join(profile.busy, ","),
      list_of(profile.links, json_of_link));

  // Within a script element only '<' can end the text, and in JSON it occurs only inside strings.
  std::string escaped;
  for (const char each : data)
    escaped += each == '<' ? std::string_view("\\u003c") : std::string_view(&each, 1);
  std::string page = read_text(shared_path("report/page.html"));
  return page.replace(page.find(data_marker), data_marker.size(), escaped);
}

}  // namespace tilevm::profile
