// Programs with a planted bug, which `--check` must find at its line, and their corrected twins.

#include <algorithm>

#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {
namespace {

struct PlantedBug {
  std::string_view name;
  std::string_view finding;
  // The finding is at the line that begins with `blamed`. The twins differ in what stands for {}.
  std::string_view blamed;
  std::string_view program;
  std::string_view wrong;
  std::string_view right;
  // A race between two workers is only a warning.
  bool is_error = true;
};

// The supervisor has `work` in $m0 and `cells` in $m1.
constexpr std::string_view prologue = R"(#include "poplar/TileConstants.hpp"
.data; .align 8; cells: .zero 64; .size cells, 64
.text; .supervisor; .globl _start; _start: setzi $m0, work; setzi $m1, cells
)";

constexpr PlantedBug planted_bugs[] = {
    {"workers write one word", "data race on 'cells'", "st32", R"(
runall $m0, $m1, {}; sync 2; br $lr; .worker; work: get $m0, $WSR
st32 $m0, $mvertex_base, 0
exitz $mzero)",
     "0", "1", false},
    {"shares overlap", "data race on 'cells'", "st32", R"(
runall $m0, $m1, 2; sync 2; br $lr; .worker; work: get $m0, $WSR
st32 $m0, $mvertex_base, 0; st32 $m0, $mvertex_base, {}
exitz $mzero)",
     "2", "1", false},
    {"halves are stored through the word that neighbours share", "data race on 'cells'", "st32", R"(
runall $m0, $m1, 0; sync 2; br $lr; .worker; work: get $m1, $WSR; shl $m0, $m1, {}; andc $m0, $m0, 3
st32 $m1, $mvertex_base, $m0, 0
exitz $mzero)",
     "1", "2", false},
    {"a worker reads its neighbour's result", "data race on 'cells'", "ld32", R"(
runall $m0, $m1, 1; sync 2; br $lr; .worker; work: st32 $mzero, $mvertex_base, 0
ld32 $m0, $mvertex_base, {}
st32 $m0, $mvertex_base, 8; exitz $mzero)",
     "1", "0", false},
    {"the supervisor reads a result too early", "data race on 'cells'", "ld32", R"(
runall $m0, $m1, 1; {}
ld32 $m2, $m1, 0
sync 2; st32 $m2, $m1, 8; br $lr; .worker; work: st32 $mzero, $mvertex_base, 0; exitz $mzero)",
     "nop", "sync 2"},
    {"the supervisor changes state that workers read", "data race on 'cells'", "st32", R"(
runall $m0, $m1, 0; {}
st32 $m0, $m1, 0
sync 2; br $lr; .worker; work: ld32 $m0, $mvertex_base, 0; exitz $m0)",
     "nop", "sync 2"},
    {"a pointer is never set", "register $m3", "ld32", R"(
runall $m0, $m1, 0; sync 2; br $lr; .worker; work: setzi {}, 0
ld32 $a0, $mvertex_base, $m3, 0
exitz $mzero)",
     "$m2", "$m3"},
    {"a sum is never cleared", "register $a1", "f32add", R"(
runall $m0, $m1, 1; sync 2; br $lr; .worker; work: zero {}
f32add $a1, $a1, $a0
st32 $a1, $mvertex_base, 0; exitz $mzero)",
     "$a0", "$a0:1"},
    {"the lane that is stored was never set", "register $a1", "f32v2add", R"(
runall $m0, $m1, 1; sync 2; br $lr; .worker; work: zero $a0
f32v2add $a2:3, $a0:1, $a0:1
st32 {}, $mvertex_base, 0; exitz $mzero)",
     "$a3", "$a2"},
    {"unwritten values pass through the accumulators", "register $a0", "f32v2gina", R"(
runall $m0, $m1, 2; sync 2; br $lr; .worker; work: setzi $a4, 8; setzi $m2, 3
f32v2gina $a2:3, $a0:1, 0
{}; 1: f32v2gina $a2:3, $azeros, 0; brnzdec $m2, 1b; st64 $a2:3, $mvertex_base, $mzero, 0; exitz $mzero)",
     "fnop", "uput $FP_CLR, $a4"},
    {"a field of the workers' state is never stored", "never written", "ld32", R"(
add $sp, $sp, -8; st32 $m1, $sp, {}; runall $m0, $sp, 0; sync 2; br $lr; .worker; work:
ld32 $m0, $mvertex_base, 1
ld32 $m0, $m0, 0; exitz $mzero)",
     "0", "1"},
    {"a worker's frame is too large", "stack overflow", "add", R"(
runall $m0, $m1, 0; sync 2; br $lr; .worker; work: mov $sp, $mworker_base
add $sp, $sp, -{}
exitz $mzero)",
     "2056", "2048"},
    {"a vertex's first frame is too large", "stack overflow", "add", R"(
runall $m0, $m1, 0; sync 2; br $lr; .worker; work:
add $sp, $mworker_base, -{}
exitz $mzero)",
     "2056", "2048"},
    {"a worker stores past its scratch space", "stack overflow", "st32", R"(
run $m0, $mzero, 0; sync 2; br $lr; .worker; work:
st32 $mzero, $mworker_base, {}
exitz $mzero)",
     "512", "511"},
    {"the supervisor's frame is too large", "stack overflow", "add", R"(
add $sp, $sp, -{}
br $lr; .worker; work: exitz $mzero)",
     "4104", "4096"},
};

