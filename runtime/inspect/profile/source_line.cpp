#include "tilevm/runtime/inspect/profile/source_line.hpp"

#include <fmt/format.h>

#include "tilevm/isa/device_library.hpp"

namespace tilevm::profile {

std::string name_of_file(const std::string& file) {
  const std::optional<std::string> name = name_in_library(file);
  return name ? '<' + *name + '>' : file;
}

std::string SourceLine::place() const {
  return file.empty() ? "(no source)" : fmt::format("{}:{}", name_of_file(file), line);
}

}  // namespace tilevm::profile
