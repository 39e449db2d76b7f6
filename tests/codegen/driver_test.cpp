// dpu-upmem-dpurte-clang as Makefiles use it.

#include <filesystem>

#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {
namespace {

struct Project : Workspace {
  Project() {
    write("inc/scale.h", "int scale(int x);\n");
    write("scale.c", "#include \"scale.h\"\nint scale(int x) { return x * FACTOR; }\n");
    write("main.c", R"(
      #include <defs.h>
      #include "scale.h"
      __host int out[NR_TASKLETS];
      int main(void) { out[me()] = scale(me() + 1); })");
  }

  ProcessResult clang(std::vector<std::string> flags) const {
    return run("dpu-upmem-dpurte-clang", std::move(flags));
  }

  void build(std::vector<std::string> flags) const {
    const ProcessResult result = clang(std::move(flags));
    REQUIRE(result.err == "");
    REQUIRE(result.status == 0);
  }

  std::string errors(std::vector<std::string> flags) const {
    const ProcessResult result = clang(std::move(flags));
    CHECK(result.status == 2);
    return result.err;
  }

  std::string output(const std::string& image = "a.out") const {
    return tilevm({"run", image, "--dump", "out"}).out;
  }
};

}  // namespace

TEST_CASE("several sources build in one command") {
  const Project project;
  project.build({"-Wall", "-Wextra", "-Werror", "-g", "-O2", "-Iinc", "-D", "NR_TASKLETS=3", "-DFACTOR=1",
                 "-UFACTOR", "-DFACTOR=7", "main.c", "scale.c", "-o", "my program"});
  CHECK(project.output("my program") == "7\n14\n21\n");
}

TEST_CASE("objects, assembly text and archives link together") {
  const Project project;
  project.build({"-c", "-Iinc", "-DFACTOR=5", "scale.c"});
  project.build({"-S", "-Iinc", "-DNR_TASKLETS=2", "main.c"});
  REQUIRE(run_process({"ar", "rcs", "libscale.a", "scale.o"}, project.path()).status == 0);
  project.write("flags", "main.s -L. -lscale\n");
  project.build({"@flags", "-Wl,--gc-sections,--defsym=NR_TASKLETS=2"});
  CHECK(project.output() == "5\n10\n");
}

TEST_CASE("-flto inlines across files, and keeps what other objects name") {
  const Project project;
  project.write("more.c",
                "int bonus = 100;\nint get_bonus(void);\nint extra(void) { return get_bonus(); }\n");
  project.write("extra.h", "int extra(void);\n");
  project.write("get.S", ".globl get_bonus\nget_bonus: lw r0, zero, bonus\njump r23\n");
  project.build({"-c", "-O2", "-flto=thin", "-Iinc", "-DFACTOR=extra()", "-include", "extra.h", "scale.c"});
  project.build({"-O2", "-flto", "-Iinc", "main.c", "scale.o", "more.c", "get.S"});
  CHECK(project.output() == "100\n");
  CHECK(read_image(read_file(project / "a.out"), "a.out").programs[0].find_symbol("scale") == nullptr);
  CHECK_CONTAINS(project.errors({"-flto", "-Iinc", "main.c", "scale.o", "scale.o"}), "'scale'");
}

TEST_CASE("dependency files and preprocessed text are as clang writes them") {
  const Project project;
  project.build({"-c", "-MMD", "-Iinc", "-DFACTOR=5", "scale.c", "-o", "other.o"});
  CHECK(read_text(project / "other.d") == "other.o: scale.c inc/scale.h\n");
  CHECK(project.clang({"-MM", "-Iinc", "scale.c"}).out == "scale.o: scale.c inc/scale.h\n");
  CHECK_CONTAINS(project.clang({"-E", "-Iinc", "-DFACTOR=5", "scale.c"}).out, "return x * 5;");
  const std::string macros = project.clang({"-E", "-dM", "-Iinc", "scale.c"}).out;
  for (const char* macro : {"__DPU__ 1", "DPU 1", "__ELF__ 1", "NR_TASKLETS 1", "__SIZEOF_LONG__ 8"})
    CHECK_CONTAINS(macros.c_str(), std::string("#define ") + macro + "\n");
}

