#include "tilevm/emulator/wse/vector/kernels.hpp"

#include <cstring>

#include "tilevm/emulator/wse/vector/host_vectors.hpp"

// A loop that the compiler declines to vectorise is still right.
#pragma clang diagnostic ignored "-Wpass-failed"

namespace tilevm::wse {
namespace {

// IEEE halves through the host's conversions, which vectorise.
struct NativeHalf {
  static constexpr bool is_ieee() { return true; }

  [[gnu::always_inline]] static float decode(Word bits) {
    return std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits));
  }

  [[gnu::always_inline]] static Word encode(float value) {
    return std::isnan(value) ? 0x7e00 : std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
  }

  // A double goes through a float, which has 29 fewer fraction bits. Setting the float's last bit if any of
  // those was set (rounding to odd) keeps the second rounding right.
  [[gnu::always_inline]] static Word encode(double value) {
    constexpr std::uint64_t dropped = (std::uint64_t{1} << 29) - 1;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return encode(
        static_cast<float>(std::bit_cast<double>((bits | ((bits & dropped) + dropped)) & ~dropped)));
  }
};

// cb16 or bf16, as a constant that the compiler can fold.
template <unsigned number>
struct OtherHalf {
  static constexpr HalfFormat format = HalfFormat::numbered(number);

  static constexpr bool is_ieee() { return false; }
  [[gnu::always_inline, gnu::flatten]] static float decode(Word bits) { return format.decode(bits); }
  [[gnu::always_inline, gnu::flatten]] static Word encode(double value) { return format.encode(value); }
};

template <std::size_t size>
[[gnu::always_inline]] inline Word get_element(const std::uint8_t* bytes) {
  std::conditional_t<size == 2, std::uint16_t, Word> value = 0;
  if constexpr (size != 0) std::memcpy(&value, bytes, size);
  return value;
}

template <std::size_t size>
[[gnu::always_inline]] inline void put_element(std::uint8_t* bytes, Word value) {
  const auto narrowed = static_cast<std::conditional_t<size == 2, std::uint16_t, Word>>(value);
  std::memcpy(bytes, &narrowed, size);
}

// Whether no element reads what an earlier one wrote.
[[gnu::always_inline]] inline bool is_independent(ElementRun dest, ElementRun source, std::ptrdiff_t size,
                                                  std::ptrdiff_t count) {
  const auto to = reinterpret_cast<std::intptr_t>(dest.bytes);
  const auto from = reinterpret_cast<std::intptr_t>(source.bytes);
  if (from == to && source.step == dest.step) return true;
  const std::ptrdiff_t reach = source.step * (count - 1);
  return from + std::min<std::ptrdiff_t>(reach, 0) >= to + dest.step * count ||
         from + std::max<std::ptrdiff_t>(reach, 0) + size <= to;
}

