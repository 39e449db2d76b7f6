#include "tilevm/emulator/wse/processor/services.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/configuration.hpp"
#include "tilevm/emulator/wse/pe/tasks.hpp"
#include "tilevm/emulator/wse/vector/vector_unit.hpp"
#include "tilevm/isa/wse/registers.hpp"

namespace tilevm::wse {
namespace {

// A printed line is passed on at this length, even without its newline.
constexpr std::size_t longest_line = 4096;
constexpr int timestamp_bytes = 6;

// Whether the bytes lie in memory, and no stream competes for them.
bool is_private(const Pe& pe, std::uint16_t address, int size, bool writing) {
  const Span bytes{address, address + size};
  return bytes.is_in_memory(pe.code->chip) && !is_contested(pe, bytes, writing);
}

// Whether the instruction may run ahead of the wafer's cycle. A vector operation is checked again once its
// operands are known.
bool can_be_early(const Tick& tick, const Operation& op) {
  const Pe& pe = tick.pe;
  using enum Service;
  switch (static_cast<Service>(op.condition)) {
    case pe_x:
    case pe_y:
    case pe_constant:
    case random16:
    case set_prng:
    case load_dsr_value:
    case load_dsr_pointer:
    case set_dsr_address:
    case set_dsr_extent:
    case set_dsr_stride:
    case options:
    case index:
    case result: return true;
    case timestamp: return is_private(pe, address_operand(pe, op), timestamp_bytes, true);
    case store_dsr: return is_private(pe, address_operand(pe, op), sizeof(Descriptor), true);
    case load_dsr:
    case count: return is_private(pe, address_operand(pe, op), sizeof(Descriptor), false);
    case get_element:
    case put_element:
    case vector: return pe.streams.empty();
    case activate:
    case block:
    case unblock: return pe.streams.empty() && !tick.is_memoised;
    default: return false;
  }
}

// The generator is x^23 + x^18 + 1, advanced 128 steps for each number.
Word next_random(Settings& settings) {
  std::uint32_t& state = settings.prngs[settings.active_prng];
  // Each pass makes 16 new bits at once.
  for (int steps = 0; steps < 128; steps += 16) state = state << 16 | ((state >> 7 ^ state >> 2) & 0xffff);
  return state & 0xffff;
}

void print_character(Tick& tick, char character) {
  ArenaVector<char>& line = tick.pe.unfinished_line;
  line.push_back(character, tick.results.arena);
  if (character != '\n' && line.size() < longest_line) return;
  tick.results.lines.push_back(
      {tick.now, tick.fabric.core_of(tick.pe), main_thread, {}, std::string(line.begin(), line.end())});
  line.clear();
}

// `first` is the bit of queue 0 in Pe::flushing, where the output queues follow the input queues.
void flush_queue(Tick& tick, Word queue, unsigned first) {
  if (queue >= queue_count) {
    tick.fault("there is no queue {}", queue);
    return;
  }
  tick.pe.flushing |= 1U << (first + queue);
  tick.again_at(tick.now + 1);
}

void report_trap(Tick& tick, Word number) {
  if (number == 0)
    tick.fault("unreachable code was reached");
  else if (number == 1)
    tick.fault("assertion failed");
  else if (number == 2)
    tick.fault("this reads a 'const' that has been written to, but the program needs its value at comptime");
  else
    tick.fault("trap {}", number);
}

void read_constant(Tick& tick, const Operation& op) {
  const std::span constants = tick.pe.constants;
  if (op.imm < constants.size()) return tick.write_register(op.d, constants[op.imm]);
  tick.fault("constant {} is read, but .place gives this PE {}", op.imm, constants.size());
}

void load_descriptor_register(Tick& tick, const Operation& op) {
  Pe& pe = tick.pe;
  const std::uint16_t address = address_operand(pe, op);
  tick.dsr(op.e) = {read_descriptor(tick, address),
                    Dsr::Holds::descriptor,
                    noted_variable(tick),
                    0,
                    address,
                    op.target | std::exchange(pe.next_options, 0)};
}

// The manual leaves @map unspecified on a DSR that was not loaded with .single_step. With .save_address the
// program plainly expects the DSR to move on, which it would not.
void check_dsr_of_map(Tick& tick, const Dsr& dsr) {
  if ((dsr.options & option::single_step) != 0) return;
  if ((dsr.options & option::save_address) != 0)
    tick.fault("@map is not defined on a DSR that is loaded with .save_address");
  else if (PendingDiagnostic* warning = tick.warn(WarningKind::map_without_single_step,
                                                  "@map uses a DSR that is not loaded with .single_step"))
    warning->advice = "a real PE's result is unspecified: give @load_to_dsr .{ .single_step = true }";
}

void store_descriptor_register(Tick& tick, const Operation& op) {
  const bool is_for_map = op.mode != 0;
  if (is_for_map) check_dsr_of_map(tick, tick.dsr(op.e));
  if (tick.halted()) return;
  const auto words = std::bit_cast<std::array<Word, 5>>(tick.dsr(op.e).descriptor);
  if (tick.is_checked()) check_other_store(tick, address_operand(tick.pe, op), sizeof words);
  for (std::size_t word = 0; word < words.size(); ++word)
    tick.store(address_operand(tick.pe, op) + 4 * word, 4, words[word]);
}

}  // namespace

bool perform_service(Tick& tick, const Operation& op, Timing timing) {
  Pe& pe = tick.pe;
  if (timing == Timing::early && !can_be_early(tick, op)) return false;
  const auto service = static_cast<Service>(op.condition);
  // The operand that docs/wse-machine.md calls `x`. A vector operation has none, and its `b` is a DSR.
  const Word x = service == Service::vector ? 0 : pe.registers[op.b] + op.imm;
  const auto short_x = static_cast<std::uint16_t>(x);
  switch (service) {
    case Service::trap: report_trap(tick, op.imm); break;
    case Service::pe_x: tick.write_register(op.d, pe.x); break;
    case Service::pe_y: tick.write_register(op.d, pe.y); break;
    case Service::pe_constant: read_constant(tick, op); break;
    case Service::random16: tick.write_register(op.d, next_random(pe.settings)); break;
    case Service::set_prng: pe.settings.active_prng = short_x % pe.settings.prngs.size(); break;
    case Service::timestamp:
      if (tick.is_checked()) check_other_store(tick, address_operand(pe, op), timestamp_bytes);
      tick.store(address_operand(pe, op), 4, static_cast<Word>(read_timestamp(tick)));
      tick.store(address_operand(pe, op) + 4, 2, static_cast<Word>(read_timestamp(tick) >> 32));
      break;
    case Service::get_config:
      tick.write_register(op.d, read_configuration(tick, register_operand(pe, op)));
      break;
    case Service::set_config:
      write_configuration(tick, register_operand(pe, op), static_cast<std::uint16_t>(pe.registers[op.b]));
      break;
    case Service::put_character: print_character(tick, static_cast<char>(x)); break;

    case Service::bind_local:
    case Service::bind_data:
    case Service::bind_control:
    case Service::bind_teardown:
    case Service::bind_empty: bind_task(tick, service, op.imm, static_cast<std::uint16_t>(op.target)); break;
    case Service::activate: activate(tick, short_x); break;
    case Service::block: set_blocked(tick, short_x, true); break;
    case Service::unblock: set_blocked(tick, short_x, false); break;
    case Service::flush_input: flush_queue(tick, short_x, 0); break;
    case Service::flush_output: flush_queue(tick, short_x, queue_count); break;
    case Service::unblock_host:
      pe.tasks.in_host_call = false;
      tick.trace("unblocks the command stream");
      break;

    case Service::load_dsr: load_descriptor_register(tick, op); break;
    case Service::store_dsr: store_descriptor_register(tick, op); break;
    case Service::load_dsr_value:
    case Service::load_dsr_pointer:
    case Service::set_dsr_extent:
    case Service::set_dsr_stride: tick.dsr(op.e).change(service, x); break;
    case Service::set_dsr_address:
      tick.dsr(op.e).change(service, x);
      tick.dsr(op.e).variable = noted_variable(tick);
      break;
    case Service::options: pe.next_options |= x; break;
    case Service::index: pe.next_index = short_x; break;
    case Service::result: tick.write_register(op.d, pe.vector_result ? 1 : 0); break;
    case Service::count:
      tick.write_register(op.d, element_count(read_descriptor(tick, address_operand(pe, op))));
      break;
    case Service::vector:
    case Service::drop_data: return start_vector_operation(tick, op, timing);
    case Service::get_element:
    case Service::put_element: return access_element(tick, op, timing);
  }
  return true;
}

}  // namespace tilevm::wse
