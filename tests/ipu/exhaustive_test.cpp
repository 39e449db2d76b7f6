// Instructions of one operand, on every half and every quarter, and on a spread of singles.

#include <cmath>

#include "tilevm/tests/ipu/model.hpp"
#include "tilevm/tests/ipu/state.hpp"

namespace tilevm::ipu::test {
namespace {

// Applies the instruction to each input in $a1, and compares $a0 and the exceptions with the model.
void check_all(const std::string& instruction, const std::vector<Word>& inputs,
               const std::function<model::Result(Word)>& expected_for,
               const std::vector<RegisterValue>& settings = {}) {
  constexpr std::size_t batch = 16384;
  const auto image = build(fmt::format(R"(
.globl _start
_start:
  setzi $m0, inputs; setzi $m1, outputs; setzi $m2, {0} - 1; setzi $a4, 7
1: ld32step $a1, $mzero, $m0+=, 1
  uput $FP_CLR, $a4
  {1}
  uget $a1, $FP_STS
  st64step $a0:1, $mzero, $m1+=, 1
  brnzdec $m2, 1b
  exitz $mzero
.bss
.align 8
inputs: .zero 4 * {0}
outputs: .zero 8 * {0})",
                                       batch, instruction),
                           "mk21");
  const auto machine = tilevm::make_machine(image);
  for (std::size_t first = 0; first < inputs.size(); first += batch) {
    const std::vector<Word> some(inputs.begin() + first,
                                 inputs.begin() + std::min(first + batch, inputs.size()));
    write_values(*machine, "inputs", some);
    REQUIRE(!machine->launch({.registers = settings}, {}).fault);
    const auto outputs = read_values<model::Result>(*machine, "outputs", some.size());
    for (std::size_t index = 0; index < some.size(); ++index) {
      const model::Result expected = expected_for(some[index]);
      if (outputs[index].bits == expected.bits && outputs[index].exceptions == expected.exceptions) continue;
      FAIL_CHECK(fmt::format("{} of {:#x} gave {:#x} with exceptions {}, not {:#x} with {}", instruction,
                             some[index], outputs[index].bits, outputs[index].exceptions, expected.bits,
                             expected.exceptions));
      return;
    }
  }
  CHECK(!inputs.empty());
}

// Each value in both lanes.
std::vector<Word> every_lane_value(Word bits) {
  std::vector<Word> values(1U << bits);
  for (Word value = 0; value < values.size(); ++value) values[value] = value | value << bits;
  return values;
}

model::Result in_both_halves(model::Result lane) { return {lane.bits * 0x1'0001, lane.exceptions}; }

model::Function unary(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
  return [function](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr, mpfr_rnd_t rounding) {
    return function(result, x, rounding);
  };
}

model::Function scaled(int exponent) {
  return [exponent](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr, mpfr_rnd_t rounding) {
    return mpfr_mul_2si(result, x, exponent, rounding);
  };
}

int sigmoid(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  MPFR_DECL_INIT(denominator, 120);
  mpfr_neg(denominator, x, MPFR_RNDN);
  mpfr_exp(denominator, denominator, MPFR_RNDN);
  mpfr_add_ui(denominator, denominator, 1, MPFR_RNDN);
  return mpfr_ui_div(result, 1, denominator, rounding);
}

int reciprocal(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_ui_div(result, 1, x, rounding);
}

const std::pair<std::string, model::Function> transcendentals[] = {
    {"exp", unary(mpfr_exp)},   {"exp2", unary(mpfr_exp2)}, {"ln", unary(mpfr_log)},
    {"log2", unary(mpfr_log2)}, {"sigm", unary(sigmoid)},   {"tanh", unary(mpfr_tanh)}};

TEST_CASE("half-precision functions are correctly rounded on all 65,536 inputs") {
  for (const auto& [name, function] : transcendentals)
    check_all("f16v2" + name + " $a0, $a1", every_lane_value(16), [&](Word input) {
      return in_both_halves(model::compute(model::half, model::half, function, input & 0xffff));
    });
}

TEST_CASE("all 65,536 halves convert, classify, sum and compare with their neighbour as the model says") {
  const std::vector<Word> halves = every_lane_value(16);
  check_all("f16tof32 $a0, $a1", halves,
            [](Word input) { return model::compute(model::half, model::single, scaled(0), input & 0xffff); });
  check_all("f16v2tof32 $a2:3, $a1; mov $a0, $a3", halves,
            [](Word input) { return model::compute(model::half, model::single, scaled(0), input >> 16); });
  check_all("f16v2sum $a0, $a1", halves, [](Word input) -> model::Result {
    if (std::isinf(model::half.value_of(input >> 16))) return {model::single.nan, model::invalid};
    return model::compute(model::half, model::single, scaled(1), input >> 16);
  });
  check_all("f16v2maxc $a0, $a1", halves, [](Word input) -> model::Result {
    return {model::half.bits_of(model::half.value_of(input >> 16)),
            model::half.is_signalling(input >> 16) ? model::invalid : 0};
  });
  check_all("f16v2sufromui $a0, $a1", halves, [](Word input) {
    const Word exact = model::single.bits_of((2.0 * (input >> 16) - 65535) / 131072);
    return in_both_halves(model::compute(model::single, model::half, scaled(0), exact));
  });
  check_all("f16v2class $a0, $a1", halves, [](Word input) -> model::Result {
    const double x = model::half.value_of(input >> 16);
    // The class numbers of a positive infinity, normal, denormal and zero.
    const Word positive = std::isinf(x) ? 4 : std::fabs(x) >= 0x1p-14 ? 10 : x != 0 ? 8 : 6;
    return {0x101 * (model::half.is_signalling(input >> 16) ? 1
                     : std::isnan(x)                        ? 2
                     : std::signbit(x)                      ? positive - 1
                                                            : positive)};
  });
}

TEST_CASE("all halves and all quarters convert to each other, in both formats") {
  for (const auto& [format, setting, scale] :
       {std::tuple{model::quarter152, 0U, 1}, {model::quarter143, 2U, -3}}) {
    const std::vector<RegisterValue> settings = {{"FP_NFMT", setting}, {"FP_SCL", static_cast<Word>(scale)}};
    check_all(
        "f16v2tof8 $a0, $a1", every_lane_value(16),
        [&](Word input) {
          const model::Result lane = model::compute(model::half, format, scaled(scale), input >> 16);
          return model::Result{lane.bits * 0x0101'0101, lane.exceptions};
        },
        settings);
    check_all(
        "f8v2tof16 $a0, $a1", every_lane_value(8),
        [&](Word input) {
          return in_both_halves(model::compute(format, model::half, scaled(scale), input >> 8));
        },
        settings);
  }
}

TEST_CASE("singles at and beside every tie between two halves round as the model says") {
  std::vector<Word> singles;
  for (Word half = 0; half < 0x7bff; ++half) {
    const Word tie =
        model::single.bits_of((model::half.value_of(half) + model::half.value_of(half + 1)) / 2) | half << 31;
    singles.insert(singles.end(), {tie - 1, tie, tie + 1});
  }
  check_all("f32tof16 $a0, $a1", singles, [](Word input) {
    return in_both_halves(model::compute(model::single, model::half, scaled(0), input));
  });
}

// The manual allows most of them 1.5 units in the last place.
TEST_CASE("single-precision functions are correctly rounded across every exponent") {
  std::vector<Word> singles = {0x7f80'0000, 0xff80'0000, 0x3f80'0000};
  for (Word step = 0; step < 8192; ++step) singles.push_back(step * 0x9e37'79b1);
  std::vector<std::pair<std::string, model::Function>> functions = {{"oox", unary(reciprocal)},
                                                                    {"sqrt", unary(mpfr_sqrt)}};
  functions.insert(functions.end(), std::begin(transcendentals), std::end(transcendentals));
  for (const auto& [name, function] : functions)
    check_all("f32" + name + " $a0, $a1", singles,
              [&](Word input) { return model::compute(model::single, model::single, function, input); });

  // MPFR's reciprocal root of -0 is positive; the manual's is negative, and is among the written cases.
  std::erase_if(singles, [](Word bits) { return model::single.value_of(bits) == 0; });
  check_all("f32oorx $a0, $a1", singles, [](Word input) {
    return model::compute(model::single, model::single, unary(mpfr_rec_sqrt), input);
  });
}

TEST_CASE("stochastic rounding is unbiased") {
  // 1 + 2^-12 lies a quarter of the way from 1 to the next half.
  const auto image = build(R"(
.globl _start
_start:
  setzi $m0, rounded; ldconst $a0, 1.000244140625
  .align 8
  { rpt 4000, 1; fnop }
    { nop; f32tof16 $a1, $a0 }
    { st32step $a1, $mzero, $m0+=, 1; fnop }
  exitz $mzero
.bss
.align 4
rounded: .zero 4 * 4000)");
  const Finished run =
      run_on_every_engine(image, {.registers = {{"PRNG_SEED", 1}, {"FP_CTL", fp::stochastic_rounding}}});
  const auto rounded = read_values<Word>(*run.machine, "rounded", 4000);
  const auto up = std::ranges::count(rounded, 0x3c01'3c01U);
  CHECK(up + std::ranges::count(rounded, 0x3c00'3c00U) == 4000);
  // Four standard deviations of the binomial distribution.
  CHECK(std::abs(up - 1000) < 110);
}

}  // namespace
}  // namespace tilevm::ipu::test
