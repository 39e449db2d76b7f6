#include "tilevm/emulator/profile/call_tree.hpp"

#include <algorithm>

#include "tilevm/isa/core/operations.hpp"
#include "tilevm/isa/image.hpp"
#include "tilevm/isa/table.hpp"

namespace tilevm::profile {
namespace {

// How far before a function's symbol the last jump of the previous one may lie. Padding comes between them.
constexpr std::uint32_t most_padding = 16;

}  // namespace

Flow core_flow_of(const Operation& op) {
  using core::Operations;
  using enum Flow::Kind;
  if (op.opcode == Operations::opcode<core::Call>() || op.opcode == Operations::opcode<core::CallIndirect>())
    return {call, op.d};
  if (op.opcode == Operations::opcode<core::JumpIndirect>()) return {indirect_jump, op.a};
  return {op.opcode == Operations::opcode<core::Jump>() ? jump : plain};
}

CallTree::CallTree(const Program& program, Flow (*flow_of)(const Operation&), RangeIndex range_index)
    : program_(program), range_index_(std::move(range_index)), starts_(program.code.size() + 1) {
  for (const Operation& op : program.code) {
    const bool is_second_half = !flows_.empty() && flows_.back().half == Flow::Half::first;
    flows_.push_back(is_second_half ? Flow{flows_.back().kind, flows_.back().link, Flow::Half::second}
                                    : flow_of(op));
  }
  flows_.emplace_back();
  find_functions();
}

// The fast engines log only jumps, so a path can end only where nothing falls through. That rules out a
// bundle too, whose second half can be run alone.
void CallTree::find_functions() {
  const auto end = static_cast<std::uint32_t>(program_.code.size());
  const std::uint32_t slot_bytes = table_of(program_.chip->target).slot_bytes();
  const auto add_bound_before = [&](std::uint32_t start) {
    for (std::uint32_t site = start; site != 0 && start - site <= most_padding; --site) {
      if (!flows_[site - 1].never_falls_through()) continue;
      if (flows_[site - 1].half == Flow::Half::no_bundle) bounds_.push_back(site);
      return;
    }
  };
  bounds_ = {0, end + 1};
  add_bound_before(end);
  for (const Symbol& symbol : program_.symbols) {
    const std::uint32_t site = (symbol.address - program_.code_base) / slot_bytes;
    const bool names_function = symbol.global || symbol.kind == SymbolKind::function;
    if (names_function && program_.lies_in(symbol, program_.chip->code_space) && site < end)
      add_bound_before(site);
  }
  std::ranges::sort(bounds_);
  bounds_.erase(std::unique(bounds_.begin(), bounds_.end()), bounds_.end());
}

std::size_t CallTree::function_of(std::uint32_t site) const {
  return std::ranges::upper_bound(bounds_, site) - bounds_.begin() - 1;
}

std::vector<const CallPath*> CallTree::paths() const {
  const std::lock_guard lock(mutex_);
  std::vector<const CallPath*> paths;
  paths.reserve(paths_.size());
  for (const CallPath& path : paths_) paths.push_back(&path);
  return paths;
}

const CallPath& CallTree::add_start(std::uint32_t site) const {
  const std::lock_guard lock(mutex_);
  const CallPath& path = path_of({{.to = site}});
  starts_[site].store(&path, std::memory_order_release);
  return path;
}

// A recursive call keeps which calls are under way, but not their order or their depth. So a recursion has
// few paths, and its cycles still count once towards every call and function on the stack.
const CallPath& CallTree::add_callee(const CallPath& caller, std::uint32_t from, std::uint32_t to) const {
  const Flow flow = flows_[from];
  const Call call{flow.half == Flow::Half::second ? from - 1 : from, to, flow.kind != Flow::Kind::call};
  std::vector<Call> calls = caller.calls;
  std::erase(calls, call);
  const auto outermost =
      std::ranges::find(calls, function_of(to), [&](const Call& each) { return function_of(each.to); });
  if (outermost != calls.end()) std::sort(outermost + 1, calls.end());
  calls.push_back(call);

  const std::lock_guard lock(mutex_);
  const CallPath& path = path_of(std::move(calls));
  std::atomic<const CallPath::Branch*>& head = caller.branches[from - caller.first_site];
  head.store(&branches_.emplace_back(CallPath::Branch{to, &path, head}), std::memory_order_release);
  return path;
}

const CallPath& CallTree::adopt(std::vector<Call> calls, std::uint32_t first_site, std::uint32_t size) const {
  const std::lock_guard lock(mutex_);
  return path_of(std::move(calls), first_site, first_site + size);
}

// Finds or adds the path. The mutex must be held.
const CallPath& CallTree::path_of(std::vector<Call> calls) const {
  const std::size_t function = function_of(calls.back().to);
  return path_of(std::move(calls), bounds_[function], bounds_[function + 1]);
}

const CallPath& CallTree::path_of(std::vector<Call> calls, std::uint32_t first, std::uint32_t end) const {
  if (!by_calls_.contains(calls) && counter_count_ + end - first >= most_counters) {
    is_full_ = true;
    calls = {{.to = first}};
  }
  const CallPath*& known = by_calls_[calls];
  if (known != nullptr) return *known;

  CallPath& path = paths_.emplace_back();
  path.first_site = first;
  path.size = end - first;
  path.offsets.counter = counter_count_ + 1 - first;
  // Without an index of their own, ranges are numbered as counters are.
  path.offsets.range = range_count_ + 1 - (range_index_ ? range_index_(first) : first);
  range_count_ = path.range_end = path.offsets.range + (range_index_ ? range_index_(end) : end);
  counter_count_ += 1 + path.size;
  path.calls = std::move(calls);
  path.branches = std::vector<std::atomic<const CallPath::Branch*>>(path.size);
  known = &path;
  return path;
}

}  // namespace tilevm::profile
