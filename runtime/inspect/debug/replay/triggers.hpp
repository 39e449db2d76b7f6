#pragma once

// Decides whether the steps of a running copy hit a search's triggers, and what the engine must show for
// that.

#include "tilevm/runtime/inspect/debug/replay/debuggee.hpp"
#include "tilevm/runtime/inspect/debug/replay/search.hpp"
#include "tilevm/runtime/inspect/values/expression.hpp"

namespace tilevm::debug {

class Triggers {
 public:
  Triggers();
  ~Triggers();

  void attach(Machine& machine);
  void assign(std::vector<Trigger> triggers);
  const std::vector<Trigger>& all() const { return triggers_; }
  // Null if the search has none.
  const Trigger* goal() const;

  // These four serve DebugHooks' methods of the same names.
  const jit::Breakpoints* breakpoints_in(const Program& program, std::uint32_t core);
  std::vector<MemoryRange> watched_bytes(std::uint32_t core) const;
  bool have_watched_bytes_changed(std::uint32_t core) const;
  std::vector<std::uint32_t> followed_cores() const;

  // Call when something other than a step that was shown may have changed watched memory.
  void remember_watched_bytes();

  // Whether the trigger is one on code, and has the step's instruction.
  bool is_at(const Trigger& trigger, const Step& step) const;
  // The hit, if the step's core, thread and stack are the trigger's, and its condition holds.
  std::optional<Hit> qualify(const Trigger& trigger, const Step& step);
  // The first hit of a watchpoint or a wavelet's breakpoint by the step's effects.
  std::optional<Hit> hit_by_effects(const Step& step);

 private:
  Bytes contents_of(const Trigger& watch) const;
  bool condition_holds(const Trigger& trigger, const Step& step);
  std::optional<Hit> watch_hit(const Trigger& trigger, const Step& step);
  std::optional<Hit> wavelet_hit(const Trigger& trigger, const Step& step);

  Debuggee debuggee_;
  bool has_fabric_ = false;
  std::vector<Trigger> triggers_;
  // By watchpoint, what its memory held after the last step that was shown.
  std::map<std::uint32_t, Bytes> remembered_;
  std::map<std::pair<std::uint32_t, const values::Variables*>, values::Expression> conditions_;
  // By their slots. They are kept, since each holds the code that was compiled with it.
  std::map<std::vector<std::uint32_t>, std::unique_ptr<jit::Breakpoints>> compiled_;
  // The last answer of `breakpoints_in`, and what it was asked.
  std::pair<const Program*, std::uint32_t> asked_;
  const jit::Breakpoints* answer_ = nullptr;
};

}  // namespace tilevm::debug
