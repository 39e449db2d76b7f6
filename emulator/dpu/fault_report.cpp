#include "tilevm/emulator/dpu/fault_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "tilevm/emulator/dpu/state_view.hpp"
#include "tilevm/isa/dpu/symbols.hpp"
#include "tilevm/isa/table.hpp"

namespace tilevm::dpu {
namespace {

using Cause = FaultRecord::Kind;

constexpr std::size_t most_shown_calls = 12;

std::string name_tasklets(Mask tasklets) {
  std::vector<unsigned> numbers;
  each_bit(tasklets, [&](unsigned tasklet) { numbers.push_back(tasklet); });
  return fmt::format("tasklet{} {}", numbers.size() == 1 ? "" : "s", fmt::join(numbers, ", "));
}

// The codes that the device library gives to `fault`.
Diagnostic describe_code(Word code) {
  const auto meaning = [code](std::string_view text) {
    return Diagnostic::error({}, "fault {}: {}", core::as_signed(code), text);
  };
  switch (code) {
    case 0: return meaning("breakpoint");
    case 1:
      return meaning("the WRAM heap is full").help("allocate less, or use fewer tasklets or smaller stacks");
    case 2: return meaning("division by zero");
    case 3: return meaning("assertion failed");
    case 4: return meaning("the program called halt");
    case 5:
      return meaning("the printf buffer is full").help("print less, or enlarge it with STDOUT_BUFFER_INIT");
    case 8: return meaning("mram_write_unaligned needs both addresses equally far from a multiple of 8");
    case 9: return meaning("only a v1B can count cycles and instructions at once");
    default: return meaning("raised by the program");
  }
}

class FaultReporter {
 public:
  explicit FaultReporter(const Run& run) : run_(run) {}

  Diagnostic fault_report() const {
    const FaultRecord& fault = *run_.fault;
    if (fault.kind == Cause::deadlock) return deadlock(fault);
    Word address = dpu_.tasklets[fault.tasklet].pc;
    if (address >= run_.executable.instruction_count()) address = run_.executable.instruction_count() - 1;
    Diagnostic report = describe(fault);
    report.message += fmt::format(" (DPU {}, tasklet {}, cycle {})", dpu_.number, fault.tasklet,
                                  run_.options.earlier_cycles + fault.cycle);
    add_backtrace(report, fault.tasklet, address);
    if (fault.kind != Cause::limit && fault.kind != Cause::stack_overflow)
      add_stack_overflow(report, fault.tasklet);
    return report;
  }

  std::optional<Diagnostic> abandoned() const {
    const std::map<Word, Mask> groups = group_by_call(stopped_in_synchronisation());
    if (groups.empty()) return std::nullopt;
    Diagnostic report =
        Diagnostic::warning(run_.executable.source_of(groups.begin()->first),
                            "deadlock: DPU {} finished with tasklets that still wait", dpu_.number);
    add_waiting(report, groups);
    return report.help(
        "every tasklet that a barrier counts must reach it, and every wait needs its give or notify");
  }

 private:
  std::string function_name(Word address) const {
    const Symbol* function = program_.function_at(address);
    const bool is_sized_function =
        function != nullptr && function->kind == SymbolKind::function && function->size != 0;
    return is_sized_function ? function->name : program_.describe(iram_space, address);
  }

