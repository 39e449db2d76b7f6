#include "tilevm/emulator/dpu/iram.hpp"

#include "tilevm/emulator/dpu/state.hpp"

namespace tilevm::dpu {
namespace {

// The present program, with its code from address 0 and room for at least `instructions`.
Program editable_program(const DpuState& dpu, std::uint32_t instructions) {
  Program program{.chip = &dpu.chip, .entry = 0};
  if (dpu.executable) {
    program = dpu.executable->program();
    program.code_base = 0;
    program.code.clear();
    for (std::uint32_t address = 0; address < dpu.executable->instruction_count(); ++address)
      program.code.push_back(dpu.executable->operation_at(address));
  }
  if (program.code.size() < instructions) program.code.resize(instructions);
  return program;
}

std::shared_ptr<Executable> executable_of(Program program) {
  const auto image = std::make_shared<Image>();
  image->chip = image->programs.emplace_back(std::move(program)).chip;
  return std::make_shared<Executable>(image);
}

InstructionWord word_at(const DpuState& dpu, std::uint32_t address) {
  if (!dpu.executable || address >= dpu.executable->instruction_count()) return 0;
  return word_of(dpu.executable->operation_at(address));
}

}  // namespace

void read_iram(const Dpu& dpu, std::uint32_t first, std::span<InstructionWord> words) {
  const Executable* executable = dpu.executable();
  for (InstructionWord& word : words) {
    if (executable != nullptr && is_custom(executable->operation_at(first)))
      fail({}, "cannot read IRAM at {}: a custom instruction has no encoding", first);
    word = word_at(dpu.state(), first++);
  }
}

void write_iram(Dpu& dpu, std::uint32_t first, std::span<const InstructionWord> words) {
  DpuState& state = dpu.state();
  std::optional<Program> program;
  for (std::uint32_t index = 0; index < words.size(); ++index) {
    if (words[index] == word_at(state, first + index)) continue;
    if (!program) program = editable_program(state, first + words.size());
    program->code[first + index] = operation_of(words[index]);
  }
  if (program) state.executable = executable_of(std::move(*program));
}

void make_code_writable(DpuState& dpu) {
  if (dpu.own_executable == dpu.executable) return;
  dpu.executable = dpu.own_executable = executable_of(editable_program(dpu, dpu.chip.size_of(iram_space)));
}

}  // namespace tilevm::dpu
