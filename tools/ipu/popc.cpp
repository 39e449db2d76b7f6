#include "tilevm/tools/ipu/popc.hpp"

#include <fmt/format.h>

#include <deque>
#include <filesystem>

#include "tilevm/assembler/c/codelets.hpp"
#include "tilevm/assembler/driver/build.hpp"
#include "tilevm/assembler/ipu/toolchain.hpp"
#include "tilevm/isa/ipu/codelet_file.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/tools/ipu/popc_request.hpp"
#include "tilevm/tools/limits.hpp"

namespace tilevm::ipu {
namespace {

constexpr std::string_view usage = R"(usage: popc [FLAG...] FILE...
Builds codelets for tilevm's IPU from C++, C, assembly and .gp files, and puts them in one .gp file.

  -o FILE           the output (the first input's name, with the ending .gp)
  -S, -E            stop at assembly text or preprocessed source
  -O0 to -O3, -Os   optimisation (-O2)
  -I FOLDER         where to look for headers
  -D NAME[=VALUE]   a macro
  --target LIST     any of ipu1, ipu2 and ipu21, with commas or as JSON (ipu2)
  --list-targets    print the default target

Other flags are clang's.
)";

// What to print for a request that builds nothing.
std::optional<std::string> answer_to(PopcStage stage) {
  switch (stage) {
    case PopcStage::help: return std::string(usage);
    // Builds take Poplar's release from the third word.
    case PopcStage::version:
      return "POPLAR version " TILEVM_POPLAR_VERSION
             " (tilevm)\nclang version 19 (tilevm's compiler for the IPU)\n";
    case PopcStage::list_targets:
      return architecture_of(as_ipu(*chips_of(Target::ipu).front()).generation) + '\n';
    default: return std::nullopt;
  }
}

std::string output_of(const PopcRequest& request) {
  if (!request.output.empty()) return request.output;
  if (request.stage == PopcStage::preprocess || request.inputs[0] == "-") return "-";
  return std::filesystem::path(request.inputs[0])
      .filename()
      .replace_extension(request.stage == PopcStage::assembly ? ".s" : ".gp");
}

Bytes build_codelets(const PopcRequest& request, Diagnostics& warnings) {
  // What the objects point into.
  std::deque<Bytes> contents;
  std::vector<CodeletObject> objects;
  for (const std::string& input : request.inputs) {
    if (has_ending(input, ".gp")) {
      std::ranges::move(read_codelet_file(contents.emplace_back(read_file(input)), input),
                        std::back_inserter(objects));
      continue;
    }
    if (request.builds.empty() && input != "-") read_file(input);
    for (const BuildOptions& options : request.builds)
      objects.push_back({std::filesystem::path(input).filename(), as_ipu(*options.chip).generation,
                         contents.emplace_back(build_object(input, options, warnings).contents)});
  }
  return write_codelet_file(objects);
}

void build(const PopcRequest& request, Diagnostics& warnings) {
  const std::string output = output_of(request);
  for (const std::string& input : request.inputs)
    if (output != "-" && would_replace(output, input)) fail({input}, "the output would replace this input");
  const auto deliver = [&](ByteView product) { write_file(output == "-" ? "/dev/stdout" : output, product); };
  if (request.stage == PopcStage::codelets) return deliver(build_codelets(request, warnings));

  if (request.inputs.size() != 1 || request.builds.size() != 1)
    fail({}, "-S and -E need one input and one IPU target");
  const std::string& input = request.inputs[0];
  BuildOptions options = request.builds[0];
  if (request.stage == PopcStage::assembly || !options.reads_as(input, ".cpp"))
    return deliver(bytes_of(build_assembly(input, options, warnings)));
  options.c_flags.insert(options.c_flags.end(), {"-E", "-o", output});
  preprocess_codelets(input, toolchain().with_defaults(options), warnings);
}

}  // namespace

int popc_main(int argc, char** argv) {
  try {
    const PopcRequest request = read_popc_request({argv + 1, argv + argc});
    if (const std::optional<std::string> answer = answer_to(request.stage)) {
      fmt::print("{}", *answer);
      return 0;
    }
    if (request.inputs.empty()) fail({}, "no input files");
    // The limit on time goes by this name, and that of one assembly file would be too short for many.
    const std::string subject = request.inputs.size() == 1 ? request.inputs[0] : output_of(request);
    return run_build_within_limits(subject, [&](Diagnostics& warnings) { build(request, warnings); });
  } catch (const Error& error) {
    fmt::print(stderr, "{}", error.what());
    return 2;
  }
}

}  // namespace tilevm::ipu
