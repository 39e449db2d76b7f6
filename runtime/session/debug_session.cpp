#include "tilevm/runtime/session/debug_session.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "tilevm/runtime/inspect/debug/dap/editor.hpp"
#include "tilevm/runtime/inspect/debug/terminal/terminal.hpp"
#include "tilevm/runtime/session/exit_status.hpp"

namespace tilevm {

struct DebugSession::State {
  debug::Reach reach() const {
    if (debugging == Debugging::on_fault) return debug::Reach::faulted_launch;
    return debugging == Debugging::whole_run ? debug::Reach::whole_run : debug::Reach::launch;
  }

  // Lets the user travel, and leaves the follower with their edits.
  void attend() {
    // After a fault, the original has made the launch already.
    const bool is_too_late = reach() == debug::Reach::faulted_launch;
    debug::History history(std::move(*first_copy), [&](std::string_view text) {
      if (!is_too_late) print(text);
      std::fflush(stdout);
    });
    first_copy.reset();
    controller.open(history, {follower->machine(), core_numbers, reach(), launches - 1, why_read_only});
    parting = front_end->attend(controller);
    if (is_too_late) return;
    has_edits = !history.edits().empty();
    follower->repeat(history.edits());
    bytes_seen = history.bytes_printed();
  }

  Debugging debugging;
  std::function<void(std::string_view)> print;
  std::string why_read_only;
  std::unique_ptr<debug::FrontEnd> front_end;
  debug::Controller controller;

  std::uint64_t launches = 0;
  std::vector<std::uint32_t> core_numbers;
  std::unique_ptr<debug::Follower> follower;
  // It waits here while a launch that may fault runs at full speed.
  std::optional<debug::Copy> first_copy;
  debug::FrontEnd::Parting parting = debug::FrontEnd::Parting::go_on;
  bool has_edits = false;
  // How much of what the original is about to print the copies have printed for it.
  std::size_t bytes_seen = 0;
};

DebugSession::DebugSession(const InspectOptions& options, std::function<void(std::string_view)> print)
    : state_(std::make_unique<State>()) {
  state_->debugging = options.debugging;
  state_->print = std::move(print);
  state_->front_end = options.debug_socket.empty() ? debug::make_terminal(options.debug_script)
                                                   : debug::make_editor(options.debug_socket);
}

DebugSession::~DebugSession() = default;

Observer* DebugSession::before_launch(Machine& machine, Cycle start,
                                      const std::vector<std::uint32_t>& core_numbers, bool has_other_tools) {
  using Parting = debug::FrontEnd::Parting;
  State& state = *state_;
  const bool is_read_only = has_other_tools && state.debugging != Debugging::on_fault;
  state.why_read_only = is_read_only ? "a run that is checked, traced or profiled cannot be changed" : "";
  const bool is_whole_run = state.debugging == Debugging::whole_run;
  if (state.launches++ != 0 && is_whole_run) {
    if (!is_copy() && !state.has_edits) return nullptr;
    state.follower->begin_launch(machine, start);
    return state.follower.get();
  }
  state.bytes_seen = 0;
  if (state.parting != Parting::go_on && state.debugging != Debugging::on_fault) return nullptr;

  state.core_numbers = core_numbers;
  state.first_copy.reset();
  state.follower = std::make_unique<debug::Follower>();
  state.follower->begin_launch(machine, start);
  std::optional<debug::Copy> first_copy = debug::Copy::fork_first(*state.follower);
  if (!first_copy) return state.follower.get();
  state.first_copy.emplace(std::move(*first_copy));
  if (state.debugging == Debugging::on_fault) return nullptr;

  state.attend();
  if (is_whole_run && state.parting != Parting::go_on) {
    std::fflush(nullptr);
    _exit(state.parting == Parting::quit ? success : bad_input);
  }
  return state.has_edits ? state.follower.get() : nullptr;
}

void DebugSession::after_launch(const LaunchResult& result) {
  State& state = *state_;
  if (is_copy()) {
    state.follower->end_launch(result);
    if (state.debugging != Debugging::whole_run) end_run();
  } else if (state.first_copy && result.fault) {
    std::fflush(nullptr);
    state.attend();
  }
  state.first_copy.reset();
}

void DebugSession::print(std::string_view text) {
  if (is_copy()) return state_->follower->print(text);
  const std::size_t seen = std::min(state_->bytes_seen, text.size());
  state_->bytes_seen -= seen;
  if (seen != text.size()) state_->print(text.substr(seen));
}

bool DebugSession::is_copy() const { return state_->follower && state_->follower->is_copy(); }
void DebugSession::refuse_launch(const std::string& message) { state_->follower->refuse_launch(message); }
void DebugSession::end_run() { state_->follower->end_run(); }

}  // namespace tilevm
