#include "tilevm/tests/support/support.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "tilevm/assembler/driver/build.hpp"
#include "tilevm/isa/disassembler.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/output_file.hpp"

namespace tilevm::test {
namespace {

Placement placement_of(const Machine& machine, std::uint32_t core, std::string_view name, std::size_t size) {
  const std::optional<Placement> place = machine.locate(core, name);
  if (!place) fail({}, "the program has no symbol '{}'", name);
  if (place->size != 0 && size > place->size) fail({}, "'{}' has {} bytes, not {}", name, place->size, size);
  return *place;
}

void check_same_memory(const Program& original, const Program& again) {
  for (const Section& section : original.sections) {
    if (section.size == 0) continue;
    INFO("section ", section.name);
    const auto found = std::ranges::find_if(again.sections, [&](const Section& other) {
      return other.space == section.space && other.address == section.address && other.size == section.size;
    });
    REQUIRE(found != again.sections.end());
    Bytes before = section.contents;
    Bytes after = found->contents;
    before.resize(std::max(before.size(), after.size()));
    after.resize(before.size());
    CHECK(before == after);
  }
}

}  // namespace

std::uint32_t case_count(const char* variable, std::uint32_t usual) {
  const char* setting = std::getenv(variable);
  if (setting != nullptr) return std::stoul(setting);
  // Slow builds run a fraction of each series.
  const char* divisor = std::getenv("TILEVM_FEWER_CASES");
  return divisor != nullptr ? (usual - 1) / std::stoul(divisor) + 1 : usual;
}

bool runs_fewer_cases() { return std::getenv("TILEVM_FEWER_CASES") != nullptr; }

std::string Workspace::write(const std::string& name, std::string_view text) const {
  const std::filesystem::path file = *this / name;
  std::filesystem::create_directories(file.parent_path());
  write_file(file, bytes_of(text));
  return file;
}

ProcessResult Workspace::run(const std::string& command, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), installation_prefix() + "/bin/" + command);
  return run_process(arguments, path());
}

std::string source_path(const std::string& relative) {
  // Found through a link in the build folder, so that no object file depends on where the checkout is.
  return std::filesystem::canonical(shared_path("kernels")).parent_path() / relative;
}

std::string reference_path(const std::string& relative) {
  const char* folder = std::getenv("TILEVM_SHARED");
  if (folder == nullptr) fail({}, "a test outside the reference suite needs TILEVM_SHARED");
  return std::filesystem::absolute(folder) / relative;
}

std::shared_ptr<const Image> build_files(const std::vector<std::string>& paths, const BuildOptions& options) {
  Diagnostics warnings;
  return std::make_shared<Image>(read_image(write_image(build_image(paths, options, warnings)), "image"));
}

std::shared_ptr<const Image> build_text(const std::string& name, std::string_view text,
                                        const BuildOptions& options) {
  const Workspace workspace;
  return build_files({workspace.write(name, text)}, options);
}

std::string build_errors(const std::string& name, std::string_view text, const BuildOptions& options) {
  try {
    build_text(name, text, options);
  } catch (const Error& error) {
    return error.what();
  }
  FAIL_CHECK("this should not build:\n", std::string(text));
  return {};
}

void check_round_trip(const Image& image) {
  const auto again = build_text("listing.s", disassemble(image), {image.chip});
  CHECK(again->layout == image.layout);
  REQUIRE(again->programs.size() == image.programs.size());
  const InstructionTable& table = table_of(image.chip->target);
  for (std::size_t index = 0; index < image.programs.size(); ++index) {
    const Program& before = image.programs[index];
    const Program& after = again->programs[index];
    CHECK(after.entry == before.entry);
    CHECK(after.code_base == before.code_base);
    REQUIRE(after.code.size() == before.code.size());
    for (std::size_t slot = 0; slot < before.code.size(); ++slot)
      if (after.code[slot] != before.code[slot])
        FAIL_CHECK("slot ", slot, ": ", disassemble(table, before.code[slot]), " (form ",
                   before.code[slot].form, ") became ", disassemble(table, after.code[slot]), " (form ",
                   after.code[slot].form, ")");
    check_same_memory(before, after);
  }
}

void check_kernel(const std::string& name, const std::vector<std::string>& definitions) {
  const Workspace folder;
  for (const std::string engine : {"step", "fast"}) {
    std::vector<std::string> arguments{"run", source_path("kernels/" + name), "--engine", engine, "--stats",
                                       engine};
    if (engine == "step") arguments.emplace_back("--check");
    for (const std::string& definition : definitions) arguments.insert(arguments.end(), {"-D", definition});
    const ProcessResult result = folder.tilevm(arguments);
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.err, "results are as expected");
  }
  CHECK(read_text(folder / "step") == read_text(folder / "fast"));
}

void check_every_form_tested(Target target, const std::set<std::uint16_t>& tested) {
  std::string untested;
  for (const Form& form : table_of(target).forms())
    if (!tested.contains(form.fixed.form)) untested += form.signature() + '\n';
  CHECK_MESSAGE(untested.empty(), "rows without a conformance test:\n", untested);
}

void write_symbol(Machine& machine, std::uint32_t core, std::string_view name, ByteView data) {
  const Placement place = placement_of(machine, core, name, data.size());
  machine.write(core, place.space, place.address, data);
}

void read_symbol(const Machine& machine, std::uint32_t core, std::string_view name,
                 std::span<std::uint8_t> out) {
  const Placement place = placement_of(machine, core, name, out.size());
  machine.read(core, place.space, place.address, out);
}

}  // namespace tilevm::test
