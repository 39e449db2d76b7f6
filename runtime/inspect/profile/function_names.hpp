#pragma once

// What a profile calls each function. Functions of one name in several files are told apart by their files,
// as in "helper (queue.c)".

#include "tilevm/runtime/inspect/profile/profile.hpp"

namespace tilevm::profile {

class FunctionNames {
 public:
  explicit FunctionNames(const std::vector<PathCost>& paths);

  // The function that some of a site's inlined calls lead to. With none, it is the one that holds the code.
  const std::string& of(const Site& site, std::size_t inlined_calls = 0) const;

 private:
  void add(const Site& site);

  // By the function's own name, and then by its file.
  std::map<std::string, std::map<std::string, std::string>> names_;
};

}  // namespace tilevm::profile
