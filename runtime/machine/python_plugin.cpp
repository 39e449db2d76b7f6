// Plug-ins in Python. Each runs in a process of its own, since tilevm links no Python, and is asked for each
// result that has not been needed before. tilevm_plugin.py is the other end, and describes the exchange.

#include <fmt/ranges.h>
#include <unistd.h>

#include <deque>
#include <filesystem>
#include <map>
#include <mutex>

#include "tilevm/runtime/machine/plugins.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/coprocess.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

class PythonPlugin {
 public:
  // `host` is given for a plug-in that runs on behalf of another process.
  explicit PythonPlugin(std::string path, std::optional<PluginSource> host = {})
      : path_(std::move(path)), host_(std::move(host)), listing_(start()) {
    for (const std::string& line : listing_) {
      const std::vector<std::string> fields = split(line, "\t");
      Function& function = functions_.emplace_back(Function{this, functions_.size()});
      definitions_.push_back({fields.at(0), parse_number<std::uint32_t>(fields.at(1)).value_or(0),
                              fields.at(2), &meaning, &function, true,
                              std::filesystem::path(path_).filename()});
    }
  }

  const std::vector<CustomDefinition>& definitions() const { return definitions_; }

  // Ends the plug-in's process, unless that is at work. It starts again if a result is needed.
  void suspend() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    process_.reset();
    owner_ = 0;
    for (Function& function : functions_) function.answers.clear();
  }

 private:
  struct Answer {
    std::array<std::uint32_t, most_custom_results> results{};
    std::string failure;
  };

  struct Function {
    PythonPlugin* plugin;
    std::size_t number;
    std::map<CustomInstruction::Inputs, Answer> answers;
  };

  // About 100 MB.
  static constexpr std::size_t most_answers = 1 << 20;

  // Returns a line for each instruction.
  std::vector<std::string> start() {
    std::vector<std::string> words{"python3", "-B", installation_prefix() + "/lib/tilevm_plugin.py", path_};
    // The shell finds Python on the host's PATH. Other nodes need not have the host's folder.
    if (host_)
      words.insert(words.begin(),
                   {"sh", "-c", R"(cd -- "$0" 2>&- || cd /; exec "$@")", host_->working_folder});
    process_ = std::make_unique<Coprocess>(words, host_ ? host_->environment : own_environment());
    owner_ = getpid();
    std::vector<std::string> lines;
    for (std::string line; !(line = read_line()).empty(); lines.push_back(line))
      if (line.starts_with('!')) {
        const std::size_t tab = line.find('\t');
        fail({path_, parse_number<std::uint32_t>(line.substr(1, tab - 1)).value_or(0)}, "{}",
             line.substr(tab + 1));
      }
    return lines;
  }

  std::string read_line() {
    const std::optional<std::string> line = process_->read_line();
    if (!line) fail({path_}, "the plug-in's process has ended");
    return *line;
  }

  Answer ask(std::size_t function, const CustomInstruction::Inputs& inputs) try {
    // A fork, such as the debugger's, must not talk into its parent's exchange.
    if (owner_ != getpid() && start() != listing_) fail({}, "the plug-in has changed since it was loaded");
    process_->write_line(fmt::format("{} {}", function, fmt::join(inputs, " ")));
    const std::string line = read_line();
    if (line.starts_with('!')) return {.failure = line.substr(1)};
    Answer answer;
    std::ranges::transform(split(line, " "), answer.results.begin(), [](const std::string& word) {
      return parse_number<std::uint32_t>(word).value_or(0);
    });
    return answer;
  } catch (const Error& error) {
    return {.failure = error.reason()};
  }

  static const char* meaning(const void* context, const std::uint32_t* words, std::uint32_t* results) {
    Function& function = *const_cast<Function*>(static_cast<const Function*>(context));
    const CustomInstruction::Inputs inputs{words[0], words[1], words[2]};
    const std::lock_guard lock(function.plugin->mutex_);
    auto known = function.answers.find(inputs);
    if (known == function.answers.end()) {
      if (function.answers.size() == most_answers) function.answers.clear();
      known = function.answers.emplace(inputs, function.plugin->ask(function.number, inputs)).first;
    }
    std::ranges::copy(known->second.results, results);
    if (known->second.failure.empty()) return nullptr;
    thread_local std::string failure;
    return (failure = known->second.failure).c_str();
  }

  std::string path_;
  std::optional<PluginSource> host_;
  std::mutex mutex_;
  std::unique_ptr<Coprocess> process_;
  pid_t owner_ = 0;
  std::vector<std::string> listing_;
  std::deque<Function> functions_;
  std::vector<CustomDefinition> definitions_;
};

}  // namespace

// A file that has been edited, as in a notebook, counts as another plug-in.
std::vector<CustomDefinition> load_python_plugin(const std::string& path) {
  static std::mutex mutex;
  static auto& plugins = *new std::map<std::pair<std::string, std::string>, PythonPlugin>;
  const std::lock_guard lock(mutex);
  return plugins.try_emplace({path, read_text(path)}, path).first->second.definitions();
}

std::vector<CustomDefinition> load_python_plugin(const PluginSource& source) {
  static std::mutex mutex;
  static auto& plugins = *new std::map<std::uint64_t, PythonPlugin>;
  const std::lock_guard lock(mutex);
  // A script may run one host after another, whose plug-ins' processes must not pile up.
  if (!plugins.contains(source.identity))
    for (auto& [identity, plugin] : plugins) plugin.suspend();
  return plugins.try_emplace(source.identity, source.path, source).first->second.definitions();
}

}  // namespace tilevm
