#pragma once

// A run that can be travelled in both directions. Every move starts a fresh copy from a checkpoint, and
// leaves more checkpoints behind. They lie closest together near the present, so that a short step backwards
// replays only a few milliseconds. Where they lie depends on the host's speed, but where a move ends never
// does.

#include "tilevm/runtime/inspect/debug/replay/copy.hpp"

namespace tilevm::debug {

// Thrown when the user gives up a move that has nowhere to stop on its way. The present is then unchanged.
struct MoveAbandoned {};

class History {
 public:
  // `print` gets what the guest prints, once, when the run first goes forwards over it.
  History(Copy first, std::function<void(std::string_view)> print);

  // Asked several times a second during a move.
  std::function<bool()> is_interrupted = [] { return false; };

  const Position& position() const { return present_->position; }
  const std::string& fault() const { return present_->fault; }
  const Copy& copy() const { return present_->copy; }
  const std::vector<Edit>& edits() const { return edits_; }
  std::size_t bytes_printed() const { return printed_; }

  // Goes forwards to the search's first hit or to the end, and returns the hits there. Returns nothing if it
  // was interrupted, and has then stopped where it was.
  std::optional<std::vector<Hit>> go_forwards(Search search);
  // The latest hit after `start` and before `end` or, with a count, the one that many back. Tiles and DPUs
  // are searched first in the turn `likely_turn`. The present does not move.
  std::optional<Hit> find_backwards(Search search, Moment start, Moment end, std::uint32_t likely_turn);
  // Goes to the first place at or after the moment.
  void go_to(const Moment& moment) { present_ = checkpoint_at(moment); }

  // Changes the present, and forgets the future that it had. That includes later edits which this one could
  // affect.
  void change(Edit edit);
  // Goes back to before the launch, as it was without any edit.
  void start_again();

 private:
  struct Checkpoint {
    Copy copy;
    Position position;
    std::string fault;
    // The processor time that it took to come here.
    double effort = 0;
  };
  using Handle = std::shared_ptr<Checkpoint>;

  struct Findings {
    std::vector<Hit> hits;
    std::optional<Moment> passed_hit;
  };

  Handle follow(const Checkpoint& from, Search search, const std::function<bool(Arrival&)>& goes_on);
  Handle keep(Copy copy, const Arrival& arrival, double effort);
  void thin_out(std::size_t most);
  Handle latest_before(const Moment& moment) const;
  Handle checkpoint_at(const Moment& moment);
  Handle checkpoint_shortly_before(const Moment& end, std::uint32_t turn, Cycle& distance);
  Findings latest_hits(const Checkpoint& from, const Search& search);

  // It comes first, so that it is destroyed last.
  Handle first_;
  std::map<Moment, Handle> checkpoints_;
  Handle present_;
  std::vector<Edit> edits_;
  std::function<void(std::string_view)> print_;
  std::size_t printed_ = 0;
  // The processor time to let pass between two checkpoints.
  double spacing_;
  // The effort of the copy that ran last.
  double latest_effort_ = 0;
};

}  // namespace tilevm::debug
