#include "tilevm/support/platform/cache_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace tilevm {

std::optional<std::filesystem::path> cache_folder() {
  namespace fs = std::filesystem;
  const char* base = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const fs::path parent =
      base != nullptr && *base == '/' ? fs::path(base) : fs::path(home != nullptr ? home : "") / ".cache";
  if (!parent.is_absolute()) return std::nullopt;
  const fs::path folder = parent / "tilevm";
  std::error_code ignored;
  fs::create_directories(parent, ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  const bool is_private = stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                          status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return is_private ? std::optional(folder) : std::nullopt;
}

}  // namespace tilevm