std::string source_of(const PlantedBug& bug, std::string_view choice) {
  return std::string(prologue) + fmt::format(fmt::runtime(bug.program), choice) + "\n";
}

ProcessResult run_checked(const std::string& source) {
  const Workspace folder;
  folder.write("bug.S", source);
  return folder.tilevm({"run", "bug.S", "--target", "ipu", "--check"});
}

}  // namespace

TEST_CASE("--check finds each planted IPU bug at its line, and nothing in its twin") {
  for (const PlantedBug& bug : planted_bugs) {
    INFO(std::string(bug.name));
    const std::string source = source_of(bug, bug.wrong);
    const std::string above = source.substr(0, source.find(fmt::format("\n{}", bug.blamed)));
    const ProcessResult caught = run_checked(source);
    CHECK(caught.status == (bug.is_error ? 3 : 0));
    CHECK_CONTAINS(caught.err, bug.finding);
    CHECK_CONTAINS(caught.err, fmt::format("bug.S:{}:", std::ranges::count(above, '\n') + 2));

    const ProcessResult clean = run_checked(source_of(bug, bug.right));
    INFO(clean.err);
    CHECK(clean.status == 0);
    CHECK(clean.err.find("bug.S:") == std::string::npos);
  }
}

constexpr std::string_view correct_programs[] = {
    R"(// A load into a zero register only steps a pointer.
runall $m0, $m1, 2; sync 2; br $lr; .worker; work: mov $m0, $mvertex_base; st64step $azeros, $mzero, $m0+=, 1
ld64step $azeros, $mzero, $m0+=, 1; exitz $mzero)",
    R"(// All workers clear the same words, with stores of two widths, and read them.
runall $m0, $m1, 0; sync 2; br $lr; .worker; work: st32 $mzero, $mvertex_base, 0
st64 $azeros, $mvertex_base, $mzero, 0; ld32 $m0, $mvertex_base, 1; exitz $m0)",
    R"(// A read-ahead takes the neighbour's result, computes with it, and drops it.
runall $m0, $m1, 1; sync 2; br $lr; .worker; work: st32 $mzero, $mvertex_base, 0
ld32 $a0, $mvertex_base, 1; f32add $a0, $a0, $a0; exitz $mzero)",
    R"(// $sp serves as an ordinary pointer, which is kept in the scratch space.
runall $m0, $m1, 0; sync 2; br $lr; .worker; work: setzi $m0, 0x80000; st32 $m0, $mworker_base, 0
ld32 $sp, $mworker_base, 0; exitz $mzero)",
    R"(// A result that is never used is worked out from whatever $sp holds.
runall $m0, $m1, 0; sync 2; br $lr; .worker; work: mov $sp, $mworker_base; setzi $m0, 5000
sub $sp, $sp, $m0; exitz $mzero)",
    R"(// Only the address that is used has been set.
runall $m0, $m1, 2; sync 2; br $lr; .worker; work: tapack $m0:1, $m4, $m5, $mvertex_base
st64pace $azeros, $m0:1+=, $m6, 0; exitz $mzero)",
};

TEST_CASE("--check finds nothing in correct IPU programs") {
  for (const std::string_view program : correct_programs) {
    const ProcessResult result = run_checked(fmt::format("{}{}\n", prologue, program));
    INFO(std::string(program), "\n", result.err);
    CHECK(result.status == 0);
    CHECK(result.err.find("bug.S:") == std::string::npos);
  }
}

}  // namespace tilevm::test
