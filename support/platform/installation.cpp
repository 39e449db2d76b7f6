#include "tilevm/support/platform/installation.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <filesystem>

#include "tilevm/support/diagnostic.hpp"

namespace tilevm {
namespace {

namespace fs = std::filesystem;

std::string find_prefix() {
  // Finds the binary that holds this very function. The loader leaves the main executable's name empty.
  Dl_info info;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_prefix), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool is_shared_library = *object->l_name != '\0';
  const fs::path binary = fs::canonical(is_shared_library ? object->l_name : "/proc/self/exe");
  for (fs::path folder = binary.parent_path(); folder.has_relative_path(); folder = folder.parent_path())
    if (fs::is_directory(folder / "share/tilevm")) return folder;
  fail({}, "cannot find share/tilevm in any folder above '{}'", binary.string());
}

}  // namespace

std::string installation_prefix() {
  // Remembered, since an upgrade may replace the binary while it runs, and kept for reports written at exit.
  static const std::string& prefix = *new std::string(find_prefix());
  return prefix;
}

std::string shared_path(std::string_view relative) {
  return fmt::format("{}/share/tilevm/{}", installation_prefix(), relative);
}

std::string path_started_by() { return reinterpret_cast<const char*>(getauxval(AT_EXECFN)); }

}  // namespace tilevm
