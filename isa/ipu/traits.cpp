// The IPU's answers to what shared code asks of a target; isa/targets.hpp has the questions.

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/disassembler.hpp"
#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/ipu/operands.hpp"
#include "tilevm/isa/ipu/operations.hpp"
#include "tilevm/isa/ipu/table.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm::ipu {
namespace {

class Traits final : public TargetTraits {
 public:
  const InstructionTable& instruction_table() const override { return ipu::instruction_table(); }

  const MachineModel& machine_model() const override { return ipu::machine_model(); }
  // A custom instruction is a worker's, issues in the main pipe, and reaches both files of registers.
  CustomSupport custom_support() const override {
    OperandKind registers{kinds().main.name, "a register, such as $m0 or $a0", kinds().main.names};
    registers.names.insert(registers.names.end(), kinds().aux.names.begin(), kinds().aux.names.end());
    const Form form{.fixed = {.opcode = opcode_of<core::Custom>}, .traits = trait::worker};
    return {form, registers, registers, most_slots * most_workers};
  }

  std::string_view source_ending() const override { return ".cpp"; }
  std::span<const std::string_view> assembly_signs() const override {
    static constexpr std::string_view signs[] = {"$m", "$a", "$lr", "$sp", "poplar/", "__IPU__"};
    return signs;
  }
  Definitions size_definitions(const tilevm::Chip&, std::optional<std::uint32_t>,
                               std::optional<std::uint64_t>) const override {
    return {};
  }

  bool has_layout() const override { return false; }
  std::string listing_of(const Image& image) const override { return disassemble(image.programs.at(0)); }

  bool has_fabric() const override { return false; }
  bool host_starts_threads() const override { return true; }
  bool all_threads_run_code() const override { return true; }
  std::string_view thread_noun() const override { return "worker"; }
  std::uint32_t threads_to_fill_pipeline(const tilevm::Chip& chip) const override {
    return as_ipu(chip).workers;
  }
  bool has_dma() const override { return false; }
  // A bundle has two instructions, and `ld2xst64pace` makes three accesses of 8 bytes.
  PeakRates peak_rates(const tilevm::Chip&) const override { return {2, 24}; }
};

}  // namespace

const TargetTraits& traits() {
  static constexpr Traits instance;
  return instance;
}

}  // namespace tilevm::ipu
