#include "tilevm/emulator/wse/memo/tick_input.hpp"

#include "tilevm/emulator/wse/pe/configuration.hpp"
#include "tilevm/emulator/wse/processor/services.hpp"
#include "tilevm/emulator/wse/run_ahead/shortcuts.hpp"
#include "tilevm/isa/wse/registers.hpp"

namespace tilevm::wse {
namespace {

bool has_second_source(const Operation& op) {
  return shape_of(static_cast<VectorFunction>(op.mode)).second != 0;
}

// A load or a store reaches the configuration registers through the top of the addresses.
MainStep step_of_access(const Pe& pe, const Operation& op) {
  return address_operand(pe, op) + sizeof(Descriptor) <= std::size_t{2} * config::first
             ? MainStep::works_on_data
             : MainStep::is_unmemoisable;
}

MainStep step_of_service(Pe& pe, const Operation& op) {
  using enum Service;
  switch (static_cast<Service>(op.condition)) {
    case trap:
    case pe_x:
    case pe_y:
    case pe_constant:
    case random16:
    case set_prng:
    case put_character:
    case load_dsr_value:
    case load_dsr_pointer:
    case set_dsr_address:
    case set_dsr_extent:
    case set_dsr_stride:
    case options:
    case index:
    case result: return MainStep::works_on_data;
    case timestamp:
    case load_dsr:
    case store_dsr:
    case count: return step_of_access(pe, op);
    case activate:
    case block:
    case unblock:
    case flush_input:
    case flush_output:
    case unblock_host: return MainStep::steers;
    case vector:
      return pe.find_dsr(std::max({op.e, op.a, has_second_source(op) ? op.b : op.a})) != nullptr
                 ? MainStep::steers
                 : MainStep::is_unmemoisable;
    case get_config:
    case set_config:
      if (is_view_of_control(register_operand(pe, op))) return MainStep::steers;
      return is_data_register(register_operand(pe, op)) ? MainStep::works_on_data : MainStep::is_unmemoisable;
    default: return MainStep::is_unmemoisable;
  }
}

}  // namespace

MainStep next_step_of(Pe& pe) {
  if (pe.pc == end_of_task) return MainStep::ends_task;
  const Slot* slot = pe.code->at(pe.pc);
  if (slot == nullptr) return MainStep::is_unmemoisable;
  const Operation& op = slot->operation;
  if (op.opcode == opcode_of<System>) return step_of_service(pe, op);
  return is_scalar_access(op) ? step_of_access(pe, op) : MainStep::works_on_data;
}

void TickInput::add_instruction(Pe& pe) {
  const Operation& op = pe.code->at(pe.pc)->operation;
  const auto add_with_address = [&](std::uint64_t operands) { add(operands << 16 | pe.pc); };
  switch (static_cast<Service>(op.condition)) {
    case Service::vector:
      add_with_address(pe.next_options | std::uint64_t{pe.next_index} << 32);
      add_dsr(*pe.find_dsr(op.e));
      add_dsr(*pe.find_dsr(op.a));
      if (has_second_source(op)) add_dsr(*pe.find_dsr(op.b));
      break;
    case Service::get_config: return add_with_address(register_operand(pe, op));
    case Service::set_config: return add_with_address(register_operand(pe, op) | pe.registers[op.b] << 16);
    case Service::unblock_host: return add_with_address(0);
    default: add_with_address(static_cast<std::uint16_t>(pe.registers[op.b] + op.imm));
  }
}

// A scalar is data, and the descriptor that its DSR held before is never read.
void TickInput::add_dsr(const Dsr& dsr) {
  static_assert(std::has_unique_object_representations_v<Dsr>);
  const Dsr key = dsr.holds == Dsr::Holds::value ? Dsr{.holds = dsr.holds, .options = dsr.options} : dsr;
  for (const std::uint64_t word : std::bit_cast<std::array<std::uint64_t, sizeof key / 8>>(key)) add(word);
}

}  // namespace tilevm::wse
