#include "tilevm/tests/ipu/random_accesses.hpp"

#include <algorithm>

#include "tilevm/support/text.hpp"

namespace tilevm::ipu::test {
namespace {

// A load or store of one item.
struct PlainAccess {
  const Form* form;
  Word bytes;
};

struct AccessForms {
  std::vector<PlainAccess> plain;
  std::vector<const Form*> paced, gathers;
};

// The size of an access, from the number of bits in its mnemonic: 8, 16, 32, 64 or 128.
Word item_bytes(std::string_view mnemonic) {
  mnemonic.remove_prefix(mnemonic.find_first_of("1368"));
  return parse_number<Word>(mnemonic.substr(0, mnemonic.find("step"))).value() / 8;
}

const OperandSlot* slot_of(const Form& form, Field field) {
  const auto slot = std::ranges::find(form.operands, field, &OperandSlot::field);
  return slot == form.operands.end() ? nullptr : &*slot;
}

// This gather keeps two deltas in a register, and their steps in another.
bool has_no_list(const Form& gather) { return gather.mnemonic == "ldb16b16"; }

const AccessForms& access_forms() {
  static const AccessForms all = [] {
    AccessForms forms;
    for (const Form& form : instruction_table().forms()) {
      if (!accesses_memory(form) || !has(form, trait::worker)) continue;
      if (form.mnemonic.ends_with("pace"))
        forms.paced.push_back(&form);
      else if (std::ranges::count(form.operands, "++", &OperandSlot::suffix) != 0)
        forms.gathers.push_back(&form);
      else
        // The table has five times as many loads as stores.
        forms.plain.insert(forms.plain.end(), form.mnemonic.starts_with("st") ? 3 : 1,
                           {&form, item_bytes(form.mnemonic)});
    }
    return forms;
  }();
  return all;
}

}  // namespace

DataLayout::DataLayout(Dice& dice, const Chip& chip, bool may_fault)
    : deltas(chip.region1 - 3 * bank_bytes), mailboxes(chip.stacks() - 1024) {
  // A pair of interleaved banks. Its middle is no boundary, but compiled code checks it as one.
  constexpr Word block = 2 * bank_bytes;
  const bool are_neighbours = may_fault && dice.one_in(2);
  const bool are_far_apart = !are_neighbours && chip.generation != Generation::mk1 && dice.one_in(2);
  for (Word index = 0; index < areas.size(); ++index) {
    const Word boundary = are_neighbours                ? chip.region1 + index * block
                          : are_far_apart && index != 0 ? chip.region1 + 2 * index * block
                                                        : chip.region1 + index * block - bank_bytes;
    areas[index] = boundary - 1024 * dice.below(most_workers) - 16 * (1 + dice.below(24));
  }
}

RandomAccesses::RandomAccesses(Dice& dice, const Chip& chip, const DataLayout& layout,
                               const RegisterRoles& roles, RandomInstructions& instructions,
                               ProgramBuilder& out, bool may_fault)
    : dice_(dice),
      chip_(chip),
      roles_(roles),
      instructions_(instructions),
      out_(out),
      layout_(layout),
      may_fault_(may_fault),
      shared_in_16_(dice.pick<Word>({0, 1, 4, 8, 16})) {}

void RandomAccesses::aim() {
  using enum Mode;
  mode_ = out_.is_supervisor()
              ? indexed
              : dice_.pick({indexed, indexed, paced, paced, paced, paced_in_place, gathering});
  if (mode_ == paced || mode_ == paced_in_place) aim_packed_addresses();
  if (mode_ == indexed) out_.add("add m, m, i16", {roles_.stride, reg::mzero, dice_.below(8) - 1});
  if (mode_ == gathering) aim_gather();
  units_[0] = mode_ == gathering ? 8 : dice_.pick<Word>({4, 8, 8});
  units_[1] = dice_.pick<Word>({1, 2, 4, 8, 16});
  aim_pointer(roles_.pointers[0], dice_.pick(layout_.areas), units_[0]);
  const bool needs_region1 = units_[1] > sizeof(Pair) && !may_fault_;
  aim_pointer(roles_.pointers[1], layout_.areas[needs_region1 ? 1 + dice_.below(3) : dice_.below(4)],
              units_[1]);
}

void RandomAccesses::aim_pointer(Word pointer, Word area, Word unit) {
  Word address = area + unit * dice_.below(8);
  if (may_fault_ && dice_.one_in(24)) address = troubled_address(address);
  out_.add_constant(pointer, address);
  const Word spacing = draw_spacing(unit);
  const Word scratch = roles_.data[0];
  if (spacing == 0)  // A bin of a histogram, or one place for all.
    out_.add("and m, m, u12", {scratch, dice_.pick(roles_.data), dice_.pick<Word>({0, 7, 31}) * unit});
  else
    out_.add("mul m, m, s16", {scratch, reg::vertex_base, spacing / 4});
  out_.add("add m, m, m", {pointer, pointer, scratch});
}

// The bytes from one worker's pointer to the next one's.
Word RandomAccesses::draw_spacing(Word unit) {
  if (dice_.below(16) >= shared_in_16_) return DataLayout::bytes_in_area / most_workers;
  return std::max<Word>(unit, 4) * dice_.pick<Word>({0, 0, 1, 1, 2, 3, 8, 20});
}

Word RandomAccesses::troubled_address(Word address) {
  const Word distance = 16 * dice_.below(32);
  return dice_.pick<Word>({address + dice_.below(8), address + 2 * bank_bytes, chip_.memory_end - distance,
                           chip_.memory_end - DataLayout::bytes_in_area + 512, chip_.region1 - distance,
                           chip_.region1 + distance, chip_.region0 + bank_bytes + distance,
                           chip_.region0 + bank_bytes - distance, chip_.region0 + distance, distance,
                           address | 1U << (20 + dice_.below(12))});
}

void RandomAccesses::aim_packed_addresses() {
  const Word first = roles_.pointers[0];
  const Word second = roles_.pointers[1];
  const Word third = roles_.stride;
  // The second address must be in region 1, which excludes area 0.
  const Word second_area = 1 + dice_.below(3);
  const Word first_area = (second_area + 1 + dice_.below(2)) % 4;
  const Word third_area = may_fault_ && dice_.one_in(4) ? dice_.below(4) : (second_area + 3) % 4;
  if (mode_ == Mode::paced_in_place && first_area == 0) mode_ = Mode::paced;

  aim_pointer(first, layout_.areas[first_area], sizeof(Pair));
  aim_pointer(second, layout_.areas[second_area], sizeof(Pair));
  if (mode_ == Mode::paced_in_place)
    out_.add("add m, m, i16", {third, first, 16 * dice_.below(4) - 24});
  else
    aim_pointer(third, layout_.areas[third_area], sizeof(Pair));
  out_.add("tapack mm, m, m, m", {roles_.packed, first, second, third});

  // In place, even strides keep the load and the store in the two banks of an interleaved pair.
  // The register holds three strides of 10 bits, below two spare bits.
  Word strides = dice_.below(4);
  for (int field = 0; field < 3; ++field) {
    const int stride =
        mode_ == Mode::paced_in_place ? dice_.pick({0, 2, 2, 6, -2}) : dice_.pick({0, 1, 2, 3, 6, 6, -1, -2});
    strides = strides << 10 | ((may_fault_ && dice_.one_in(16) ? dice_.word() : stride) & 0x3ff);
  }
  out_.add_constant(roles_.stride, strides);
  second_load_ = dice_.pick<std::string_view>({"ld2x", "ld2x", "ld64a32", "ld64b16"});
}

void RandomAccesses::aim_gather() {
  gather_ = dice_.pick(access_forms().gathers);
  if (has_no_list(*gather_)) {
    out_.add_constant(roles_.packed, 2 * bank_bytes << 16 | 2 * dice_.below(4));
    out_.add_constant(roles_.packed + 1, dice_.word());
  } else {
    out_.add_constant(roles_.packed, layout_.deltas + 8 * dice_.below(16));
    // Two small 16-bit deltas, each a multiple of 8.
    out_.add_constant(roles_.packed + 1, dice_.word() & 0x0038'0038);
  }
}

Operation RandomAccesses::draw() {
  for (;;) {
    const bool is_plain = mode_ == Mode::indexed || dice_.one_in(6);
    const Operation op = is_plain ? draw_plain() : mode_ == Mode::gathering ? draw_gather() : draw_paced();
    if (!footprint_of(op).writes_twice && first_generation_with(op) <= chip_.generation) return op;
  }
}

Operation RandomAccesses::draw_plain() {
  for (;;) {
    const auto [form, bytes] = dice_.pick(access_forms().plain);
    const Word which = dice_.below(2);
    const Word items_per_unit = units_[which] / bytes;
    const bool steps = form->mnemonic.ends_with("step");
    const bool takes_register = slot_of(*form, Field::c) != nullptr;
    if (items_per_unit == 0 || (out_.is_supervisor() && !has(*form, trait::supervisor))) continue;
    if (takes_register && (mode_ != Mode::indexed || (steps && items_per_unit != 1))) continue;

    Operation op = instructions_.with_any_operands(*form);
    const bool through_delta = steps || (slot_of(*form, Field::b) != nullptr && dice_.one_in(2));
    op.a = through_delta ? reg::mzero : roles_.pointers[which];
    op.b = through_delta ? roles_.pointers[which] : reg::mzero;
    if (through_delta && slot_of(*form, Field::a) != nullptr && bytes <= sizeof(Word) && dice_.one_in(8))
      op.a = reg::vertex_base;
    if (takes_register)
      op.c = roles_.stride;
    else
      op.imm = steps ? items_per_unit * dice_.pick({1, 1, 1, 0, 2, 6, -1}) : dice_.below(8);
    return op;
  }
}

Operation RandomAccesses::draw_paced() {
  for (;;) {
    const Form& form = *dice_.pick(access_forms().paced);
    const bool loads_second = form.mnemonic != "st64pace" && form.mnemonic != "ldst64pace";
    if (loads_second && !form.mnemonic.starts_with(second_load_)) continue;
    Operation op = instructions_.with_any_operands(form);
    op.a = roles_.packed;
    op.b = dice_.one_in(8) ? reg::mzero : roles_.stride;
    // A selector of 0 would step by one item, and so change banks.
    const Word odd_selectors = 0b01'01'01 & form.operands.back().kind->numbers->max;
    if (mode_ == Mode::paced_in_place && !(may_fault_ && dice_.one_in(8))) op.imm |= odd_selectors;
    return op;
  }
}

Operation RandomAccesses::draw_gather() {
  Operation op = instructions_.with_any_operands(*gather_);
  op.a = roles_.packed;
  op.b = roles_.pointers[0];
  op.c = roles_.packed + 1;
  if (has_no_list(*gather_)) std::swap(op.a, op.b);
  return op;
}

}  // namespace tilevm::ipu::test
