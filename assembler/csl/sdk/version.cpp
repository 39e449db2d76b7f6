#include "tilevm/assembler/csl/sdk/version.hpp"

#include <fmt/ranges.h>

#include <array>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::csl {
namespace {

constexpr auto version_names = std::to_array<std::string_view>({"1.0", "1.1", "1.2", "1.3", "1.4", "2.10"});

}  // namespace

std::string_view name_of(SdkVersion version) { return version_names.at(static_cast<std::size_t>(version)); }

SdkVersion sdk_named(std::string_view name) {
  const std::size_t patch = name.find('.', name.find('.') + 1);
  if (patch == name.npos || parse_number<unsigned>(name.substr(patch + 1)))
    for (std::size_t i = 0; i < version_names.size(); ++i)
      if (name.substr(0, patch) == version_names[i]) return static_cast<SdkVersion>(i);
  fail({}, "--sdk takes one of {}, not '{}'", fmt::join(version_names, ", "), name);
}

}  // namespace tilevm::csl
