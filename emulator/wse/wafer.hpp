#pragma once

// A wafer as its host sees it. Time passes only inside `run` and `launch`; between them the host reads and
// writes memory (Machine::locate, read and write, with core = y * width + x), queues calls and opens streams.
//
// A wafer can be *spread* over several processes (WaferOptions::peers). Each then holds one *region*, which
// is a band of rows, and requests are of three kinds:
//
// - `make_wafer`, `launch`, `run`, `call`, `listen` to a colour, `check_end_of_run` and `describe` of "waits"
//   are *collective*: every process makes the same call. Process 0's EngineOptions hold for all, apart from
//   `jobs`, and only its callbacks are used. Its results are those that a single process would give.
// - Any process answers what follows from the image, such as a core's name, program and constants.
// - Every other request about a core or a port goes to the process that `owner_of` names.
//
// A spread wafer takes no debugger, and its observer must not look into it.

#include <functional>
#include <span>
#include <vector>

#include "tilevm/emulator/machine.hpp"
#include "tilevm/emulator/peers.hpp"
#include "tilevm/isa/wse/layout.hpp"

namespace tilevm::wse {

// Where the host meets a colour. At the ramp it stands in for the routes that memcpy would lay: it feeds the
// PE's input queue and drains its output queue. At another side it takes the neighbour's place.
struct Port {
  std::uint32_t x = 0;
  std::uint32_t y = 0;
  std::uint32_t colour = 0;
  Side side = Side::ramp;
};

// What the host is waiting for. A wafer that goes quiet before that is deadlocked.
struct Goal {
  // Every queued call has been made, and each PE called has unblocked the command stream.
  bool unblocked = false;
  // Everything given to `send` for these ports has entered the wafer.
  std::vector<Port> sent;
  // These ports hold at least `count` wavelets each.
  std::vector<Port> received;
  std::size_t count = 0;
  // This many cycles have passed, as they do while a host copies, whether or not the wafer has work.
  std::uint64_t duration = 0;
  // A real host is slow, so the wafer runs on after the goal is met: until it is quiet, or for about this
  // many cycles. With no other goal and UINT64_MAX here, it runs until quiet.
  std::uint64_t linger = 100'000;
  // Asked every thousand cycles or so, on the calling thread. True ends the run, which can be resumed.
  std::function<bool()> interrupted;
};

struct RunResult : LaunchResult {
  // Wavelets that crossed a link between two routers.
  std::uint64_t hops = 0;
  // The cycles in which the fast engine moved all wavelets in batches, and the ticks that it found in its
  // memo. They are for tests, and may differ from run to run.
  std::uint64_t batched_cycles = 0;
  std::uint64_t memoised_ticks = 0;
  // Goal::interrupted has ended the run. The statistics then include what PEs had done ahead of the wafer's
  // cycle.
  bool interrupted = false;
  // The fault is a deadlock. Unlike other faults it leaves the wafer usable: more input may end it.
  bool deadlocked = false;
  // In a deadlock: some task or transfer has begun and cannot end. Otherwise the PEs are merely idle.
  bool stalled = false;
};

class Wafer : public Machine {
 public:
  virtual const Layout& layout() const = 0;
  // The process that holds the core. It is 0 unless the wafer is spread.
  virtual std::uint32_t owner_of(std::uint32_t core) const = 0;
  // The cycles since the image was loaded. Within EngineOptions::print, the cycle at which the line was
  // printed.
  Cycle cycle() const override = 0;

  // Queues a call of an exported function on every PE that has it. A PE takes its calls in order, each after
  // it has unblocked the one before. Unlike `launch`, this charges what memcpy's command costs the PE. Throws
  // Error if no PE has the function.
  virtual void call(std::string_view function, std::span<const std::uint32_t> arguments) = 0;

  // Queues wavelets, which enter at one a cycle as the PE makes room.
  virtual void send(const Port& port, std::span<const std::uint32_t> wavelets) = 0;
  // Makes the host the receiver of a colour on every PE that sends on it without a route: a streaming colour.
  virtual void listen(std::uint32_t colour) = 0;
  // The same for one port. Naming a port in Goal::received also does this. Until then, what leaves the
  // rectangle there is lost.
  virtual void listen(const Port& port) = 0;
  // Removes and returns up to `count` of the data wavelets that have arrived.
  virtual std::vector<std::uint32_t> take(const Port& port, std::size_t count) = 0;

  // Runs until the goal is met. The statistics and EngineOptions::max_cycles are those of this run alone.
  virtual RunResult run(const Goal& goal, const EngineOptions& options) = 0;
};

struct WaferOptions {
  // For tests: a checkpoint is taken after this many host actions and epochs (Simulation::epoch). With 0 it
  // is taken when it is cheap enough.
  std::uint32_t checkpoint_period = 0;
  // When set, the wafer is spread over these processes. They must outlast it.
  Peers* peers = nullptr;
  // For tests: the fast engine memoises ticks as soon as it can, for this many windows at a time. With 0 it
  // does so while that pays.
  std::uint32_t memo_period = 0;
};

// Loads the image and runs each PE's start-up function. Throws Error.
std::unique_ptr<Wafer> make_wafer(std::shared_ptr<const Image> image, WaferOptions options = {});

}  // namespace tilevm::wse
