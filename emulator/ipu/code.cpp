#include "tilevm/emulator/ipu/code.hpp"

#include "tilevm/isa/ipu/operations.hpp"

namespace tilevm::ipu {
namespace {

// Besides the loads, a write to $CR can change the weights, by clearing them.
bool changes_weights(const Operation& op) {
  return op.opcode == opcode_of<LoadWeights<Pair>> || op.opcode == opcode_of<LoadWeights<Quad>> ||
         (op.opcode == opcode_of<PutControl> && op.imm == static_cast<Word>(SupervisorControl::control));
}

Group solo_group(const Operation& op, const Chip& chip) {
  const Form& form = instruction_table().form_of(op);
  const Footprint footprint = footprint_of(op);
  const bool legal = first_generation_with(op) <= chip.generation && !footprint.writes_twice;
  // `get` and `put` have a row in the table for each kind of context's register names, but the chip has one
  // instruction, which any context may issue.
  const bool anywhere = op.opcode == opcode_of<GetControl> || op.opcode == opcode_of<PutControl>;
  return {.operations = &op,
          .size = 1,
          .slots = static_cast<std::uint8_t>(slots_of(form, chip)),
          .in_worker = legal && (anywhere || has(form, trait::worker)),
          .in_supervisor = legal && (anywhere || has(form, trait::supervisor)),
          .flushes = has(form, trait::flushes),
          .is_sync = op.opcode == opcode_of<Sync>,
          .starts_workers = op.opcode == opcode_of<Run> || op.opcode == opcode_of<RunAll>,
          .changes_weights = changes_weights(op),
          .footprint = footprint};
}

Group bundle_of(const Group& main, const Group& aux, Word address, const Chip& chip) {
  const Form& first = instruction_table().form_of(*main.operations);
  const Form& second = instruction_table().form_of(*aux.operations);
  const bool legal = main.in_worker && aux.in_worker && !has(first, trait::aux | trait::solo) &&
                     has(second, trait::aux) &&
                     (main.footprint.writes & aux.footprint.writes & reg::writable) == 0;
  constexpr std::uint32_t breaks_loops = trait::control | trait::system;
  return {
      .operations = main.operations,
      .size = 2,
      .slots = std::max(main.slots, aux.slots),
      .landing_slots = static_cast<std::uint8_t>(address % bundle_bytes != 0 ? chip.split_fetch_slots : 0),
      .in_worker = legal,
      .in_repeat = legal && !has(first, breaks_loops) && !has(second, breaks_loops),
      .footprint = main.footprint};
}

}  // namespace

Code::Code(const Program& program) : program_(program), groups_(program.code.size() + 1) {
  const Chip& chip = as_ipu(*program.chip);
  if (const Symbol* logs = program.find_symbol("__print_logs");
      logs != nullptr && logs->address >= chip.region0 &&
      std::uint64_t{logs->address} + logs->size <= chip.memory_end)
    print_logs_ = logs;
  for (std::size_t index = 0; index < program.code.size(); ++index)
    if (program.code[index].form != no_form) groups_[index] = solo_group(program.code[index], chip);

  for (Word address = begin(); address < end(); address += instruction_bytes) {
    Group& group = groups_[index_of(address)];
    if (group.size == 0 || !opens_bundle(*group.operations)) continue;
    const Group& partner = at(address + instruction_bytes);
    group = partner.size == 0 ? Group{} : bundle_of(group, partner, address, chip);
  }
}

Word Code::end_of_fetched_banks() const {
  const Chip& chip = as_ipu(*program_.chip);
  if (program_.code.empty()) return chip.region0;
  return std::min<Word>(round_up(end() + chip.supervisor_fetch_bytes, bank_bytes), chip.region1);
}

}  // namespace tilevm::ipu
