#pragma once

// Turns lines and functions into the addresses at which a thread comes to them. The fast engine stops at
// addresses, and cannot say where a thread has come from.

#include "tilevm/runtime/inspect/debug/replay/debuggee.hpp"

namespace tilevm::debug {

using Addresses = std::vector<std::uint32_t>;

class CodeMap {
 public:
  CodeMap(AnnotatedProgram& code, const values::Variables& variables) : code_(code), variables_(variables) {}

  AnnotatedProgram& code() const { return code_; }

  // The instructions that begin one of the user's lines. A line begins where control comes to it from another
  // line or by a jump backwards, unless it has begun already since two paths last met. Prologues have none.
  const std::vector<const Site*>& line_starts();
  // The user's files that have code.
  std::set<std::string> files();
  // The first line with code at or after this one, or 0. `file` is one of `files`.
  std::uint32_t line_with_code(const std::string& file, std::uint32_t line);
  Addresses starts_of(const SourceLocation& line);
  // For a function, where its prologue ends and where each inlined copy begins. For a label, its address.
  const Addresses& entries_of(const std::string& name);

 private:
  struct Entrance {
    // More than one path leads here.
    bool is_join = false;
    // One of them is a jump from another line, a jump backwards, or a call.
    bool begins_line = false;
  };

  std::vector<Entrance> find_entrances();

  AnnotatedProgram& code_;
  const values::Variables& variables_;
  std::optional<std::vector<const Site*>> line_starts_;
  std::map<std::string, Addresses> entries_;
};

// The maps of a machine's programs. They are made when first needed, and kept from one machine to the next.
class CodeMaps {
 public:
  explicit CodeMaps(Debuggee& debuggee) : debuggee_(debuggee) {}

  // Call when the debuggee has another machine.
  void forget_machine() { all_.clear(); }
  CodeMap& on(std::uint32_t core);
  const std::map<const Program*, CodeMap*>& all();

 private:
  Debuggee& debuggee_;
  std::map<const AnnotatedProgram*, CodeMap> maps_;
  std::map<const Program*, CodeMap*> all_;
};

}  // namespace tilevm::debug
