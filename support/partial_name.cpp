#include "tilevm/support/partial_name.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "tilevm/support/spelling.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

constexpr std::size_t most_suggestions = 5;

bool holds_in_order(std::string_view text, const std::vector<std::string>& words) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const std::string& word : words) {
    const auto found = std::ranges::search(text, word, {}, lower, lower);
    if (found.empty()) return false;
    text.remove_prefix(found.end() - text.begin());
  }
  return true;
}

}  // namespace

std::string suggest_full_name(std::string_view name, std::span<const std::string> candidates) {
  std::vector<std::string> words = split(name, "_:<>,. ");
  std::erase(words, "");
  // By length, and without repeats.
  std::set<std::pair<std::size_t, std::string>> matches;
  for (const std::string& candidate : candidates)
    if (!words.empty() && holds_in_order(candidate, words)) matches.emplace(candidate.size(), candidate);
  if (matches.empty()) return suggest_spelling(name, candidates);
  if (matches.size() == 1) return "did you mean '" + matches.begin()->second + "'?";

  std::string advice = "did you mean one of these?";
  const std::size_t shown = std::min(matches.size(), most_suggestions);
  std::for_each_n(matches.begin(), shown, [&](const auto& match) { advice += "\n  " + match.second; });
  if (shown < matches.size()) advice += "\n  and " + std::to_string(matches.size() - shown) + " more";
  return advice;
}

}  // namespace tilevm
