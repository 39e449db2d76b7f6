#include "tilevm/tools/tilevm/plan.hpp"

#include <algorithm>
#include <filesystem>

#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/spelling.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::command {
namespace {

namespace fs = std::filesystem;

// The run.toml that an input stands for: itself, the one in its folder, or a shipped kernel's. Nothing for
// any other input, unless it looks like a misspelt kernel, which throws Error.
std::optional<fs::path> run_file_of(const fs::path& input) {
  std::error_code ignored;
  if (has_ending(input.native(), ".toml")) return input;
  if (fs::is_directory(input, ignored)) return input / "run.toml";
  if (fs::exists(input, ignored)) return std::nullopt;
  for (const fs::path& root : {fs::path(shared_path("kernels")), fs::path(shared_path(""))})
    if (fs::exists(root / input / "run.toml", ignored)) return root / input / "run.toml";
  if (input.has_extension()) return std::nullopt;
  const std::vector<std::string> shipped = shipped_kernels();
  std::vector<std::string> names = shipped;
  for (const std::string& name : shipped) names.push_back(name.substr(name.find('/') + 1));
  if (const std::string suggestion = suggest_spelling(input.string(), names); !suggestion.empty())
    throw Error(
        Diagnostic::error({}, "there is no file or kernel '{}'", input.string()).help("{}", suggestion));
  return std::nullopt;
}

// C and assembly accept any macro, so only a near miss of a known name stands out. CSL checks for itself.
void warn_if_misspelt(const std::string& name, const RunPlan& plan) {
  std::vector<std::string> known{"NR_TASKLETS", "STACK_SIZE_DEFAULT"};
  for (const auto& constant : plan.constants) known.push_back(constant.first);
  for (const auto& definition : plan.build.definitions) known.push_back(definition.first);
  const std::string suggestion = suggest_spelling(name, known);
  if (suggestion.empty() || std::ranges::count(known, name) != 0) return;
  for (const std::string& source : plan.build.sources) {
    if (has_ending(source, ".csl")) return;
    std::string text = read_text(source);
    std::ranges::replace_if(
        text, [](unsigned char each) { return std::isalnum(each) == 0 && each != '_'; }, ' ');
    if ((' ' + text + ' ').find(' ' + name + ' ') != std::string::npos) return;
  }
  fmt::print(
      stderr, "{}",
      render(Diagnostic::warning({}, "no source names '{}', which -D defines", name).help("{}", suggestion)));
}

// -D replaces a constant of run.toml if there is one of that name, and the program then does not see it.
void define(const std::string& definition, RunPlan& plan) {
  const auto [name, value] = split_definition(definition);
  const auto is_named = [&](const auto& entry) { return entry.first == name; };
  const auto constant = std::ranges::find_if(plan.constants, is_named);
  if (constant != plan.constants.end() && std::ranges::none_of(plan.build.definitions, is_named))
    constant->second = Formula(value, {"-D " + name});
  else
    plan.build.definitions.emplace_back(name, value);
}

// --threads becomes the first layer of the schedule, so that it overrides those of run.toml.
void add_outermost_layer(const std::string& threads, RunPlan& plan) {
  const SourceLocation where{"--threads"};
  if (plan.domain.empty())
    throw Error(
        Diagnostic::error(where, "there is no domain to cut into blocks")
            .help("state a 'domain' in run.toml. Without one, a DPU takes -D NR_TASKLETS=N and an IPU "
                  "--workers N"));
  LayerSpec layer;
  // A sweep writes sizes as 8x4, since its lists use the comma.
  const bool plain = threads.find_first_not_of("0123456789x") == std::string::npos;
  for (const std::string& size : plain ? split(threads, "x") : split_list(threads))
    layer.threads.emplace_back(size, where);
  if (layer.threads.size() > 3) fail(where, "a block has at most 3 sizes, not {}", layer.threads.size());
  plan.layers.insert(plan.layers.begin(), std::move(layer));
}

}  // namespace

std::vector<std::string> shipped_kernels() {
  const fs::path root = shared_path("kernels");
  std::vector<std::string> names;
  for (const fs::path& file : fs::recursive_directory_iterator(root))
    if (file.filename() == "run.toml")
      names.push_back("kernels" / file.parent_path().lexically_relative(root));
  std::ranges::sort(names);
  return names;
}

RunPlan plan_of(const BuildArguments& arguments) {
  std::optional<fs::path> run_file;
  std::vector<std::string> sources;
  for (const std::string& input : arguments.inputs) {
    const std::optional<fs::path> found = run_file_of(input);
    if (found && run_file)
      fail({input}, "only one kernel can be given at a time, and '{}' is another", run_file->string());
    if (found)
      run_file = found->lexically_normal();
    else
      sources.push_back(input);
  }

  const Chip* chip = arguments.chip.empty() ? arguments.machine.named_chip() : &chip_named(arguments.chip);
  if (chip != nullptr) arguments.machine.check_chip(*chip);
  std::optional<Target> target;
  if (chip != nullptr) target = chip->target;
  if (!arguments.target.empty()) target = target_named(arguments.target);

  RunPlan plan = run_file ? read_run_file(*run_file, target) : RunPlan();
  BuildRequest& build = plan.build;
  if (!sources.empty()) build.sources = sources;
  if (build.sources.empty()) fail({run_file.value_or("")}, "there are no 'sources' to build");
  if (!arguments.target.empty()) build.target = target;
  if (chip != nullptr) build.chip = chip;
  if (!arguments.cores.empty()) plan.cores.emplace(arguments.cores, SourceLocation{"--cores"});
  if (!arguments.threads.empty()) add_outermost_layer(arguments.threads, plan);
  build.machine = arguments.machine;
  build.sdk = arguments.sdk;
  if (!arguments.optimisation.empty()) build.c_flags.push_back("-O" + arguments.optimisation);
  build.include_folders.insert(build.include_folders.begin(), arguments.include_folders.begin(),
                               arguments.include_folders.end());
  for (const std::string& definition : arguments.definitions)
    warn_if_misspelt(split_definition(definition).first, plan);
  for (const std::string& definition : arguments.definitions) define(definition, plan);
  if (!arguments.entry.empty()) {
    if (plan.launches.size() > 1)
      fail({*run_file}, "--entry cannot choose among this file's {} launches", plan.launches.size());
    plan.launches.resize(1);
    plan.launches[0].entry = arguments.entry;
  }
  if (!plan.launches.empty()) build.entry = plan.launches[0].entry;
  return plan;
}

}  // namespace tilevm::command
