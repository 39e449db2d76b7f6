#include "tilevm/support/platform/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <thread>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/platform/cleanup_on_signal.hpp"

namespace tilevm {
namespace {

// Collects one of a child's streams in memory, so that no file is left if this process is killed.
class CapturedStream {
 public:
  CapturedStream() : descriptor_(memfd_create("output", MFD_CLOEXEC)) {
    if (descriptor_ < 0) fail({}, "cannot collect a program's output: {}", std::strerror(errno));
    fcntl(descriptor_, F_SETFL, O_APPEND);
  }
  CapturedStream(const CapturedStream&) = delete;
  CapturedStream& operator=(const CapturedStream&) = delete;
  ~CapturedStream() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  std::string contents() const {
    std::string text;
    char block[1 << 16];
    for (ssize_t size = 0; (size = pread(descriptor_, block, sizeof block, std::ssize(text))) > 0;)
      text.append(block, size);
    return text;
  }

 private:
  int descriptor_;
};

// In memory that forks share, so it is mapped at load, before the host can fork. Null if there is none to be
// had.
std::atomic<pid_t>* const first_fork_to_ask = [] {
  void* shared =
      mmap(nullptr, sizeof(std::atomic<pid_t>), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return shared == MAP_FAILED ? nullptr : new (shared) std::atomic<pid_t>(0);
}();

void lower_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  setrlimit(resource, &limit);
}

std::vector<char*> null_terminated(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

int exit_status_of(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

std::vector<std::string> own_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

pid_t start_process(const std::vector<std::string>& arguments, std::array<int, 3> streams,
                    const std::vector<std::string>& environment) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (streams[stream] != stream) posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const sigset_t mask = signal_mask_for_child();
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const std::vector<char*> argv = null_terminated(arguments);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) fail({}, "cannot run '{}': {}", arguments[0], std::strerror(failure));
  return child;
}

ProcessResult run_process(const std::vector<std::string>& arguments) {
  const CapturedStream out;
  const CapturedStream err;
  const CleanupOnSignal running(
      [&] { return start_process(arguments, {STDIN_FILENO, out.descriptor(), err.descriptor()}); });
  int status = 0;
  while (waitpid(running.child(), &status, 0) < 0 && errno == EINTR) continue;
  return {exit_status_of(status), out.contents(), err.contents()};
}

ProcessResult run_process(std::vector<std::string> arguments, const std::string& working_folder) {
  // posix_spawn cannot change the folder before glibc 2.29.
  arguments.insert(arguments.begin(), {"sh", "-c", R"(CDPATH= cd -- "$0" && exec "$@")", working_folder});
  return run_process(arguments);
}

pid_t fork_dependent() {
  const pid_t parent = getpid();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent may have ended before that.
  if (getppid() != parent) std::raise(SIGKILL);
  return 0;
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

bool is_first_of_forks_to_ask() {
  pid_t first = 0;
  return first_fork_to_ask == nullptr || first_fork_to_ask->compare_exchange_strong(first, getpid()) ||
         first == getpid();
}

bool open_private_pipe(int (&ends)[2]) { return pipe2(ends, O_CLOEXEC) == 0; }

unsigned usable_processors() {
  static const unsigned count = [] {
    cpu_set_t allowed;
    // This fails on a machine with more processors than a cpu_set_t holds.
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) != 0)
      return std::thread::hardware_concurrency();
    return static_cast<unsigned>(CPU_COUNT(&allowed));
  }();
  return count;
}

std::uint64_t resident_bytes() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

void limit_this_process(std::uint64_t processor_seconds, std::uint64_t memory_bytes) {
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_CPU, processor_seconds);
  // The sanitizers reserve terabytes, so a sanitized build gets no limit on memory.
  const bool is_sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr;
  if (!is_sanitized) lower_limit(RLIMIT_DATA, memory_bytes);
}

}  // namespace tilevm
