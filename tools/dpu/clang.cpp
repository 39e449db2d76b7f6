#include "tilevm/tools/dpu/clang.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <optional>

#include "tilevm/assembler/c/compile.hpp"
#include "tilevm/assembler/dpu/toolchain.hpp"
#include "tilevm/assembler/driver/build.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/tools/dpu/clang_request.hpp"
#include "tilevm/tools/limits.hpp"

namespace tilevm::dpu {
namespace {

constexpr std::string_view version =
    "tilevm's compiler for the UPMEM DPU, on clang version 19\n"
    "Target: dpu-upmem-dpurte\n";

constexpr std::string_view usage = R"(usage: dpu-upmem-dpurte-clang [FLAG...] FILE...
Builds a DPU program for tilevm from .c, .S, .s, .o and .a files.

  -o FILE                      the output (a.out)
  -c, -S, -E                   stop at objects, assembly text or preprocessed source
  -O0 to -O3, -Os              optimisation (-O0)
  -mcpu=v1A|v1B                the chip ($DPU_ARCH_VERSION, or v1A)
  -DNR_TASKLETS=N              how many tasklets run main (1)
  -DSTACK_SIZE_DEFAULT=N       each tasklet's stack in bytes (1024)
  -DSTACK_SIZE_TASKLET_<n>=N   one tasklet's stack

Other flags are clang's.
)";

// What to print for a request that builds nothing.
std::optional<std::string_view> answer_to(Stage stage) {
  switch (stage) {
    case Stage::help: return usage;
    case Stage::version: return version;
    case Stage::machine: return "dpu-upmem-dpurte\n";
    case Stage::version_number: return "19.0.0\n";
    default: return std::nullopt;
  }
}

std::string output_for(const std::string& input, const CompilerRequest& request, std::string_view extension) {
  if (!request.output.empty()) return request.output;
  return std::filesystem::path(input).filename().replace_extension(extension);
}

void write_output(const std::string& path, ByteView contents) {
  write_file(path == "-" ? "/dev/stdout" : path, contents);
}

void build_one(const std::string& input, const CompilerRequest& request, Diagnostics& warnings) {
  const BuildOptions& options = request.options;
  if (request.stage == Stage::object)
    write_output(output_for(input, request, ".o"), build_object(input, options, warnings).contents);
  else if (request.stage == Stage::assembly)
    write_output(output_for(input, request, ".s"), bytes_of(build_assembly(input, options, warnings)));
  else if (request.stage == Stage::check)
    build_object(input, options, warnings);
  else if (options.reads_as(input, ".S"))
    write_output(request.output.empty() ? "-" : request.output,
                 bytes_of(build_assembly(input, options, warnings)));
  else
    preprocess_c(input, toolchain().with_defaults(options), warnings);
}

void build(const CompilerRequest& request, Diagnostics& warnings) {
  for (const std::string& input : request.inputs)
    if (std::error_code missing; std::filesystem::equivalent(input, request.output, missing))
      fail({input}, "the output would replace this input");
  if (request.stage == Stage::image) {
    const Image image = build_image(request.inputs, request.options, warnings);
    return write_output(request.output.empty() ? "a.out" : request.output, write_image(image));
  }
  if (request.inputs.size() > 1 && !request.output.empty())
    fail({}, "-o names one file, but each of the {} inputs has an output of its own", request.inputs.size());
  for (const std::string& input : request.inputs) build_one(input, request, warnings);
}

int run(std::span<const char* const> arguments) {
  const CompilerRequest request = read_compiler_request(arguments);
  if (const std::optional<std::string_view> answer = answer_to(request.stage)) {
    fmt::print("{}", *answer);
    return 0;
  }
  fmt::print(stderr, "{}", render(request.warnings));
  if (request.inputs.empty()) fail({}, "no input files");
  return run_build_within_limits(request.inputs.front(),
                                 [&](Diagnostics& warnings) { build(request, warnings); });
}

}  // namespace

int clang_main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const Error& error) {
    fmt::print(stderr, "{}", error.what());
    return 2;
  }
}

}  // namespace tilevm::dpu
