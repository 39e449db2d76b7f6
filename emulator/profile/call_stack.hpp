#pragma once

#include "tilevm/emulator/profile/counts.hpp"

namespace tilevm::profile {

// Follows one thread through a CallTree. It looks only at the instructions that run, and not at the guest's
// stack, so it needs no frame information. The calls that take `counts` may lengthen its arrays.
class CallStack {
 public:
  // The thread must have started.
  const CallPath& path() const { return *path_; }
  PathOffsets offsets() const { return offsets_; }
  std::uint32_t last_site() const { return last_site_; }

  // Takes the thread to its next instruction, and returns that one's counter.
  std::uint32_t step(std::uint32_t site, CodeCounts& counts) {
    if (path_ == nullptr)
      start(site, counts);
    else if (!stays(last_site_, site, counts.tree->flows()))
      jump(last_site_, site, counts.tree->flows(), counts);
    last_site_ = site;
    return site + offsets_.counter;
  }
  // The thread has come to this site without leaving its path.
  void skip_to(std::uint32_t site) { last_site_ = site; }
  // The thread's next instruction starts afresh.
  void end() { path_ = nullptr; }

  // The rest is for a profiler that reads a log of jumps.

  // A quick test that a jump leaves the path as it is.
  bool stays(std::uint32_t from, std::uint32_t to, const Flow* flows) const {
    return path_->holds(to) && !flows[from].may_change_path();
  }

  [[gnu::always_inline]] void jump(std::uint32_t from, std::uint32_t to, const Flow* flows,
                                   CodeCounts& counts) {
    const Flow& flow = flows[from];
    if (flow.half == Flow::Half::no_bundle) [[likely]] {
      if (flow.kind == Flow::Kind::call && to != from + 1) return call(from, to, from + 1, flow.link, counts);
      if (flow.kind == Flow::Kind::indirect_jump && is_usual_return(to, flow.link)) {
        return_to(frames_.back());
        return frames_.pop_back();
      }
    }
    jump_otherwise(from, to, counts);
  }

 private:
  struct Frame {
    const CallPath* caller = nullptr;
    PathOffsets offsets;
    std::uint32_t return_site = 0;
    std::uint32_t link = 0;
  };

  // No guest's stack holds more frames. Only calls that never return, used as jumps, come this far.
  static constexpr std::size_t deepest = 1 << 17;

  [[gnu::always_inline]] void call(std::uint32_t from, std::uint32_t to, std::uint32_t return_site,
                                   std::uint8_t link, CodeCounts& counts) {
    // The fields are written in place, since copying a frame that was just built stalls the host.
    if (frames_.size() < deepest) [[likely]] {
      Frame& frame = frames_.emplace_back();
      frame.caller = path_;
      frame.offsets = offsets_;
      frame.return_site = return_site;
      frame.link = link;
    }
    enter_callee(from, to, counts);
  }

  bool is_usual_return(std::uint32_t to, std::uint8_t link) const {
    return !frames_.empty() && frames_.back().return_site == to && frames_.back().link == link;
  }

  void return_to(const Frame& frame) {
    path_ = frame.caller;
    offsets_ = frame.offsets;
  }

  // Follows a call or a tail call.
  [[gnu::always_inline]] void enter_callee(std::uint32_t from, std::uint32_t to, CodeCounts& counts) {
    const CodeCounts::LastCallee& last = counts.last_callees[from + offsets_.counter];
    if (last.to != to) return look_up_callee(from, to, counts);
    path_ = last.path;
    offsets_ = last.offsets;
    ++counts.sites[last.entry_counter].executions;
  }

  void look_up_callee(std::uint32_t from, std::uint32_t to, CodeCounts& counts);
  void enter(const CallPath& path, CodeCounts& counts);
  void start(std::uint32_t site, CodeCounts& counts);
  void jump_otherwise(std::uint32_t from, std::uint32_t to, CodeCounts& counts);
  bool try_return(Flow flow, std::uint32_t to, const Flow* flows);

  const CallPath* path_ = nullptr;
  // A copy of the path's, which is quicker to read.
  PathOffsets offsets_;
  std::uint32_t last_site_ = no_site;
  std::vector<Frame> frames_;
};

}  // namespace tilevm::profile