  Diagnostic describe(const FaultRecord& fault) const {
    switch (fault.kind) {
      case Cause::load:
      case Cause::store: return describe_access(fault);
      case Cause::dma_read:
      case Cause::dma_write: return describe_transfer(fault);
      case Cause::dma_code:
        return Diagnostic::error({},
                                 "DMA fault: {} bytes from MRAM {:#x} to IRAM {:#x} go outside one of them",
                                 fault.size, fault.mram_address, fault.address)
            .help("an instruction takes 8 bytes in both");
      case Cause::stack_overflow:
        return run_.executable.stack_guards().describe({fault.other_tasklet, fault.address}, dpu_.wram,
                                                       Severity::error);
      case Cause::jump:
        return Diagnostic::error({}, "jump to address {}, outside the program's {} instructions",
                                 fault.address, run_.executable.instruction_count())
            .help("a function pointer or a saved return address may have been overwritten");
      case Cause::no_instruction:
        if (const Word pc = dpu_.tasklets[fault.tasklet].pc; pc < run_.executable.instruction_count())
          return Diagnostic::error({}, "IRAM holds no instruction at address {}", pc);
        return Diagnostic::error({}, "execution ran past the end of the code")
            .help("end each tasklet with `stop`, and each function with `jump r23`");
      case Cause::no_tasklet:
        return Diagnostic::error({}, "there is no tasklet {} to start: a {} has {}", fault.other_tasklet,
                                 dpu_.chip.name, dpu_.chip.tasklets);
      case Cause::bound:
        return Diagnostic::error({}, "memory fault: a safe pointer at {:#x} passes its bound of {:#x}",
                                 fault.address, fault.bound);
      case Cause::unimplemented: return Diagnostic::error({}, "{}", hash_is_missing);
      case Cause::custom: {
        const Operation& op = run_.executable.operation_at(dpu_.tasklets[fault.tasklet].pc);
        return Diagnostic::error({}, "{}", custom_instruction(op.form).explain_failure(fault.inputs));
      }
      case Cause::limit:
        return Diagnostic::error({}, "the cycle limit was reached while this line was running")
            .help("raise --max-cycles if the program is not in an endless loop");
      default: return describe_code(fault.code);
    }
  }

  Diagnostic describe_access(const FaultRecord& fault) const {
    const std::string access =
        fmt::format("{}-byte {} address {:#x}", fault.size,
                    fault.kind == Cause::load ? "load from" : "store to", fault.address);
    if (fault.address < dpu_.wram.size()) {
      const bool is_named = program_.symbol_at(wram_space, fault.address) != nullptr;
      return Diagnostic::error({}, "memory fault: {}{} is not aligned to its size", access,
                               is_named ? " (" + program_.describe(wram_space, fault.address) + ")" : "")
          .help("align the data to {} bytes, or copy it with memcpy", fault.size);
    }
    Diagnostic report = Diagnostic::error({}, "memory fault: {} is outside WRAM, which ends at {:#x}", access,
                                          dpu_.wram.size());
    if (fault.address < dpu_.mram.size())
      report.help("check the index; data in MRAM is reached with mram_read, mram_write or an __mram_ptr");
    return report;
  }

  Diagnostic describe_transfer(const FaultRecord& fault) const {
    const std::string wram = fmt::format("WRAM {:#x}", fault.address);
    const std::string mram = fmt::format("MRAM {:#x}", fault.mram_address);
    const bool reads = fault.kind == Cause::dma_read;
    const bool passes_wram = fault.address > dpu_.wram.size() - fault.size;
    Diagnostic report =
        Diagnostic::error({}, "DMA fault: {} bytes from {} to {} go outside {}, which ends at {:#x}",
                          fault.size, reads ? mram : wram, reads ? wram : mram, passes_wram ? "WRAM" : "MRAM",
                          (passes_wram ? dpu_.wram : dpu_.mram).size());
    if (fault.size == largest_transfer) report.help("a size of 0 also moves 2048 bytes");
    return report;
  }

  // The report's own line is the innermost of the user's.
  void add_backtrace(Diagnostic& report, std::uint32_t tasklet, Word address) const {
    const std::vector<Word> calls = backtrace_of(dpu_, dpu_.tasklets[tasklet], address);
    const std::size_t own = first_in_user_code(calls);
    report.where = run_.executable.source_of(calls[own]);
    if (own != 0 || report.where.line == 0) report.note({}, "in {}", program_.describe(iram_space, address));
    for (std::size_t depth = own + 1; depth < calls.size(); ++depth) {
      if (depth - own > most_shown_calls) {
        report.note({}, "and {} more calls", calls.size() - depth);
        break;
      }
      if (function_name(calls[depth]).starts_with(start_up_symbol)) break;
      report.note(run_.executable.source_of(calls[depth]), "{} was called from {}",
                  function_name(calls[depth - 1]), function_name(calls[depth]));
    }
  }

  std::size_t first_in_user_code(std::span<const Word> calls) const {
    for (std::size_t depth = 0; depth < calls.size(); ++depth)
      if (is_user_line(run_.executable.source_of(calls[depth]))) return depth;
    return 0;
  }

  void add_stack_overflow(Diagnostic& report, std::uint32_t tasklet) const {
    const Symbol* stack = run_.executable.stack_of(tasklet);
    const Word pointer = dpu_.tasklets[tasklet].registers[reg::stack_pointer];
    if (stack == nullptr || pointer <= stack->address + stack->size) return;
    report.help("the tasklet has overflowed its stack, using {} bytes of {}: raise STACK_SIZE_DEFAULT",
                pointer - stack->address, stack->size);
  }

