#include "tilevm/emulator/wse/state/scalar_timing.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "tilevm/isa/table.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/isa/wse/chip.hpp"
#include "tilevm/isa/wse/operations.hpp"

namespace tilevm::wse {
namespace {

const Form* form_of(const Operation& op) {
  return op.form == no_form ? nullptr : &table_of(Target::wse).form_of(op);
}

Unit unit_of(const Operation& op) {
  return op.form == no_form ? Unit::integer : static_cast<Unit>(form_of(op)->traits);
}

// Visits the values of the operands of one kind, named as in isa/wse/table.cpp: "r" is a source register, and
// "rd" a destination.
void for_each_operand(const Operation& op, std::string_view kind, auto visit) {
  if (op.form == no_form) return;
  if (is_custom(op)) {
    const CustomInstruction& custom = custom_instruction(op.form);
    for (std::size_t index = 0; index < custom.roles.size(); ++index)
      if (kind == "r" ? reads_register(custom.roles[index])
                      : kind == "rd" && writes_register(custom.roles[index]))
        visit(get(op, custom.form.operands[index].field));
    return;
  }
  for (const OperandSlot& operand : form_of(op)->operands)
    if (operand.kind->name == kind) visit(get(op, operand.field));
}

bool accesses_memory(const Operation& op) {
  return op.opcode != opcode_of<System> && (unit_of(op) == Unit::load || unit_of(op) == Unit::store);
}

// Globals and the stack are addressed directly.
bool is_direct_base(std::uint8_t number) { return number == reg::zero || number == reg::stack_pointer; }

bool is_indexed(const Operation& op) { return accesses_memory(op) && !is_direct_base(op.a); }

// Issues the instructions of one basic block.
class Pipeline {
 public:
  explicit Pipeline(const ScalarCosts& costs) : costs_(&costs) {}

  // Returns the instruction's cycles. In a loop that the PE repeats itself, DSRs make the addresses.
  unsigned issue(const Operation& op, bool is_repeated) {
    const unsigned begin = now_;
    if (is_indexed(op) && !is_repeated && find_access(op) == nullptr) now_ += costs_->address_arithmetic;
    wait_for_sources(op);
    const unsigned issued = now_;
    now_ += own_cycles(op);
    note_results(op, issued);
    previous_ = op;
    return now_ - begin;
  }

 private:
  // An address that the block has used, and when a load from it can issue.
  struct UsedAddress {
    std::uint8_t base;
    Word offset;
    unsigned loadable_at = 0;
  };

  // The real PE has registers for only so many addresses.
  static constexpr std::size_t addresses_kept = 8;

  UsedAddress* find_access(const Operation& op) {
    const auto found = std::ranges::find_if(
        addresses_, [&](const UsedAddress& used) { return used.base == op.a && used.offset == op.imm; });
    return found != addresses_.end() ? &*found : nullptr;
  }

  void wait_for_sources(const Operation& op) {
    for_each_operand(op, "r", [&](Word number) { now_ = std::max(now_, usable_at_[number]); });
    if (const UsedAddress* used = find_access(op); used != nullptr && unit_of(op) == Unit::load)
      now_ = std::max(now_, used->loadable_at);
    if (unit_of(op) == Unit::vector) now_ = std::max(now_, dsrs_usable_at_);
  }

  // The vendor's compiler gives a destination and a first source one DSR if they are the same DSD.
  bool shares_dsr(const Operation& op) const {
    constexpr unsigned dest = 0, src0 = 1;
    const bool both_load_dsrs = unit_of(op) == Unit::descriptor && unit_of(previous_) == Unit::descriptor;
    return both_load_dsrs && previous_.e == dest && op.e == src0 && op.a == previous_.a &&
           op.imm == previous_.imm;
  }

  unsigned own_cycles(const Operation& op) const {
    switch (unit_of(op)) {
      case Unit::divider: return costs_->integer_division;
      case Unit::float_divider: return costs_->float_division;
      case Unit::root: return costs_->square_root;
      case Unit::custom: return custom_instruction(op.form).cycles;
      case Unit::jump: return costs_->jump;
      case Unit::branch: return costs_->comparison + costs_->jump;
      case Unit::timestamp: return costs_->timestamp;
      case Unit::descriptor: return shares_dsr(op) ? 0 : 1;
      // Our compiler changes a field of one of its own DSRs where the vendor's builds a record.
      case Unit::descriptor_field:
        return op.e < dsr_files && unit_of(previous_) != Unit::descriptor_field ? costs_->descriptor_record
                                                                                : 1;
      case Unit::repeat:
      case Unit::vector:
      case Unit::none: return 0;
      default: return 1;
    }
  }

