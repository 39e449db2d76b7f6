// Plug-ins in C++: shared libraries with the interface of include/tilevm/plugin.hpp.

#include <dlfcn.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "tilevm/plugin.hpp"
#include "tilevm/runtime/machine/plugins.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm {
namespace {

std::vector<CustomDefinition> definitions_in_library(const std::string& path) {
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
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
    return (libraries[path] = {std::move(contents), definitions_in_library(path)}).definitions;
  // The loader would hand back the old library.
  if (known->second.contents != contents)
    throw Error(Diagnostic::error({path}, "this plug-in has changed since this process loaded it")
                    .help("start a new process, or give the new build another name"));
  return known->second.definitions;
}

std::string how_to_compile_plugin(const std::string& source) {
  return fmt::format("c++ -std=c++20 -O2 -shared -fPIC -I {}/include {} -o {}", installation_prefix(), source,
                     std::filesystem::path(source).replace_extension(".so").string());
}

}  // namespace tilevm
