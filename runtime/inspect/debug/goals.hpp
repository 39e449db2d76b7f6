#pragma once

// Where the ways of stepping a thread stop. Each goal has as few addresses as it can, since the fast engine
// runs whatever lies between them.

#include "tilevm/runtime/inspect/debug/breakpoint_table.hpp"

namespace tilevm::debug {

class Goals {
 public:
  Goals(Debuggee& debuggee, CodeMaps& maps, std::uint32_t core, std::uint32_t thread)
      : debuggee_(debuggee), maps_(maps), core_(core), thread_(thread) {}

  Trigger instruction() const { return {.core = core_, .thread = thread_}; }
  Trigger line() const;
  // A line of this function or of a caller.
  Trigger line_over_calls(bool is_backwards) const;
  // Any instruction of a function outside this entry of the stack. Throws Error if that is the outermost.
  Trigger outside(std::size_t frame) const;

 private:
  Trigger at(const Addresses& addresses) const;

  Debuggee& debuggee_;
  CodeMaps& maps_;
  std::uint32_t core_;
  std::uint32_t thread_;
};

}  // namespace tilevm::debug
