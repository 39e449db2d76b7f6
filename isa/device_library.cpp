#include "tilevm/isa/device_library.hpp"

#include <filesystem>

#include "tilevm/support/platform/installation.hpp"

namespace tilevm {
namespace {

bool is_present(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable);
}

// What follows a folder in a path.
std::optional<std::string> path_below(std::string_view folder, const std::string& path) {
  const std::size_t at = path.rfind(folder);
  return at == std::string::npos ? std::nullopt : std::optional(path.substr(at + folder.size()));
}

}  // namespace

std::optional<std::string> name_in_library(const std::string& file) {
  // A user's folders may have any names. So a file that exists is from an installation only if ours has it
  // too.
  if (const auto below = path_below("/share/tilevm/device/", file))
    if (!is_present(file) || is_present(shared_path("device/" + *below)))
      return below->substr(below->find('/') + 1);
  // UPMEM's library comes compiled, without the sources from which it was built.
  if (auto below = path_below("/dpu-rt/src/", file); below && !is_present(file)) return below;
  // These are the headers of UPMEM's SDK.
  if (auto below = path_below("/upmem/include/syslib/", file)) return below;
  return path_below("/upmem/include/stdlib/", file);
}

}  // namespace tilevm
