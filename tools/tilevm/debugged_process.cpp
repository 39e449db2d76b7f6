#include "tilevm/tools/tilevm/debugged_process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/process.hpp"

namespace tilevm::command {
namespace {

constexpr int cannot_run_status = 127;

// How many bytes at the text's end are only the start of a UTF-8 character.
std::size_t unfinished_bytes(std::string_view text) {
  for (std::size_t count = 1; count <= std::min<std::size_t>(text.size(), 3); ++count) {
    const std::size_t length = std::countl_one(static_cast<std::uint8_t>(text[text.size() - count]));
    if (length != 1) return length > count ? count : 0;
  }
  return 0;
}

[[noreturn]] void become(const DebuggedProcess::Command& command) {
  try {
    for (const auto& [name, value] : command.environment)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    if (!command.folder.empty() && chdir(command.folder.c_str()) != 0) fail_to("enter", command.folder);
    std::vector<char*> words;
    for (const std::string& word : command.words) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);
    execvp(words[0], words.data());
    fail_to("run", command.words[0]);
  } catch (const Error& error) {
    std::fputs(error.what(), stderr);
  }
  _exit(cannot_run_status);
}

}  // namespace

DebuggedProcess::Output::Output() {
  if (!open_private_pipe(ends_)) fail({}, "cannot open a pipe: {}", std::strerror(errno));
  fcntl(ends_[0], F_SETFL, O_NONBLOCK);
}

DebuggedProcess::Output::~Output() {
  for (const int end : ends_)
    if (end >= 0) close(end);
}

std::string DebuggedProcess::Output::take() {
  if (ends_[0] < 0) return {};
  // This is as much as a pipe holds.
  char block[1 << 16];
  const ssize_t size = read(ends_[0], block, sizeof block);
  if (size < 0) return {};
  if (size == 0) close(std::exchange(ends_[0], -1));
  std::string text = std::exchange(unfinished_, {}).append(block, size);
  if (size != 0) unfinished_ = text.substr(text.size() - unfinished_bytes(text));
  text.resize(text.size() - unfinished_.size());
  return text;
}

DebuggedProcess::DebuggedProcess(const Command& command) : process_([&] { return start(command); }) {
  for (Output* output : {&out, &err}) close(std::exchange(output->ends_[1], -1));
}

pid_t DebuggedProcess::start(const Command& command) {
  const pid_t child = fork_dependent();
  if (child < 0) fail_to("run", command.words[0]);
  // Both sides make the process group, so that it exists whichever goes on first.
  setpgid(child, child);
  if (child != 0) return child;
  const sigset_t mask = signal_mask_for_child();
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(out.ends_[1], STDOUT_FILENO);
  dup2(err.ends_[1], STDERR_FILENO);
  become(command);
}

DebuggedProcess::~DebuggedProcess() {
  kill();
  while (waitpid(process_.child(), nullptr, 0) < 0 && errno == EINTR) continue;
}

// The process is left unreaped, so that its group's number cannot pass to another before `kill`.
std::optional<int> DebuggedProcess::exit_status() const {
  siginfo_t ending{};
  if (waitid(P_PID, process_.child(), &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid == 0)
    return std::nullopt;
  return ending.si_code == CLD_EXITED ? ending.si_status : 128 + ending.si_status;
}

void DebuggedProcess::kill() const { ::kill(-process_.child(), SIGKILL); }

}  // namespace tilevm::command
