#pragma once

#include <cstdint>
#include <string>

namespace tilevm::profile {

// A source file as a profile names it. A library's is in angle brackets, as in "<lib/divide.S>".
std::string name_of_file(const std::string& file);

struct SourceLine {
  // Such as "src/kernel.c:12", or "(no source)".
  std::string place() const;
  bool operator<(const SourceLine& other) const {
    return file != other.file ? file < other.file : line < other.line;
  }

  // Empty without line information.
  std::string file;
  std::uint32_t line = 0;
};

}  // namespace tilevm::profile
