#pragma once

// poplibs writes "{}"_format(value), which fmt has dropped since its version 9. The CMake package includes
// this in each of poplibs' files.

#if __has_include(<spdlog/fmt/fmt.h>)
#include <spdlog/fmt/fmt.h>

#if FMT_VERSION >= 90000
namespace poplar {
template <class T>
class ArrayRef;
}

namespace fmt {
inline namespace literals {

inline auto operator""_format(const char* text, std::size_t length) {
  return [pattern = string_view(text, length)](const auto&... values) {
    return vformat(pattern, make_format_args(values...));
  };
}

}  // namespace literals

// One test prints these with an operator of its own, which fmt no longer finds.
template <class T>
struct formatter<poplar::ArrayRef<T>> : formatter<string_view> {
  auto format(const poplar::ArrayRef<T>& items, format_context& context) const {
    return format_to(context.out(), "[{}]", join(items, ", "));
  }
};

}  // namespace fmt
#endif
#endif
