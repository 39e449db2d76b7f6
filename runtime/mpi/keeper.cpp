#include "tilevm/runtime/mpi/keeper.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "tilevm/emulator/spread/protocol/frames.hpp"
#include "tilevm/runtime/session/exit_status.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/process_tree.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm::mpi {
namespace {

// The keeper's parent sends it a number of processes to start the command, and this to dismiss it.
constexpr std::uint32_t dismissal = 0;
constexpr std::chrono::seconds time_for_command_to_end(2);
constexpr int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

// In the keeper: whether the command's end is the keeper's own doing.
std::atomic<bool> is_stopping_command = false;
// In process 0, for its signal handler.
const LocalSocket* keepers_socket = nullptr;
pid_t keepers_process = 0;

// A launcher stops passing output on once process 0 has ended, so that process lets the keeper go first.
void end_after_keeper(int number) {
  keepers_socket->hang_up();
  while (waitpid(keepers_process, nullptr, 0) < 0 && errno == EINTR) continue;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void complain(const Diagnostic& error) { std::fputs(render(error).c_str(), stderr); }

// Also collects the orphans that the keeper adopts.
void report_exit(const LocalSocket& parent, pid_t command, const std::string& name) {
  int status = 0;
  for (pid_t ended = 0; (ended = wait(&status)) >= 0 || errno == EINTR;) {
    if (ended != command) continue;
    if (WIFSIGNALED(status) && !is_stopping_command)
      complain(Diagnostic::error({}, "'{}' was ended by signal {} ({})", name, WTERMSIG(status),
                                 strsignal(WTERMSIG(status))));
    parent.send(pack(exit_status_of(status)));
  }
}

void keep(const LocalSocket& parent, const std::vector<std::string>& command) {
  std::uint32_t order = dismissal;
  if (!parent.receive(bytes_in(order)) || order == dismissal) return;

  const TemporaryFolder folder;
  std::optional listener = LocalSocket::listen_at(folder / "mpi");
  setenv(spread::socket_variable, (folder / "mpi").c_str(), 1);
  setenv(spread::processes_variable, std::to_string(order).c_str(), 1);
  adopt_orphans();
  const pid_t child = start_process(command, {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
  // A launcher signals a whole group of processes. The command stays in it, and the keeper must outlive it.
  setpgid(0, 0);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGTTOU}) std::signal(number, SIG_IGN);
  parent.send_socket(*listener);
  listener.reset();

  std::thread(report_exit, std::cref(parent), child, command.front()).detach();
  if (parent.receive(bytes_in(order))) return;
  is_stopping_command = true;
  complain(Diagnostic::error({}, "`tilevm mpi` was interrupted or has lost a process, so '{}' is stopped",
                             command.front()));
  stop_descendants(time_for_command_to_end);
}

}  // namespace

Keeper::Keeper(const std::vector<std::string>& command) {
  auto [own_end, keepers_end] = LocalSocket::make_pair();
  std::fflush(nullptr);
  process_ = fork();
  if (process_ < 0) fail_to("run", command.front());
  if (process_ != 0) {
    socket_ = std::move(own_end);
    return;
  }
  own_end.close();
  try {
    keep(keepers_end, command);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
  std::_Exit(success);
}

std::optional<LocalSocket> Keeper::start(std::uint32_t processes) const {
  keepers_socket = &*socket_;
  keepers_process = process_;
  for (const int number : ending_signals)
    if (std::signal(number, end_after_keeper) == SIG_IGN) std::signal(number, SIG_IGN);
  socket_->send(pack(processes));
  return socket_->receive_socket();
}

int Keeper::wait() const {
  int status = 0;
  return socket_->receive(bytes_in(status)) ? status : bad_input;
}

void Keeper::dismiss() {
  socket_->send(pack(dismissal));
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
}

}  // namespace tilevm::mpi
