#pragma once

// The debugger without a face. It moves through a run, keeps the breakpoints and the focus, and returns data.
// The folders `terminal` and `dap` have its two front ends, and `replay` has how it travels. Its methods
// throw Error for a request that cannot be met.

#include "tilevm/runtime/inspect/debug/breakpoint_table.hpp"
#include "tilevm/runtime/inspect/debug/replay/remote_machine.hpp"

namespace tilevm::debug {

// The part of a run that the debugger can travel through, and what comes after it.
enum class Reach : std::uint8_t {
  // All its launches, with the host's work between them.
  whole_run,
  // One launch, after which the host goes on.
  launch,
  // One launch that has already faulted.
  faulted_launch
};

enum class Motion : std::uint8_t {
  to_breakpoint,
  line,
  line_over_calls,
  instruction,
  cycles,
  out_of_function
};
enum class Direction : std::uint8_t { forwards, backwards };

// The thread that the user is looking at, and the entry of its stack.
struct Focus {
  std::uint32_t core = 0;
  std::uint32_t thread = 0;
  std::size_t frame = 0;
};

// Why a move has ended.
struct Stop {
  enum class Reason : std::uint8_t {
    arrived,
    // At `hits`.
    breakpoint,
    interrupted,
    // The move was interrupted on its way to a place, and nothing has changed.
    abandoned,
    // Going backwards has come to the first instruction.
    start,
    // Going forwards has come to a fault, or to the end.
    over
  };

  Reason reason = Reason::arrived;
  std::vector<Hit> hits;
};

class Controller {
 public:
  struct Run {
    const Machine& machine;
    // As CoreNumbers::numbers.
    std::vector<std::uint32_t> core_numbers;
    Reach reach = Reach::launch;
    // How many launches came before.
    std::uint64_t earlier_launches = 0;
    // If not empty, the error for every attempt to change the run.
    std::string why_read_only;
  };

  // Attaches the debugger to a history that stands before its launch. Breakpoints stay from one to the next.
  void open(History& history, Run run);
  // Goes to the first instruction. Call it before any other move.
  Stop enter();
  void set_interruption(std::function<bool()> is_interrupted) {
    history_->is_interrupted = std::move(is_interrupted);
  }

  // Moving. All but `to_breakpoint` and `cycles` step the thread in focus, and heed only its breakpoints.

  Stop move(Motion motion, Direction direction, std::uint64_t count = 1);
  // Undoes all edits, and goes to the first instruction.
  Stop restart();
  // On tiles and DPUs, which run one after another, this moves to the same cycle of that core.
  Stop choose_core(std::uint32_t core);
  void choose_thread(std::uint32_t thread);
  void choose_frame(std::size_t frame);

  // A place to come back to.
  struct Bookmark {
    Moment moment;
    Focus focus;
  };
  Bookmark bookmark() const { return {position().moment, focus_}; }
  void return_to(const Bookmark& bookmark);

  // Looking.

  Reach reach() const { return reach_; }
  const Position& position() const { return history_->position(); }
  bool is_at_start() const { return position().moment <= start_; }
  // The number of the present launch, from 1.
  std::uint64_t launch() const { return earlier_launches_ + position().moment.launch; }
  // The rendered message, if the position is a fault or a refusal.
  const std::string& fault() const { return history_->fault(); }
  const Focus& focus() const { return focus_; }
  bool has_fabric() const;

  // The machine as it is now. A change to it lasts, and is made again whenever the run passes this moment.
  Machine& machine() const { return debuggee_.machine(); }
  const CoreNumbers& cores() const { return cores_; }
  Debuggee& debuggee() { return debuggee_; }
  CodeMaps& code_maps() { return maps_; }
  BreakpointTable& breakpoints() { return breakpoints_; }

  // The threads of a core that have started.
  std::vector<std::uint32_t> threads_of(std::uint32_t core) const;
  // The stack of the thread in focus. Throws Error if that is not running.
  std::vector<StackFrame> stack();
  std::unique_ptr<FrameView> view() { return debuggee_.view(focus_.core, focus_.thread, focus_.frame); }

 private:
  Search search_for(Motion motion, Direction direction, std::uint64_t count);
  Stop go_forwards(const Search& search);
  Stop go_backwards(const Search& search, Moment end);
  Stop arrive(Stop::Reason reason, std::vector<Hit> hits = {});

  History* history_ = nullptr;
  std::optional<RemoteMachine> machine_;
  Reach reach_ = Reach::launch;
  std::uint64_t earlier_launches_ = 0;
  CoreNumbers cores_;
  Debuggee debuggee_;
  CodeMaps maps_{debuggee_};
  BreakpointTable breakpoints_{debuggee_, maps_, cores_};
  // The moment of the first instruction.
  Moment start_;
  Focus focus_;
};

}  // namespace tilevm::debug
