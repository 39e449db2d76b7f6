#pragma once

// What the IPU's rows say beyond the common Form.

#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/table.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm::ipu {

// Form::traits.
namespace trait {
inline constexpr std::uint32_t worker = 1 << 0;
inline constexpr std::uint32_t supervisor = 1 << 1;
// Issues in the auxiliary pipe, as the second of a bundle.
inline constexpr std::uint32_t aux = 1 << 2;
// Branches and exits, and accesses to control registers. Neither may be in the body of a `rpt`.
inline constexpr std::uint32_t control = 1 << 3;
inline constexpr std::uint32_t system = 1 << 4;
inline constexpr std::uint32_t since_mk2 = 1 << 5;
inline constexpr std::uint32_t since_mk21 = 1 << 6;
// Another spelling of an instruction that has its own row.
inline constexpr std::uint32_t alias = 1 << 7;
// The instruction empties the supervisor's pipeline.
inline constexpr std::uint32_t flushes = 1 << 8;
// The instruction cannot be part of a bundle.
inline constexpr std::uint32_t solo = 1 << 9;
// The row's Latency lies in the bits from this one up.
inline constexpr std::uint32_t latency_shift = 12;

constexpr std::uint32_t takes(Latency latency) {
  return static_cast<std::uint32_t>(latency) << latency_shift;
}
}  // namespace trait

// Operation::marks.
namespace mark {
inline constexpr std::uint8_t opens_bundle = 1;
// Assembled under `.supervisor`.
inline constexpr std::uint8_t supervisor = 2;
// Assembled under the directives that relax the assembler's checks.
inline constexpr std::uint8_t unchecked = 4;
}  // namespace mark

inline bool has(const Form& form, std::uint32_t traits) { return (form.traits & traits) != 0; }
inline bool opens_bundle(const Operation& op) { return (op.marks & mark::opens_bundle) != 0; }
// Throws Error for a custom instruction that would take more than `most_slots`.
std::uint32_t slots_of(const Form& form, const Chip& chip);

// The first chip that has an instruction. For `gina`, `uget` and `uput` that depends on the immediate.
Generation first_generation_with(const Operation& op);

// A bit for each register that an operation names, the constant ones included.
struct Footprint {
  std::uint32_t reads = 0;
  std::uint32_t writes = 0;
  // Whether its own destinations overlap in the auxiliary file.
  bool writes_twice = false;
};

Footprint footprint_of(const Operation& op);

// The instruction reference, as Markdown.
std::string instruction_reference();

}  // namespace tilevm::ipu
