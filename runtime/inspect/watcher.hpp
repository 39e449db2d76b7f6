#pragma once

#include "tilevm/emulator/observer.hpp"
#include "tilevm/runtime/inspect/launch_context.hpp"
#include "tilevm/runtime/inspect/options.hpp"
#include "tilevm/runtime/inspect/pending_output.hpp"

namespace tilevm {

// A tool that follows a run: the tracer or the timeline.
class Watcher {
 public:
  explicit Watcher(LaunchContext& context) : context_(context) {}
  virtual ~Watcher() = default;

  // Called before each launch, once the context describes it.
  virtual void begin() {}
  // These two match Observer's `instruction` and `wants_more`.
  virtual void step(const Step& step, const Site& site) = 0;
  virtual bool wants_more(std::uint32_t /*core*/, Cycle /*cycle*/) const { return false; }
  // Called after each launch. The result may be empty.
  virtual PendingOutput end(const LaunchResult& /*result*/) { return {}; }
  // The run is over. Throws Error if a file cannot be written.
  virtual void finish() {}

 protected:
  LaunchContext& context_;
};

}  // namespace tilevm
