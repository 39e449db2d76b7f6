#pragma once

// Text for the reports.

#include <cstdint>
#include <string>
#include <string_view>

namespace tilevm {

// A JSON string, quoted and escaped. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// Such as "1.5 us" or "20 mJ".
std::string with_prefix(double amount, std::string_view unit);

// Such as "1,234,567".
std::string with_commas(std::uint64_t number);

}  // namespace tilevm
