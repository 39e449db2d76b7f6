#include "tilevm/emulator/wse/pe/tick.hpp"

#include "tilevm/emulator/wse/pe/configuration.hpp"
#include "tilevm/emulator/wse/pe/state_view.hpp"
#include "tilevm/isa/wse/registers.hpp"

namespace tilevm::wse {
namespace {

// A function may use its frame before it moves the stack pointer.
constexpr unsigned largest_likely_frame = 256;

// Configuration registers are numbered in 16-bit words, and fill the top of the byte addresses.
bool is_configuration(std::uint16_t address, unsigned size) {
  return address >= 2 * config::first && address + size <= 0x1'0000 && address % 2 == 0 && size > 1;
}

}  // namespace

Word Tick::load_slowly(std::uint16_t address, unsigned size) {
  Word value = 0;
  if (is_in_memory(address, size)) {
    fabric.make_resident(pe, address + size);
    value = read_memory(address, size);
    if (effects != nullptr) add_access(*effects, Effect::Kind::memory_read, address, size, value);
  } else if (is_configuration(address, size)) {
    mapped_configuration = true;
    value = read_configuration(*this, address / 2);
    if (size == 4) value |= Word{read_configuration(*this, address / 2 + 1)} << 16;
  } else {
    fault_on_access("load", address, size);
  }
  return value;
}

void Tick::store_slowly(std::uint16_t address, unsigned size, Word value) {
  if (is_in_memory(address, size)) {
    fabric.make_resident(pe, address + size);
    write_memory(address, size, value);
    if (effects != nullptr)
      add_access(*effects, Effect::Kind::memory_write, address, size, read_memory(address, size));
  } else if (is_configuration(address, size)) {
    mapped_configuration = true;
    write_configuration(*this, address / 2, static_cast<std::uint16_t>(value));
    if (size == 4) write_configuration(*this, address / 2 + 1, static_cast<std::uint16_t>(value >> 16));
  } else {
    fault_on_access("store", address, size);
  }
}

void Tick::fault_on_access(std::string_view access, std::uint16_t address, unsigned size) {
  if (halted()) return;
  if (address + size <= chip().memory_size) {
    fault("{}-byte {} at the odd address {:#x} ({})", size, access, address,
          pe.code->program->describe(data_space, address));
    return;
  }
  PendingDiagnostic& diagnostic = fault("{}-byte {} at {:#x} is out of range: the PE's memory ends at {:#x}",
                                        size, access, address, chip().memory_size);
  if (static_cast<std::uint16_t>(pe.registers[reg::stack_pointer]) + largest_likely_frame >=
      chip().memory_size)
    diagnostic.advice = fmt::format("the stack has overflowed: the program's data leaves it {} bytes",
                                    chip().memory_size - pe.code->stack);
}

PendingDiagnostic& Tick::add_diagnostic(std::vector<PendingDiagnostic>& list, fmt::string_view text,
                                        fmt::format_args args) {
  PendingDiagnostic& diagnostic = list.emplace_back(
      PendingDiagnostic{now, fabric.core_of(pe), stream != nullptr ? stream->thread : main_thread,
                        stream != nullptr ? stream->address : pe.pc, fmt::vformat(text, args)});
  if (halted() && diagnostic.thread == main_thread) {
    diagnostic.callers = backtrace_of(pe, *diagnostic.address);
    // Drop the faulting instruction itself, and the repeats of a recursion.
    diagnostic.callers.erase(diagnostic.callers.begin());
    diagnostic.callers.erase(std::ranges::unique(diagnostic.callers).begin(), diagnostic.callers.end());
  }
  return diagnostic;
}

void Tick::add_effect(fmt::string_view text, fmt::format_args args) {
  effects->push_back(Effect::other(fmt::vformat(text, args)));
}

// Adds to the step the timing of the instruction that the main thread has just executed.
void Tick::add_duration(Step& step) const {
  step.latency = static_cast<std::uint32_t>(pe.ready_at - now);
  step.work = vector_work();
}

void Tick::trace_register(std::uint8_t number) {
  if (number < reg::general_count)
    effects->push_back(Effect::wrote_register(reg::name(number), pe.registers[number]));
}

}  // namespace tilevm::wse
