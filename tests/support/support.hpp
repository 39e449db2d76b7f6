#pragma once

#include <doctest/doctest.h>

#include <set>
#include <string>
#include <vector>

#include "tilevm/assembler/options.hpp"
#include "tilevm/emulator/machine.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm::test {

inline constexpr Engine both_engines[] = {Engine::step, Engine::fast};

// One way of running guest code.
struct Tier {
  const char* name;
  Engine engine;

  // The fast engine compiles at once, so that even a short test runs as native code.
  EngineOptions options(std::uint64_t max_cycles = UINT64_MAX) const {
    return {.engine = engine, .max_cycles = max_cycles, .compiles_at_once = engine == Engine::fast};
  }
};

inline constexpr Tier all_tiers[] = {
    {"the stepper", Engine::step}, {"the interpreter", Engine::interpreter}, {"native code", Engine::fast}};

// How many random cases to try: the number in that environment variable, if it is set.
std::uint32_t case_count(const char* variable, std::uint32_t usual);

// Whether a slow build runs only a fraction of each series, whose totals may then be far from the usual.
bool runs_fewer_cases();

// A temporary folder to write sources into and run commands in.
class Workspace : public TemporaryFolder {
 public:
  // Creates parent folders, and returns the file's path.
  std::string write(const std::string& name, std::string_view text) const;
  // Runs a command of build/bin here.
  ProcessResult run(const std::string& command, std::vector<std::string> arguments) const;
  ProcessResult tilevm(std::vector<std::string> arguments) const {
    return run("tilevm", std::move(arguments));
  }
};

// A path within the checkout.
std::string source_path(const std::string& relative);

// A path below TILEVM_SHARED, the folder with programs/ and hardware/. Tests that need it belong to
// TEST_SUITE("reference"), which is reported as skipped when that setting is absent.
std::string reference_path(const std::string& relative);

// Builds in this process and passes the image through its file format. Throws Error.
std::shared_ptr<const Image> build_files(const std::vector<std::string>& paths, const BuildOptions& options);

// The same for one text, in a file called `name`, whose ending picks the language. A fault's line and column
// are right, but the file is gone by then.
std::shared_ptr<const Image> build_text(const std::string& name, std::string_view text,
                                        const BuildOptions& options);

// The rendered errors of a build that must fail.
std::string build_errors(const std::string& name, std::string_view text, const BuildOptions& options);

// Checks that the image's disassembly assembles to the same code and data.
void check_round_trip(const Image& image);

// Runs a folder of kernels/ on the fast engine and under --check, for equal cycles and the expected results.
void check_kernel(const std::string& name, const std::vector<std::string>& definitions);

// Fails, naming each row of the target's table whose index is not in `tested`.
void check_every_form_tested(Target target, const std::set<std::uint16_t>& tested);

void write_symbol(Machine& machine, std::uint32_t core, std::string_view name, ByteView data);
void read_symbol(const Machine& machine, std::uint32_t core, std::string_view name,
                 std::span<std::uint8_t> out);

template <class T>
void write_values(Machine& machine, std::string_view name, const std::vector<T>& values,
                  std::uint32_t core = 0) {
  write_symbol(machine, core, name,
               {reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(T)});
}

template <class T>
std::vector<T> read_values(const Machine& machine, std::string_view name, std::size_t count,
                           std::uint32_t core = 0) {
  std::vector<T> values(count);
  read_symbol(machine, core, name, {reinterpret_cast<std::uint8_t*>(values.data()), count * sizeof(T)});
  return values;
}

}  // namespace tilevm::test

// Shows the whole text when the part is missing.
#define CHECK_CONTAINS(text, part)                                  \
  do {                                                              \
    const auto searched_text = std::string(std::string_view(text)); \
    const auto wanted_part = std::string(std::string_view(part));   \
    INFO("looking for: ", wanted_part, "\nin: ", searched_text);    \
    CHECK(searched_text.find(wanted_part) != std::string::npos);    \
  } while (false)
