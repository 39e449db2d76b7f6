#pragma once

// What the three targets' tests of profiles and of selective observers share.

#include <map>
#include <random>

#include "tilevm/emulator/profile/collector.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

// A profile of some launches, in a form that can be compared.
struct ProfileFigures {
  // Empty if they are equal.
  std::string difference_from(const ProfileFigures& expected) const;

  // By the program and the instruction's place in it.
  std::map<std::pair<const Program*, std::size_t>, profile::SiteCounts> sites;
  std::map<std::uint32_t, std::uint64_t> busy;
  std::uint64_t dma_engine_cycles = 0;
  Cycle interval_cycles = 1;
  std::map<std::uint32_t, profile::Activity::Counts> activity;
  // The counts of each call path and of each core, as text. The model has none, so engines are compared.
  std::vector<std::string> paths_and_cores;
};

// The manual's rules for a profile, applied plainly to the steps that an observer is shown. It shares no code
// with the engines' profilers.
class ProfileModel final : public Observer {
 public:
  ProfileModel() { interest = {.descriptions = false, .origins = false}; }

  // Call these two round each launch, as for a Collector.
  void begin(const Machine& machine, Cycle first_cycle, Cycle earlier_cycles);
  void end(const Statistics& statistics);
  void instruction(const Step& step) override;

  ProfileFigures figures;

 private:
  struct Previous {
    profile::SiteCounts* site = nullptr;
    bool used_dma = false;
    Cycle ready = 0;
    Work work;
    bool awaits_result = false;
  };

  struct Core {
    Cycle uncharged = 0;
    std::uint32_t last_thread = 0;
    std::map<std::uint32_t, Previous> threads;
  };

  Cycle charge_instructions_under_way(std::uint32_t number, std::uint32_t next, Cycle end);
  void note_activity(std::uint32_t thread, Cycle cycle);

  const Machine* machine_ = nullptr;
  Cycle first_cycle_ = 0;
  Cycle earlier_cycles_ = 0;
  std::map<std::uint32_t, Core> cores_;
};

// Adds the launch that the collector has just had.
void add_launch(ProfileFigures& figures, const profile::Collector& collector);

// A selective observer of some random cores and cycles, which writes down the steps among them.
class SelectedSteps final : public Observer {
 public:
  // The spans lie within about this many cycles.
  SelectedSteps(std::uint32_t seed, Cycle cycles);

  CycleSpan next_wanted(std::uint32_t core, Cycle from) const override;
  void instruction(const Step& step) override;

  std::vector<std::string> lines;
  // Including the steps that it had not selected.
  std::uint64_t steps_shown = 0;

 private:
  // A bit for each core, modulo 32.
  std::uint32_t cores_ = 0;
  // In order.
  std::vector<CycleSpan> spans_;
};

// The first line in which they differ. Empty if there is none.
std::string first_difference(const std::vector<std::string>& found, const std::vector<std::string>& expected);

// Launches a few times on fresh machines, and checks that every engine's profile is the model's. Returns
// that.
ProfileFigures check_profiles(const std::function<std::unique_ptr<Machine>()>& make, Cycle max_cycles,
                              std::uint32_t seed, const Launch& launch = {});

// How many steps selective observers were shown.
struct StepsShown {
  std::uint64_t selected = 0;
  std::uint64_t by_stepper = 0;
  std::uint64_t by_fast_engine = 0;
};

// Checks that a selective observer gets the same steps from every engine, and leaves the same result.
void check_selection(const std::function<std::unique_ptr<Machine>()>& make, Cycle max_cycles,
                     std::uint32_t seed, StepsShown& shown);

}  // namespace tilevm::test
