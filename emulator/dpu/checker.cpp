#include "tilevm/emulator/dpu/checker.hpp"

#include <fmt/format.h>

#include "tilevm/emulator/dpu/log.hpp"
#include "tilevm/emulator/dpu/state_view.hpp"
#include "tilevm/emulator/jit/ir/recorder.hpp"
#include "tilevm/isa/dpu/call_graph.hpp"

namespace tilevm::dpu {
namespace {

using check::Trial;

// A trial has the two flags after the general registers.
constexpr unsigned tried_last_result = reg::general_count;
constexpr unsigned tried_carry = reg::general_count + 1;

// The machine on which a meaning is tried. What concerns other tasklets only counts as a decision.
struct TrialMachine {
  static std::optional<unsigned> place_of(std::uint8_t number) {
    if (number == reg::last_result) return tried_last_result;
    if (number == reg::carry) return tried_carry;
    return number < reg::general_count ? std::optional<unsigned>(number) : std::nullopt;
  }

  Word read(std::uint8_t number) {
    const std::optional<unsigned> place = place_of(number);
    if (!place) return number < reg::discard ? reg::constant(number, tasklet) : 0;
    reads |= bit(*place);
    return trial.words[*place];
  }

  void write(std::uint8_t number, Word value) {
    const std::optional<unsigned> place = place_of(number);
    if (!place) return;
    writes |= bit(*place);
    trial.words[*place] = value;
  }

  template <class Type>
  std::optional<Type> load(Word address) {
    return trial.load<Type>(address);
  }
  template <class Type>
  void store(Word address, std::type_identity_t<Type> value) {
    trial.store(address, value);
  }
  std::optional<std::pair<Word, Word>> load_pair(Word address) {
    const auto value = trial.load<std::uint64_t>(address);
    return std::pair{static_cast<Word>(value), static_cast<Word>(value >> 32)};
  }
  void store_pair(Word address, Word low, Word high) {
    trial.store(address, std::uint64_t{high} << 32 | low);
  }

  Word next_address() const { return pc + 1; }
  void jump(Word address) {
    if (address != next_address()) trial.decide(address);
  }
  void jump_if(Word truth, Word address) {
    if (truth != 0) jump(address);
  }

  Word decided(auto... values) {
    (trial.decide(values), ...);
    return 0;
  }
  void transfer(Direction, Word wram, Word mram, Word size) { decided(wram, mram, size); }
  void load_code(Word iram, Word mram, Word size) { decided(iram, mram, size); }
  Word acquire(Word lock) { return decided(lock); }
  Word release(Word lock) { return decided(lock); }
  Word wake(Word other, Start) { return decided(other); }
  Word is_running(Word other) { return decided(other); }
  Word configure_counter(Word configuration) { return decided(configuration & 15); }
  void pass_bound(Word address, Word) { decided(address); }
  void clear_running(Word) {}
  void stop() {}
  void invalid_instruction() {}
  void raise_fault(Word) {}
  void unimplemented() {}

  void execute(const Operation& op) { Operations::handlers<TrialMachine>[op.opcode](*this, op); }

