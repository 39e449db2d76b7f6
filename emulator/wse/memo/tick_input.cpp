#include "tilevm/emulator/wse/memo/tick_input.hpp"

#include "tilevm/emulator/wse/pe/configuration.hpp"
#include "tilevm/emulator/wse/processor/services.hpp"
#include "tilevm/emulator/wse/run_ahead/shortcuts.hpp"
#include "tilevm/emulator/wse/vector/host_vectors.hpp"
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

using DsrWords = std::array<std::uint64_t, sizeof(Dsr) / sizeof(std::uint64_t)>;

// By Dsr::holds, the bits of a DSR that are details. A scalar is data, and the descriptor that its DSR held
// before is never read.
constexpr auto dsr_masks = [] {
  static_assert(std::has_unique_object_representations_v<Dsr>);
  std::array<DsrWords, 4> masks{};
  for (DsrWords& mask : masks) mask.fill(UINT64_MAX);
  const Dsr of_scalar{.descriptor = std::bit_cast<Descriptor>(std::array<Word, 5>{}),
                      .holds = Dsr::Holds{UINT8_MAX},
                      .options = UINT32_MAX};
  masks[static_cast<std::size_t>(Dsr::Holds::value)] = std::bit_cast<DsrWords>(of_scalar);
  return masks;
}();

[[gnu::always_inline]] inline void describe_dsr(const Dsr& dsr, std::uint64_t* details) {
  const auto words = std::bit_cast<DsrWords>(dsr);
  const DsrWords& mask = dsr_masks[static_cast<std::size_t>(dsr.holds)];
  for (std::size_t word = 0; word < words.size(); ++word) details[word] = words[word] & mask[word];
}

std::uint64_t scalar_operands_of(const Pe& pe, const Operation& op) {
  switch (static_cast<Service>(op.condition)) {
    case Service::get_config: return register_operand(pe, op);
    case Service::set_config: return register_operand(pe, op) | pe.registers[op.b] << 16;
    case Service::unblock_host: return 0;
    default: return static_cast<std::uint16_t>(pe.registers[op.b] + op.imm);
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

// Details of different kinds have different sizes.
template <std::size_t size>
[[gnu::always_inline]] inline DetailsId DetailsCache::id_of_words(
    const std::array<std::uint64_t, size>& words) {
  std::uint64_t sum = 0;
#pragma unroll
  for (const std::uint64_t word : words) sum = 3 * sum + word;
  KnownDetails& recent = recent_[sum * 0x9e37'79b9'7f4a'7c15 >> (64 - bits)];
  if (recent.size == size) [[likely]] {
    std::uint64_t differences = 0;
#pragma unroll
    for (std::size_t word = 0; word < size; ++word) differences |= recent.words[word] ^ words[word];
    if (differences == 0) [[likely]]
      return recent.id;
  }
  return (recent = memo_.intern(words)).id;
}

TILEVM_VECTOR_CODE DetailsId DetailsCache::id_of_vector_operation(Pe& pe, const Operation& op,
                                                                  std::uint64_t setup) {
  constexpr std::size_t dsr_words = DsrWords{}.size();
  std::array<std::uint64_t, 3 * dsr_words + 2> words;
  describe_dsr(*pe.find_dsr(op.e), words.data());
  describe_dsr(*pe.find_dsr(op.a), &words[dsr_words]);
  describe_dsr(*pe.find_dsr(has_second_source(op) ? op.b : op.a), &words[2 * dsr_words]);
  words[3 * dsr_words] = setup;
  words.back() = (pe.next_options | std::uint64_t{pe.next_index} << 32) << 16 | pe.pc;
  return id_of_words(words);
}

DetailsId DetailsCache::id_of_step(MainStep step, Pe& pe, const PackedPe& packed) {
  if (step == MainStep::ends_task) return id_of_words<1>({packed.served_tasks});
  if (step != MainStep::steers) return static_cast<DetailsId>(step);
  const Operation& op = pe.code->at(pe.pc)->operation;
  const auto setup = reinterpret_cast<std::uintptr_t>(packed.setup);
  if (static_cast<Service>(op.condition) == Service::vector) return id_of_vector_operation(pe, op, setup);
  return id_of_words<2>({setup, scalar_operands_of(pe, op) << 16 | pe.pc});
}

DetailsId DetailsCache::id_of(DetailsId step, const Others& others) {
  if (step == unknown_details) return step;
  const auto& [west, east, south, north] = others.of_signals;
  return id_of_words<7>(
      {step, west, east, south, north, others.command, reinterpret_cast<std::uintptr_t>(others.setup)});
}

}  // namespace tilevm::wse
