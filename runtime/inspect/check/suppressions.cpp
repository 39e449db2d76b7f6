#include "tilevm/runtime/inspect/check/suppressions.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "tilevm/support/files.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::check {
namespace {

bool matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace

Suppressions::Suppressions(const std::string& path) {
  std::uint32_t number = 0;
  for (const std::string& line : split(read_text(path), "\n")) {
    ++number;
    const std::string_view rule = trimmed(std::string_view(line).substr(0, line.find('#')));
    if (!rule.empty()) rules_.push_back(parse(rule, {path, number}));
  }
}

Suppressions::Rule Suppressions::parse(std::string_view line, const SourceLocation& where) {
  const std::string_view kind = line.substr(0, line.find_first_of(" \t"));
  const std::string_view place = trimmed(line.substr(kind.size()));
  Rule rule{.name = std::string(place)};
  if (const auto* named = std::ranges::find(kind_names, kind); named != std::end(kind_names))
    rule.kind = static_cast<Kind>(named - kind_names);
  else if (kind != "*")
    throw Error(Diagnostic::error(where, "'{}' is not a kind of finding", kind)
                    .help("the kinds are {}, and * for all", fmt::join(kind_names, ", ")));
  if (place.empty())
    throw Error(Diagnostic::error(where, "expected a place after '{}'", kind)
                    .help("give FILE, FILE:LINE, FILE:FIRST-LAST, FUNCTION, or * for everywhere"));

  const std::size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) return rule;
  const std::vector<std::string> ends = split(place.substr(colon + 1), "-");
  const auto first = parse_number<std::uint32_t>(ends.front());
  const auto last = parse_number<std::uint32_t>(ends.back());
  rule.name = place.substr(0, colon);
  if (ends.size() > 2 || !first || !last || *first == 0 || *last < *first || rule.name.empty() ||
      rule.name.find(':') != std::string::npos)
    fail(where, "expected FILE:LINE or FILE:FIRST-LAST, not '{}'", place);
  rule.lines = {*first, *last};
  return rule;
}

// A file's pattern may leave out the folders in front.
bool Suppressions::cover(Kind kind, const SourceLocation& where, const std::string& function) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    if (rule.kind && rule.kind != kind) return false;
    const bool is_in_file = matches(rule.name, where.file) || matches("*/" + rule.name, where.file);
    if (!rule.lines) return is_in_file || matches(rule.name, function);
    return is_in_file && where.line >= rule.lines->first && where.line <= rule.lines->second;
  });
}

}  // namespace tilevm::check
