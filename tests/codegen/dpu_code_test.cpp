// The code that the compiler makes for the DPU: that it is right, and as short as the vendor's.

#include <algorithm>
#include <sstream>

#include "tilevm/assembler/driver/build.hpp"
#include "tilevm/isa/debug_info.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {
namespace {

using Values = std::vector<std::uint64_t>;

BuildOptions dpu_options(const std::string& level = "-O2") {
  return {.chip = &chip_named("v1A"), .c_flags = {level}};
}

Values recorded_natively(const std::string& source) {
  const TemporaryFolder folder;
  REQUIRE(run_process(
              {installation_prefix() + "/bin/clang", "-w", "-fsigned-char", source, "-o", folder / "native"})
              .err == "");
  const ProcessResult run = run_process({folder / "native"});
  REQUIRE(run.status == 0);
  Values values;
  std::istringstream lines(run.out);
  for (std::uint64_t value = 0; lines >> value;) values.push_back(value);
  return values;
}

Values recorded_on_dpu(const std::string& source, const std::string& level) {
  const Workspace workspace;
  const ProcessResult build =
      workspace.run("dpu-upmem-dpurte-clang",
                    {level, source, "-DSTACK_SIZE_DEFAULT=8192", "-mllvm", "-verify-machineinstrs"});
  REQUIRE(build.err == "");
  const auto machine =
      make_machine(std::make_shared<Image>(read_image(read_file(workspace / "a.out"), "a.out")));
  const LaunchResult run = machine->launch({}, {.max_cycles = 1'000'000'000});
  REQUIRE((run.fault ? render(*run.fault) : "") == "");
  return read_values<std::uint64_t>(*machine, "recorded",
                                    read_values<std::uint32_t>(*machine, "recorded_count", 1)[0]);
}

// The instructions of a source's functions, a line each.
std::string instructions_of(const std::string& source) {
  const Workspace workspace;
  Diagnostics warnings;
  std::istringstream lines(build_assembly(workspace.write("f.c", source), dpu_options(), warnings));
  std::string instructions;
  for (std::string line; std::getline(lines, line);)
    if (line.size() > 1 && line[0] == '\t' && std::islower(line[1])) instructions += line.substr(1) + "\n";
  return instructions;
}

}  // namespace

TEST_CASE("C programs record the same values on the DPU as natively") {
  for (const std::string name : {"words", "pairs", "floats", "calls", "memory", "pressure", "blocks"}) {
    const std::string source = source_path("tests/codegen/programs/" + name + ".c");
    const Values expected = recorded_natively(source);
    REQUIRE(!expected.empty());
    for (const std::string level : {"-O0", "-O1", "-O2", "-O3", "-Os"}) {
      INFO(name, " at ", level);
      const Values actual = recorded_on_dpu(source, level);
      const auto [wrong, wanted] = std::ranges::mismatch(actual, expected);
      CHECK(actual.size() == expected.size());
      if (wrong != actual.end() && wanted != expected.end())
        FAIL_CHECK("value ", wrong - actual.begin(), " is ", *wrong, " instead of ", *wanted);
    }
  }
}

// The lengths include the return, and follow from the instructions that the vendor's back end has for each
// idiom.
TEST_CASE("common idioms take no more instructions than with the vendor's compiler") {
  struct Idiom {
    const char* source;
    int length;
    const char* instruction;
  };
  const Idiom idioms[] = {
      {"void f(int* a, int* b, unsigned n) { for (unsigned i = 0; i < n; ++i) b[i] += a[i]; }", 9,
       "-1, nz, .L"},
      {"long f(long a, long b) { return a + b; }", 3, "addc r0, "},
      {"void f(long* a, long* b) { *a = *b; }", 3, "sd r0, 0, d"},
      {"void f(long* a) { *a = -2; }", 2, "sd r0, 0, -2"},
      {"long f(long a, long b) { return b; }", 2, "movd d0, d2"},
      {"unsigned long f(unsigned a) { return a; }", 2, "move.u d0, r0"},
      {"long f(short* a) { return *a; }", 2, "lhs.s d0, r0, 0"},
      {"long f(int a) { return a; }", 2, "move.s d0, r0"},
      {"int f(long a, long b) { return a <= b; }", 3, "xles"},
      {"long f(long a) { return a << 3; }", 4, "lsl r1, r1, 3"},
      {"int* f(int* a, int i) { return a + i; }", 2, "lsl_add r0, r0, r1, 2"},
      {"int f(int a) { return a * 10; }", 3, "lsl_add"},
      {"int f(signed char a, unsigned char b) { return a * b; }", 2, "mul_sl_ul r0, r0, r1"},
      {"int f(short a, short b) { return a * b; }", 9, "small"},
      {"int f(int a, int b) { return a / b + a % b; }", 6, "call r23, __div32"},
      {"int own[24]; int f(void) { return own[__builtin_dpu_tid()]; }", 2, "lw r0, id4, own"},
      {"#include <mram.h>\nint f(__mram_ptr int* p) { return *p; }", 6, "ldma"},
      {"#include <mram.h>\nvoid f(__mram_ptr long* p, long x) { *p = x; }", 4, "sdma"},
      {"#include <mram.h>\nvoid f(void* a, __mram_ptr void* b) { mram_read(b, a, 64); }", 2,
       "ldma r0, r1, 7"},
      {"#include <mram.h>\nvoid f(void* a, __mram_ptr void* b, int n) { mram_read(b, a, n); }", 5, "lsr_add"},
  };
  for (const Idiom& idiom : idioms) {
    const std::string code = instructions_of(idiom.source);
    INFO(std::string(idiom.source), "\n", code);
    CHECK(std::ranges::count(code, '\n') <= idiom.length);
    CHECK_CONTAINS(code.c_str(), idiom.instruction);
  }
}

// The shape is that of the vendor's output for PrIM's SEL. Shorter code would make such programs seem faster.
TEST_CASE("64-bit logic and equality take as many instructions as with the vendor's compiler") {
  const std::string code = instructions_of("void f(long* p, long x) { if (x & 8) *p = x; }");
  INFO(code);
  for (const char* part : {"r3, 8\n", "r2, 0\n", "move.s d", "jneq ", "jeq "})
    CHECK_CONTAINS(code.c_str(), part);
  CHECK(std::ranges::count(code, '\n') == 7);
}

// The vendor's binaries of PrIM's VA, RED and HST have the first shape. The others are as UPMEM's public back
// end compiles them on LLVM 12.
TEST_CASE("a loop counts up to a carry only if its count is deeply nested, as with the vendor's compiler") {
  struct Shape {
    const char* first;
    const char* bytes;
    bool counts_up;
  };
  const Shape shapes[] = {{"id * 1024", "at + 1024 >= total ? total - at : 1024", true},
                          {"0", "at + 1024 >= total ? total - at : 1024", false},
                          {"id * 1024", "total - at < 1024 ? total - at : 1024", false}};
  for (const Shape& shape : shapes) {
    const std::string code = instructions_of(fmt::format(R"(
      void fetch(unsigned bytes);
      void f(int* a, unsigned id, unsigned total) {{
        for (unsigned at = {}; at < total; at += 16384) {{
          const unsigned bytes = {};
          fetch(bytes);
          for (unsigned i = 0; i < bytes / 4; ++i) a[i] += 7;
        }}
      }})",
                                                         shape.first, shape.bytes));
    INFO(code);
    CHECK((code.find("ltu\n") != std::string::npos) == shape.counts_up);
    const bool counts_down =
        code.find(", -1\n") != std::string::npos || code.find(", -1, ") != std::string::npos;
    CHECK(counts_down != shape.counts_up);
  }
}

// The vendor's binaries of PrIM's MLP and HST-L have these shapes.
TEST_CASE("sums in memory and locks get the vendor's instructions") {
  const std::string sum = instructions_of(R"(
    void stop(void);
    void f(int* restrict p, int* a, int n) {
      for (int i = 0; i < n; ++i) {
        if (a[i] == 256) return stop();
        *p += a[i];
      }
    })");
  const std::string from_test = sum.substr(sum.find(", 256, "));
  CHECK(from_test.find("lw ") < from_test.find("sw "));

  const std::string locked = instructions_of(R"(
    #include <mutex.h>
    MUTEX_INIT(lock);
    void f(int* counts, unsigned x) {
      const unsigned bin = x >> 12;
      mutex_lock(lock);
      ++counts[bin];
      mutex_unlock(lock);
    })");
  CHECK(locked.find("lsr ") < locked.find("acquire"));
  CHECK(locked.find("\nand ") < locked.find("acquire"));
}

TEST_CASE("an array of a typedef aligned beyond its size is aligned, and its elements are packed") {
  const auto machine = make_machine(build_text("f.c", R"(
    #include <attributes.h>
    typedef struct { int x, y, z; } triple __dma_aligned;
    struct holder { char tag; triple items[3]; };
    struct followed { triple items[3]; char tag; };
    __host char odd;
    __host triple points[4];
    __host unsigned out[5];
    int main(void) {
      volatile unsigned address = (unsigned)points;
      out[0] = address % 8;
      out[1] = (char*)&points[1] - (char*)points;
      out[2] = __builtin_offsetof(struct holder, items);
      out[3] = sizeof(struct holder);
      out[4] = __builtin_offsetof(struct followed, tag);
    })",
                                               dpu_options()));
  REQUIRE(!machine->launch({}, {}).fault);
  CHECK(read_values<std::uint32_t>(*machine, "out", 5) == std::vector<std::uint32_t>{0, 12, 8, 48, 40});
}

