#include "tilevm/emulator/profile/call_stack.hpp"

namespace tilevm::profile {

void CallStack::enter(const CallPath& path, CodeCounts& counts) {
  path_ = &path;
  offsets_ = path.offsets;
  counts.fit();
  ++counts.sites[path.entry_counter()].executions;
}

void CallStack::look_up_callee(std::uint32_t from, std::uint32_t to, CodeCounts& counts) {
  const std::uint32_t counter = from + offsets_.counter;
  enter(counts.tree->callee_of(*path_, from, to), counts);
  counts.last_callees[counter] = {to, path_->entry_counter(), offsets_, path_};
}

void CallStack::start(std::uint32_t site, CodeCounts& counts) {
  frames_.clear();
  enter(counts.tree->start_at(site), counts);
}

// All but the usual call and the usual return.
void CallStack::jump_otherwise(std::uint32_t from, std::uint32_t to, CodeCounts& counts) {
  const Flow flow = counts.tree->flows()[from];
  const std::uint32_t next = from + (flow.half == Flow::Half::first ? 2 : 1);
  const bool may_fall_through = flow.half != Flow::Half::no_bundle || flow.kind == Flow::Kind::call;
  if (may_fall_through && to > from && to <= next && path_->holds(to)) return;

  if (flow.kind == Flow::Kind::exit || (flow.kind == Flow::Kind::stop && to == 0)) return start(to, counts);
  if (flow.kind == Flow::Kind::call) return call(from, to, next, flow.link, counts);
  if (flow.kind == Flow::Kind::indirect_jump && try_return(flow, to, counts.tree->flows())) return;
  // A tail call needs no frame, since its callee returns to the caller's caller.
  if (!path_->holds(to)) enter_callee(from, to, counts);
}

bool CallStack::try_return(Flow flow, std::uint32_t to, const Flow* flows) {
  if (frames_.empty() || to == 0 || flows[to - 1].kind != Flow::Kind::call) return false;
  // In a recursive function, a case of a `switch` may begin just after the call. Only the register tells a
  // jump to that case from a return.
  if (path_->holds(to) && !is_usual_return(to, flow.link)) return false;
  // A return may skip frames, as `longjmp` does.
  for (auto frame = frames_.end(); frame != frames_.begin();) {
    if ((--frame)->return_site != to) continue;
    return_to(*frame);
    frames_.erase(frame, frames_.end());
    return true;
  }
  return false;
}

}  // namespace tilevm::profile
