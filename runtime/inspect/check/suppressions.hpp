#pragma once

// The file of --suppress. Each line has a kind of finding and a place, as docs/checking.md describes.

#include <optional>
#include <string>
#include <vector>

#include "tilevm/emulator/check/finding.hpp"

namespace tilevm::check {

class Suppressions {
 public:
  Suppressions() = default;
  // Throws Error, at the line concerned.
  explicit Suppressions(const std::string& path);

  // Whether a finding of this kind is to be dropped if it involves this line or this function. A finding
  // without a place has neither.
  bool cover(Kind kind, const SourceLocation& where, const std::string& function) const;

 private:
  struct Rule {
    // Nothing stands for every kind.
    std::optional<Kind> kind;
    // A pattern for a file or, without lines, also for a function.
    std::string name;
    std::optional<std::pair<std::uint32_t, std::uint32_t>> lines;
  };

  static Rule parse(std::string_view line, const SourceLocation& where);

  std::vector<Rule> rules_;
};

}  // namespace tilevm::check
