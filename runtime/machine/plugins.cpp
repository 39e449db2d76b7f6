// Loads plug-ins of either language, and sees to it that a process of `tilevm mpi` gets the same instructions
// from one as its host did.

#include "tilevm/runtime/machine/plugins.hpp"

#include <algorithm>
#include <filesystem>
#include <random>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

bool is_python_plugin(const std::string& path) { return has_ending(path, ".py"); }

PluginSource present_source_of(const std::string& path) {
  std::error_code no_folder;
  std::random_device random;
  return {path, std::hash<std::string>()(read_text(path)), std::filesystem::current_path(no_folder),
          own_environment(), std::uniform_int_distribution<std::uint64_t>()(random)};
}

std::vector<const CustomInstruction*> define_all(Target target,
                                                 std::span<const CustomDefinition> definitions) {
  std::vector<const CustomInstruction*> instructions;
  for (const CustomDefinition& each : definitions) instructions.push_back(&define_custom(target, each));
  return instructions;
}

// A library sees the environment of the process that loads it. So if it calls getenv, each variable whose
// name is among its strings must be as the host has it.
void check_same_variables(const PluginSource& source, std::string_view library) {
  if (library.find("getenv") == std::string_view::npos) return;
  std::vector<std::string> hosts = source.environment;
  std::vector<std::string> own = own_environment();
  std::ranges::sort(hosts);
  std::ranges::sort(own);
  std::vector<std::string> differences;
  std::ranges::set_symmetric_difference(hosts, own, std::back_inserter(differences));
  for (const std::string& entry : differences) {
    const std::string name = entry.substr(0, entry.find('='));
    // Shells set `_` for every command.
    if (name == "_" || library.find(name + '\0') == std::string_view::npos) continue;
    throw Error(Diagnostic::error({source.path},
                                  "this plug-in may read {}, which differs between the host and `tilevm mpi`",
                                  name)
                    .help("set it for the whole of mpirun, and not within the command"));
  }
}

}  // namespace

std::vector<const CustomInstruction*> load_plugin(Target target, const std::string& path) {
  std::vector<const CustomInstruction*> instructions =
      define_all(target, is_python_plugin(path) ? load_python_plugin(path) : load_native_plugin(path));
  const PluginSource source = present_source_of(path);
  for (const CustomInstruction* instruction : instructions) note_plugin(*instruction, source);
  return instructions;
}

std::vector<const CustomInstruction*> load_hosts_plugin(Target target, const PluginSource& source) {
  const std::string contents = read_text(source.path);
  if (std::hash<std::string>()(contents) != source.hash)
    throw Error(Diagnostic::error({source.path}, "this plug-in is not the file that the host loaded")
                    .help("all nodes need the same file, and it must not change while the host runs"));
  if (is_python_plugin(source.path)) return define_all(target, load_python_plugin(source));
  check_same_variables(source, contents);
  return define_all(target, load_native_plugin(source));
}

}  // namespace tilevm
