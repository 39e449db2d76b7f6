#pragma once

// Random programs in C and CSL, with the values of their variables from an interpreter of their own.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace tilevm::test {

struct RandomProgram {
  std::string c;
  std::string csl;
  // For each call of `stop`, every number in scope in any function under way: such as "v3", "v4.a" or
  // "v5[2]". No two variables have the same name.
  std::vector<std::map<std::string, std::uint64_t>> stops;

  // Every value that a number ever has.
  struct History {
    std::uint32_t line = 0;
    // It is no part of an aggregate, and its address is not taken.
    bool is_plain = false;
    std::set<std::uint64_t> values;
  };
  std::map<std::string, History> histories;
};

RandomProgram make_random_program(std::uint32_t seed);

}  // namespace tilevm::test