  Trial& trial;
  std::uint32_t tasklet = 0;
  Word pc = 0;
  Mask reads = 0;
  Mask writes = 0;
};

check::Site survey_operation(const Operation& op, std::uint32_t slot) {
  check::Site known{.immediate = op.imm};
  const auto execute = [&](Trial& trial) {
    TrialMachine machine{trial};
    machine.execute(op);
    known.reads = machine.reads;
    known.writes = machine.writes;
  };
  // The first survey finds the registers, which the second needs.
  check::survey(known, slot, execute);
  return check::survey(known, slot, execute);
}

// The values of Site::block_function, by address.
std::map<Word, std::uint8_t> entries_of_block_functions(const Program& program) {
  std::map<Word, std::uint8_t> entries;
  for (std::size_t index = 0; index < std::size(block_functions); ++index)
    if (const Symbol* symbol = program.find_symbol(block_functions[index].name);
        symbol != nullptr && symbol->kind == SymbolKind::function)
      entries[symbol->address] = index + 1;
  return entries;
}

bool stores_heap_pointer(const Executable& executable, const Operation& op) {
  return op.a == reg::zero && op.imm == executable.stack_guards().heap_pointer_address() &&
         stored_bytes(op) == sizeof(Word);
}

// Whether a DMA cannot move this many bytes, as a plain or a symbolic value that is not 0.
constexpr auto is_bad_size(auto bytes) {
  return (bytes - Word{dma_granule}) & ~(largest_transfer - dma_granule);
}

}  // namespace

void try_meaning(const Operation& op, Trial& trial) { TrialMachine{trial}.execute(op); }

const check::ProgramFacts& facts_of(const Executable& executable) {
  const Program& program = executable.program();
  std::optional<std::map<Word, std::uint8_t>> entries;
  return executable.facts.get(program, [&](std::uint32_t slot) {
    if (!entries) entries = entries_of_block_functions(program);
    check::Site site = survey_operation(program.code[slot], slot);
    if (const auto entry = entries->find(program.code_base + slot); entry != entries->end())
      site.block_function = entry->second;
    return site;
  });
}

// An instruction that could overflow its stack has a guard, and so leaves already.
void record_checks(jit::Recorder& recorder, const Executable& executable, Word address) {
  const Operation& op = executable.operation_at(address);
  const check::Site& site = facts_of(executable).site_at(address);
  if (site.block_function != 0 || stores_heap_pointer(executable, op)) return recorder.leave();
  if (site.has_dma_size) recorder.leave_if(is_bad_size(recorder.read(op.a)));
  check::instrument(
      recorder, site,
      {.first_register = reg::first_for_checks, .tracks_loads = true, .helper_for = check::access_helper});
}

Checker::Layout Checker::layout_of(Run& run) {
  DpuState& dpu = run.dpu;
  const Program& program = run.executable.program();
  Layout layout{.memories = {{dpu.wram, &dpu.written[wram_space]}, {dpu.mram, &dpu.written[mram_space]}},
                .uninitialised = {heap_of(program, mram_space), heap_of(program, wram_space)},
                .threads = max_tasklets};
  layout.uninitialised[0].name = "the MRAM heap";
  layout.uninitialised[1].name = "the WRAM heap";
  if (const Symbol* log = program.find_symbol(log_symbol))
    layout.log = {log->address, log->address + log->size};
  for (const Section& section : program.sections) {
    const Word end = section.address + section.size;
    if (section.name == host_section) layout.results = {section.address, end};
    if (section.name != stacks_section && section.name != noinit_section) continue;
    if (section.space == wram_space) layout.stacks = {section.address, end};
    layout.uninitialised.push_back({section.space == wram_space ? "the stacks" : "__mram_noinit data",
                                    section.space, section.address, end});
  }
  return layout;
}

Checker::Checker(Run& run)
    : CoreChecker(facts_of(run.executable), run.core, *run.options.findings, layout_of(run)),
      run_(run),
      heap_reset_(facts_.program().find_symbol("mem_reset")),
      heap_start_(facts_.program().find_symbol(wram_heap_symbol)),
      scratch_(facts_.program().find_symbol(dma_scratch_symbol)) {
  static_assert(reg::count_for_jit - reg::first_for_checks == check::check_register_count);
  for (std::uint32_t number = 0; number < max_tasklets; ++number)
    attach(number, &run.dpu.tasklets[number].registers[reg::first_for_checks],
           (bit(reg::general_count) - 1) & ~run.given_registers[number]);
}

void Checker::prepare(Trial& trial) const {
  std::copy_n(tasklet().registers.begin(), reg::general_count, trial.words.begin());
  trial.words[tried_last_result] = read(reg::last_result);
  trial.words[tried_carry] = read(reg::carry);
  trial.memory = run_.dpu.wram;
}

void Checker::execute(Trial& trial) const {
  TrialMachine{trial, present_.thread, present_.address}.execute(
      run_.executable.operation_at(present_.address));
}

std::vector<Word> Checker::backtrace() const { return backtrace_of(run_.dpu, tasklet(), present_.address); }

Word Checker::selected_by(const Operation& op) const {
  const struct {
    const Tasklet& tasklet;
    Word read(std::uint8_t number) const { return tasklet.registers[number]; }
  } registers{tasklet()};
  return selected_index(registers, op);
}

void Checker::inspect(std::uint32_t number, Cycle cycle) {
  const Executable& executable = run_.executable;
  const Word pc = run_.dpu.tasklets[number].pc;
  const Operation& op = executable.operation_at(pc);
  // `ldmai` may have replaced the instruction that the facts describe.
  std::optional<check::Site> replaced;
  if (const Operation* original = facts_.program().operation_at(pc);
      executable.loads_code() && (original == nullptr || *original != op))
    replaced = survey_operation(op, facts_.slot_of(pc));
  const check::Site& site = replaced ? *replaced : facts_.site_at(pc);

  present_ = {cycle, pc, pc, static_cast<std::uint8_t>(number)};
  if (run_.guards_stacks) check_stack(op);
  if (site.block_function != 0) check_block_call(block_functions[site.block_function - 1]);
  check_values(site);
  if (site.has_dma_size) check_dma_size(op);
  switch (op.opcode) {
    case opcode_of<Dma<Direction::to_wram>>: return check_transfer(site, op, Direction::to_wram);
    case opcode_of<Dma<Direction::to_mram>>: return check_transfer(site, op, Direction::to_mram);
    case opcode_of<Acquire>: return take_lock(selected_by(op) & run_.atomic_bit_mask);
    case opcode_of<Release>: return release_lock(selected_by(op) & run_.atomic_bit_mask);
    case opcode_of<Wake<Start::from_entry>>:
    case opcode_of<Wake<Start::where_stopped>>: return wake(selected_by(op));
    default:
      if (site.accesses_memory && stores_heap_pointer(executable, op)) move_heap_pointer(op);
  }
}

// Only the step over the end is reported, and a program that keeps its stack elsewhere is left alone.
void Checker::check_stack(const Operation& op) {
  const StackGuard guard = run_.executable.stack_guards().at(present_.address);
  const Word pointer = read(reg::stack_pointer);
  const Word end = read(reg::stack_end);
  if (guard.kind == StackGuard::Kind::none || pointer > end || pointer + guard.reach <= end) return;
  Word top = 0;
  if (op.opcode == opcode_of<Alu<Sum<Chain::alone>>> && op.d == reg::stack_pointer)
    top = read(op.a) + ((op.mode & mode::immediate) != 0 ? op.imm : read(op.b));
  else if (stored_bytes(op) != 0 && op.a == reg::stack_pointer)
    top = pointer + op.imm + stored_bytes(op);
  const Symbol* stack = top > end ? run_.executable.stack_of(present_.thread) : nullptr;
  if (stack == nullptr || pointer < stack->address) return;
  report(check::Kind::stack, Severity::error,
         fmt::format(
             "stack overflow: this needs at least {} bytes of a stack of {}, which STACK_SIZE_DEFAULT sets",
             top - stack->address, stack->size));
}

// The DMA itself sees only a size that has wrapped. So a bad size makes the result of the first instruction
// that packs it undefined, and becomes a finding if it reaches a DMA.
void Checker::check_dma_size(const Operation& op) {
  const Word bytes = read(op.a);
  if (is_bad_size(bytes) == 0 || op.d >= reg::general_count) return;
  check::Suspicion suspicion = suspect(check::Suspicion::Cause::dma_size, {.size = bytes});
  suspicion.object.size =
      (bytes / dma_granule - 1) % (largest_transfer / dma_granule) * dma_granule + dma_granule;
  taint(op.d, suspicion);
}

void Checker::check_transfer(const check::Site& site, const Operation& op, Direction direction) {
  // The top byte of the WRAM operand belongs to the size.
  const Word wram = read(op.a) & 0xff'ffff;
  const Word mram = read(op.b);
  const auto side = [&](Space space, bool writes) {
    const Word address = (space == wram_space ? wram : mram) / dma_granule * dma_granule;
    return Side{{address, transfer_bytes(read(op.a), op), space, writes, true},
                object_of(site.bounds[space], tasklet().registers)};
  };
  const bool reads = direction == Direction::to_wram;
  // The compiler's own transfers rely on the rounding of addresses.
  const bool is_compilers = scratch_ != nullptr && wram == scratch_->address + dma_granule * present_.thread;
  if ((wram | mram) % dma_granule != 0 && !is_compilers &&
      facts_.author_of(present_.address) == check::ProgramFacts::Author::user) {
    const Word misaligned = mram % dma_granule != 0 ? mram : wram;
    report(check::Kind::dma, Severity::warning,
           fmt::format("misaligned DMA: the {} address {:#x} is not a multiple of 8, so {:#x} is used",
                       mram % dma_granule != 0 ? "MRAM" : "WRAM", misaligned,
                       misaligned / dma_granule * dma_granule));
  }
  transfer(side(reads ? mram_space : wram_space, false), side(reads ? wram_space : mram_space, true),
           site.is_atomic);
}

// Within the function, nothing says which variable its pointers lead into. So the whole block is checked at
// the function's entry, against the notes on the call.
void Checker::check_block_call(const BlockFunction& function) {
  const Word bytes = read(2);
  if (bytes == 0) return;
  const check::Site& call = facts_.site_at(read(reg::return_address) - 1);
  const auto check_argument = [&](std::uint8_t number, Space space) {
    check_bounds(
        {{read(number), bytes, space, number == 0}, object_of(call.arguments[number], tasklet().registers)});
  };
  check_argument(0, function.destination);
  if (function.source) check_argument(1, *function.source);
}

void Checker::take_lock(Word lock) {
  if (run_.dpu.atomic_bits[lock].is_set) return;
  // The heap's lock does not make it safe to free blocks that others may have just been given. So the reset
  // counts as a write from before the lock was taken.
  const std::optional<Word> heap_pointer = run_.executable.stack_guards().heap_pointer_address();
  if (heap_reset_ != nullptr && present_.address == heap_reset_->address && heap_pointer &&
      heap_start_ != nullptr && heap_top() != heap_start_->address)
    write({*heap_pointer, sizeof(Word), wram_space, true}, bytes_in(heap_start_->address));
  acquire(lock);
}

void Checker::release_lock(Word lock) {
  const AtomicBit& state = run_.dpu.atomic_bits[lock];
  // Start-up code clears the locks that an earlier launch has left set.
  const bool is_left_over = state == locks_at_launch_[lock] && !was_released(lock);
  release(lock);
  if (!state.is_set || is_left_over || state.holder == present_.thread) return;
  report(check::Kind::lock, Severity::error,
         fmt::format("lock {} is released by a thread that does not hold it", name_of(atomic_space, lock)),
         {{{never, state.address, state.address, state.holder}, "it was taken here"}});
}

// Finding a tasklet stopped also tells the waker that it has done its work.
void Checker::wake(Word other) {
  if (other >= run_.dpu.chip.tasklets || (run_.running & bit(other)) != 0) return;
  order(other, present_.thread);
  order(present_.thread, other);
}

Word Checker::heap_top() const {
  Word top = 0;
  std::memcpy(&top, &run_.dpu.wram[*run_.executable.stack_guards().heap_pointer_address()], sizeof top);
  return top;
}

void Checker::move_heap_pointer(const Operation& op) {
  const auto block = static_cast<Word>(round_up(heap_top(), dma_granule));
  const Word top = (op.mode & mode::immediate) != 0 ? op.target : read(op.b);
  if (top > block) allocate(block, top - block);
}

}  // namespace tilevm::dpu
