#include "tilevm/tests/wse/cases.hpp"

namespace tilevm::wse::testing {
namespace {

struct VectorRow {
  const char* mnemonic;
  // Bytes in the destination and each source.
  int dest, first, second;
  std::uint32_t a, b, result;
  std::optional<std::uint32_t> factor;
};

// As floats: 0x3fc00000 is 1.5, 0x40000000 2, 0x40400000 3. As halves: 0x3e00, 0x4000 and 0x4200.
const VectorRow vector_rows[] = {
    {"mov16", 2, 2, 0, 0x8001, 0, 0x8001},
    {"mov32", 4, 4, 0, 0x80000001, 0, 0x80000001},
    {"fmovh", 2, 2, 0, 0x7d01, 0, 0x7d01},
    {"fmovs", 4, 4, 0, 0x7f800001, 0, 0x7f800001},
    {"clz", 2, 2, 0, 0x0120, 0, 7},
    {"ctz", 2, 2, 0, 0x0120, 0, 5},
    {"popcnt", 2, 2, 0, 0x8123, 0, 5},
    {"fabsh", 2, 2, 0, 0xbe00, 0, 0x3e00},
    {"fabss", 4, 4, 0, 0xbfc00000, 0, 0x3fc00000},
    {"fnegh", 2, 2, 0, 0x3e00, 0, 0xbe00},
    {"fnegs", 4, 4, 0, 0x3fc00000, 0, 0xbfc00000},
    {"fnormh", 2, 2, 0, 0x4a00, 0, 0x3e00},
    {"fnorms", 4, 4, 0, 0xc1400000, 0, 0xbfc00000},
    {"fh2s", 4, 2, 0, 0x3e00, 0, 0x3fc00000},
    {"fs2h", 2, 4, 0, 0x3eaaaaab, 0, 0x3555},
    {"fh2xp16", 2, 2, 0, 0xc180, 0, 0xfffe},
    {"fs2xp16", 2, 4, 0, 0x47800000, 0, 0x7fff},
    {"xp162fh", 2, 2, 0, 0xfffd, 0, 0xc200},
    {"xp162fs", 4, 2, 0, 0xfffd, 0, 0xc0400000},
    {"add16", 2, 2, 2, 0xffff, 3, 2},
    {"addc16", 2, 2, 2, 0x7fff, 3, 0x8002},
    {"sub16", 2, 2, 2, 3, 5, 0xfffe},
    {"and16", 2, 2, 2, 0b1100, 0b1010, 0b1000},
    {"or16", 2, 2, 2, 0b1100, 0b1010, 0b1110},
    {"xor16", 2, 2, 2, 0b1100, 0b1010, 0b0110},
    {"sll16", 2, 2, 2, 0x1801, 4, 0x8010},
    {"slr16", 2, 2, 2, 0x8010, 4, 0x0801},
    {"sar16", 2, 2, 2, 0x8010, 4, 0xf801},
    {"faddh", 2, 2, 2, 0x3e00, 0x4000, 0x4300},
    {"fadds", 4, 4, 4, 0x3fc00000, 0x40000000, 0x40600000},
    {"faddhs", 4, 4, 2, 0x3fc00000, 0x4000, 0x40600000},
    {"fsubh", 2, 2, 2, 0x3e00, 0x4000, 0xb800},
    {"fsubs", 4, 4, 4, 0x3fc00000, 0x40000000, 0xbf000000},
    {"fmulh", 2, 2, 2, 0x3e00, 0x4000, 0x4200},
    {"fmuls", 4, 4, 4, 0x3fc00000, 0x40000000, 0x40400000},
    {"fmaxh", 2, 2, 2, 0xc000, 0x3e00, 0x3e00},
    {"fmaxs", 4, 4, 4, 0x3fc00000, 0xc0000000, 0x3fc00000},
    {"fscaleh", 2, 2, 2, 0x3e00, 3, 0x4a00},
    {"fscales", 4, 4, 2, 0x3fc00000, 0xffff, 0x3f400000},
    // -(1 + 2e) + (1 + e)^2 is e^2 only if the product is not rounded.
    {"fmach", 2, 2, 2, 0xbc10, 0x3c08, 0x0400, 0x3c08},
    {"fmacs", 4, 4, 4, 0xbf800002, 0x3f800001, 0x28800000, 0x3f800001},
    // 2^-24 + 1.5 * 1366 lies just above a tie, but on it if rounded to a float first.
    {"fmach", 2, 2, 2, 0x0001, 0x3e00, 0x6801, 0x6556},
    {"fmachs", 4, 4, 2, 0x3fc00000, 0x4000, 0x40f00000, 0x4200},
};

// Long enough for the host's widest loop and a remainder.
constexpr int case_length = 30;

std::string filled(const char* name, int size, std::uint32_t value) {
  return fmt::format("{0}_values: .fill {1}, {2}, {3}\n mem1d {0}, {0}_values, {1}\n", name, case_length,
                     size, value);
}

// Once without options into the first half of `out`, and once with them into the second.
Case computing(const VectorRow& row) {
  const std::string operation = fmt::format("v.{} dest, src0{}{}", row.mnemonic,
                                            row.second != 0 ? ", src1" : "", row.factor ? ", r1" : "");
  Case result{fmt::format(R"(move r1, {}
                             ldsr dest, zero, results
                             ldsr src0, zero, a
                             ldsr src1, zero, b
                             {}
                             dsr.address dest, out + 128
                             {}, 0)",
                          row.factor.value_or(0), operation, operation)};
  result.data = filled("a", row.first, row.a) + filled("b", std::max(row.second, 2), row.b) +
                fmt::format("mem1d results, out, {}", case_length);
  for (int half = 0; half < 2; ++half) {
    result.expected.insert(result.expected.end(), case_length * row.dest / 4,
                           row.dest == 2 ? row.result * 0x10001 : row.result);
    result.expected.resize(32 * static_cast<std::size_t>(half + 1));
  }
  return result;
}

std::vector<Case> operand_cases() {
  return {
      // Strides, a broadcast, and the first source's length.
      {R"(unary v.mov32, spread, backwards
          unary v.mov32, tail, fifth)",
       {8, 0, 6, 0, 4, 0, 5, 5, 0},
       R"(mem1d spread, out, 9, 2
          mem1d backwards, counting + 28, 3, -2
          mem1d tail, out + 24, 7
          mem1d fifth, counting + 16, 2, 0)"},
      // The manual's A[2 * i + j] and A[5 * (i + j) + k + l + 2], over fewer rounds.
      {R"(unary v.mov32, all, two_loops
          dsr.address dest, out + 24
          ldsr src0, zero, four_loops
          v.mov32 dest, src0)",
       {1, 2, 3, 3, 4, 5, 3, 4, 4, 5, 8, 9, 9, 10, 8, 9, 9, 10, 13, 14, 14, 15, 0},
       R"(mem1d all, out, 64
          two_loops: .short counting, 3, 1, 1, 2, 0, 1, 0, 1, 0
          four_loops: .short counting + 8, 2, 1, 1, 2, 0, 2, 3, 2, -2)"},
      // A pointer accumulates a scalar first source, and otherwise keeps the last element.
      {R"(ldsr.pointer dest, out
          ldsr.value src0, 100
          ldsr src1, zero, ten
          v.add16 dest, src0, src1
          move r1, out + 4
          ldsr.pointer dest, r1
          v.mov16 dest, src1
          ldsr.pointer dest, out + 8
          move r1, 0x3fc00000
          ldsr.value src0, r1
          ldsr.value src1, 3
          v.fscales dest, src0, src1)",
       {155, 10, 0x41400000},
       "mem1d ten, counting, 10, 2"},
      // Elements go in order, so each sum sees the one before.
      {R"(ldsr dest, zero, later
          ldsr src0, zero, earlier
          ldsr.value src1, 2
          v.add16 dest, src0, src1)",
       sequence(0x20000, 20, 0x40004), "mem1d later, out + 2, 39\n mem1d earlier, out, 39"},
      // 0x0001ffffffff + 1, and a half written before the floats that it is added to.
      {R"(ldsr dest, zero, sum
          ldsr src0, zero, large
          ldsr src1, zero, one
          v.addc16 dest, src0, src1
          dsr.address dest, out + 8
          ldsr.value src0, 0x4000
          ldsr src1, zero, floats
          v.faddhs dest, src0, src1)",
       {0, 2, 0x40600000, 0},
       R"(digits: .short 0xffff, 0xffff, 1, 1, 0, 0
          value: .long 0x3fc00000
          mem1d sum, out, 3
          mem1d large, digits, 3
          mem1d one, digits + 6, 3
          mem1d floats, value, 1)"},
      // save_address on each kind of memory operand.
      {R"(ldsr dest.0, zero, pair, SAVE_ADDRESS
          ldsr src1.47, zero, ring, SAVE_ADDRESS
          move r1, SAVE_ADDRESS
          v.options r1
          ldsr src0.3, zero, corner
          v.mov32 dest.0, src1.47
          v.mov32 dest.0, src1.47
          v.mov32 dest.0, src0.3
          v.mov32 dest.0, src0.3)",
       {1, 2, 3, 1, 1, 2, 9, 10, 17, 18, 25, 26, 0},
       R"(mem1d pair, out, 2
          ring: .short counting, 2, 1, 5, 3
          corner: .short counting, 2, 1, 1, 2, 7, 1, 0, 1, 0)"},
      // The index counts words, lasts for one operation, and moves only operands that ask for it.
      {R"(v.index 4
          unary v.mov32, indexed, first
          move r1, 8
          v.index r1
          v.mov32 dest, src0
          v.mov32 dest, src0)",
       {1, 0, 1, 0, 1},
       "mem1d indexed, out, 1, 1, 8\n mem1d first, counting, 1"},
      {R"(ldsr src0, zero, first
          move r1, counting + 8
          move r2, 3
          dsr.address src0, r1
          dsr.extent src0, r2
          dsr.stride src0, r2
          ldsr dest, zero, first
          dsr.address dest, out
          dsr.extent dest, 7
          dsr.stride dest, 2
          v.mov32 dest, src0
          ldsr src1, zero, first, 1 << 28
          stsr.map zero, out + 24, src1
          stsr zero, out + 24, dest
          sh zero, out + 24, zero)",
       {3, 0, 6, 0, 9, 0, 0x70000, 2, 1, 1, 1},
       "mem1d first, counting, 1"},
      // What @map is made of.
      {R"(move r1, vector_rows
          v.count r2, r1
          sw zero, out, r2
          move r2, 4
          v.get32 r3, r1, r2
          move r1, results
          v.put32 r1, r2, r3
          move r1, looped
          v.put16 r1, zero, r3
          move r1, looping
          v.get16 r4, r1, zero
          sh zero, out + 4, r4)",
       {6, 10, 0, 0, 10},
       R"(vector_rows: .short counting, 3, 1, 1, 2, 6, 1, 0, 1, 0
          mem1d results, out, 8
          fabout looped, 2, 1, 1
          fabin looping, 2, 1, 1)"},
      // A synchronous operation stops at a full or an empty FIFO, and leaves the rest as its length.
      {R"(unary v.mov32, queue, five
          v.result r1
          lhu r2, zero, queue + 8
          move r3, 2
          sh zero, queue + 2, r3
          unary v.mov32, results, queue
          v.result r3
          ldsr.pointer dest, out + 8
          sh zero, queue + 2, r2
          v.mov32 dest, src0
          v.result r4
          sw zero, out + 12, r1
          sw zero, out + 16, r2
          sw zero, out + 20, r3
          sw zero, out + 24, r4)",
       {1, 2, 0, 0, 2, 1, 0},
       "fifo queue, 6\n mem1d five, counting, 5\n mem1d results, out, 2"},
      {R"(ldsr src1, zero, two_marks
          v.dfilt src1, ACTIVATE + 8 * TASK
          bind.local 8, after
          send data, 1
          send mark, 0
          send data, 2
          send mark, 0
          send data, 3
          jump r23
      after:
          unary v.mov32, result, one)",
       {3},
       R"(fabin two_marks, 0, 1, 2
          fabin one, 0, 1, 1
          fabout data, 2, 1, 1
          fabout mark, 2, 1, 1, CONTROL
          mem1d result, out, 1)"},
  };
}

}  // namespace

std::vector<Case> vector_cases() {
  std::vector<Case> cases = operand_cases();
  for (const VectorRow& row : vector_rows) cases.push_back(computing(row));
  return cases;
}

}  // namespace tilevm::wse::testing
