// Plug-ins in C++: shared libraries with the interface of include/tilevm/plugin.hpp.

#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "tilevm/plugin.hpp"
#include "tilevm/runtime/machine/plugins.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm {
namespace {

// `copy` is the file to load, which may be `path` itself.
std::vector<CustomDefinition> definitions_in_library(const std::string& path, const std::string& copy) {
  void* const library = dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail({}, "cannot load the plug-in: {}", dlerror());
  const auto describe = reinterpret_cast<plugin::Describe*>(dlsym(library, "tilevm_plugin_1"));
  if (describe == nullptr)
    throw Error(Diagnostic::error({path}, "this library is not a plug-in")
                    .help("a plug-in includes <tilevm/plugin.hpp>, and has a TILEVM_PLUGIN block"));

  std::vector<CustomDefinition> definitions;
  const auto add = [](void* list, const plugin::Entry* entry) {
    static_cast<std::vector<CustomDefinition>*>(list)->push_back(
        {entry->signature, entry->cycles, entry->replaces, entry->meaning, entry->context, entry->may_fail});
  };
  if (const char* failure = describe(add, &definitions)) fail({path}, "{}", failure);
  if (definitions.empty()) fail({path}, "this plug-in adds no instruction");
  for (CustomDefinition& each : definitions) each.file = std::filesystem::path(path).filename();
  return definitions;
}

}  // namespace

std::vector<CustomDefinition> load_native_plugin(const std::string& path) {
  struct Library {
    Bytes contents;
    std::vector<CustomDefinition> definitions;
  };
  static std::mutex mutex;
  static auto& libraries = *new std::map<std::string, Library>;
  const std::lock_guard lock(mutex);
  Bytes contents = read_file(path);
  const auto known = libraries.find(path);
  if (known == libraries.end())
    return (libraries[path] = {std::move(contents), definitions_in_library(path, path)}).definitions;
  // The loader would hand back the old library.
  if (known->second.contents != contents)
    throw Error(Diagnostic::error({path}, "this plug-in has changed since this process loaded it")
                    .help("start a new process, or give the new build another name"));
  return known->second.definitions;
}

std::vector<CustomDefinition> load_native_plugin(const PluginSource& source) {
  static std::mutex mutex;
  static auto& by_identity = *new std::map<std::uint64_t, std::vector<CustomDefinition>>;
  static auto& loaded_paths = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (const auto known = by_identity.find(source.identity); known != by_identity.end()) return known->second;
  // Nothing else in a serving process depends on its folder.
  if (chdir(source.working_folder.c_str()) != 0) fail_to("enter the host's folder", source.working_folder);
  if (loaded_paths.insert(source.path).second)
    return by_identity[source.identity] = definitions_in_library(source.path, source.path);
  // The loader would hand back an earlier host's library, with all that it read then.
  const TemporaryFolder folder;
  write_file(folder / "plugin.so", read_file(source.path));
  return by_identity[source.identity] = definitions_in_library(source.path, folder / "plugin.so");
}

std::string how_to_compile_plugin(const std::string& source) {
  return fmt::format("c++ -std=c++20 -O2 -shared -fPIC -I {}/include {} -o {}", installation_prefix(), source,
                     std::filesystem::path(source).replace_extension(".so").string());
}

}  // namespace tilevm
