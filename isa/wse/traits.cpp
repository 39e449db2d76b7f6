// The wafer's answers to what shared code asks of a target; isa/targets.hpp has the questions.

#include <algorithm>

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/isa/wse/chip.hpp"
#include "tilevm/isa/wse/listing.hpp"
#include "tilevm/isa/wse/operations.hpp"

namespace tilevm::wse {
namespace {

class Traits final : public TargetTraits {
 public:
  const InstructionTable& instruction_table() const override { return wse::instruction_table(); }

  const MachineModel& machine_model() const override { return wse::machine_model(); }
  CustomSupport custom_support() const override {
    OperandKind writable{{}, "a register, r0 to r23"};
    for (std::uint32_t number = 0; number < reg::general_count; ++number)
      writable.names.push_back({reg::name(number), number});
    OperandKind readable{{}, "a register, r0 to r23 or zero", writable.names};
    readable.names.push_back({"zero", reg::zero});
    const Form form{.fixed = {.opcode = opcode_of<core::Custom>, .d = reg::discard, .e = reg::discard},
                    .traits = static_cast<std::uint32_t>(Unit::custom)};
    return {form, readable, writable, 1000};
  }

  std::string_view source_ending() const override { return ".csl"; }
  std::span<const std::string_view> assembly_signs() const override {
    static constexpr std::string_view signs[] = {".wafer"};
    return signs;
  }
  Definitions size_definitions(const tilevm::Chip&, std::optional<std::uint32_t> cores,
                               std::optional<std::uint64_t>) const override {
    if (!cores) return {};
    return {{"cores", std::to_string(*cores)}};
  }

  bool has_layout() const override { return true; }
  std::string listing_of(const Image& image) const override { return disassemble_wafer(image); }

  bool has_fabric() const override { return true; }
  bool host_starts_threads() const override { return false; }
  bool all_threads_run_code() const override { return false; }
  std::string_view thread_noun() const override { return "microthread"; }
  std::uint32_t threads_to_fill_pipeline(const tilevm::Chip&) const override { return 1; }
  bool has_dma() const override { return false; }
  // An operation is an element. The vector unit reads two operands and writes one.
  PeakRates peak_rates(const tilevm::Chip& any) const override {
    const Chip& chip = as_wse(any);
    return {1.0 * std::ranges::max(chip.simd_widths),
            3.0 * std::max(+chip.simd_bytes, 4 * chip.multiply_lanes)};
  }
};

}  // namespace

const TargetTraits& traits() {
  static constexpr Traits instance;
  return instance;
}

}  // namespace tilevm::wse
