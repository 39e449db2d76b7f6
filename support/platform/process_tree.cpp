#include "tilevm/support/platform/process_tree.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>
#include <vector>

#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

// The processes that are still running, by their parents.
std::multimap<pid_t, pid_t> running_processes() {
  std::multimap<pid_t, pid_t> by_parent;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/", ignored)) {
    const std::optional<pid_t> process = parse_number<pid_t>(entry.path().filename().string());
    std::string status;
    if (!process || !std::getline(std::ifstream(entry.path() / "stat"), status, '\0')) continue;
    // The state and the parent follow the command's name, which is in brackets and may hold any character.
    char state = 0;
    pid_t parent = 0;
    std::istringstream(status.substr(status.rfind(')') + 1)) >> state >> parent;
    if (state != 'Z') by_parent.emplace(parent, *process);
  }
  return by_parent;
}

// Returns whether there were any. Signal 0 only asks.
bool signal_descendants(int number) {
  std::multimap<pid_t, pid_t> by_parent = running_processes();
  std::vector<pid_t> family{getpid()};
  for (std::size_t index = 0; index < family.size(); ++index)
    while (const auto child = by_parent.extract(family[index])) {
      family.push_back(child.mapped());
      kill(child.mapped(), number);
    }
  return family.size() > 1;
}

}  // namespace

void stop_descendants(std::chrono::milliseconds grace) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  // SIGKILL is repeated for a while, since a process may start another before it arrives.
  for (int number = SIGTERM; signal_descendants(number) && Clock::now() < start + 2 * grace;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    number = Clock::now() < start + grace ? 0 : SIGKILL;
  }
}

}  // namespace tilevm
