#include "tilevm/emulator/wse/vector/vector_unit.hpp"

#include <cstring>

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/pe/float_exceptions.hpp"
#include "tilevm/emulator/wse/pe/tasks.hpp"
#include "tilevm/emulator/wse/vector/kernels.hpp"
#include "tilevm/emulator/wse/vector/options.hpp"
#include "tilevm/emulator/wse/vector/routine_element.hpp"
#include "tilevm/emulator/wse/vector/stream_start.hpp"
#include "tilevm/emulator/wse/vector/vector_timing.hpp"

namespace tilevm::wse {
namespace {

using Kind = Cursor::Kind;

// A longer operation on memory is a fault: it comes from a wrong descriptor, and the run could not be
// interrupted during it.
constexpr std::uint32_t longest_operation = 1 << 24;

void aim_at_pointer(Cursor& cursor, Word pointer) {
  cursor.kind = Kind::linear;
  cursor.address = cursor.descriptor.address = static_cast<std::uint16_t>(pointer);
}

// Sets a cursor of known size to a DSR's first element, and returns the operand's length if it has one.
std::optional<std::uint32_t> open_operand(Tick& tick, Cursor& cursor, const Dsr& dsr, bool is_dest) {
  if (dsr.holds == Dsr::Holds::value && !is_dest) {
    cursor.value = dsr.scalar(cursor.size);
    return std::nullopt;
  }
  if (dsr.holds == Dsr::Holds::pointer) {
    aim_at_pointer(cursor, dsr.value);
    return std::nullopt;
  }
  if (dsr.holds != Dsr::Holds::descriptor) {
    if (!tick.halted())
      tick.fault("the DSR of {} holds no descriptor", is_dest ? "the destination" : "a source").advice =
          "load it first, with @load_to_dsr";
    return std::nullopt;
  }

  Descriptor& descriptor = cursor.descriptor;
  descriptor = dsr.descriptor;
  cursor.variable = dsr.variable;
  switch (descriptor.kind()) {
    case DescriptorKind::mem1d: cursor.kind = Kind::linear; break;
    case DescriptorKind::mem4d: cursor.kind = Kind::nested; break;
    case DescriptorKind::circbuf: cursor.kind = Kind::circular; break;
    case DescriptorKind::fifo: {
      cursor.kind = Kind::fifo;
      cursor.address = static_cast<std::uint16_t>(dsr.value);
      const std::size_t field =
          is_dest ? offsetof(FifoRecord, write_length) : offsetof(FifoRecord, read_length);
      const Word length = tick.load(static_cast<std::uint16_t>(cursor.address + field), 2);
      return length != 0 ? std::optional(length) : std::nullopt;
    }
    default:
      cursor.kind = Kind::fabric;
      if (is_dest != (descriptor.kind() == DescriptorKind::fabout) && !tick.halted())
        tick.fault("{}", is_dest ? "a fabin_dsd cannot be a destination" : "a fabout_dsd cannot be a source");
      return descriptor.extent;
  }
  if (cursor.has(flag::wavelet_index_offset)) descriptor.address += 2 * tick.pe.next_index;
  cursor.address = descriptor.address;
  if (cursor.kind == Kind::circular) {
    cursor.indices[0] = dsr.position;
    cursor.address = cursor.address_of(0);
  }
  return element_count(descriptor);
}

// The DSRs of an instruction. One that the operation lacks is null.
struct Operands {
  Dsr* dest = nullptr;
  Dsr* first = nullptr;
  Dsr* second = nullptr;
};

// Opens all operands, and settles the operation's length. With a pointer as its destination and a scalar as
// its first source, the operation is a reduction that starts from that scalar.
void open_operands(Tick& tick, VectorOperation& operation, Operands dsrs) {
  const VectorShape& shape = shape_of(operation.function);
  const bool to_pointer = dsrs.dest != nullptr && dsrs.dest->holds == Dsr::Holds::pointer;
  // faddhs adds halves to floats. Its scalar is the half, on whichever side it is written.
  if (operation.function == VectorFunction::faddhs && dsrs.first->holds == Dsr::Holds::value && !to_pointer)
    std::swap(dsrs.first, dsrs.second);

  std::optional<std::uint32_t> length;
  const auto add = [&](Cursor& cursor, const Dsr* dsr, std::uint8_t size) {
    if (dsr == nullptr) return;
    if ((dsr->options & option::single_step) != 0 && !tick.halted()) [[unlikely]]
      tick.fault("a DSR that is loaded with .single_step can be used only by @map");
    cursor.size = size;
    const std::optional<std::uint32_t> own = open_operand(tick, cursor, *dsr, &cursor == &operation.dest);
    if (own && length.value_or(0) == 0) length = own;
  };
  add(operation.first, dsrs.first, shape.first);
  add(operation.second, dsrs.second, shape.second);
  add(operation.dest, dsrs.dest, shape.dest);
  operation.length = length.value_or(1);

  operation.accumulates =
      to_pointer && operation.first.kind == Kind::value && operation.second.kind != Kind::value;
  operation.writes_at_end =
      operation.accumulates ||
      (to_pointer && (operation.first.kind == Kind::fifo || operation.second.kind == Kind::fifo));
  if (operation.writes_at_end) {
    operation.dest.kind = Kind::value;
    operation.dest.value = operation.first.value;
  }
}

// The first operand that has a length sets the operation's, and the others are not asked. A short fabric
// operand is no mistake: the vendor's examples send whole vectors through an extent of 1.
void check_lengths(Tick& tick, const VectorOperation& operation) {
  for (const Cursor* cursor : {&operation.dest, &operation.second}) {
    const bool moves_on =
        cursor->kind == Kind::nested || (cursor->kind == Kind::linear && cursor->descriptor.stride != 0);
    if (!moves_on || operation.length == endless_extent) continue;
    const std::uint32_t extent = element_count(cursor->descriptor);
    if (extent >= operation.length) continue;
    if (PendingDiagnostic* warning = tick.warn(
            WarningKind::operand_too_short, "the operation has {} elements, but its {} has an extent of {}",
            operation.length, cursor == &operation.dest ? "destination" : "second source", extent))
      warning->advice = "it goes on past the shorter DSD's end: give the operands one extent";
  }
}

void save_address(Dsr& dsr, const Cursor& cursor, std::uint32_t length) {
  if (cursor.kind == Kind::circular)
    dsr.position = (dsr.position + length) % std::max<std::uint32_t>(dsr.descriptor.outer[0].extent, 1);
  else if (cursor.in_memory())
    dsr.descriptor.address += cursor.address_after(length) - cursor.descriptor.address;
}

BankAccess access_of(const Cursor& cursor) {
  return {cursor.in_memory(), cursor.address, cursor.descriptor.stride,
          cursor.kind == Kind::nested ? cursor.run_length() : UINT32_MAX};
}

Word read_element(Tick& tick, Cursor& cursor) {
  if (cursor.kind == Kind::value) return cursor.value;
  const Word value = tick.load(cursor.address, cursor.size);
  cursor.skip(1);
  return value;
}

// Shows the observer what an operand touches, a run at a time, with any gaps between its elements.
void show_accesses(Tick& tick, Cursor cursor, std::uint32_t length, Effect::Kind kind) {
  if (!cursor.in_memory() || !cursor.span(length).is_in_memory(tick.chip())) return;
  for (std::uint32_t count = 0; length != 0; length -= count, cursor.skip(count)) {
    count = std::min(length, cursor.run_length());
    const int reach = static_cast<int>(count - 1) * cursor.step();
    Effect effect = Effect::element_access(kind, cursor.address + std::min(reach, 0));
    effect.size = std::abs(reach) + cursor.size;
    if (effect.size <= sizeof effect.value)
      std::memcpy(&effect.value, tick.pe.memory + effect.address, effect.size);
    tick.effects->push_back(std::move(effect));
  }
}

// Runs an operation an element at a time, in order. This defines the result that kernels must match.
void run_by_element(Tick& tick, VectorOperation& operation) {
  Cursor& dest = operation.dest;
  const Cursor start = dest;
  if (tick.effects != nullptr)
    for (const Cursor* source : {&operation.first, &operation.second})
      show_accesses(tick, *source, operation.length, Effect::Kind::memory_read);
  std::vector<Effect>* effects = std::exchange(tick.effects, nullptr);
  for (std::uint32_t element = 0; element < operation.length && !tick.halted(); ++element) {
    const Word first = operation.accumulates ? dest.value : read_element(tick, operation.first);
    dest.value = compute_element(tick, operation, first, read_element(tick, operation.second));
    if (operation.writes_at_end || tick.halted()) continue;
    tick.store(dest.address, dest.size, dest.value);
    dest.skip(1);
  }
  tick.effects = effects;
  if (effects != nullptr) show_accesses(tick, start, operation.length, Effect::Kind::memory_write);
}

// Makes the operands' memory resident, and returns whether they lie wholly within the PE's.
bool make_operands_resident(Tick& tick, const VectorOperation& operation) {
  const Cursor& dest = operation.dest;
  bool inside = true;
  for (const Span bytes : {operation.first.span(operation.length), operation.second.span(operation.length),
                           operation.writes_at_end ? Span{dest.address, dest.address + dest.size}
                                                   : dest.span(operation.length)}) {
    tick.fabric.make_resident(tick.pe, bytes.end);
    inside = inside && bytes.is_in_memory(tick.chip());
  }
  return inside;
}

void run_on_memory(Tick& tick, VectorOperation& operation, bool in_memory) {
  Pe& pe = tick.pe;
  pe.vector_from = pe.ready_at;
  pe.ready_at = pe.vector_until =
      pe.vector_from + datapath_cycles(tick.chip(), operation.function, operation.length,
                                       access_of(operation.dest), access_of(operation.first),
                                       access_of(operation.second));
  if (tick.is_counted()) [[unlikely]] {
    count_elements(tick.counts(), operation, operation.length);
    count_datapath(tick.counts(), pe.vector_until - pe.vector_from);
  }
  if (tick.is_checked()) [[unlikely]]
    check_vector_operation(tick, operation);
  const bool is_fast = tick.is_fast() && in_memory && run_kernel(operation, pe.memory, pe.half_format());
  if (!is_fast) run_by_element(tick, operation);
  if (operation.writes_at_end && !tick.halted())
    tick.store(operation.dest.address, operation.dest.size, operation.dest.value);
  pe.vector_result = true;
}

// An operation's own options win over those of its DSRs, but a DSR that was loaded as asynchronous has
// already settled what is signalled at the end, even if that is nothing.
std::uint32_t merge_options(std::uint32_t own, Operands dsrs) {
  constexpr std::uint32_t groups[] = {option::async, option::completion_mask, option::on_control_mask,
                                      option::priority_mask, option::microthread_mask};
  const auto options_of = [](const Dsr* dsr) { return dsr != nullptr ? dsr->options : 0; };
  const std::array loaded{options_of(dsrs.dest), options_of(dsrs.first), options_of(dsrs.second)};
  const std::uint32_t any = loaded[0] | loaded[1] | loaded[2];
  if (any == 0) return own;
  if ((any & option::async) != 0) own &= ~option::completion_mask;
  for (const std::uint32_t options : loaded)
    for (const std::uint32_t group : groups)
      if ((own & group) == 0) own |= options & group;
  return own;
}

bool is_stream_operand(const Dsr* dsr) { return dsr != nullptr && dsr->streams(); }

}  // namespace

Descriptor read_descriptor(Tick& tick, std::uint16_t address) {
  // The record is five 32-bit words, and `flags` is the high half of the second.
  auto words = std::bit_cast<std::array<Word, 5>>(Descriptor{});
  words[0] = tick.load(address, 4);
  words[1] = tick.load(address + 4, 4);
  const auto kind = static_cast<DescriptorKind>(words[1] >> 16 & flag::kind_mask);
  if (kind == DescriptorKind::circbuf) words[2] = tick.load(address + 8, 2);
  if (kind == DescriptorKind::mem4d)
    for (unsigned word = 2; word < words.size(); ++word) words[word] = tick.load(address + 4 * word, 4);
  if (kind > DescriptorKind::circbuf && !tick.halted())
    tick.fault("there is no descriptor at {}: its kind is {}",
               tick.pe.code->program->describe(data_space, address), static_cast<int>(kind));
  return std::bit_cast<Descriptor>(words);
}

Word compute_element(Tick& tick, VectorOperation& operation, Word first, Word second) {
  if (tick.pe.unmasked_exceptions != 0) [[unlikely]]
    check_element_exceptions(tick, operation.function, first, second, operation.factor);
  return compute_routine_element(operation.function, tick.pe, first, second, operation.factor);
}

void signal_task(Tick& tick, Completion completion, unsigned task) {
  if (completion == Completion::activate) activate(tick, task);
  if (completion == Completion::unblock) set_blocked(tick, task, false);
}

bool start_vector_operation(Tick& tick, const Operation& op, Timing timing) {
  Pe& pe = tick.pe;
  VectorOperation operation;
  const bool drops_data = static_cast<Service>(op.condition) == Service::drop_data;
  Operands dsrs;
  if (drops_data) {
    dsrs.first = &tick.dsr(op.e);
  } else {
    operation.function = static_cast<VectorFunction>(op.mode);
    operation.factor = pe.registers[op.c];
    const bool has_second = shape_of(operation.function).second != 0;
    // Creating a DSR may move the others, so the highest is created before any address is taken.
    tick.dsr(std::max({op.e, op.a, has_second ? op.b : op.a}));
    dsrs = {&tick.dsr(op.e), &tick.dsr(op.a), has_second ? &tick.dsr(op.b) : nullptr};
  }
  const bool streams =
      is_stream_operand(dsrs.dest) || is_stream_operand(dsrs.first) || is_stream_operand(dsrs.second);
  if (streams && timing == Timing::early) return false;
  open_operands(tick, operation, dsrs);
  if (drops_data && operation.first.kind != Kind::fabric && !tick.halted())
    tick.fault("@dfilt needs a fabin_dsd");
  if (!streams && operation.length > longest_operation && !tick.halted())
    tick.fault("the operation has {} elements, far more than a PE can hold", operation.length);
  if (tick.halted()) return false;

  const std::uint32_t options = merge_options(op.target | pe.next_options, dsrs);
  const bool in_memory = !streams && make_operands_resident(tick, operation);
  const bool signals_memoised_task = tick.is_memoised && option::completion(options) != Completion::nothing;
  if (timing == Timing::early && (!in_memory || signals_memoised_task)) return false;
  check_lengths(tick, operation);
  if (streams) {
    Stream* stream = start_stream(tick, operation, options);
    if (stream == nullptr) return false;
    stream->drops_data = drops_data;
  }

  const auto save = [&](Dsr* dsr, const Cursor& cursor) {
    if (dsr != nullptr && (dsr->options & option::save_address) != 0)
      save_address(*dsr, cursor, operation.length);
  };
  save(dsrs.dest, operation.dest);
  if (dsrs.first != dsrs.dest) save(dsrs.first, operation.first);
  if (dsrs.second != dsrs.dest && dsrs.second != dsrs.first) save(dsrs.second, operation.second);
  pe.next_options = 0;
  pe.next_index = 0;
  if (streams) return true;

  run_on_memory(tick, operation, in_memory);
  signal_task(tick, option::completion(options), option::completion_task(options));
  return true;
}

bool access_element(Tick& tick, const Operation& op, Timing timing) {
  Pe& pe = tick.pe;
  const bool reads = static_cast<Service>(op.condition) == Service::get_element;
  const auto where = static_cast<std::uint16_t>(pe.registers[op.a]);
  if (timing == Timing::early && !Span{where, where + int{sizeof(Descriptor)}}.is_in_memory(tick.chip()))
    return false;
  const Dsr dsr{read_descriptor(tick, where), Dsr::Holds::descriptor, noted_variable(tick), 0, where};
  if (timing == Timing::early && is_stream_operand(&dsr)) return false;

  // The operation's mode is the size of the element in bytes.
  VectorOperation operation{op.mode == 2 ? VectorFunction::mov16 : VectorFunction::mov32};
  operation.length = 1;
  operation.dest.size = operation.first.size = op.mode;
  operation.first.value = pe.registers[op.c];
  Cursor& cursor = reads ? operation.first : operation.dest;
  open_operand(tick, cursor, dsr, !reads);
  if (tick.halted()) return false;
  if (cursor.streams()) {
    // The switch advances after the descriptor's last element, not after each.
    if (pe.registers[op.b] + 1 != dsr.descriptor.extent)
      cursor.descriptor.flags &= static_cast<std::uint16_t>(~flag::advance_switch);
    Stream* stream = start_stream(tick, operation, 0);
    if (stream != nullptr && reads) stream->result_register = op.d;
    return stream != nullptr;
  }

  cursor.address = cursor.address_of(static_cast<std::uint16_t>(pe.registers[op.b]));
  if (timing == Timing::early && !Span{cursor.address, cursor.address + op.mode}.is_in_memory(tick.chip()))
    return false;
  if (tick.is_counted()) [[unlikely]]
    count_elements(tick.counts(), operation, 1);
  if (reads)
    tick.write_register(op.d, load_element(tick, cursor));
  else
    store_element(tick, cursor, operation.first.value);
  return true;
}

}  // namespace tilevm::wse