  void note_results(const Operation& op, unsigned issued) {
    const Unit unit = unit_of(op);
    if (unit == Unit::descriptor || unit == Unit::descriptor_field)
      dsrs_usable_at_ = now_ - 1 + costs_->dsr_latency;
    if (accesses_memory(op) && find_access(op) == nullptr) {
      if (addresses_.size() == addresses_kept) addresses_.erase(addresses_.begin());
      addresses_.push_back({op.a, op.imm});
    }
    if (accesses_memory(op) && unit == Unit::store)
      find_access(op)->loadable_at = issued + costs_->store_latency;
    for_each_operand(op, "rd", [&](Word number) {
      usable_at_[number] = unit == Unit::floating ? issued + costs_->float_latency : 0;
      std::erase_if(addresses_, [&](const UsedAddress& used) { return used.base == number; });
    });
  }

  const ScalarCosts* costs_;
  unsigned now_ = 0;
  Operation previous_;
  std::array<unsigned, reg::count> usable_at_{};
  unsigned dsrs_usable_at_ = 0;
  std::vector<UsedAddress> addresses_;
};

// What the branches say about one instruction.
struct Role {
  bool starts_block = false;
  bool is_repeated = false;
};

// The index of the first instruction of a loop that ends with `repeat` and the branch at this index.
std::optional<std::size_t> repeated_from(const Program& program, std::size_t index) {
  const Operation& op = program.code[index];
  if (index == 0 || unit_of(op) != Unit::branch || unit_of(program.code[index - 1]) != Unit::repeat)
    return {};
  const std::size_t first = op.target - program.code_base;
  return first < index ? std::optional(first) : std::nullopt;
}

std::vector<Role> roles_in(const Program& program) {
  std::vector<Role> roles(program.code.size() + 1);
  for (std::size_t index = 0; index < program.code.size(); ++index) {
    const Operation& op = program.code[index];
    if (unit_of(op) != Unit::jump && unit_of(op) != Unit::branch) continue;
    roles[index + 1].starts_block |= unit_of(op) == Unit::jump;
    for_each_operand(op, "label", [&](Word target) {
      if (target - program.code_base < program.code.size())
        roles[target - program.code_base].starts_block = true;
    });
    for (std::size_t inside = repeated_from(program, index).value_or(index); inside < index; ++inside)
      roles[inside].is_repeated = true;
  }
  return roles;
}

// Which instructions give a DSD variable a new address. The vendor's code then writes the whole record again.
class DescriptorVariables {
 public:
  explicit DescriptorVariables(const Program& program) : program_(program) {
    for (std::size_t index = 0; index < program.code.size(); ++index)
      if (unit_of(program.code[index]) == Unit::descriptor && is_direct(index))
        records_.insert(place_at(index));
  }

  bool is_moved_at(std::size_t index) const {
    return program_.code[index].opcode == opcode_of<core::Store<std::uint16_t>> && is_direct(index) &&
           records_.contains(place_at(index));
  }

 private:
  // A global's address, or a function and an offset in its frame.
  using Place = std::pair<const Symbol*, Word>;

  bool is_direct(std::size_t index) const { return is_direct_base(program_.code[index].a); }

  Place place_at(std::size_t index) const {
    const Operation& op = program_.code[index];
    return {op.a == reg::zero ? nullptr : program_.function_at(program_.code_base + index), op.imm};
  }

  const Program& program_;
  std::set<Place> records_;
};

bool steps_a_register(const Operation& op) {
  return op.opcode == opcode_of<core::Binary<core::Add, core::Immediate>> && op.d == op.a;
}

// The counters and the branch of a loop marked with `repeat` cost nothing, but a round takes a cycle at
// least.
void repeat_for_free(std::span<const Operation> loop, std::span<InstructionCycles> cycles) {
  unsigned round = 0;
  for (std::size_t index = 0; index + 1 < loop.size(); ++index) {
    if (steps_a_register(loop[index])) cycles[index].own = 0;
    round += cycles[index].own;
  }
  cycles.front().landing = 0;
  cycles.back().own = round == 0 ? 1 : 0;
}

}  // namespace

std::vector<InstructionCycles> scalar_cycles(const Program& program) {
  const ScalarCosts& costs = as_wse(*program.chip).scalar;
  const std::vector<Role> roles = roles_in(program);
  const DescriptorVariables variables(program);
  std::vector<InstructionCycles> cycles;
  Pipeline pipeline(costs);
  for (std::size_t index = 0; index < program.code.size(); ++index) {
    if (roles[index].starts_block) pipeline = Pipeline(costs);
    const unsigned own = pipeline.issue(program.code[index], roles[index].is_repeated) +
                         (variables.is_moved_at(index) ? costs.descriptor_record : 0);
    cycles.push_back({static_cast<std::uint16_t>(own), costs.landing});
    if (const std::optional<std::size_t> first = repeated_from(program, index))
      repeat_for_free(std::span(program.code).first(index + 1).subspan(*first),
                      std::span(cycles).subspan(*first));
  }
  return cycles;
}

}  // namespace tilevm::wse
