#pragma once

// poplibs writes "{}"_format(value), which fmt has dropped since its version 9. The CMake package includes
// this in each of poplibs' files.

#if __has_include(<spdlog/fmt/fmt.h>)
#include <spdlog/fmt/fmt.h>

#if FMT_VERSION >= 90000
namespace fmt {
inline namespace literals {

inline auto operator""_format(const char* text, std::size_t length) {
  return [pattern = string_view(text, length)](const auto&... values) {
    return vformat(pattern, make_format_args(values...));
  };
}

}  // namespace literals
}  // namespace fmt
#endif
#endif
