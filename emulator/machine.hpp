#pragma once

// The interface through which hosts and the debugger reach any target's cores.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tilevm/emulator/byte_ranges.hpp"
#include "tilevm/emulator/call_frame.hpp"
#include "tilevm/emulator/launch.hpp"
#include "tilevm/isa/image.hpp"

namespace tilevm {

// Every machine numbers the threads of a core below this.
inline constexpr std::uint32_t most_threads = 32;

// Where the data behind a name lies on one core.
struct Placement {
  Space space = 0;
  std::uint32_t address = 0;
  std::uint32_t size = 0;
  // The variable that holds the data, for its type.
  const Symbol* variable = nullptr;
};

// Memory that the program leaves free for a host's buffers. Areas may overlap, as a bank does its region.
struct FreeArea {
  bool holds(Space in, std::uint32_t address) const {
    return in == space && address >= begin && address < end;
  }

  std::string name;
  Space space = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

// A register that describes an operand, such as a PE's DSR, with the names and values of its fields.
struct DescriptorRegister {
  std::string name;
  std::vector<std::pair<std::string, std::string>> fields;
};

// Some tiles, DPUs or PEs with an image loaded. Memory survives from one launch to the next. A request that
// cannot be met throws Error; a guest's fault is returned.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual std::uint32_t core_count() const = 0;
  // Core n is at (n % width, n / width). Only a wafer has more than one row.
  virtual std::uint32_t width() const { return core_count(); }
  // "tile 3", "DPU 0", "PE (1, 2)".
  virtual std::string core_name(std::uint32_t core) const = 0;
  // "worker 2", "tasklet 15", "microthread 3".
  virtual std::string thread_name(std::uint32_t thread) const = 0;
  virtual const Program& program(std::uint32_t core) const = 0;
  const Chip& chip() const { return *program(0).chip; }
  // The cycle at which the next launch starts: 0, unless the cores run on from one launch to the next.
  virtual Cycle cycle() const { return 0; }

  // Finds the data behind a name. By default that is the symbol of that name in the core's program.
  virtual std::optional<Placement> locate(std::uint32_t core, std::string_view name) const;
  // Where a host may put its buffers, with the default area first.
  virtual std::vector<FreeArea> free_areas() const { return {}; }
  // Lets faults speak of a host's buffer by name.
  virtual void name_memory(std::string /*name*/, Space, std::uint32_t /*address*/, std::uint32_t /*size*/) {}

  virtual void read(std::uint32_t core, Space space, std::uint32_t address,
                    std::span<std::uint8_t> out) const = 0;
  virtual void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) = 0;

  // Starts every core and runs until all have finished or one faults.
  virtual LaunchResult launch(const Launch& launch, const EngineOptions& options) = 0;

  // For the debugger, during an observer's call or after a launch.

  virtual std::vector<RegisterValue> registers(std::uint32_t /*core*/, std::uint32_t /*thread*/) const {
    return {};
  }
  // Sets the entry of `registers` that has this name. Throws Error for one that cannot be set.
  virtual void set_register(std::uint32_t core, std::uint32_t thread, const RegisterValue& value) = 0;
  // Where a thread stands before it executes the instruction at an address. That differs only within a
  // bundle.
  virtual std::uint32_t issue_address(std::uint32_t address) const { return address; }
  // The core's descriptor registers that hold something.
  virtual std::vector<DescriptorRegister> descriptor_registers(std::uint32_t /*core*/) const { return {}; }
  // Where the thread stands, then the calls that led there: at most `most` frames, but at least one. Empty
  // for a thread that has not started.
  virtual std::vector<CallFrame> call_frames(std::uint32_t /*core*/, std::uint32_t /*thread*/,
                                             std::size_t /*most*/) const {
    return {};
  }
  // The code addresses of all those frames.
  std::vector<std::uint32_t> backtrace(std::uint32_t core, std::uint32_t thread) const {
    return addresses_of(call_frames(core, thread, SIZE_MAX));
  }
  // The numbers that tell apart cores which share a program: on a wafer, what `peconst` reads.
  virtual std::span<const std::uint32_t> constants(std::uint32_t /*core*/) const { return {}; }
  // Lines about "locks", "queues", "routes", "tasks" or "waits". Empty for a topic that the machine does not
  // have.
  virtual std::string describe(std::uint32_t /*core*/, std::string_view /*topic*/) const { return {}; }

  // For --check: what would be wrong if the run ended now, such as wavelets that nobody has received.
  virtual Diagnostics check_end_of_run() const { return {}; }
};

// A wafer's size comes from its image, and `cores` is then ignored.
std::unique_ptr<Machine> make_machine(std::shared_ptr<const Image> image, std::uint32_t cores = 1);

// Throws Error unless the bytes lie within the chip's space.
void check_host_access(const Chip& chip, Space space, std::uint32_t address, std::size_t size);

}  // namespace tilevm
