#pragma once

// The ways in which a program's functions have been reached. A profile is exact for each of them, because
// every *call path* has counters of its own for its function's instructions. The counters of all paths lie in
// one array, so the profilers count as if each call had been inlined, and only a call or a return costs
// anything extra.
//
// A *site* is an instruction's index in Program::code, and a *counter* is an index in that array.

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "tilevm/isa/operation.hpp"

namespace tilevm {
struct Program;
}

namespace tilevm::profile {

inline constexpr std::uint32_t no_site = UINT32_MAX;

// What an instruction means to a call stack.
struct alignas(4) Flow {
  enum class Kind : std::uint8_t {
    // Any other instruction, conditional branches included.
    plain,
    // An unconditional jump to a fixed address.
    jump,
    // A return, a jump through a table, or a tail call through a pointer.
    indirect_jump,
    call,
    // Ends the thread, whose next instruction starts afresh.
    exit,
    // Stops the thread, which may be resumed, or started afresh at site 0.
    stop,
  };
  enum class Half : std::uint8_t { no_bundle, first, second };

  // Whether the instruction can change the call path even if the next one lies in the same function.
  bool may_change_path() const { return kind > Kind::jump; }
  bool never_falls_through() const {
    return kind == Kind::jump || kind == Kind::indirect_jump || kind == Kind::exit;
  }

  Kind kind = Kind::plain;
  // The register that gets a call's return address, or that an indirect jump reads.
  std::uint8_t link = 0;
  // Both halves of a bundle have the flow of the first.
  Half half = Half::no_bundle;
};

// The flow of the operations that all targets share (isa/core).
Flow core_flow_of(const Operation& op);

// A call, a tail call, or with `no_site` as `from` the start of a thread or a task.
struct Call {
  std::uint32_t from = no_site;
  std::uint32_t to = 0;
  bool is_jump = false;

  auto operator<=>(const Call&) const = default;
};

// Turn a path's sites into counters, and into indices of RangeCounts, by addition modulo 2^32.
struct PathOffsets {
  std::uint32_t counter = 0;
  std::uint32_t range = 0;
};

struct CallPath {
  // A path that an instruction of this one has led to.
  struct Branch {
    std::uint32_t to = 0;
    const CallPath* path = nullptr;
    const Branch* next = nullptr;
  };

  bool holds(std::uint32_t site) const { return site - first_site < size; }
  // The counter before the instructions'. Its `executions` say how often the path was entered.
  std::uint32_t entry_counter() const { return first_site + offsets.counter - 1; }

  // The sites that have counters: a function, or several if one can fall through to the next.
  std::uint32_t first_site = 0;
  std::uint32_t size = 0;
  PathOffsets offsets;
  // The first index of RangeCounts after this path's.
  std::uint32_t range_end = 0;
  // The calls under way, outermost first. A recursion has each of its calls only once, with the latest last.
  std::vector<Call> calls;
  // A list for each site, which host threads read without a lock.
  mutable std::vector<std::atomic<const Branch*>> branches;
};

// Grows as the program runs. Host threads share it, so the numbers of its counters differ from run to run.
class CallTree {
 public:
  // Gives a site's place in the code's ranges, on a target that does not count ranges of sites.
  using RangeIndex = std::function<std::uint32_t(std::uint32_t site)>;

  // With this many counters the tree is full, and further paths forget their callers.
  static constexpr std::uint32_t most_counters = 1 << 20;

  CallTree(const Program& program, Flow (*flow_of)(const Operation&), RangeIndex range_index = {});

  const Program& program() const { return program_; }
  // By site, with one more for the site beyond the code.
  const Flow* flows() const { return flows_.data(); }

  // The path of a thread that starts at this site.
  const CallPath& start_at(std::uint32_t site) const {
    const CallPath* known = starts_[site].load(std::memory_order_acquire);
    return known != nullptr ? *known : add_start(site);
  }
  // The path that a call or a tail call leads to.
  const CallPath& callee_of(const CallPath& caller, std::uint32_t from, std::uint32_t to) const {
    const CallPath::Branch* known = caller.branches[from - caller.first_site].load(std::memory_order_acquire);
    for (; known != nullptr; known = known->next)
      if (known->to == to) return *known->path;
    return add_callee(caller, from, to);
  }

  // For a tree that gathers the counts of other processes: its own path for one of theirs, and the news that
  // one of their trees is full.
  const CallPath& adopt(std::vector<Call> calls, std::uint32_t first_site, std::uint32_t size) const;
  void mark_full() const { is_full_ = true; }

  // How long CodeCounts' two arrays must be for the paths so far. The ranges are raised first.
  std::uint32_t counter_count() const { return counter_count_; }
  std::uint32_t range_count() const { return range_count_; }
  // In the order of their counters.
  std::vector<const CallPath*> paths() const;
  // Which paths found room in a full tree depends on the host threads, so its callers must not be shown.
  bool is_full() const { return is_full_; }

 private:
  void find_functions();
  std::size_t function_of(std::uint32_t site) const;
  const CallPath& add_start(std::uint32_t site) const;
  const CallPath& add_callee(const CallPath& caller, std::uint32_t from, std::uint32_t to) const;
  const CallPath& path_of(std::vector<Call> calls) const;
  const CallPath& path_of(std::vector<Call> calls, std::uint32_t first, std::uint32_t end) const;

  const Program& program_;
  RangeIndex range_index_;
  std::vector<Flow> flows_;
  // The first site of each function, and then the end of the last. Nothing falls through to any of them.
  std::vector<std::uint32_t> bounds_;

  mutable std::mutex mutex_;
  mutable std::vector<std::atomic<const CallPath*>> starts_;
  mutable std::deque<CallPath> paths_;
  mutable std::deque<CallPath::Branch> branches_;
  mutable std::map<std::vector<Call>, const CallPath*> by_calls_;
  mutable std::atomic<std::uint32_t> counter_count_ = 0;
  mutable std::atomic<std::uint32_t> range_count_ = 0;
  mutable std::atomic<bool> is_full_ = false;
};

}  // namespace tilevm::profile
