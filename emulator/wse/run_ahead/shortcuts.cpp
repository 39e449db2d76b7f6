#include "tilevm/emulator/wse/run_ahead/shortcuts.hpp"

#include <cstring>

#include "tilevm/emulator/jit/ir/routine.hpp"
#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/pe/tick.hpp"
#include "tilevm/emulator/wse/vector/kernels.hpp"
#include "tilevm/emulator/wse/vector/vector_timing.hpp"

namespace tilevm::wse {
namespace {

constexpr jit::Cost refusal = jit::Helper::refusal;

template <jit::Cost (*shortcut)(Tick&, const Operation&)>
[[gnu::flatten]] jit::Cost call_shortcut(void* tick, const void* op) noexcept {
  return shortcut(*static_cast<Tick*>(tick), *static_cast<const Operation*>(op));
}

// Executes the meaning of a load or a store, but refuses bytes that are not resident or that a stream
// contests.
struct PrivateMemory {
  Word read(std::uint8_t number) const { return pe.registers[number]; }
  void write(std::uint8_t number, Word value) { pe.registers[number] = value; }

  template <class Stored>
  std::optional<Stored> load(Word address) {
    const std::uint8_t* bytes = locate(static_cast<std::uint16_t>(address), sizeof(Stored), false);
    if (bytes == nullptr) return std::nullopt;
    Stored value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  template <class Stored>
  void store(Word address, Stored value) {
    if (std::uint8_t* bytes = locate(static_cast<std::uint16_t>(address), sizeof value, true))
      std::memcpy(bytes, &value, sizeof value);
  }

  [[gnu::always_inline]] std::uint8_t* locate(std::uint16_t address, int size, bool writing) {
    const Span bytes{address, address + size};
    refused = bytes.end > pe.resident || (size > 1 && address % 2 != 0) || is_contested(pe, bytes, writing);
    return refused ? nullptr : pe.memory + address;
  }

  Pe& pe;
  bool refused = false;
};

template <class Meaning>
jit::Cost access_privately(Tick& tick, const Operation& op) {
  PrivateMemory machine{tick.pe};
  Meaning::execute(machine, op);
  return machine.refused ? refusal : 0;
}

// The helper for a meaning that is a scalar load or store, and null for any other.
template <class Meaning>
constexpr jit::Helper::Function checked_access_of = nullptr;
template <class Stored>
constexpr auto checked_access_of<core::Load<Stored>> = &call_shortcut<access_privately<core::Load<Stored>>>;
template <class Stored>
constexpr auto checked_access_of<core::Store<Stored>> = &call_shortcut<access_privately<core::Store<Stored>>>;

constexpr auto checked_accesses = []<class... Meanings>(OperationSet<Meanings...>) {
  return std::array<jit::Helper::Function, sizeof...(Meanings)>{checked_access_of<Meanings>...};
}(Operations{});

jit::Cost load_constant(Tick& tick, const Operation& op) {
  const std::span constants = tick.pe.constants;
  if (op.imm >= constants.size()) return refusal;
  tick.pe.registers[op.d] = constants[op.imm];
  return 0;
}

// Loads a descriptor of a kind whose record has only eight bytes. The compiler's scratch DSRs always exist.
template <bool is_scratch>
[[gnu::always_inline]] inline jit::Cost load_short_descriptor(Tick& tick, const Operation& op) {
  Pe& pe = tick.pe;
  const auto address = static_cast<std::uint16_t>(pe.registers[op.a] + op.imm);
  std::uint64_t fields;
  const std::uint8_t* bytes = PrivateMemory{pe}.locate(address, sizeof fields, false);
  if (bytes == nullptr) return refusal;
  std::memcpy(&fields, bytes, sizeof fields);
  const auto kind = static_cast<DescriptorKind>(fields >> 8 * offsetof(Descriptor, flags) & flag::kind_mask);
  if (kind == DescriptorKind::mem4d || kind > DescriptorKind::fifo) return refusal;
  Dsr* dsr = is_scratch ? &pe.scratch_dsrs[op.e] : pe.find_dsr(op.e);
  if (!is_scratch && dsr == nullptr) return refusal;
  *dsr = {.holds = Dsr::Holds::descriptor,
          .value = address,
          .options = op.target | std::exchange(pe.next_options, 0)};
  std::memcpy(static_cast<void*>(&dsr->descriptor), &fields, sizeof fields);
  return 0;
}

jit::Cost change_dsr(Tick& tick, const Operation& op) {
  Dsr* dsr = tick.pe.find_dsr(op.e);
  if (dsr == nullptr) return refusal;
  dsr->change(static_cast<Service>(op.condition), tick.pe.registers[op.b] + op.imm);
  return 0;
}

bool holds_scalar(const Dsr& dsr) { return dsr.holds == Dsr::Holds::value; }

// Whether a DSR holds a scalar, or a mem1d descriptor without flags and with no option but `save_address`.
bool is_scalar_or_linear(const Dsr* dsr) {
  return dsr != nullptr &&
         (holds_scalar(*dsr) || (dsr->holds == Dsr::Holds::descriptor && dsr->descriptor.flags == 0 &&
                                 (dsr->options & ~option::save_address) == 0));
}

BankAccess first_access(const Dsr& dsr) {
  return holds_scalar(dsr) ? BankAccess{} : BankAccess{true, dsr.descriptor.address, dsr.descriptor.stride};
}

bool stays_resident(const Pe& pe, BankAccess access, unsigned size, std::uint32_t length) {
  const std::int64_t last = access.address + std::int64_t{access.stride} * size * (length - 1);
  return access.address % 2 == 0 && last >= 0 &&
         std::max<std::int64_t>(access.address, last) + size <= pe.resident;
}

[[gnu::noinline]] void count_linear_operation(CoreStatistics& counts, VectorShape shape, std::uint32_t length,
                                              Cycle cycles, bool reads_first, bool reads_second) {
  counts[count::elements] += length;
  count_datapath(counts, cycles);
  count_accesses(counts, true, length, shape.dest);
  if (reads_first) count_accesses(counts, false, length, shape.first);
  if (reads_second) count_accesses(counts, false, length, shape.second);
}

// A vector operation on mem1d operands of one length and scalars, with no option but `save_address`.
template <VectorFunction function>
jit::Cost run_linear_operation(Tick& tick, const Operation& op) {
  Pe& pe = tick.pe;
  constexpr VectorShape shape = shape_of(function);
  constexpr bool has_second = shape.second != 0;
  Dsr* dest = pe.find_dsr(op.e);
  Dsr* first = pe.find_dsr(op.a);
  Dsr* second = has_second ? pe.find_dsr(op.b) : first;
  if (!pe.streams.empty() || pe.next_options != 0 || !is_scalar_or_linear(dest) || holds_scalar(*dest) ||
      !is_scalar_or_linear(first) || !is_scalar_or_linear(second))
    return refusal;

  const std::uint32_t length = dest->descriptor.extent;
  const auto is_as_long = [&](const Dsr& dsr) {
    return holds_scalar(dsr) || dsr.descriptor.extent == length;
  };
  const BankAccess to = first_access(*dest);
  const BankAccess a = first_access(*first);
  const BankAccess b = has_second ? first_access(*second) : BankAccess{};
  const Kernel kernel = find_kernel(function, pe.half_format());
  if (kernel == nullptr || length == 0 || !is_as_long(*first) || !is_as_long(*second) ||
      !stays_resident(pe, to, shape.dest, length) || !stays_resident(pe, a, shape.first, length) ||
      !stays_resident(pe, b, shape.second, length))
    return refusal;

  const auto run_of = [&](Dsr& dsr, BankAccess access, int size) {
    return ElementRun{
        access.in_memory ? pe.memory + access.address : reinterpret_cast<std::uint8_t*>(&dsr.value),
        std::ptrdiff_t{access.stride} * size};
  };
  kernel(run_of(*dest, to, shape.dest), run_of(*first, a, shape.first), run_of(*second, b, shape.second),
         pe.registers[op.c], length);
  const auto save = [&](Dsr& dsr, BankAccess access, unsigned size) {
    if (dsr.options != 0) dsr.descriptor.address = access.address + length * access.stride * size;
  };
  if (has_second) save(*second, b, shape.second);
  save(*first, a, shape.first);
  save(*dest, to, shape.dest);
  pe.next_index = 0;
  pe.vector_result = true;
  const std::uint32_t cycles = datapath_cycles(tick.chip(), function, length, to, a, b);
  if (tick.is_counted()) [[unlikely]]
    count_linear_operation(tick.counts(), shape, length, cycles, a.in_memory, b.in_memory);
  if (tick.profiler != nullptr) [[unlikely]]
    tick.profiler->vector_operation(tick, op, cycles);
  return cycles;
}

constexpr auto linear_operations = []<std::size_t... number>(std::index_sequence<number...>) {
  return std::array{call_shortcut<run_linear_operation<static_cast<VectorFunction>(number)>>...};
}(std::make_index_sequence<vector_shapes.size()>{});

jit::RegisterSet general_registers(std::initializer_list<std::uint8_t> numbers) {
  jit::RegisterSet set;
  for (const std::uint8_t number : numbers)
    if (number < reg::general_count) set.set(number);
  return set;
}

}  // namespace

std::optional<jit::Helper> shortcut_for(const Operation& op) {
  switch (static_cast<Service>(op.condition)) {
    case Service::pe_constant:
      return jit::Helper{call_shortcut<load_constant>, &op, {}, general_registers({op.d})};
    case Service::load_dsr:
      return jit::Helper{op.e < dsr_files ? call_shortcut<load_short_descriptor<true>>
                                          : call_shortcut<load_short_descriptor<false>>,
                         &op, general_registers({op.a})};
    case Service::load_dsr_value:
    case Service::load_dsr_pointer:
    case Service::set_dsr_address:
    case Service::set_dsr_extent:
    case Service::set_dsr_stride:
      return jit::Helper{call_shortcut<change_dsr>, &op, general_registers({op.b})};
    case Service::vector:
      // The sources of faddhs may change places.
      if (op.target != 0 || static_cast<VectorFunction>(op.mode) == VectorFunction::faddhs)
        return std::nullopt;
      return jit::Helper{linear_operations[op.mode], &op, general_registers({op.c}), {}, true};
    default: return std::nullopt;
  }
}

bool is_scalar_access(const Operation& op) { return checked_accesses[op.opcode] != nullptr; }

jit::Helper checked_access(const Operation& op) {
  return {checked_accesses[op.opcode], &op, general_registers({op.a, op.b}), general_registers({op.d})};
}

}  // namespace tilevm::wse
