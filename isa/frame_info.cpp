#include "tilevm/isa/frame_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <cstdlib>

#include "tilevm/isa/dwarf_file.hpp"

namespace tilevm {
namespace {

// libdw interprets frame information only for a machine that it knows, so it is told that ours is a RISC-V.
// That machine's defaults save nothing in memory, and base a frame on its own stack pointer.
constexpr Elf32_Half stand_in_machine = EM_RISCV;
constexpr std::uint32_t stand_in_stack_pointer = 2;

// A rule with the frame address alone, if that is a register plus a constant.
std::optional<FrameRule> frame_address_of(Dwarf_Frame* frame) {
  Dwarf_Op* expression = nullptr;
  std::size_t length = 0;
  if (dwarf_frame_cfa(frame, &expression, &length) != 0 || length != 1) return std::nullopt;
  const bool is_short_form = expression->atom >= DW_OP_breg0 && expression->atom <= DW_OP_breg31;
  if (!is_short_form && expression->atom != DW_OP_bregx) return std::nullopt;
  const Dwarf_Word base = is_short_form ? expression->atom - DW_OP_breg0 : expression->number;
  const Dwarf_Word offset = is_short_form ? expression->number : expression->number2;
  if (base >= frame_registers) return std::nullopt;
  return FrameRule{static_cast<std::uint32_t>(base), static_cast<std::uint32_t>(offset)};
}

// Where a register is saved, if that is at a constant offset from the frame address.
std::optional<std::uint32_t> saved_offset_of(Dwarf_Frame* frame, std::uint32_t number) {
  Dwarf_Op room[3];
  Dwarf_Op* expression = nullptr;
  std::size_t length = 0;
  if (dwarf_frame_register(frame, static_cast<int>(number), room, &expression, &length) != 0 || length == 0 ||
      expression[0].atom != DW_OP_call_frame_cfa)
    return std::nullopt;
  if (length == 1) return 0;
  if (length == 2 && expression[1].atom == DW_OP_plus_uconst)
    return static_cast<std::uint32_t>(expression[1].number);
  return std::nullopt;
}

}  // namespace

struct FrameInfo::Reader {
  explicit Reader(const Program& program) {
    const auto section = std::ranges::find(program.attachments, ".debug_frame", &Attachment::name);
    // Only UPMEM's compiler scales its addresses. Its frame information is passed over, since DWARF's usual
    // rules cannot describe a stack that grows upwards, and its prologues are easy to read.
    if (section == program.attachments.end() || program.debug_address_scale != 1) return;
    table = dwarf_getcfi(dwarf.emplace(std::span(&*section, 1), stand_in_machine).get());
  }

  std::optional<DwarfFile> dwarf;
  // Null if the program has no frame information.
  Dwarf_CFI* table = nullptr;
};

FrameInfo::FrameInfo(const Program& program) : program_(program) {}
FrameInfo::~FrameInfo() = default;

std::optional<FrameRule> FrameInfo::rule_at(std::uint32_t code_address, std::uint32_t stack_pointer) const {
  const std::lock_guard lock(mutex_);
  if (!reader_) reader_ = std::make_unique<Reader>(program_);
  const Dwarf_Addr code_base = program_.chip->spaces[program_.chip->code_space].elf_base;
  Dwarf_Frame* frame = nullptr;
  if (reader_->table == nullptr || dwarf_cfi_addrframe(reader_->table, code_base + code_address, &frame) != 0)
    return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);

  std::optional<FrameRule> rule = frame_address_of(frame);
  if (!rule) return std::nullopt;
  if (rule->base_register == stand_in_stack_pointer) rule->base_register = stack_pointer;
  for (std::uint32_t number = 0; number < frame_registers; ++number)
    rule->saved_at[number] = saved_offset_of(frame, number);
  return rule;
}

}  // namespace tilevm
