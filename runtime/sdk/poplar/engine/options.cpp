#include "tilevm/runtime/sdk/poplar/engine/options.hpp"

#include <algorithm>
#include <atomic>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::ipu::sdk {
namespace {

constexpr std::string_view option_groups[] = {"autoReport.", "debug.",       "exchange.", "experimental.",
                                              "opt.",        "prng.",        "profiler.", "streamCallbacks.",
                                              "target.",     "remoteBuffer."};
constexpr std::string_view options_for_files[] = {"autoReport.all",           "autoReport.output",
                                                  "debug.loweredVarDumpFile", "debug.traceFile",
                                                  "target.saveArchive",       "target.saveOutputVertexGraph"};

bool begins_with_any(const std::string& name, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

void warn_of_missing_files(const std::string& option) {
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return;
  warn(Diagnostic::warning({}, "tilevm does not write the files that the Engine's option '{}' asks for",
                           option)
           .help("for a profile, set TILEVM_OPTIONS=--profile=FILE"));
}

}  // namespace

EngineSettings settings_from(poplar::OptionFlags flags, const poplar::Target& target) {
  readJSONFromEnv("POPLAR_ENGINE_OPTIONS", flags);
  for (const auto& [name, value] : flags) {
    if (!begins_with_any(name, option_groups))
      refuse<poplar::invalid_option>("an Engine has no option '{}'", name);
    if (begins_with_any(name, options_for_files) && value != "false" && !value.empty())
      warn_of_missing_files(name);
  }
  const auto value_of = [&](const char* name, const char* otherwise) {
    return flags.find(name) != flags.end() ? flags.find(name)->second : otherwise;
  };
  const auto is_on = [&](const char* name) {
    const std::string value = value_of(name, "false");
    if (value != "true" && value != "false")
      refuse<poplar::invalid_option>("the option '{}' is true or false, not '{}'", name, value);
    return value == "true";
  };
  const std::optional<std::uint64_t> seed = parse_unsigned(value_of("prng.seed", "0"));
  if (!seed)
    refuse<poplar::invalid_option>("the option 'prng.seed' is a whole number, not '{}'",
                                   value_of("prng.seed", ""));
  const bool traps = is_on("debug.floatPointOpException");
  return {target.makeFpIctlValue(traps, traps, traps, is_on("prng.enableStochasticRounding"),
                                 is_on("debug.nanOverflowMode")),
          static_cast<std::uint32_t>(*seed ^ *seed >> 32), is_on("debug.allowOutOfMemory")};
}

}  // namespace tilevm::ipu::sdk
