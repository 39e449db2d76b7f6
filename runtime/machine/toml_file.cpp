#include "tilevm/runtime/machine/toml_file.hpp"

#include <nlohmann/json.hpp>

#include "tilevm/support/files.hpp"

namespace tilevm {
namespace {

// Replaces bytes that are not UTF-8, which TOML refuses even in a comment.
std::string as_valid_utf8(const std::string& text) {
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace

SourceLocation place_of(const toml::source_region& region) {
  const bool one_line = region.begin.line == region.end.line && region.end.column > region.begin.column;
  return {region.path ? *region.path : "", region.begin.line, region.begin.column,
          one_line ? region.end.column - region.begin.column : 1};
}

toml::table read_toml(const std::string& path) {
  try {
    return toml::parse(as_valid_utf8(read_text(path)), path);
  } catch (const toml::parse_error& error) {
    fail(place_of(error.source()), "{}", error.description());
  }
}

}  // namespace tilevm
