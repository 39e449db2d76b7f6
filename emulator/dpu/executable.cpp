#include "tilevm/emulator/dpu/executable.hpp"

#include "tilevm/emulator/dpu/lowering.hpp"
#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/emulator/profile/call_tree.hpp"
#include "tilevm/isa/dpu/operations.hpp"
#include "tilevm/isa/table.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm::dpu {
namespace {

// How many instructions compiled code may run past a limit.
constexpr std::uint32_t most_overrun = 64;

std::shared_ptr<const Image> for_dpu(std::shared_ptr<const Image> image) {
  if (image->chip->target != Target::dpu)
    fail({}, "this image is for the {}, not for a DPU", name_of(image->chip->target));
  return image;
}

bool uses(const Program& program, Opcode opcode) {
  return std::ranges::count(program.code, opcode, &Operation::opcode) != 0;
}

profile::Flow flow_of(const Operation& op) {
  using enum profile::Flow::Kind;
  if (op.opcode == opcode_of<Stop>) return {stop};
  const profile::Flow flow =
      op.opcode == opcode_of<CallSum> ? profile::Flow{call, op.d} : profile::core_flow_of(op);
  // The chip's own jump is a call that discards its return address.
  if (flow.kind != call || op.d != reg::discard) return flow;
  return op.opcode == opcode_of<core::Call> ? profile::Flow{jump} : profile::Flow{indirect_jump, op.a};
}

Word end_of_sections(const Program& program, Space space) {
  Word end = 0;
  for (const Section& section : program.sections)
    if (section.space == space) end = std::max(end, section.address + section.size);
  return static_cast<Word>(round_up(end, dma_granule));
}

jit::Outline outline_of(std::uint32_t instruction_count) {
  return {instruction_count, Executable::instruction_time, most_overrun * Executable::instruction_time};
}

}  // namespace

// UPMEM's linker names the WRAM heap only in a program that allocates, and a stripped one has no names.
FreeArea heap_of(const Program& program, Space space) {
  const Symbol* symbol = program.find_symbol(space == mram_space ? mram_heap_symbol : wram_heap_symbol);
  return {space == mram_space ? "mram" : "wram", space,
          symbol != nullptr ? symbol->address : end_of_sections(program, space),
          as_dpu(*program.chip).size_of(space)};
}

Executable::Executable(std::shared_ptr<const Image> image)
    : image_(for_dpu(std::move(image))),
      instruction_count_(image_->programs.at(0).code_base + program().code.size()),
      loads_code_(uses(program(), opcode_of<LoadCode>)),
      preempts_(uses(program(), opcode_of<ClearRunning>)),
      stack_guards_(program()),
      jit_(outline_of(instruction_count_), [this](jit::Tier) { return describe_for_jit(*this, false); }),
      checked_jit_(outline_of(instruction_count_),
                   [this](jit::Tier) { return describe_for_jit(*this, true); }) {
  code_.resize(program().code_base);
  code_.insert(code_.end(), program().code.begin(), program().code.end());
  code_.emplace_back();
  const InstructionTable& table = instruction_table();
  code_.push_back(table.forms()[table.forms_named("stop").front()].fixed);
}

const profile::CallTree& Executable::call_tree() const {
  const std::lock_guard lock(debug_mutex_);
  if (!call_tree_) call_tree_ = std::make_shared<profile::CallTree>(program(), flow_of);
  return *call_tree_;
}

SourceLocation Executable::source_of(std::uint32_t address) const {
  const std::lock_guard lock(debug_mutex_);
  if (!debug_info_) debug_info_.emplace(program());
  return debug_info_->source_of(address);
}

std::shared_ptr<const Executable> make_executable(std::shared_ptr<const Image> image) {
  return std::make_shared<const Executable>(std::move(image));
}

const Program& program_of(const Executable& executable) { return executable.program(); }

}  // namespace tilevm::dpu
