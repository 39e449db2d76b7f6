#include "tilevm/runtime/inspect/debug/goals.hpp"

namespace tilevm::debug {

Trigger Goals::at(const Addresses& addresses) const {
  Trigger goal = instruction();
  add_addresses(goal, debuggee_.machine(), debuggee_.machine().program(core_), addresses);
  return goal;
}

Trigger Goals::line() const {
  Addresses addresses;
  for (const Site* site : maps_.on(core_).line_starts()) addresses.push_back(site->address);
  return at(addresses);
}

Trigger Goals::line_over_calls(bool is_backwards) const {
  const std::vector<std::uint32_t> calls = debuggee_.machine().backtrace(core_, thread_);
  AnnotatedProgram& code = debuggee_.code_on(core_);
  // Start-up code has no lines of the user's to step over.
  if (calls.empty() || code.site_at(calls.front()).in_library) return line();
  std::set<std::string_view> under_way;
  for (const std::uint32_t address : calls) under_way.insert(code.site_at(address).outer_function);

  // A tail call or the next task leads to another function at the same depth. Going forwards, the thread then
  // comes to that function's first line. Going backwards out of a task, it may come to any.
  const bool may_be_anywhere = is_backwards && calls.size() == 1;
  Addresses addresses;
  std::string_view previous;
  for (const Site* site : maps_.on(core_).line_starts()) {
    const bool is_first = std::exchange(previous, site->outer_function) != site->outer_function;
    if (may_be_anywhere || is_first || under_way.contains(site->outer_function))
      addresses.push_back(site->address);
  }
  Trigger goal = at(addresses);
  goal.most_calls = calls.size();
  return goal;
}

Trigger Goals::outside(std::size_t frame) const {
  const std::vector<StackFrame> stack = debuggee_.stack(core_, thread_);
  if (frame + 1 >= stack.size()) fail({}, "this is the outermost frame");
  // By function, how many inlined calls deep its instructions may lie.
  std::map<std::string_view, std::size_t> most_inlined;
  const std::size_t most_frames = stack.size() - frame - 1;
  for (std::size_t depth = 0; depth < most_frames; ++depth)
    if (const StackFrame& outer = stack[stack.size() - 1 - depth]; outer.inlined_calls == 0)
      most_inlined.try_emplace(outer.site->outer_function, most_frames - 1 - depth);

  AnnotatedProgram& code = debuggee_.code_on(core_);
  Addresses addresses;
  for (std::uint32_t slot = 0; slot < code.program().code.size(); ++slot) {
    const Site& site = code.site_in_slot(slot);
    const auto function = most_inlined.find(site.outer_function);
    if (function != most_inlined.end() && site.inlined.size() <= function->second)
      addresses.push_back(site.address);
  }
  Trigger goal = at(addresses);
  goal.most_frames = most_frames;
  return goal;
}

}  // namespace tilevm::debug
