#pragma once

// One tile: its contexts, and the state that they share.

#include "tilevm/emulator/byte_ranges.hpp"
#include "tilevm/emulator/ipu/tile_memory.hpp"
#include "tilevm/emulator/observer.hpp"
#include "tilevm/isa/ipu/weights.hpp"

namespace tilevm::jit {
class Tally;
}

namespace tilevm::ipu {

class Checker;

// A register that holds an address keeps only these bits.
inline constexpr Word address_bits = 0xf'ffff;

// All that instructions can change, apart from memory. A checkpoint is a copy of this.
struct TileState {
  std::array<Context, most_workers + 1> contexts;
  Weights weights;
  // When each of the supervisor's registers becomes usable.
  std::array<Cycle, reg::count> result_ready_at{};
  // The *local consensus* is the AND of the workers' exit statuses. This is the cycle at which it turns
  // false.
  Cycle consensus_until = never;
  // The supervisor's control registers.
  Word weight_pointer = 0;
  Word initial_float_control = 0;
  Word initial_quarter_formats = 0;
  Word initial_quarter_scale = 0;
  Word debug_data = 0;
};

struct Tile : TileState {
  Tile(const Code& shared_code, const std::vector<Symbol>& host_buffers, std::uint32_t index);

  std::span<Context> workers() { return std::span(contexts).first(chip.workers); }
  std::span<const Context> workers() const { return std::span(contexts).first(chip.workers); }
  Context& supervisor() { return contexts[supervisor_id]; }

  // The lowest address of a context's stack. A worker's base is the top of its stack.
  Word stack_of(std::uint32_t context) const { return code.stacks().bottom_of(context); }

  // Begins a launch, with every context idle at cycle 0.
  void reset_time();
  // The worker issues in its turns from `cycle` on.
  void start_worker(Context& worker, Word entry, Word vertex_base, Cycle cycle);
  bool any_worker_active(Cycle cycle) const;

  // Whether a context may go on at `target`. If not, the instruction at `pc` has faulted.
  bool check_jump(Context& context, Word pc, Word target) const;

  // Control registers, for a context that is issuing at its `pc` and `ready_at`. A bad access faults.
  std::optional<Word> get_control(Context& context, Word index) const;
  void put_control(Context& context, Word index, Word value);

  TileMemory memory;
  const Code& code;
  const Chip& chip;
  // The tile's index in the machine that is running it, its number among all of its host's tiles, and what
  // $TILE_ID reads. They differ only in a graph (device.hpp) and in a MachinePart.
  std::uint32_t id;
  std::uint32_t number = id;
  Word id_on_chip = id;
  // The cycles of earlier launches, since the tile's cycle counter runs on from one launch to the next.
  Cycle earlier_cycles = 0;

  // For observers: what the current instruction has done.
  std::vector<Effect> effects;
  // For --check: the checker of the launch under way, and the memory that has a value.
  Checker* checker = nullptr;
  ByteRanges written;
  // For statistics: how often the launch under way has issued each group, by its index in the code.
  jit::Tally* tally = nullptr;
};

}  // namespace tilevm::ipu