  // The tasklets that are asleep in one of the device library's barriers, semaphores or handshakes.
  Mask stopped_in_synchronisation() const {
    Mask found = 0;
    for (std::uint32_t tasklet = 0; tasklet < max_tasklets; ++tasklet) {
      const TaskletStatus& status = run_.statuses[tasklet];
      if (status.phase == TaskletStatus::not_started || (run_.running & bit(tasklet)) != 0) continue;
      if (dpu_.tasklets[tasklet].pc == status.stopped_at) continue;
      const std::string name = function_name(status.stopped_at);
      if (name == "barrier_wait" || name == "sem_take" || name.starts_with("handshake_"))
        found |= bit(tasklet);
    }
    return found;
  }

  Word waiting_at(std::uint32_t tasklet) const {
    return (run_.running & bit(tasklet)) != 0 ? dpu_.tasklets[tasklet].pc : run_.statuses[tasklet].stopped_at;
  }

  // The user's instruction at which a tasklet waits.
  Word call_of(std::uint32_t tasklet) const {
    const std::vector<Word> calls = backtrace_of(dpu_, dpu_.tasklets[tasklet], waiting_at(tasklet));
    return calls[first_in_user_code(calls)];
  }

  std::map<Word, Mask> group_by_call(Mask tasklets) const {
    std::map<Word, Mask> groups;
    each_bit(tasklets, [&](unsigned tasklet) { groups[call_of(tasklet)] |= bit(tasklet); });
    return groups;
  }

  void add_waiting(Diagnostic& report, const std::map<Word, Mask>& groups) const {
    for (const auto& [call, tasklets] : groups)
      report.note(run_.executable.source_of(call), "{} stopped in {}", name_tasklets(tasklets),
                  function_name(waiting_at(std::countr_zero(tasklets))));
  }

  Diagnostic deadlock(const FaultRecord& fault) const {
    const std::uint32_t first =
        (run_.spinning & bit(fault.tasklet)) != 0 ? fault.tasklet : std::countr_zero(run_.spinning);
    Diagnostic report =
        Diagnostic::error(run_.executable.source_of(call_of(first)),
                          "deadlock: every running tasklet waits for a lock (DPU {}, tasklet {}, cycle {})",
                          dpu_.number, first, run_.options.earlier_cycles + fault.cycle);
    std::map<std::pair<Word, Word>, Mask> groups;
    each_bit(run_.spinning, [&](unsigned tasklet) {
      groups[{run_.statuses[tasklet].sync_operand, call_of(tasklet)}] |= bit(tasklet);
    });
    for (const auto& [key, tasklets] : groups) {
      const auto [operand, call] = key;
      const SourceLocation where = run_.executable.source_of(call);
      if (!run_.spins_on_lock(std::countr_zero(tasklets))) {
        report.note(where, "{} waiting for tasklet {} to stop", name_tasklets(tasklets), operand);
        continue;
      }
      const AtomicBit& lock = dpu_.atomic_bits[operand];
      report.note(where, "{} waiting for {}", name_tasklets(tasklets), name_lock(program_, operand));
      report.note(run_.executable.source_of(lock.address), "tasklet {} took it here{}", lock.holder,
                  (run_.running & bit(lock.holder)) != 0 ? "" : ", and stopped without releasing it");
    }
    add_waiting(report, group_by_call(stopped_in_synchronisation()));
    return report.help("release each lock on every path, and take several in the same order everywhere");
  }

  const Run& run_;
  const DpuState& dpu_ = run_.dpu;
  const Program& program_ = run_.executable.program();
};

}  // namespace

bool is_user_line(const SourceLocation& where) { return where.line != 0 && !is_device_library(where.file); }

Diagnostic explain_fault(const Run& run) { return FaultReporter(run).fault_report(); }

Diagnostic explain_harmless_overflow(const Run& run) {
  Diagnostic report =
      run.executable.stack_guards().describe(run.overflows.furthest, run.dpu.wram, Severity::warning);
  report.where = run.executable.source_of(run.overflows.furthest.pc);
  return report;
}

std::optional<Diagnostic> explain_abandoned_tasklets(const Run& run) {
  return FaultReporter(run).abandoned();
}

}  // namespace tilevm::dpu
