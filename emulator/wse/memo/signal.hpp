#pragma once

// What one tick tells a neighbour, whose next cycle is soon enough to hear it: the colour of a wavelet that
// it has sent there, and a *credit* for each wavelet that has left a pipe from there.

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace tilevm::wse {

// What does not fit in a signal, and travels beside the few that need it.
struct SignalDetail {
  // The payload of a control wavelet.
  std::uint32_t command = 0;
  // A bit for each colour that gets a credit.
  std::uint32_t credits = 0;
};

class Signal {
 public:
  Signal() = default;
  // `colour` is that of the wavelet sent, if there is one.
  Signal(std::optional<unsigned> colour, bool is_control, std::uint32_t credits)
      : bits_((colour ? *colour + 1 : 0) |
              (credits != 0 ? std::countr_zero(credits) + 1 : 0) << credit_shift |
              (is_control ? control_bit | detail_bit : 0) | (std::popcount(credits) > 1 ? detail_bit : 0)) {}

  explicit operator bool() const { return bits_ != 0; }
  bool has_wavelet() const { return (bits_ & colour_mask) != 0; }
  unsigned colour() const { return (bits_ & colour_mask) - 1; }
  bool is_control() const { return (bits_ & control_bit) != 0; }
  bool has_detail() const { return (bits_ & detail_bit) != 0; }
  // `detail` counts only if the signal has one.
  std::uint32_t credits(const SignalDetail& detail) const {
    return has_detail() ? detail.credits : 1U << (bits_ >> credit_shift & colour_mask) >> 1;
  }

 private:
  friend struct Signals;

  // Both colours are kept plus one, so that 0 is none.
  static constexpr unsigned credit_shift = 5;
  static constexpr unsigned colour_mask = (1U << credit_shift) - 1;
  static constexpr unsigned control_bit = 1U << 2 * credit_shift;
  static constexpr unsigned detail_bit = 2 * control_bit;

  std::uint16_t bits_ = 0;
};

// Both are by side.
struct Signals : std::array<Signal, 4> {
  bool operator==(const Signals& other) const {
    return std::bit_cast<std::uint64_t>(*this) == std::bit_cast<std::uint64_t>(other);
  }
  bool have_wavelet() const { return have_any(Signal::colour_mask); }
  bool have_detail() const { return have_any(Signal::detail_bit); }

 private:
  bool have_any(std::uint64_t bits) const {
    return (std::bit_cast<std::uint64_t>(*this) & bits * 0x0001'0001'0001'0001) != 0;
  }
};
using SignalDetails = std::array<SignalDetail, 4>;

}  // namespace tilevm::wse
