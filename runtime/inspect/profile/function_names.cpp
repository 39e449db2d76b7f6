#include "tilevm/runtime/inspect/profile/function_names.hpp"

#include <fmt/format.h>

#include "tilevm/runtime/inspect/profile/source_line.hpp"

namespace tilevm::profile {

FunctionNames::FunctionNames(const std::vector<PathCost>& paths) {
  for (const PathCost& path : paths) {
    for (const SiteCost& each : path.sites) add(*each.site);
    for (const SiteCall& call : path.calls) {
      if (call.from != nullptr) add(*call.from);
      add(*call.to);
    }
  }
  for (auto& [own, by_file] : names_)
    for (auto& [file, name] : by_file)
      name = by_file.size() == 1 || file.empty() ? own : fmt::format("{} ({})", own, name_of_file(file));
}

void FunctionNames::add(const Site& site) {
  names_[site.outer_function].try_emplace(site.outer_file);
  for (const InlinedCall& call : site.inlined) names_[call.function].try_emplace(call.file);
}

const std::string& FunctionNames::of(const Site& site, std::size_t inlined_calls) const {
  if (inlined_calls == 0) return names_.at(site.outer_function).at(site.outer_file);
  const InlinedCall& call = site.inlined[inlined_calls - 1];
  return names_.at(call.function).at(call.file);
}

}  // namespace tilevm::profile
