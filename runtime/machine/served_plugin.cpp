// C++ plug-ins in a process of `tilevm mpi`, where they must give the same instructions as they gave the
// host. That process outlives its hosts and cannot unload a library, so it refuses a plug-in that could
// differ.

#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "tilevm/runtime/machine/plugins.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/library_links.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm {
namespace {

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

bool has_any_part(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [name](std::string_view part) { return name.find(part) != name.npos; });
}

// Those that are not the languages' own.
std::vector<std::string> foreign_libraries(const LibraryLinks& links) {
  std::vector<std::string> names = links.needed_libraries;
  std::erase_if(names, [](const std::string& name) {
    return has_any_part(name, {"libc.so", "libm.so", "libstdc++.so", "libc++", "libgcc_s.so", "ld-linux"});
  });
  return names;
}

bool may_read_files(const LibraryLinks& links) {
  return !foreign_libraries(links).empty() || std::ranges::any_of(links.imports, [](const std::string& name) {
    return has_any_part(name, {"open", "fstream", "filebuf", "filesystem", "syscall"});
  });
}

class ServedLibraries {
 public:
  std::vector<CustomDefinition> load(const PluginSource& source, ByteView contents) {
    const std::lock_guard lock(mutex_);
    const LibraryLinks links = links_of_library(contents);
    check_own_variables(source, links);
    if (may_read_files(links)) {
      check_first_host(source, links);
      // Nothing else in this process depends on its folder.
      if (chdir(source.working_folder.c_str()) != 0)
        fail_to("enter the host's folder", source.working_folder);
      return load_native_plugin(source.path);
    }
    if (const auto known = by_hash_.find(source.hash); known != by_hash_.end()) return known->second;
    // A copy leaves the script free to build the file again for its next host.
    const TemporaryFolder folder;
    const std::string copy = folder / source.path.substr(source.path.rfind('/') + 1);
    write_file(copy, contents);
    return by_hash_[source.hash] = load_native_plugin(copy);
  }

 private:
  // Returns whether the name is new, or had this owner already.
  bool claim(const std::string& name, std::uint64_t owner) {
    return owners_.try_emplace(name, owner).first->second == owner;
  }

  void check_own_variables(const PluginSource& source, const LibraryLinks& links) {
    for (const std::string& name : links.unique_variables) {
      const bool is_standard =
          std::ranges::any_of(std::array{"_ZSt", "_ZNSt", "_ZZSt", "_ZZNSt", "_ZZNKSt", "_ZGVZNKSt"},
                              [&](const char* prefix) { return name.starts_with(prefix); });
      if (!is_standard && !claim(name, source.hash))
        throw Error(
            Diagnostic::error({source.path},
                              "under `tilevm mpi`, this plug-in would get an earlier one's variable {}", name)
                .help("compile it with -fno-gnu-unique"));
    }
  }

  // A library keeps what it has read.
  void check_first_host(const PluginSource& source, const LibraryLinks& links) {
    std::vector<std::string> libraries = foreign_libraries(links);
    libraries.push_back(std::to_string(source.hash));
    for (const std::string& name : libraries)
      if (!claim(name, source.identity))
        throw Error(Diagnostic::error(
                        {source.path},
                        "this plug-in may read files, and `tilevm mpi` has loaded it for an earlier host")
                        .help("give each host an mpirun of its own, or write the plug-in in Python"));
  }

  std::mutex mutex_;
  std::map<std::string, std::uint64_t> owners_;
  std::map<std::uint64_t, std::vector<CustomDefinition>> by_hash_;
};

}  // namespace

std::vector<CustomDefinition> load_served_native_plugin(const PluginSource& source, ByteView contents) {
  static auto& libraries = *new ServedLibraries;
  check_same_variables(source, text_of(contents));
  return libraries.load(source, contents);
}

}  // namespace tilevm
