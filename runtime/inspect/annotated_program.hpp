#pragma once

// What the tools show of a program: each instruction's text, function and source line. An instruction is
// looked up once, when it is first needed.

#include <deque>
#include <map>
#include <set>

#include "tilevm/emulator/machine.hpp"
#include "tilevm/isa/debug_info.hpp"

namespace tilevm {

// One instruction of a program, and where it came from.
struct Site {
  std::uint32_t address = 0;
  std::string instruction;
  // The innermost of the user's functions, even if it is inlined.
  std::string function;
  SourceLocation where;
  // Whether it is in our device library, and not inlined into the user's code.
  bool in_library = false;
  // The function that holds the code, and the inlined calls that lead from it to `function`.
  std::string outer_function;
  std::vector<InlinedCall> inlined;
  // The file in which `outer_function` begins.
  std::string outer_file;

  const std::string& caller_of(std::size_t call) const {
    return call == 0 ? outer_function : inlined[call - 1].function;
  }
  // "file:line", or "-" without line information.
  std::string line() const;
};

// Holds a copy of the program, since a host may load another before the run ends.
class AnnotatedProgram {
 public:
  explicit AnnotatedProgram(const Program& original);

  const Program& program() const { return program_; }
  const DebugInfo& debug() const { return debug_; }

  // A slot is an instruction's index in the program's code.
  std::uint32_t slot_of(std::uint32_t address) const { return (address - program_.code_base) >> slot_shift_; }
  const Site& site_in_slot(std::uint32_t slot) {
    return slot < sites_.size() && sites_[slot] != nullptr ? *sites_[slot] : describe(slot);
  }
  const Site& site_at(std::uint32_t address) { return site_in_slot(slot_of(address)); }

  // Every function that has code, inlined or not.
  std::set<std::string> functions();

 private:
  const Site& describe(std::uint32_t slot);
  const std::string& file_of_function(std::uint32_t entry);

  Program program_;
  DebugInfo debug_;
  // A deque, because the tools keep pointers to sites.
  std::deque<Site> described_;
  int slot_shift_;
  // By slot; null until the slot has been described.
  std::vector<const Site*> sites_;
  // By the address of the function's entry.
  std::map<std::uint32_t, std::string> files_of_functions_;
};

// Every program of the run. Loading the same program again gives the same entry.
class AnnotatedPrograms {
 public:
  // Call before each launch.
  void attach(const Machine& machine);
  AnnotatedProgram& on(std::uint32_t core) {
    if (by_core_[core] == nullptr) by_core_[core] = &of(machine_->program(core));
    return *by_core_[core];
  }
  // One of the attached machine's programs.
  AnnotatedProgram& of(const Program& program);
  // The functions of every program that has run.
  std::set<std::string> functions();

 private:
  const Machine* machine_ = nullptr;
  std::deque<AnnotatedProgram> programs_;
  std::map<const Program*, AnnotatedProgram*> by_address_;
  std::vector<AnnotatedProgram*> by_core_;
};

}  // namespace tilevm
