#include "tilevm/tools/tilevm/outputs.hpp"

#include <algorithm>
#include <filesystem>

#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/output_file.hpp"

namespace tilevm::command {

void refuse_to_replace(const std::vector<std::string>& inputs, const std::string& output) {
  for (const std::string& input : inputs)
    if (would_replace(output, input)) fail({output}, "writing this output would destroy an input");
}

void check_output(const std::string& output, const RunPlan& plan, OutputKind kind) {
  if (output.empty() || output == "-") return;
  std::error_code ignored;
  std::vector<std::string> inputs = plan.build.sources;
  inputs.push_back(plan.file);
  refuse_to_replace(inputs, output);
  refuse_to_replace(plan.build.machine.files(), output);
  refuse_to_replace(kind == OutputKind::dump ? plan.expected_files() : plan.data_files(), output);
  // Any existing file with a source's ending is refused, since only the compilers know which files a build
  // includes or imports. This also catches an option that took a source because its value was left out.
  std::vector<std::string_view> endings{".c", ".h", ".csl", ".inc", ".toml"};
  if (kind != OutputKind::assembly_text) endings.insert(endings.end(), {".S", ".s"});
  const bool is_source =
      std::ranges::any_of(endings, [&](std::string_view ending) { return has_ending(output, ending); });
  if (is_source && std::filesystem::exists(output, ignored))
    fail({output}, "writing this output would destroy a source");
  // Opens the output once, to see that it can be written. A pipe is spared, since closing it would end its
  // reader's input.
  if (!std::filesystem::is_other(output, ignored)) const OutputFile trial(output);
}

}  // namespace tilevm::command
