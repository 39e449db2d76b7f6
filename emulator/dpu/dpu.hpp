#pragma once

// DPUs one by one, for a host library that loads and launches them in any grouping.

#include <memory>
#include <span>
#include <vector>

#include "tilevm/emulator/machine_part.hpp"
#include "tilevm/isa/dpu/chip.hpp"

namespace tilevm::dpu {

// An image with what the engines derive from it, shared by the DPUs that run it. Reuse one across loads, as
// it keeps the native code.
class Executable;
std::shared_ptr<const Executable> make_executable(std::shared_ptr<const Image> image);
const Program& program_of(const Executable& executable);

// What survives from one launch to the next.
struct DpuState;

class Dpu {
 public:
  // `number` is what messages call it.
  Dpu(const Chip& chip, std::uint32_t number);
  Dpu(Dpu&&) noexcept;
  ~Dpu();

  // Writes the program's sections and CLOCKS_PER_SEC, and frees every lock. The rest of memory keeps its
  // contents, and so does .mram.noinit. Throws Error for a program built for another chip.
  void load(std::shared_ptr<const Executable> executable);
  // Null before the first load.
  const Executable* executable() const;

  std::uint32_t number() const;
  std::span<std::uint8_t> wram() const;
  std::span<std::uint8_t> mram() const;
  // A host that writes through `wram` or `mram` calls this, so that the checkers know the bytes have a value.
  void note_written(Space space, std::uint32_t address, std::uint32_t size);

  // Starts tasklet 0 and runs until every tasklet has stopped. Different DPUs may run on different host
  // threads. `core` is what an observer will call this one.
  LaunchResult launch(const Launch& launch, const EngineOptions& options, std::uint32_t core = 0);
  // Whether the last launch ended in a fault, deadlock or limit.
  bool faulted() const;

  DpuState& state() const { return *state_; }

 private:
  std::unique_ptr<DpuState> state_;
};

// Loaded DPUs as the cores of one machine, whose launch spreads them over host threads. They must outlive it.
std::unique_ptr<MachinePart> make_machine(std::vector<Dpu*> dpus);

}  // namespace tilevm::dpu