// The kernel of one function. The common layouts of operands each get a vectorised loop, and any other goes
// an element at a time.
template <class Format, VectorFunction function>
TILEVM_VECTOR_CODE void run_function(const ElementRun& dest_run, const ElementRun& first_run,
                                     const ElementRun& second_run, Word factor, std::ptrdiff_t count) {
  // Copies, which no store to the PE's memory can change.
  ElementRun dest = dest_run, first = first_run, second = second_run;
  constexpr std::ptrdiff_t dest_size = shape_of(function).dest;
  constexpr std::ptrdiff_t first_size = shape_of(function).first;
  constexpr std::ptrdiff_t second_size = shape_of(function).second;
  const auto run_vectorised = [&](auto first_at, auto second_at) __attribute__((always_inline)) {
#pragma clang loop vectorize(assume_safety) vectorize_width(8) interleave_count(1) unroll(disable)
    for (std::ptrdiff_t index = 0; index < count; ++index)
      put_element<dest_size>(dest.bytes + index * dest_size,
                             compute(function, Format{}, first_at(index), second_at(index), factor));
  };

  if (dest.step == dest_size && is_independent(dest, first, first_size, count) &&
      is_independent(dest, second, second_size, count)) {
    const auto firsts = [&](std::ptrdiff_t index) {
      return get_element<first_size>(first.bytes + index * first_size);
    };
    const auto seconds = [&](std::ptrdiff_t index) {
      return get_element<second_size>(second.bytes + index * second_size);
    };
    const auto same = [](Word value) { return [value](std::ptrdiff_t) { return value; }; };
    if (first.step == first_size && second.step == second_size) return run_vectorised(firsts, seconds);
    if (first.step == 0 && second.step == second_size)
      return run_vectorised(same(get_element<first_size>(first.bytes)), seconds);
    if constexpr (second_size != 0) {
      if (first.step == first_size && second.step == 0)
        return run_vectorised(firsts, same(get_element<second_size>(second.bytes)));
    }
    // A column of a matrix that is stored by rows.
    if constexpr (shape_of(function).takes_factor) {
      const auto column = [&](std::ptrdiff_t index) {
        return get_element<second_size>(second.bytes + index * second.step);
      };
      if (first.step == first_size) return run_vectorised(firsts, column);
    }
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; count > 0; --count, dest.bytes += dest.step, first.bytes += first.step, second.bytes += second.step)
    put_element<dest_size>(dest.bytes, compute(function, Format{}, get_element<first_size>(first.bytes),
                                               get_element<second_size>(second.bytes), factor));
}

using Kernels = std::array<Kernel, vector_shapes.size()>;

template <class Format, VectorFunction... functions>
constexpr Kernels with_kernels(Kernels kernels) {
  ((kernels[static_cast<std::size_t>(functions)] = &run_function<Format, functions>), ...);
  return kernels;
}

// The functions that do not look at the format of halves.
constexpr Kernels common_kernels = [] {
  using enum VectorFunction;
  Kernels kernels =
      with_kernels<NativeHalf, mov16, mov32, fabsh, fabss, fnegh, fnegs, fs2xp16, xp162fs, add16, sub16,
                   and16, or16, xor16, sll16, slr16, sar16, fadds, fsubs, fmuls, fmaxs, fmacs>({});
  kernels[static_cast<std::size_t>(fmovh)] = &run_function<NativeHalf, mov16>;
  kernels[static_cast<std::size_t>(fmovs)] = &run_function<NativeHalf, mov32>;
  return kernels;
}();

template <class Format>
constexpr Kernels kernels_in = [] {
  using enum VectorFunction;
  return with_kernels<Format, fh2s, fs2h, fh2xp16, xp162fh, faddh, faddhs, fsubh, fmulh, fmaxh, fmach,
                      fmachs>(common_kernels);
}();

}  // namespace

Kernel find_kernel(VectorFunction function, HalfFormat half) {
  if (!host_has_vectors()) return nullptr;
  const auto position = static_cast<std::size_t>(function);
  if (half.is_ieee()) return kernels_in<NativeHalf>[position];
  return half.bias == OtherHalf<1>::format.bias ? kernels_in<OtherHalf<1>>[position]
                                                : kernels_in<OtherHalf<2>>[position];
}

bool run_kernel(VectorOperation& operation, std::uint8_t* memory, HalfFormat half) {
  const Kernel kernel = find_kernel(operation.function, half);
  if (kernel == nullptr) return false;
  Cursor& dest = operation.dest;
  Cursor& first = operation.accumulates ? dest : operation.first;
  Cursor& second = operation.second;
  for (std::uint32_t left = operation.length; left != 0;) {
    const std::uint32_t count = std::min({left, dest.run_length(), first.run_length(), second.run_length()});
    kernel(run_at(dest, memory), run_at(first, memory), run_at(second, memory), operation.factor, count);
    left -= count;
    if (left != 0)
      for (Cursor* cursor : {&dest, &operation.first, &second}) cursor->skip(count);
  }
  return true;
}

}  // namespace tilevm::wse
