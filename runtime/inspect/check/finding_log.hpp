#pragma once

// Turns the findings of --check, which the machines make (emulator/check), into messages. It drops those that
// are suppressed or repeated, and shows the rest at once, in an order that does not depend on host threads.

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "tilevm/runtime/inspect/check/suppressions.hpp"
#include "tilevm/runtime/inspect/launch_context.hpp"
#include "tilevm/runtime/inspect/options.hpp"
#include "tilevm/runtime/inspect/pending_output.hpp"

namespace tilevm::check {

class FindingLog final : public FindingSink {
 public:
  // `show` is called for one message at a time, from any host thread. Throws Error if the suppressions cannot
  // be read.
  FindingLog(const LaunchContext& context, const InspectOptions& options,
             std::function<void(const Diagnostic&)> show);

  // Called before each launch, once the context describes it, and after it.
  void begin();
  PendingOutput end(const LaunchResult& result);
  // Returns what is wrong only because the run has ended, such as undelivered wavelets.
  Diagnostics last_findings();
  bool found_errors() const { return found_errors_; }

  void add(Finding finding) override;
  void end_core(std::uint32_t core) override;

 private:
  // A kind and a line, or for a race a pair of lines, with the severity. Each is shown once in a run.
  using Key = std::tuple<Kind, Severity, std::string, std::string>;

  struct Message {
    Key key;
    Diagnostic diagnostic;
  };

  void take(const Finding& finding);
  const Site& site_at(std::uint32_t core, std::uint32_t address);
  bool is_suppressed(const Finding& finding);
  std::string who(std::uint32_t core, const Place& place) const;
  Diagnostic describe(const Finding& finding);
  void publish(const Message& message);

  const LaunchContext& context_;
  Suppressions suppressions_;
  std::function<void(const Diagnostic&)> show_;
  // Guards all that follows, during a launch.
  std::mutex mutex_;
  // The context's may be in use on another host thread, for a trace.
  AnnotatedPrograms programs_;
  bool is_attached_ = false;

  // The lowest core that is still running. The findings of those after it wait for their turn.
  std::uint32_t front_core_ = 0;
  std::set<std::uint32_t> ended_cores_;
  std::multimap<std::uint32_t, Finding> waiting_;
  // The sites of the launch's findings, which spare the work of describing the same one for every core.
  std::set<std::tuple<Kind, Severity, const Site*, const Site*>> launch_sites_;
  // The messages of a launch that has run before one that the host asked for earlier.
  std::vector<Message> held_;

  std::set<Key> shown_;
  // What the last launch left undone. It is a finding only if no other launch follows.
  Diagnostics unfinished_;
  bool found_errors_ = false;
};

}  // namespace tilevm::check
