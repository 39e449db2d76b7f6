// Parts of C++ that lean on the calling convention, the stack and the standard headers. This runs on a tile
// and on the host, and must print the same on both.

#include <algorithm>
#include <array>
#include <complex>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <optional>
#include <tuple>

#define OPAQUE __attribute__((noinline))

namespace {

using Floats = float __attribute__((vector_size(8)));
using Shorts = short __attribute__((vector_size(8)));

volatile int seed = 7;

// More arguments than either file has registers for.
OPAQUE float many(int a, float b, long long c, Floats d, Shorts e, float f, Floats g, char h, Floats i,
                  double j, float k, float l, int m) {
  return float(a + 2 * c + 3 * e[3] + 5 * h + 7 * m) + b + 2 * d[1] + 3 * f + 5 * g[0] + 7 * i[1] + float(j) +
         k - l;
}

OPAQUE double variadic(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  double sum = 0;
  while (count-- > 0) {
    sum += va_arg(arguments, int);
    sum += va_arg(arguments, double);
    sum += double(va_arg(arguments, long long));
  }
  va_end(arguments);
  return sum;
}

struct Block {
  std::array<short, 13> values;
  float scale;
};

OPAQUE Block changed(Block block) {
  for (short& value : block.values) value = short(float(value) * block.scale);
  return block;
}

struct __attribute__((packed)) Packed {
  char tag;
  int word;
  float single;
  Floats pair;
  short half_word;
  double wide;
};

OPAQUE void step(Packed* packed) {
  packed->word += packed->tag++;
  packed->single *= 2;
  packed->pair += packed->single;
  packed->half_word -= 300;
  packed->wide /= 4;
}

OPAQUE void fill(int* values, int count) { std::iota(values, values + count, seed); }

// Offsets in this frame are too large for an immediate, and so is its size.
OPAQUE int large_frame() {
  int low[5000], high[4000];
  alignas(64) int aligned[3];
  fill(low, 5000);
  fill(high, 4000);
  fill(aligned, 3);
  return low[4999] + high[3999] + low[seed] + aligned[2] +
         int(reinterpret_cast<std::uintptr_t>(aligned) % 64);
}

OPAQUE float variable_frame(int count) {
  int* values = static_cast<int*>(__builtin_alloca(count * sizeof(int)));
  fill(values, count);
  return many(values[0], 1, 2, Floats{}, Shorts{}, 3, Floats{}, 4, Floats{}, 5, 6, 7, values[count - 1]);
}

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};

struct Square : Shape {
  int area() const override { return seed * seed; }
};

OPAQUE int area_of(const Shape& shape) { return shape.area(); }
OPAQUE int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

OPAQUE int table(int key, int x) {
  switch (key) {
    case 0: return x + 1;
    case 1: return x * 9;
    case 2: return x ^ 77;
    case 3: return x << 3;
    case 5: return -x;
    default: return 0;
  }
}

// The first loop can be a `rpt`, and the second has more rounds than one could make.
OPAQUE unsigned loops(unsigned short few, unsigned more) {
  unsigned hash = 1;
  for (unsigned short i = 0; i < few; ++i) hash = hash * 33 + i;
  for (unsigned i = 0; i < more; ++i) hash = hash * 31 + (hash >> 7);
  return hash;
}

OPAQUE float pick_and_put(Floats pair, int lane) {
  pair[1 - lane] = 9;
  return pair[lane] - pair[0];
}

}  // namespace

int main() {
  const int n = seed;
  std::printf("%g\n", many(n, 1.5, 1LL << 20, Floats{1, 2}, Shorts{1, 2, 3, -4}, 3, Floats{4, 5}, -6,
                           Floats{7, 8}, 9.25, 10, 11, 12));
  std::printf("%.2f\n", variadic(2, n, 0.5, 1LL << 40, -3, 1e9, -5LL));

  Block block{{}, 2.5};
  std::iota(block.values.begin(), block.values.end(), -n);
  const Block copy = changed(block);
  std::printf("%d %d %d\n", block.values[12], copy.values[0], copy.values[12]);

  Packed packed[2] = {{}, {3, 0x12345678, 1.5, {2, 3}, 100, 10}};
  step(&packed[1]);
  std::printf("%d %#x %g %g %hd %e\n", packed[1].tag, packed[1].word, packed[1].single, packed[1].pair[1],
              packed[1].half_word, packed[1].wide);

  std::printf("%d %g %d %d\n", large_frame(), variable_frame(n), area_of(Square()), fibonacci(n + 5));
  for (int key = -1; key < n; ++key) std::printf("%d ", table(key, n));
  for (const int count : {0, 1, 2, 65535})
    std::printf("%u ", loops(count, count + n - 7) + loops(0, 10 * count));
  std::printf("%g %g\n", pick_and_put(Floats{1, 2}, n % 2), pick_and_put(Floats{1, 2}, n / 8));

  std::array<float, 40> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = float(i * n * 13 % 41);
  std::sort(numbers.begin(), numbers.end());
  std::printf("%d %g ", std::is_sorted(numbers.begin(), numbers.end()),
              std::accumulate(numbers.begin(), numbers.end(), 0.0F));
  std::sort(numbers.begin(), numbers.end(), [](float a, float b) { return a > b; });
  const auto [first, last] = std::make_tuple(numbers.front(), std::optional(numbers.back()));
  std::printf("%g %g\n", first, last.value());

  const std::complex<float> number(float(n), 2);
  const std::complex<float> quotient = number * number / std::complex<float>(float(n - 4), 4);
  std::printf("%.4f %.4f %.9Lf\n", quotient.real(), quotient.imag(), std::tanh(n / 8.0L));

  char text[16] = "tile";
  std::strcat(text, n > 0 ? "vm" : "");
  std::printf("[%-8s|%.3s|%*ld|%llx|%c%%|%zu]\n", text, text, n, -5L, 1ULL << 40, text[1], std::strlen(text));
  return 0;
}
