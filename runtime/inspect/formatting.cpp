#include "tilevm/runtime/inspect/formatting.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace tilevm {

std::string json_string(std::string_view text) {
  using Json = nlohmann::ordered_json;
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string with_prefix(double amount, std::string_view unit) {
  if (amount >= 1) return fmt::format("{:.4g} {}", amount, unit);
  if (amount >= 1e-3) return fmt::format("{:.4g} m{}", amount * 1e3, unit);
  return amount >= 1e-6 ? fmt::format("{:.4g} u{}", amount * 1e6, unit)
                        : fmt::format("{:.4g} n{}", amount * 1e9, unit);
}

std::string with_commas(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3;) text.insert(end -= 3, ",");
  return text;
}

}  // namespace tilevm
