#include "tilevm/runtime/inspect/debug/terminal/terminal.hpp"

#include <atomic>
#include <csignal>

#include "tilevm/runtime/inspect/debug/terminal/commands.hpp"
#include "tilevm/runtime/inspect/debug/terminal/console.hpp"
#include "tilevm/runtime/inspect/debug/terminal/views.hpp"

namespace tilevm::debug {
namespace {

// Takes Ctrl-C from the host program for as long as it lives.
class CtrlC {
 public:
  CtrlC() {
    struct sigaction action{};
    action.sa_handler = [](int) { is_pressed = true; };
    sigaction(SIGINT, &action, &hosts_action_);
    is_pressed = false;
  }
  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;
  ~CtrlC() { sigaction(SIGINT, &hosts_action_, nullptr); }

  // It is static because a signal handler can reach nothing else.
  static inline std::atomic<bool> is_pressed = false;

 private:
  struct sigaction hosts_action_{};
};

class Terminal final : public FrontEnd {
 public:
  explicit Terminal(const std::string& script) : console_(script) {}

  Parting attend(Controller& controller) override {
    const CtrlC ctrl_c;
    if (controller.reach() == Reach::faulted_launch) console_.rewind_script();
    controller.set_interruption([] { return CtrlC::is_pressed.load(); });
    return enter(controller) ? prompt_loop(controller) : Parting::go_on;
  }

 private:
  // Goes to where the user wants to stop, and returns false if the launch has no such place.
  bool enter(Controller& controller) const {
    Stop stop = controller.enter();
    // The real launch will give the same error.
    if (controller.position().kind == Position::Kind::refusal) return false;
    const bool runs_on = controller.reach() == Reach::faulted_launch || then_ == Reply::Then::next_breakpoint;
    if (runs_on && stop.reason == Stop::Reason::arrived)
      stop = controller.move(Motion::to_breakpoint, Direction::forwards);
    if (controller.reach() == Reach::launch) {
      if (controller.position().kind == Position::Kind::end && stop.hits.empty()) return false;
      show(fmt::format("Launch {}\n", controller.launch()));
    }
    show(stop_text(controller, stop));
    return true;
  }

  Parting prompt_loop(Controller& controller) {
    const auto complete = [&](std::string_view line) {
      // Nothing may be thrown through the line editor's frames.
      try {
        return complete_command(controller, line);
      } catch (const Error&) {
        return values::Completions();
      }
    };
    for (then_ = Reply::Then::prompt; then_ == Reply::Then::prompt;) {
      // A Ctrl-C that follows the command at once must not be lost, so earlier ones are dropped before the
      // prompt.
      CtrlC::is_pressed = false;
      const std::optional<CommandLine> command = console_.read_command(complete);
      then_ = command ? carry_out(controller, *command) : Reply::Then::quit;
    }
    if (then_ != Reply::Then::quit) return Parting::go_on;
    return has_failed_ ? Parting::quit_with_error : Parting::quit;
  }

  Reply::Then carry_out(Controller& controller, const CommandLine& command) {
    try {
      const Reply reply = run_command(controller, command.text);
      show(reply.text);
      return reply.then;
    } catch (const Error& error) {
      Diagnostic problem = error.diagnostics().front();
      if (!command.where.file.empty()) problem.where = command.where;
      std::fputs(render(problem).c_str(), stderr);
      has_failed_ |= !command.is_typed;
      return Reply::Then::prompt;
    }
  }

  Console console_;
  // What the last command has asked for.
  Reply::Then then_ = Reply::Then::next_launch;
  // Whether a command from a script or a pipe has failed.
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<FrontEnd> make_terminal(const std::string& script) {
  return std::make_unique<Terminal>(script);
}

}  // namespace tilevm::debug
