// The routines and symbols that compiled code expects, against the host's own arithmetic and C library.

#include <cstring>
#include <numeric>

#include "tilevm/tests/ipu/random_values.hpp"
#include "tilevm/tests/ipu/state.hpp"

namespace tilevm::ipu::test {
namespace {

constexpr Word buffer = 0x80000;
constexpr Word buffer_bytes = 48;

// Calls one routine again and again, from a worker or from the supervisor.
class Caller {
 public:
  explicit Caller(std::string_view routine, bool from_supervisor = false)
      : thread_(from_supervisor ? supervisor_id : 0),
        machine_(tilevm::make_machine(build(fmt::format(
            "{}; .globl _start; _start: bri {}", from_supervisor ? ".supervisor" : ".worker", routine)))) {}

  // Returns $m0:1. The buffer holds the bytes 0, 1, 2 and so on before the call.
  Pair call(Word m0, Word m1, Word m2 = 0, Word m3 = 0, std::vector<RegisterValue> others = {}) {
    machine_->write(0, 0, buffer, counting_bytes());
    const std::vector<RegisterValue> preserved = {{"$m7", 7}, {"$m8", 8}, {"$m9", 9}, {"$m11", 0x90000}};
    others.insert(others.end(), {{"$m0", m0}, {"$m1", m1}, {"$m2", m2}, {"$m3", m3}});
    others.insert(others.end(), preserved.begin(), preserved.end());
    REQUIRE(!machine_->launch({.registers = others}, {.engine = Engine::step, .max_cycles = 100'000}).fault);
    const std::vector<RegisterValue> after = machine_->registers(0, thread_);
    for (const auto& [name, value] : preserved)
      CHECK(std::ranges::find(after, name, &RegisterValue::name)->value == value);
    return pair_of(after[0].value, after[1].value);
  }

  Pair call_with_pairs(Pair a, Pair b) { return call(low_word(a), high_word(a), low_word(b), high_word(b)); }

  Bytes bytes() const {
    Bytes read(buffer_bytes);
    machine_->read(0, 0, buffer, read);
    return read;
  }

  static Bytes counting_bytes() {
    Bytes counting(buffer_bytes);
    std::iota(counting.begin(), counting.end(), 0);
    return counting;
  }

 private:
  std::uint32_t thread_;
  std::unique_ptr<Machine> machine_;
};

// Of every size and either sign, and never zero.
template <class Integer>
Integer any_integer(Dice& dice) {
  constexpr Word bits = 8 * sizeof(Integer);
  const Pair random = pair_of(dice.word(), dice.word());
  const Pair top = Pair{1} << dice.below(bits);
  const Pair magnitude = top | (dice.pick<Pair>({0, UINT64_MAX, random, random}) & (top - 1));
  return static_cast<Integer>(dice.one_in(3) ? 0 - magnitude : magnitude);
}

template <class Integer>
void check_arithmetic(std::string_view routine, auto expected) {
  INFO(std::string(routine));
  for (const bool from_supervisor : {false, true}) {
    Caller caller(routine, from_supervisor);
    Dice dice(from_supervisor ? 1 : 2);
    for (int trial = 0; trial < 100; ++trial) {
      const auto a = trial == 0 ? 0 : any_integer<Integer>(dice);
      const auto b = any_integer<Integer>(dice);
      const Pair result = sizeof(Integer) == sizeof(Pair) ? caller.call_with_pairs(a, b) : caller.call(a, b);
      // In 128 bits no division overflows.
      CHECK_MESSAGE(static_cast<Integer>(result) == static_cast<Integer>(expected(__int128{a}, __int128{b})),
                    a, " and ", b);
    }
  }
}

TEST_CASE("the run-time library divides, and multiplies and shifts 64 bits") {
  check_arithmetic<Word>("__udivsi3", std::divides());
  check_arithmetic<Word>("__umodsi3", std::modulus());
  check_arithmetic<std::int32_t>("__divsi3", std::divides());
  check_arithmetic<std::int32_t>("__modsi3", std::modulus());
  check_arithmetic<Pair>("__udivdi3", std::divides());
  check_arithmetic<Pair>("__umoddi3", std::modulus());
  check_arithmetic<std::int64_t>("__divdi3", std::divides());
  check_arithmetic<std::int64_t>("__moddi3", std::modulus());
  check_arithmetic<std::int64_t>("__muldi3", std::multiplies());

  Caller left("__ashldi3");
  Caller right("__lshrdi3");
  Caller signed_right("__ashrdi3");
  for (const Pair value : {0x8123'4567'c9ab'cdefULL, 0x7edc'ba98'7654'3211ULL})
    for (Word count = 0; count < 64; ++count) {
      CHECK(left.call_with_pairs(value, count) == value << count);
      CHECK(right.call_with_pairs(value, count) == value >> count);
      CHECK(signed_right.call_with_pairs(value, count) ==
            static_cast<Pair>(static_cast<std::int64_t>(value) >> count));
    }
}

TEST_CASE("the run-time library stores bytes, halves and misaligned words, and nothing beside them") {
  struct Store {
    std::string_view routine;
    Word bytes;
    Word alignment;
  };
  constexpr Word value = 0xf1e2'd3c4;
  for (const auto [routine, bytes, alignment] : {Store{"__st8", 1, 1},
                                                 {"__st16", 2, 2},
                                                 {"__st16f", 2, 2},
                                                 {"__st16_misaligned", 2, 1},
                                                 {"__st16f_misaligned", 2, 1},
                                                 {"__st32_align1", 4, 1},
                                                 {"__st32_align2", 4, 2},
                                                 {"__st32f_align1", 4, 1},
                                                 {"__st32f_align2", 4, 2}}) {
    Caller caller(routine);
    const bool is_float = routine.find('f') != std::string_view::npos;
    for (Word offset = 4; offset < 8; offset += alignment) {
      caller.call(buffer + offset, is_float ? 0 : value, 0, 0, {{"$a0", is_float ? value : 0}});
      Bytes expected = Caller::counting_bytes();
      std::memcpy(&expected[offset], &value, bytes);
      CHECK_MESSAGE(caller.bytes() == expected, std::string(routine), " at ", offset);
    }
  }
}

TEST_CASE("the run-time library copies, moves, fills and compares memory at any alignment") {
  Caller copy("memcpy");
  Caller move("memmove");
  Caller fill("memset");
  Caller compare("memcmp");
  for (const Word size : {0, 1, 3, 4, 6, 8, 15})
    for (const Word to : {8, 9, 10, 11})
      for (const Word from : {0, 4, 7, 8, 12, 13, 32}) {
        INFO(size, " bytes to ", to, " from ", from);
        Bytes expected = Caller::counting_bytes();
        const int order = std::memcmp(&expected[to], &expected[from], size);
        const auto found = static_cast<std::int32_t>(compare.call(buffer + to, buffer + from, size));
        CHECK((found <=> 0 == order <=> 0));

        std::memmove(&expected[to], &expected[from], size);
        Caller& mover = from + size <= to || to + size <= from ? copy : move;
        CHECK(low_word(mover.call(buffer + to, buffer + from, size)) == buffer + to);
        CHECK(mover.bytes() == expected);

        std::memset(&expected[to], 0xa5, size);
        CHECK(low_word(fill.call(buffer + to, 0x1234'56a5, size)) == buffer + to);
        CHECK(fill.bytes() == expected);
      }
}

// Frames as the vendor's compiler lays them out. Each worker adds up its number over a recursion.
constexpr std::string_view recursion = R"(
.globl vertex
vertex:
  mov $sp, $mworker_base
  get $m1, $WSR
  st32 $m1, $mworker_base, 63
  mov $m0, $mvertex_base
  call $lr, descend
  ld32 $m1, $mworker_base, 63
  setzi $m2, sums
  st32 $m0, $m2, $m1
  exitz $mzero
descend:
  add $sp, $sp, -64
  sub $m6, $mworker_base, $sp
  cmpult $m6, $m6, __worker_stack_max_growth_plus_one
  brz $m6, _stackoverflow
  st32 $lr, $sp, 0
  st32 $m1, $sp, 15
  add $m0, $m0, -1
  brz $m0, 1f
  call $lr, descend
1:
  ld32 $m2, $sp, 15
  add $m0, $m0, $m2
  ld32 $lr, $sp, 0
  add $sp, $sp, 64
  br $lr
.bss; .align 4; sums: .zero 24)";

TEST_CASE("compiled frames grow down from each worker's base, until the guard stops them") {
  const auto image = build(recursion);
  const Finished deepest = run_on_every_engine(image, {.arguments = {28}, .workers = most_workers});
  CHECK(deepest.fault == "");
  CHECK(read_values<Word>(*deepest.machine, "sums", 6) == std::vector<Word>{0, 28, 56, 84, 112, 140});
  CHECK_CONTAINS(run_on_every_engine(image, {.arguments = {29}}).fault, "stack overflow");
}

TEST_CASE("a program gets only the routines that it calls, and may define its own") {
  const auto image = build(".globl f, memset; f: call $lr, __udivsi3; bri memset; memset: exitz $mzero");
  CHECK(image->programs[0].find_symbol("memcpy") == nullptr);
  CHECK(image->programs[0].find_symbol("memset")->address == 0x4c008);
  CHECK(build(".globl f; f: exitz $mzero")->programs[0].code.size() == 1);
}

}  // namespace
}  // namespace tilevm::ipu::test
