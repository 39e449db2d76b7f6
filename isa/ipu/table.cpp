#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/ipu/rows.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::ipu {
namespace {

const std::vector<Row>& all_rows() {
  static const std::vector<Row>& rows = *new auto([] {
    Rows made;
    add_main_rows(made);
    add_float_rows(made);
    return made.take();
  }());
  return rows;
}

// Adds to a listing's line the braces and directives that give the operation its marks when it is assembled.
std::string show_marks(const Operation& previous, const Operation& op, std::string text) {
  const bool starts = previous.form == no_form;
  if (opens_bundle(op)) text = "{ " + text;
  if (!starts && opens_bundle(previous)) return "  " + text + " }";

  const auto gains = [&](std::uint8_t marks) {
    return (op.marks & marks) != 0 && (starts || (previous.marks & marks) == 0);
  };
  if (starts || ((previous.marks ^ op.marks) & mark::supervisor) != 0)
    text = ((op.marks & mark::supervisor) != 0 ? ".supervisor\n\t" : ".worker\n\t") + text;
  if (gains(mark::unchecked))
    text = ".allow_invalid_repeat\n\t.allow_invalid_operands\n\t.warn_on_invalid_bundles\n\t" + text;
  return text;
}

Footprint footprint_of_custom(const Operation& op) {
  const CustomInstruction& custom = custom_instruction(op.form);
  Footprint footprint;
  for (std::size_t index = 0; index < custom.roles.size(); ++index) {
    const std::uint32_t number = get(op, custom.form.operands[index].field);
    if (reads_register(custom.roles[index])) footprint.reads |= 1U << number;
    if (writes_register(custom.roles[index])) footprint.writes |= 1U << number;
  }
  return footprint;
}

}  // namespace

Row& Row::with(std::uint32_t traits) {
  form.traits |= traits;
  return *this;
}

Row& Row::fixing(Field field, std::uint32_t value) {
  set(form.fixed, field, value);
  return *this;
}

Row& Rows::add(Opcode opcode, std::string_view mnemonic, std::initializer_list<Slot> slots,
               std::string_view summary) {
  Row& row = rows_.emplace_back();
  row.slots = slots;
  row.form = {std::string(mnemonic),
              {},
              {.opcode = opcode, .a = reg::mzero, .b = reg::mzero, .c = reg::mzero},
              traits_,
              summary};
  for (const Slot& slot : slots) {
    row.form.operands.push_back({&(kinds().*slot.kind), slot.field, slot.suffix});
    set(row.form.fixed, slot.field, 0);
  }
  return row;
}

const InstructionTable& instruction_table() {
  static const InstructionTable& table = *[] {
    std::vector<Form> forms;
    for (const Row& row : all_rows()) forms.push_back(row.form);
    return new InstructionTable(Target::ipu, std::move(forms), instruction_bytes, show_marks);
  }();
  return table;
}

Generation first_generation_with(const Operation& op) {
  const Form& form = instruction_table().form_of(op);
  const bool float_control =
      op.opcode == opcode_of<Aux<GetFloatControl>> || op.opcode == opcode_of<Aux<PutFloatControl>>;
  const bool rotates_chain = op.opcode == opcode_of<Aux<GetAndInitialiseSingles>> ||
                             op.opcode == opcode_of<Aux<GetAndInitialiseHalves>>;
  if (has(form, trait::since_mk21) ||
      (float_control && op.imm >= static_cast<Word>(FloatControl::quarter_formats)))
    return Generation::mk21;
  // Bit 1 of `gina`'s immediate picks the second set of matrix units, which Mk1 lacks.
  return has(form, trait::since_mk2) || (rotates_chain && (op.imm & 2) != 0) ? Generation::mk2
                                                                             : Generation::mk1;
}

std::uint32_t slots_of(const Form& form, const Chip& chip) {
  if (!is_custom(form.fixed)) return chip.slots[form.traits >> trait::latency_shift];
  const CustomInstruction& custom = custom_instruction(form.fixed.form);
  if (custom.cycles > most_slots * chip.workers)
    fail({custom.file}, "'{}' cannot take {} cycles: that is more than {} of a worker's slots", form.mnemonic,
         custom.cycles, most_slots);
  return (custom.cycles + chip.workers - 1) / chip.workers;
}

Footprint footprint_of(const Operation& op) {
  if (is_custom(op)) return footprint_of_custom(op);
  Footprint footprint;
  for (const Slot& slot : all_rows()[op.form].slots) {
    const std::uint32_t count = (kinds().*slot.kind).registers;
    if (count == 0) continue;
    const std::uint32_t registers = ((1U << count) - 1) << get(op, slot.field);
    if ((slot.role & Slot::read) != 0) footprint.reads |= registers;
    if ((slot.role & Slot::written) == 0) continue;
    footprint.writes_twice |= (footprint.writes & registers & reg::aux_file) != 0;
    footprint.writes |= registers;
  }
  return footprint;
}

}  // namespace tilevm::ipu
