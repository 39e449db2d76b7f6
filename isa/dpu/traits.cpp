// The DPU's answers to what shared code asks of a target; isa/targets.hpp has the questions.

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/disassembler.hpp"
#include "tilevm/isa/dpu/chip.hpp"
#include "tilevm/isa/dpu/operands.hpp"
#include "tilevm/isa/dpu/operations.hpp"
#include "tilevm/isa/dpu/vendor_binary.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::dpu {
namespace {

class Traits final : public TargetTraits {
 public:
  const InstructionTable& instruction_table() const override { return dpu::instruction_table(); }

  const MachineModel& machine_model() const override { return dpu::machine_model(); }
  CustomSupport custom_support() const override {
    const Operation fixed{.opcode = opcode_of<Custom>, .d = reg::discard, .e = reg::discard};
    return {{.fixed = fixed}, operand_kinds().any_register, operand_kinds().work_register, 100'000};
  }

  // The calling convention has arguments from r0 up, and results too.
  void replace_calls(Program& program, std::uint32_t function, const CustomInstruction& by) const override {
    Operation replacement = by.form.fixed;
    std::uint32_t inputs = 0;
    std::uint32_t results = 0;
    for (std::size_t index = 0; index < by.roles.size(); ++index) {
      const CustomRole role = by.roles[index];
      if (role != CustomRole::in && role != CustomRole::out)
        fail({by.file}, "to replace calls of {}, '{}' must have only the operands 'in' and 'out'",
             by.replaces, by.form.mnemonic);
      set(replacement, by.form.operands[index].field, role == CustomRole::in ? inputs++ : results++);
    }
    if ((by.replaces == "__udiv32" || by.replaces == "__div32") && results != 2)
      fail({by.file}, "to replace calls of {}, '{}' must give the quotient and then the remainder",
           by.replaces, by.form.mnemonic);
    for (Operation& op : program.code)
      if (op.opcode == opcode_of<core::Call> && op.d == reg::return_address && op.target == function)
        op = replacement;
  }

  std::string_view source_ending() const override { return ".c"; }
  std::span<const std::string_view> assembly_signs() const override { return {}; }
  Definitions size_definitions(const tilevm::Chip& chip, std::optional<std::uint32_t>,
                               std::optional<std::uint64_t> threads) const override {
    if (!threads) return {};
    return {{"NR_TASKLETS", std::to_string(std::min<std::uint64_t>(*threads, as_dpu(chip).tasklets))}};
  }

  bool has_layout() const override { return false; }
  std::string listing_of(const Image& image) const override { return disassemble(image.programs.at(0)); }
  bool is_vendor_binary(ByteView bytes) const override { return is_vendor_file(bytes); }
  Program read_vendor_binary(ByteView bytes) const override { return dpu::read_vendor_binary(bytes); }

  bool has_fabric() const override { return false; }
  bool host_starts_threads() const override { return false; }
  bool all_threads_run_code() const override { return true; }
  std::string_view thread_noun() const override { return "tasklet"; }
  std::uint32_t threads_to_fill_pipeline(const tilevm::Chip& chip) const override {
    return as_dpu(chip).revolver_cycles;
  }
  bool has_dma() const override { return true; }
  PeakRates peak_rates(const tilevm::Chip& any) const override {
    const Chip& chip = as_dpu(any);
    const double fitted =
        static_cast<double>(largest_transfer) / chip.cycles_of_transfer(largest_transfer).busy;
    return {1, chip.dram.is_enabled ? chip.dram.megabytes_per_second * 1e6 / chip.clock_hz : fitted};
  }
};

}  // namespace

const TargetTraits& traits() {
  static constexpr Traits instance;
  return instance;
}

}  // namespace tilevm::dpu
