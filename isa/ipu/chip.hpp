#pragma once

// An IPU tile has one supervisor and six workers that take turns in a six-cycle round, so a worker never
// waits for a result and its time is a count of slots. Memory has no cache and no arbiter: two accesses that
// meet in one bank are a fault, not a stall.

#include "tilevm/isa/chip.hpp"
#include "tilevm/isa/core/values.hpp"
#include "tilevm/isa/ipu/exchange_timing.hpp"

namespace tilevm::ipu {

// Every real tile has this many. A changed one may have fewer, and then a shorter round.
inline constexpr std::uint32_t most_workers = 6;
// The engines let no instruction take more of a worker's slots than this.
inline constexpr std::uint32_t most_slots = 32;
inline constexpr std::uint32_t instruction_bytes = 4;
inline constexpr std::uint32_t bundle_bytes = 8;
inline constexpr std::uint32_t bank_bytes = 16 * 1024;
// The address bit that chooses between the two banks of an interleaved pair.
inline constexpr std::uint32_t interleave_bit = 1U << 3;

// The top of memory holds a stack for each context.
inline constexpr std::uint32_t worker_stack_bytes = 2 * 1024;
inline constexpr std::uint32_t supervisor_stack_bytes = 4 * 1024;

// Sixteen matrix units, in sets of eight, have four 64-bit weight registers each.
inline constexpr std::uint32_t matrix_units = 16;
inline constexpr std::uint32_t units_per_set = 8;
inline constexpr std::uint32_t weights_per_unit = 4;

enum class Generation : std::uint8_t { mk1 = 1, mk2 = 2, mk21 = 21 };

// How long an instruction keeps its worker.
enum class Latency : std::uint8_t {
  one_slot,
  divide,
  exponential,
  reciprocal_root,
  root,
  sigmoid,
  logarithm,
  half_function
};

struct Chip : tilevm::Chip {
  Generation generation = Generation::mk2;
  std::uint32_t workers = 0;
  // Where the two regions begin. Region 0 holds code or data. Region 1 holds data only, in pairs of banks
  // interleaved by address bit 3.
  std::uint32_t region0 = 0;
  std::uint32_t region1 = 0;
  std::uint32_t memory_end = 0;
  // The bits of a count that `rpt` keeps.
  std::uint32_t repeat_count_mask = 0;
  std::uint32_t matrix_sets = 0;

  // How far past the program counter instruction fetch reaches (Tile Vertex ISA 4.1.6.2).
  std::uint32_t worker_fetch_bytes = 16;
  std::uint32_t supervisor_fetch_bytes = 64;

  // chip.cpp says what these mean. `slots` is indexed by Latency.
  std::uint8_t slots[8] = {1};
  std::uint32_t split_fetch_slots = 0;
  std::uint32_t supervisor_result_cycles = 0;
  std::uint32_t supervisor_flush_cycles = 0;
  ExchangeTiming exchange;

  // The bits that say which bank an address of the memory is in. The address may be symbolic.
  constexpr auto bank_mask(auto address) const {
    constexpr std::uint32_t in_region0 = ~(bank_bytes - 1);
    constexpr std::uint32_t in_region1 = ~(2 * bank_bytes - 1) | interleave_bit;
    using core::compute;
    return core::select(compute<core::Below>(address, region1), in_region0, in_region1);
  }

  // Banks are numbered from the start of memory.
  constexpr std::uint32_t bank_of(std::uint32_t address) const {
    const std::uint32_t bits = address & bank_mask(address);
    const std::uint32_t place_in_pair = (bits & interleave_bit) != 0 ? 1 : 0;
    return (bits - region0) / bank_bytes + place_in_pair;
  }

  // Zero if two addresses of the memory, which may be symbolic, are in the same bank.
  constexpr auto bank_difference(auto first, auto second) const {
    const auto mask = bank_mask(first);
    return (first ^ second) & mask;
  }

  constexpr std::uint32_t weight_count() const { return matrix_sets * units_per_set * weights_per_unit; }
  // Where the stacks begin.
  constexpr std::uint32_t stacks() const {
    return memory_end - most_workers * worker_stack_bytes - supervisor_stack_bytes;
  }

  // Outside memory, so that no program jumps here except by returning to the host.
  constexpr std::uint32_t host_return_address() const { return region0 - instruction_bytes; }
};

inline const Chip& as_ipu(const tilevm::Chip& chip) { return static_cast<const Chip&>(chip); }

const MachineModel& machine_model();
const InstructionTable& instruction_table();

}  // namespace tilevm::ipu
