#pragma once

// The registry of targets. Shared code asks it for a trait, and never which target it has. Each target states
// its traits in isa/<target>/traits.cpp, where a trait that is left out does not compile.

#include <optional>
#include <string>

#include "tilevm/isa/chip.hpp"
#include "tilevm/support/bytes.hpp"

namespace tilevm {

struct CustomSupport;
struct Image;
struct Program;

// The most that one core can do in a cycle, for a roofline. The bytes are those of its largest memory.
struct PeakRates {
  double operations = 0;
  double bytes = 0;
};

class TargetTraits {
 public:
  virtual const InstructionTable& instruction_table() const = 0;

  // Changing the machine

  virtual const MachineModel& machine_model() const = 0;
  virtual CustomSupport custom_support() const = 0;
  // Puts a custom instruction in the place of each call of the function at an address. Throws Error if the
  // target or the instruction does not allow that.
  virtual void replace_calls(Program& program, std::uint32_t function, const CustomInstruction& by) const;

  // Building

  // The ending of sources in the language that is compiled for this target. Empty if there is none.
  virtual std::string_view source_ending() const = 0;
  // Text that appears only in this target's assembly, by which a source's target is inferred.
  virtual std::span<const std::string_view> assembly_signs() const = 0;
  // The macros or parameters, with their values, that tell a program how many cores and threads a run wants.
  using Definitions = std::vector<std::pair<std::string, std::string>>;
  virtual Definitions size_definitions(const Chip& chip, std::optional<std::uint32_t> cores,
                                       std::optional<std::uint64_t> threads) const = 0;

  // Images

  // Whether an image has a layout, which decides how many cores there are and which program each runs.
  // Otherwise it has one program, for as many cores as the host wants.
  virtual bool has_layout() const = 0;
  // The image as assembly text.
  virtual std::string listing_of(const Image& image) const = 0;
  // For executables from the vendor's own compiler. Only a file that `is_vendor_binary` is read.
  virtual bool is_vendor_binary(ByteView /*bytes*/) const { return false; }
  virtual Program read_vendor_binary(ByteView bytes) const;

  // Running

  // Whether the cores are joined by a fabric. They then share one clock, advance together, and run on from
  // one launch to the next. Other cores run one after another, and each launch starts them at cycle 0.
  virtual bool has_fabric() const = 0;
  // Whether the host chooses how many threads start, as Launch::workers.
  virtual bool host_starts_threads() const = 0;
  // Whether every thread runs instructions. Otherwise only thread 0 does, and the rest move vectors for it.
  virtual bool all_threads_run_code() const = 0;
  // What the target calls a thread, such as "worker" or "tasklet".
  virtual std::string_view thread_noun() const = 0;
  // How many threads must be running for a core to issue an instruction in every cycle.
  virtual std::uint32_t threads_to_fill_pipeline(const Chip& chip) const = 0;
  // Whether a core has a second, larger memory, which it reaches by DMA. That is then its space 1.
  virtual bool has_dma() const = 0;
  virtual PeakRates peak_rates(const Chip& chip) const = 0;

 protected:
  ~TargetTraits() = default;
};

const TargetTraits& traits_of(Target target);
inline const TargetTraits& traits_of(const Chip& chip) { return traits_of(chip.target); }

namespace ipu {
const TargetTraits& traits();
}

namespace dpu {
const TargetTraits& traits();
}

namespace wse {
const TargetTraits& traits();
}

}  // namespace tilevm
