#pragma once

// The releases of Cerebras' SDK. They differ in what CSL may say, and in what some of it means.

#include <cstdint>
#include <string>
#include <string_view>

namespace tilevm::csl {

enum class SdkVersion : std::uint8_t { v1_0, v1_1, v1_2, v1_3, v1_4, v2_10 };

// From one release to another, both included.
struct SdkRange {
  SdkVersion first = SdkVersion::v1_0;
  SdkVersion last = SdkVersion::v2_10;

  bool is_empty() const { return first > last; }
  bool contains(SdkVersion version) const { return first <= version && version <= last; }
  SdkRange operator&(SdkRange other) const {
    return {first > other.first ? first : other.first, last < other.last ? last : other.last};
  }
  bool operator==(const SdkRange&) const = default;
};

constexpr SdkRange since(SdkVersion first) { return {.first = first}; }
constexpr SdkRange until(SdkVersion last) { return {.last = last}; }

std::string_view name_of(SdkVersion version);

// From "1.4" or "1.4.0". Throws Error.
SdkVersion sdk_named(std::string_view name);

}  // namespace tilevm::csl
