// Loads plug-ins of either language, for a host or for a process of `tilevm mpi`.

#include "tilevm/runtime/machine/plugins.hpp"

#include <filesystem>
#include <random>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

bool is_python_plugin(const std::string& path) { return has_ending(path, ".py"); }

std::uint64_t hash_of_plugin(ByteView contents) { return std::hash<std::string_view>()(text_of(contents)); }

PluginSource present_source_of(const std::string& path) {
  std::error_code no_folder;
  std::random_device random;
  return {path, hash_of_plugin(read_file(path)), std::filesystem::current_path(no_folder), own_environment(),
          std::uniform_int_distribution<std::uint64_t>()(random)};
}

std::vector<const CustomInstruction*> define_all(Target target,
                                                 std::span<const CustomDefinition> definitions) {
  std::vector<const CustomInstruction*> instructions;
  for (const CustomDefinition& each : definitions) instructions.push_back(&define_custom(target, each));
  return instructions;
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
  const Bytes contents = read_file(source.path);
  if (hash_of_plugin(contents) != source.hash)
    throw Error(Diagnostic::error({source.path}, "this plug-in is not the file that the host loaded")
                    .help("all nodes need the same file, and it must not change while the host runs"));
  if (is_python_plugin(source.path)) return define_all(target, load_python_plugin(source));
  return define_all(target, load_served_native_plugin(source, contents));
}

}  // namespace tilevm