TEST_CASE("what the vendor's older clang only warns of still builds") {
  const Project project;
  project.write("old.c",
                "\xef\xbb\xbfint main(void) {\r\n  int* p = 8;\r\n  return later(p);\r\n}\r\n"
                "int later(int* p) { return *p; }\r\n");
  const ProcessResult result = project.clang({"old.c"});
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.err, "old.c:2:8: warning: incompatible integer to pointer conversion");
  CHECK_CONTAINS(result.err, "old.c:3:10: warning: call to undeclared function 'later'");
}

TEST_CASE("a byte array on the stack can be read as words, as with the vendor's compiler") {
  const Project project;
  project.write("cast.c", R"(
    #include <attributes.h>
    __host int out;
    int main(void) { char first[1] = {1}, second[4] = {2}, third[1] = {3}; out = *(int*)second + *first + *third; })");
  project.build({"cast.c"});
  CHECK(project.output() == "6\n");
}

TEST_CASE("a function too large to optimise fits once its constant conditions are folded") {
  const Project project;
  std::string steps;
  for (int step = 0; step < 3000; ++step)
    steps += fmt::format("if (chosen == {0}) out = out * 3 + {0};\n", step);
  const auto write_main = [&](std::string_view chosen) {
    project.write(
        "big.c",
        fmt::format("#include <defs.h>\n__host int out = 2;\nint main(void) {{ int chosen = {};\n{}}}\n",
                    chosen, steps));
  };
  write_main("1234");
  project.build({"-O2", "big.c"});
  CHECK(project.output() == "1240\n");
  write_main("out");
  CHECK_CONTAINS(project.errors({"-O2", "big.c"}), "IRAM");
}

// The vendor's data layout leaves LLVM's preferred alignment of 8 bytes for structures, which its LLVM 12
// gives to every local.
TEST_CASE("a DMA can fill a structure on the stack, as with the vendor's compiler") {
  const Project project;
  project.write("fill.c", R"(
    #include <mram.h>
    struct triple { int x, y, z; };
    __mram int source[2] = {1, 10};
    __host int out;
    __attribute__((noinline)) static int fill(struct triple* t) {
      mram_read(source, t, 8);
      return t->x + 2 * t->y;
    }
    int main(void) {
      struct triple first, second, row[1], last;
      out = fill(&first) + fill(&second) + fill(row) + fill(&last);
    })");
  for (const std::string level : {"-O0", "-O2"}) {
    project.build({level, "fill.c"});
    CHECK(project.output() == "84\n");
  }
}

TEST_CASE("a bad command line is an error that names its cause, and writes nothing") {
  const Project project;
  CHECK_CONTAINS(project.errors({}), "no input files");
  CHECK_CONTAINS(project.errors({"absent.c"}), "absent.c");
  CHECK_CONTAINS(project.errors({"main.c", "--frobnicate"}), "unknown argument '--frobnicate'");
  CHECK_CONTAINS(project.errors({"main.c", "-o"}), "'-o' needs a value");
  CHECK_CONTAINS(project.errors({"main.c", "-std=c42"}), "c42");
  CHECK_CONTAINS(project.errors({"main.c", "-mcpu=v9"}), "unknown chip 'v9'");
  CHECK_CONTAINS(project.errors({"main.c", "-lm"}), "cannot find libm.a");
  CHECK_CONTAINS(project.errors({"main.c", "-Wl,--wrap=scale"}), "'--wrap=scale' is not implemented");
  CHECK_CONTAINS(project.errors({"-c", "main.c", "scale.c", "-o", "both.o"}), "-o names one file");
  CHECK_CONTAINS(project.errors({"-Iinc", "main.c"}), "scale");
  CHECK_CONTAINS(project.errors({"-Iinc", "-c", "main.c", "-o", "./main.c"}), "would replace this input");
  CHECK(!std::filesystem::exists(project / "a.out"));
}

}  // namespace tilevm::test
