#pragma once

// The user's breakpoints. They are kept in the user's terms, since a host may load another program for each
// launch. All methods throw Error for a request that makes no sense in the present one.

#include "tilevm/runtime/inspect/debug/code_map.hpp"
#include "tilevm/runtime/inspect/debug/core_numbers.hpp"
#include "tilevm/runtime/inspect/debug/replay/search.hpp"

namespace tilevm::debug {

struct Breakpoint {
  enum class Kind : std::uint8_t { line, function, address, cycle, launch, wavelet, watch };

  // With 0, `add` chooses one.
  std::uint32_t id = 0;
  Kind kind = Kind::line;
  // The file, the function or the watched expression.
  std::string name;
  // The line, the address, the cycle or the colour.
  std::uint64_t number = 0;
  // The user's number for the core. A cycle and a watchpoint need one.
  std::uint32_t core = any;
  std::uint32_t thread = any;
  // Set by `add`.
  std::string core_name;
  std::string condition;
  MemoryRange watched;
  const values::Type* watched_type = nullptr;
};

// A watchpoint, without its core, on the memory of a value or an expression.
Breakpoint watch_on(const values::Value& value, const std::string& name);
Breakpoint watch_on(const std::string& expression, const values::Frame& frame);

class BreakpointTable {
 public:
  BreakpointTable(Debuggee& debuggee, CodeMaps& maps, const CoreNumbers& cores)
      : debuggee_(debuggee), maps_(maps), cores_(cores) {}

  // A file may be given by the last parts of its path, or by an absolute one, and an empty name means any. As
  // in gdb, a line without code stands for the next one that has some.
  SourceLocation find_line(const std::string& file, std::uint32_t line);

  const Breakpoint& add(Breakpoint breakpoint);
  // An empty condition always holds.
  void set_condition(std::uint32_t id, std::string condition);
  void remove(std::uint32_t id);
  void remove_if(const std::function<bool(const Breakpoint&)>& is_unwanted);
  const Breakpoint& at(std::uint32_t id) const;
  const std::map<std::uint32_t, Breakpoint>& all() const { return breakpoints_; }

  // Those that can be hit on the present machine.
  std::vector<Trigger> triggers();

 private:
  void check_place(Breakpoint& breakpoint);
  void check_function(const std::string& name);
  void check_condition(const Breakpoint& breakpoint, const std::string& condition);
  Trigger trigger_of(const Breakpoint& breakpoint);

  Debuggee& debuggee_;
  CodeMaps& maps_;
  const CoreNumbers& cores_;
  std::map<std::uint32_t, Breakpoint> breakpoints_;
  std::uint32_t last_id_ = 0;
};

// Makes a trigger one on code, if it is not yet, and adds addresses in one of the machine's programs.
void add_addresses(Trigger& trigger, const Machine& machine, const Program& program,
                   const Addresses& addresses);

}  // namespace tilevm::debug
