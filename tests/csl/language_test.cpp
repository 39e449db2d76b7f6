// The language, by the CSL files in accepted/ and refused/. Their expected values follow from CSL's manual.

#include <algorithm>
#include <filesystem>

#include "tilevm/assembler/wse/wafer.hpp"
#include "tilevm/tests/csl/harness.hpp"

namespace tilevm::test {

CompiledCsl compile_and_link(const std::string& path, const BuildOptions& build,
                             const csl::Options& options) {
  Diagnostics warnings;
  CompiledCsl result{csl::compile(path, build, options, warnings)};
  result.image =
      std::make_shared<Image>(wse::assemble_wafer({path, result.compilation.wafer_text}, build, warnings));
  result.warnings = render(warnings);
  return result;
}

std::string csl_error(const std::string& path, const BuildOptions& build, const csl::Options& options) {
  try {
    compile_and_link(path, build, options);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

void launch_cleanly(Machine& machine, const std::string& function, Engine engine) {
  const LaunchResult result =
      machine.launch({.entry = function}, {.engine = engine, .max_cycles = 10'000'000});
  REQUIRE_MESSAGE(!result.fault, (result.fault ? render(*result.fault) : ""));
}

namespace {

std::set<std::string> files_in(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/csl/" + folder)))
    if (entry.path().extension() == ".csl") paths.insert(entry.path());
  return paths;
}

// `verify` runs once everything that `main` started has ended.
void run_accepted(const std::string& path, const char* chip, const csl::Options& options = {}) {
  INFO(path, " on ", std::string(chip));
  const Workspace workspace;
  const std::string driver = workspace.write("driver.csl", "const test = @import_module(\"" + path + R"(");
    export var stages: u16 = 0;
    export fn run() void { test.main(); stages += 1; }
    export fn verify() void { if (@has_field(test, "verify")) test.verify(); stages += 1; }
  )");
  const CompiledCsl compiled = compile_and_link(driver, for_chip(chip), options);
  CHECK(compiled.warnings == "");
  for (const Engine engine : both_engines) {
    const std::unique_ptr<Machine> machine = make_machine(compiled.image);
    launch_cleanly(*machine, "run", engine);
    launch_cleanly(*machine, "verify", engine);
    CHECK(read_values<std::uint16_t>(*machine, "stages", 1)[0] == 2);
  }
}

TEST_CASE("every assertion in the accepted programs holds") {
  for (const std::string& path : files_in("accepted")) {
    SUBCASE(std::filesystem::path(path).stem().c_str()) {
      const bool is_for_both = path.find("machine_") != std::string::npos;
      const bool is_for_wse3 = path.find("wse3_") != std::string::npos;
      if (!is_for_wse3) run_accepted(path, "wse2");
      if (is_for_both || is_for_wse3) run_accepted(path, "wse3");
    }
  }
}

TEST_CASE("@fp16() may be any of the three 16-bit formats") {
  for (const char* format : {"cb16", "bf16"})
    run_accepted(source_path("tests/csl/accepted/half_formats.csl"), "wse2", {.fp16_format = format});
}

// Cases are set apart by "// ---", which may name a chip and then "sdk VERSION". The offending line ends in
// "// error: " and part of the message.
TEST_CASE("each refused program is refused at the right line, for the right reason") {
  const std::string marker = "// error: ";
  const Workspace workspace;
  for (const std::string& path : files_in("refused")) {
    const std::string all = read_text(path);
    for (std::size_t begin = 0; begin < all.size();) {
      const std::size_t end = std::min(all.find("// ---", begin + 1), all.size());
      const std::string text = all.substr(begin, end - begin);
      begin = end;
      INFO(text);
      const std::size_t mark = text.find(marker);
      REQUIRE(mark != std::string::npos);
      const auto line = 1 + std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(mark), '\n');
      const std::string heading = text.substr(0, text.find('\n'));
      BuildOptions build = for_chip(heading.starts_with("// --- wse3") ? "wse3" : "wse2");
      if (const std::size_t sdk = heading.find("sdk "); sdk != std::string::npos)
        build.sdk = heading.substr(sdk + 4);
      const std::string error = csl_error(workspace.write("case.csl", text), build, {.step_budget = 50'000});
      const std::string_view headline = std::string_view(error).substr(0, error.find('\n'));
      CHECK_CONTAINS(headline, fmt::format("case.csl:{}:", line));
      CHECK_CONTAINS(headline,
                     text.substr(mark + marker.size(), text.find('\n', mark) - mark - marker.size()));
    }
  }
}

TEST_CASE("a comptime loop that fills a large array in place pays for one copy of it") {
  const Workspace workspace;
  const std::string path = workspace.write("fill.csl", R"(comptime {
    var table = @zeros([40000]u16);
    for (@range(u16, 40000)) |i| table[i] = i;
    @comptime_assert(table[39999] == 39999);
  })");
  CHECK(csl_error(path, for_chip("wse2"), {.step_budget = 50'000}) == "no error");
}

TEST_CASE("a division by zero is a fault even if the optimiser sees the zero") {
  const Workspace workspace;
  for (const char* type : {"u8", "i16", "u32", "i64"}) {
    for (const char* operation : {"/", "%"}) {
      const std::string text =
          fmt::format("var out: {0} = 77; export fn run() void {{ var zero: {0} = 0; out = out {1} zero; }}",
                      type, operation);
      INFO(text);
      const CompiledCsl compiled = compile_and_link(workspace.write("divide.csl", text), for_chip("wse2"));
      const LaunchResult result = make_machine(compiled.image)->launch({.entry = "run"}, {});
      CHECK_CONTAINS(result.fault ? render(*result.fault) : "no fault", "division by zero");
    }
  }
}

}  // namespace
}  // namespace tilevm::test
