#include "tilevm/emulator/dpu/log.hpp"

#include <algorithm>
#include <cstring>

#include "tilevm/emulator/print_records.hpp"
#include "tilevm/isa/dpu/symbols.hpp"

namespace tilevm::dpu {

Log read_log(const Program& program, ByteView wram, ByteView mram) {
  const Symbol* const buffer = program.find_symbol(log_symbol);
  const Symbol* const state = program.find_symbol("__stdout_buffer_state");
  struct {
    std::uint32_t length;
    std::uint32_t overflowed;
  } header;
  if (buffer == nullptr || state == nullptr || state->address + sizeof header > wram.size() ||
      buffer->address > mram.size())
    return {};
  std::memcpy(&header, &wram[state->address], sizeof header);
  const std::string_view records =
      text_of(mram).substr(buffer->address, std::min(header.length, buffer->size));
  if (buffer->section && program.sections[*buffer->section].name == log_section)
    return {format_print_records(records), header.overflowed != 0};
  // The vendor's log is a ring, of which the SDK shows nothing once it has come round.
  if (header.overflowed != 0) return {.overflowed = true};
  return {format_upmem_print_records(records)};
}

Diagnostic log_overflow(Severity severity, std::uint32_t dpu) {
  Diagnostic diagnostic =
      Diagnostic::error({}, "DPU {} printed more than its log holds, and the rest is lost", dpu);
  diagnostic.severity = severity;
  return diagnostic.help("STDOUT_BUFFER_INIT(bytes) in the DPU program sets the log's size");
}

}  // namespace tilevm::dpu
