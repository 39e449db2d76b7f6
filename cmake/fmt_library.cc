// The compiled part of fmt, for a self-contained build. conda-forge has it only as a shared library, which
// needs the system's libstdc++.

#include <fmt/format-inl.h>

// fmt's headers expect its library to hold these.
template auto fmt::locale_ref::get<std::locale>() const -> std::locale;
template auto fmt::detail::dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto fmt::detail::dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;
template auto fmt::detail::thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl(locale_ref) -> char;
