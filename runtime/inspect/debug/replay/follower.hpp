#pragma once

// Follows the engine through a run, and gives each place its Moment. In a copy it carries out the debugger's
// searches, and stands still between them by not returning from the engine's call. In the original process it
// only repeats the user's edits.

#include <ctime>

#include "tilevm/runtime/inspect/debug/replay/message.hpp"
#include "tilevm/runtime/inspect/debug/replay/triggers.hpp"

namespace tilevm::debug {

class Follower final : public DebugHooks {
 public:
  // A request is a function that the copy calls with the rest of the message, and that fills in the reply.
  using Request = void (*)(Follower&, Message& arguments, Message& reply);

  // Call before each launch, which begins at this cycle of the run.
  void begin_launch(Machine& machine, Cycle start);
  // For the original.
  void repeat(std::vector<Edit> edits) { search_.edits = std::move(edits); }

  // The rest is for copies.

  bool is_copy() const { return socket_.has_value(); }
  // Makes this process the first copy. It returns only in a later one, which has been given a search.
  void become_first_copy(LocalSocket socket);
  void print(std::string_view text) { output_ += text; }
  // Returns only if the launch has not faulted.
  void end_launch(const LaunchResult& result);
  [[noreturn]] void refuse_launch(std::string message);
  [[noreturn]] void end_run();

  // The debugger's requests.

  Machine& machine() const { return *machine_; }
  void apply(const Edit& edit);
  // Forks a copy, which takes the socket that follows the request.
  void clone();
  // After these two the copy runs, and reports an Arrival within about so much processor time.
  void begin_search(Search search, double seconds);
  void resume(double seconds);

 private:
  void before(const Step& step) override;
  void instruction(const Step& step) override;
  void before_cycle(Cycle cycle) override;
  Cycle first_stepped_cycle(std::uint32_t core, Cycle now) override;
  const jit::Breakpoints* breakpoints_in(const Program& program, std::uint32_t core) override {
    return triggers_.breakpoints_in(program, core);
  }
  std::vector<MemoryRange> watched_bytes(std::uint32_t core) const override {
    return triggers_.watched_bytes(core);
  }
  bool have_watched_bytes_changed(std::uint32_t core) const override {
    return triggers_.have_watched_bytes_changed(core);
  }
  std::vector<std::uint32_t> followed_cores() const override { return triggers_.followed_cores(); }

  Moment start_of(std::uint32_t core, Cycle cycle) const;
  Cycle cycle_to_reach(const Moment& target, std::uint32_t core) const;
  bool is_exact(const Step& step) const { return !has_fabric_ || step.cycle == stepped_cycle_; }
  bool must_stop() const { return !search_.latest_before && !arrival_.hits.empty(); }
  bool is_ahead(const Trigger& cycle_trigger, const Moment& moment) const;

  void move_to(const Position& position);
  bool is_due(const Trigger& trigger, const Moment& previous) const;
  std::optional<Hit> hit_at(const Step& step, const Moment& previous);
  void note(Hit hit, const Step& step);
  void note_passed_hit(const Step& step);
  void stop_if_wanted();
  void look_at_clock() { is_out_of_time_ = is_copy() && std::clock() >= deadline_; }
  void stand_still(Arrival::Outcome outcome);
  [[noreturn]] void stand_at_end(Position::Kind kind, std::string fault = {});
  void serve();

  Machine* machine_ = nullptr;
  bool has_fabric_ = false;
  std::uint32_t launch_ = 0;
  // The cycles of the run at which the launch began, and at which the last one ended.
  Cycle launch_start_ = 0;
  Cycle launch_end_ = 0;
  // What to add to a step's cycle for the run's.
  Cycle cycle_offset_ = 0;
  // The launch's first instruction is still to come.
  bool is_launch_new_ = false;
  // The cycle that a wafer is stepping through, if it is.
  Cycle stepped_cycle_ = never;
  // The last place that was passed.
  Position here_;
  std::string output_;

  Search search_;
  Triggers triggers_;
  // A goal is mostly near, so the engine steps up to here before it compiles breakpoints for it.
  Moment steps_until_;
  // The report that is being collected.
  Arrival arrival_;
  std::clock_t resumed_at_ = 0;
  std::clock_t deadline_ = 0;
  bool is_out_of_time_ = false;
  std::uint32_t steps_seen_ = 0;

  std::optional<LocalSocket> socket_;
  bool is_standing_ = false;
  bool is_first_copy_ = false;
};

}  // namespace tilevm::debug
