#pragma once

// What a host gives to a launch, and what it gets back.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

class Observer;
struct Counts;
namespace check {
class FindingSink;
}
namespace profile {
class Collector;
}

using Cycle = std::uint64_t;
inline constexpr Cycle never = UINT64_MAX;

// Three ways to the same answer. `interpreter` is the fast engine without native code.
enum class Engine : std::uint8_t { fast, interpreter, step };

struct EngineOptions {
  Engine engine = Engine::fast;
  // A launch that needs more cycles than this ends in a fault at the line that is running.
  std::uint64_t max_cycles = UINT64_MAX;
  // Host threads; 0 for one per processor.
  unsigned jobs = 0;
  Observer* observer = nullptr;
  // Receives what the guest prints, when set.
  std::function<void(std::string_view)> print;
  // When set, is told how far a core has come, several times a second and from any host thread.
  std::function<void(std::uint32_t core, std::uint64_t cycle)> progress;
  // The cycles of the run before this launch, which messages add. A wafer's clock includes them already.
  std::uint64_t earlier_cycles = 0;
  // The fast engine otherwise interprets a program until compiling it would pay. Tests set this.
  bool compiles_at_once = false;
  // Clearing this lets threads that share memory run out of order. Tests do, to show that they can fail.
  bool orders_accesses = true;
  // When set, is told where the cycles go. Call its `begin` first.
  profile::Collector* profile = nullptr;
  // When set, the launch is checked. Check all of a machine's launches or none.
  check::FindingSink* findings = nullptr;
  // Whether to fill in LaunchResult::counts. Count all of a machine's launches or none.
  bool counts = false;
};

struct RegisterValue {
  // The name as the assembler spells it, with or without '$'.
  std::string name;
  std::uint32_t value = 0;
};

// What the host asks of every core.
struct Launch {
  // The symbol to start at. Empty for the program's own entry.
  std::string entry;
  std::vector<RegisterValue> registers;
  // 32-bit words, passed as the machine's calling convention passes them.
  std::vector<std::uint32_t> arguments;
  // How many of an IPU tile's workers start at a worker's entry. Poplar starts a MultiVertex on all six.
  std::uint32_t workers = 1;
};

// Where one thread's cycles went, summed over the cores. Cycles before it starts and after it ends are in
// none.
struct ThreadStatistics {
  std::uint32_t thread = 0;
  std::uint64_t instructions = 0;
  // Cycles in which it was issuing or had an instruction in the pipeline.
  std::uint64_t issuing = 0;
  std::uint64_t dma = 0;
  // Cycles spent waiting for a lock, a barrier, another thread or the fabric.
  std::uint64_t waiting = 0;

  bool operator==(const ThreadStatistics&) const = default;
};

struct Statistics {
  // The cycles until the last core finished.
  std::uint64_t cycles = 0;
  // The instructions of all cores. A bundle counts as two.
  std::uint64_t instructions = 0;
  // The threads that ran.
  std::vector<ThreadStatistics> threads;

  bool operator==(const Statistics&) const = default;
};

// The thread that faulted, and the cycle in which it did, counted as in Step::cycle.
struct FaultOrigin {
  std::uint32_t core = 0;
  std::uint32_t thread = 0;
  std::uint64_t cycle = 0;
};

struct LaunchResult {
  Statistics statistics;
  // A fault, deadlock or limit, at the offending instruction's line, naming the core, the thread and the
  // cycle.
  std::optional<Diagnostic> fault;
  Diagnostics warnings;
  // Absent when the fault is no one thread's, as a wafer's deadlock is.
  std::optional<FaultOrigin> fault_origin;
  // Null unless the options ask for them.
  std::shared_ptr<Counts> counts;
};

}  // namespace tilevm
