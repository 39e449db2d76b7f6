#pragma once

// Throwing Poplar's exceptions, and printing warnings.

#include <fmt/format.h>

#include <cstdio>
#include <poplar/exceptions.hpp>

#include "tilevm/support/diagnostic.hpp"

namespace tilevm::ipu::sdk {

template <class Exception = poplar::poplar_error, class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> text, Args&&... args) {
  throw Exception(fmt::vformat(text, fmt::make_format_args(args...)));
}

inline void warn(const Diagnostic& warning) { std::fputs(render(warning).c_str(), stderr); }

// Calls `work`. A host knows nothing of tilevm's Error, so it gets an Exception with the same text.
template <class Exception>
decltype(auto) reporting_as(auto work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Exception(error.what());
  }
}

}  // namespace tilevm::ipu::sdk
