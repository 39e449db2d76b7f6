#include "tilevm/emulator/ipu/tile_memory.hpp"

namespace tilevm::ipu {
namespace {

std::string_view name_of(Direction direction) {
  return direction == Direction::load ? "load from" : "store to";
}

}  // namespace

TileMemory::TileMemory(const Code& code, const std::vector<Symbol>& host_buffers)
    : bytes_(code.program().chip->spaces[0].size),
      first_(as_ipu(*code.program().chip).region0),
      data_(code.end_of_fetched_banks()),
      data_size_(first_ + bytes_.size() - data_),
      region1_(as_ipu(*code.program().chip).region1),
      region1_size_(first_ + bytes_.size() - region1_),
      chip_(as_ipu(*code.program().chip)),
      code_(code),
      host_buffers_(host_buffers) {
  for (const Section& section : code.program().sections)
    std::ranges::copy(section.contents, at(section.address));
}

bool TileMemory::check_access(Context& context, Word pc, Direction direction, Word address, Word size) const {
  if (address < first_ || address >= chip_.memory_end)
    return context.fail(
        pc, Diagnostic::error({}, "invalid address: {}-byte {} {:#x} is outside memory ({:#x} to {:#x})",
                              size, name_of(direction), address, first_, chip_.memory_end - 1));
  if (address % size != 0)
    return context.fail(pc, Diagnostic::error({}, "invalid address: {}-byte {} {} is misaligned", size,
                                              name_of(direction), describe(address))
                                .help("align the data to {} bytes", size));
  if (size > sizeof(Pair) && !is_interleaved(address)) return report_not_interleaved(context, pc, address);
  return is_interleaved(address) || check_against_code(context, pc, direction, address, size);
}

// An access to region 0 must avoid the banks from which instructions are being fetched, and the code itself.
bool TileMemory::check_against_code(Context& context, Word pc, Direction direction, Word address,
                                    Word size) const {
  const bool repeating = context.repeat_count() != 0;
  const Word reach = context.is_supervisor() ? chip_.supervisor_fetch_bytes : chip_.worker_fetch_bytes;
  const Word fetched_first = repeating ? context.repeat_first() : pc + instruction_bytes;
  const Word fetched_last = repeating ? context.repeat_end() : pc + reach;
  const Word bank = chip_.bank_of(address);
  if (bank >= chip_.bank_of(fetched_first) && bank <= chip_.bank_of(fetched_last))
    return context.fail(
        pc, Diagnostic::error(
                {}, "bank conflict: the {} {} and the instruction fetch from {} are both in bank {}",
                name_of(direction), describe(address),
                describe(std::max(fetched_first, first_ + bank * bank_bytes)), bank)
                .help("keep data out of the banks that hold code; region 1 never does"));

  // Code is kept as bytecode, so the bytes in memory are not the chip's encoding.
  const Word word = address / instruction_bytes * instruction_bytes;
  const bool touches_code =
      code_.at(word).size != 0 || (size > instruction_bytes && code_.at(word + instruction_bytes).size != 0);
  const Footprint footprint = footprint_of(*code_.at(pc).operations);
  // A load into a zero register only steps a pointer, so the bytes that it finds do not matter.
  const bool discarded = direction == Direction::load && (footprint.writes & ~reg::writable) != 0 &&
                         (footprint.writes & reg::writable & reg::aux_file) == 0;
  if (touches_code && !discarded)
    return context.fail(
        pc, Diagnostic::error(
                {}, "the {} {} touches an instruction: reading and changing code are not implemented",
                name_of(direction), describe(address)));
  return true;
}

bool TileMemory::report_conflict(Context& context, Word pc, Word first, Word second) const {
  return context.fail(
      pc,
      Diagnostic::error({}, "bank conflict: {} and {} are both in bank {}", describe(first), describe(second),
                        chip_.bank_of(first))
          .help("{}", is_interleaved(first) ? "in region 1, keep the addresses in different 32 KiB blocks, "
                                              "or an odd multiple of 8 bytes apart"
                                            : "in region 0, keep the addresses in different 16 KiB blocks"));
}

bool TileMemory::report_not_interleaved(Context& context, Word pc, Word address) const {
  return context.fail(
      pc, Diagnostic::error(
              {}, "invalid address: this instruction needs interleaved memory, but {} is in region 0",
              describe(address))
              .help("place the data in region 1, from {:#x} on", region1_));
}

std::string TileMemory::describe(Word address) const {
  const auto relative_to = [address](std::string_view name, Word start) {
    return address == start ? fmt::format("{:#x} ({})", address, name)
                            : fmt::format("{:#x} ({}+{})", address, name, address - start);
  };
  for (const Symbol& buffer : host_buffers_)
    if (address - buffer.address < buffer.size) return relative_to(buffer.name, buffer.address);
  if (const Symbol* symbol = code_.program().symbol_at(0, address))
    return relative_to(symbol->name, symbol->address);
  return fmt::format("{:#x}{}", address,
                     address >= code_.stacks().begin() && address < chip_.memory_end ? " (a stack)" : "");
}

}  // namespace tilevm::ipu