TEST_CASE("inline assembly takes words, pairs, named registers, symbols and labels") {
  const auto machine = make_machine(build_text("f.c", R"(
    #include <attributes.h>
    __host unsigned long out[5];
    int table[2] = {5, 6};
    __attribute__((naked, noinline)) int twice(int x) { __asm__("add r0, r0, r0\n jump r23"); }
    __noinline int calls_by_hand(int x) {
      register int argument __asm__("r0") = x;
      __asm__("call r23, %1" : "+r"(argument) : "i"(twice) : "r23");
      return argument;
    }
    int main(void) {
      __asm__("swapd %0, %1" : "=r"(out[0]) : "r"(0x100000002L));
      unsigned long steps = 3UL << 32 | 10;
      __asm__("mul_step %0, %1, %0, 2" : "+r"(steps) : "r"(5));
      out[1] = steps;
      int word;
      __asm__("lw %0, zero, %1" : "=r"(word) : "i"(table + 1));
      out[2] = word;
      out[3] = calls_by_hand(21);
      __asm__ goto("jeq %0, 6, %l1" :: "r"(word) :: taken);
      return 0;
    taken:
      out[4] = 1;
    })",
                                               dpu_options()));
  REQUIRE(!machine->launch({}, {.max_cycles = 100'000}).fault);
  CHECK(read_values<std::uint64_t>(*machine, "out", 5) == Values{0x200000001, 1ULL << 32 | 30, 6, 42, 1});
}

TEST_CASE("inline assembly cannot come between an addition and its carry") {
  const std::string code = instructions_of(R"(
    long f(long a, long b, int* out) {
      const long sum = a + b;
      __asm__("add %0, %1, -1" : "=r"(*out) : "r"((int)sum));
      return sum;
    })");
  CHECK(code.find("addc") < code.find(", -1"));
}

TEST_CASE("an image knows the lines of its code and the types of its globals") {
  const auto image = build_text("f.c",
                                "#include <attributes.h>\n"
                                "__host short samples[8];\n"
                                "int main(void) {\n"
                                "  return *(volatile int*)0x20000;\n"
                                "}\n",
                                dpu_options());
  const Program& program = image->programs[0];
  CHECK(DebugInfo(program).type_of(*program.find_symbol("samples"))->parts.at(0).scalar ==
        ElementType::named("i16"));
  const LaunchResult run = make_machine(image)->launch({}, {});
  REQUIRE(run.fault);
  CHECK(run.fault->where.line == 4);
}

TEST_CASE("a large MRAM array adds nothing to the image") {
  const auto image = build_text("f.c", R"(
    #include <mram.h>
    __mram char zeros[30 << 20];
    __mram_noinit char untouched[30 << 20];
    int main(void) { return zeros[5] + untouched[5]; })",
                                dpu_options());
  CHECK(write_image(*image).size() < 100'000);
}

TEST_CASE("what the DPU cannot do is an error at its line") {
  const auto errors = [](const std::string& line) {
    return build_errors("f.c", "int x;\n" + line, dpu_options());
  };
  CHECK_CONTAINS(errors("int main(void) { return x + ; }"), "f.c:2:29: error: expected expression");
  CHECK_CONTAINS(errors("_Thread_local int y;"), "f.c:2:1: error: thread-local storage is not supported");
  CHECK_CONTAINS(errors(R"(int main(void) { __asm__("frob r0"); })"), "f.c:2:18: error: ");
  CHECK_CONTAINS(errors(R"(int main(void) { __asm__("fault %0" :: "i"(x)); })"), "f.c:2:18: error: ");
}

}  // namespace tilevm::test
