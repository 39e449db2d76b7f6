#pragma once

// What a profile counts. Everything is a whole number, so host threads' shares add up alike in any order.

#include <array>
#include <cstdint>
#include <vector>

#include "tilevm/emulator/profile/call_tree.hpp"

namespace tilevm::profile {

enum Cause : std::uint8_t { issuing, pipeline, dma, spinning, fabric, waiting, cause_count };

// One instruction on one call path (call_tree.hpp).
struct SiteCounts {
  std::array<std::uint64_t, cause_count> cycles{};
  std::uint64_t executions = 0;

  SiteCounts& operator+=(const SiteCounts& other) {
    for (std::size_t cause = 0; cause < cause_count; ++cause) cycles[cause] += other.cycles[cause];
    executions += other.executions;
    return *this;
  }
  bool operator==(const SiteCounts&) const = default;
};

// Counts passes through ranges of straight-line code, in a time that does not depend on their length. Each
// entry holds its difference from the one before.
class RangeCounts {
 public:
  struct Entry {
    std::uint64_t passes = 0;
    // Cycles in which the core issued nothing, as the target defines them.
    std::uint64_t gaps = 0;
  };

  void resize(std::size_t size) { differences_.resize(size + 1); }

  // A hot loop keeps this in a register.
  struct Adder {
    void add(std::uint32_t first, std::uint32_t end, std::uint64_t passes) const {
      differences[first].passes += passes;
      differences[end].passes -= passes;
    }

    void add_gaps(std::uint32_t first, std::uint32_t end, std::uint64_t gaps) const {
      differences[first].gaps += gaps;
      differences[end].gaps -= gaps;
    }

    Entry* differences;
  };

  Adder adder() { return {differences_.data()}; }

  // Calls `visit(index, entry)` with each total that is not zero, and clears the counts.
  void take(auto visit) {
    Entry total;
    for (std::uint32_t index = 0; index < differences_.size(); ++index) {
      total = {total.passes + differences_[index].passes, total.gaps + differences_[index].gaps};
      differences_[index] = {};
      if ((total.passes | total.gaps) != 0) visit(index, total);
    }
  }

 private:
  std::vector<Entry> differences_;
};

// One program's counts, summed over some cores.
struct CodeCounts {
  // Where a call instruction last led. One load from here replaces a chain of loads through the tree.
  struct LastCallee {
    std::uint32_t to = no_site;
    std::uint32_t entry_counter = 0;
    PathOffsets offsets;
    const CallPath* path = nullptr;
  };

  // Makes room for the paths that the tree has gained.
  void fit() {
    if (room < tree->counter_count()) [[unlikely]]
      grow();
  }

  [[gnu::noinline]] void grow() {
    room = tree->counter_count();
    sites.resize(room);
    last_callees.resize(room);
    ranges.resize(tree->range_count());
  }

  // Calls `visit(path, index, entry)` for the ranges, with the index that each has in the code, and clears
  // them.
  void take_ranges(auto visit) {
    const std::vector<const CallPath*> paths = tree->paths();
    auto path = paths.begin();
    ranges.take([&](std::uint32_t index, RangeCounts::Entry total) {
      while (index >= (*path)->range_end) ++path;
      visit(**path, index - (*path)->offsets.range, total);
    });
  }

  void add_sites(const CodeCounts& other) {
    fit();
    for (std::size_t site = 0; site < other.sites.size(); ++site) sites[site] += other.sites[site];
  }

  const CallTree* tree = nullptr;
  // The length of `sites`, which is quicker to read here.
  std::uint32_t room = 0;
  // By counter. A program has one site beyond its code: the `stop` to which a DPU's function returns.
  std::vector<SiteCounts> sites;
  std::vector<LastCallee> last_callees;
  // What a fast engine has yet to add to the sites.
  RangeCounts ranges;
};

// What one core did in a launch.
struct CoreCounts {
  // The cycles in which it issued or a long instruction worked.
  std::uint64_t busy = 0;
  // The cycles until it finished. On a wafer, the cycles in which it was not idle or waiting for data.
  std::uint64_t running = 0;
  // The busy cycles in which a thread tried a lock again, and those in which a wavelet came or went.
  std::uint64_t spinning = 0;
  std::uint64_t transferring = 0;
  // How long the DMA engine worked, and how long the threads waited for it, summed over the threads.
  std::uint64_t dma_engine = 0;
  std::uint64_t dma_waits = 0;
  // How many threads ran, and the most instructions that one of them ran apart from spinning.
  std::uint32_t threads = 0;
  std::uint64_t longest_thread = 0;

  bool operator==(const CoreCounts&) const = default;
};

struct LinkCounts {
  std::uint32_t from_core = 0;
  std::uint32_t to_core = 0;
  std::uint64_t wavelets = 0;
  // A bit for each colour.
  std::uint32_t colours = 0;

  bool operator==(const LinkCounts&) const = default;
};

}  // namespace tilevm::profile
