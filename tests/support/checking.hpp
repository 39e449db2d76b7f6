#pragma once

// For the tests of --check: the findings of launches as text, and their comparison between engines.

#include <functional>
#include <map>
#include <mutex>

#include "tilevm/emulator/check/finding.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

class FindingList final : public check::FindingSink {
 public:
  void add(check::Finding finding) override;
  void end_core(std::uint32_t) override {}

  // A line for each finding, with all of its fields. The cores follow one another.
  std::vector<std::string> lines() const;
  std::size_t count(check::Kind kind) const;

 private:
  std::mutex mutex_;
  std::multimap<std::uint32_t, check::Finding> by_core_;
};

// How many findings of each kind a series of programs has had.
using FindingCounts = std::map<check::Kind, std::size_t>;

// Launches fresh machines twice on each engine. All must make the stepper's findings, and end as a run
// without
// --check does.
FindingCounts check_findings_agree(const std::function<std::unique_ptr<Machine>()>& make, Cycle max_cycles);

}  // namespace tilevm::test
