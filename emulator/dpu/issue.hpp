#pragma once

// What an instruction can do to a DPU. The meanings of isa/dpu call these functions, on both engines.

#include <cstring>

#include "tilevm/emulator/dpu/launch_tally.hpp"
#include "tilevm/emulator/dpu/step_recorder.hpp"
#include "tilevm/emulator/ordering/speculation.hpp"
#include "tilevm/isa/dpu/encoding.hpp"

namespace tilevm::dpu {

// The machine that meanings see while one tasklet issues one instruction. An instruction that is known to
// have no stack guard is cheaper without `may_be_guarded`.
template <bool is_observed, bool may_be_guarded = true>
class Issue {
 public:
  Issue(Run& run, std::uint32_t number, Cycle cycle, StepRecorder* recorder = nullptr, OrderCheck order = {})
      : run_(run),
        tasklet_(run.dpu.tasklets[number]),
        number_(number),
        cycle_(cycle),
        recorder_(recorder),
        order_(order) {
    if (may_be_guarded && run.guards_stacks) [[unlikely]]
      begin_guarded_step();
  }

  // Call after the meaning has executed.
  Next finish() {
    if (may_be_guarded && is_guarded_ && has_completed(next_)) [[unlikely]]
      check_stacks();
    if (!has_completed(next_)) return next_;
    TaskletStatus& status = run_.statuses[number_];
    const bool spins = is_blocked_ && next_pc_ == tasklet_.pc;
    const bool starts_or_ends_spinning = spins != ((run_.spinning & bit(number_)) != 0);
    tasklet_.pc = next_pc_;
    if (starts_or_ends_spinning) {
      run_.spinning ^= bit(number_);
      status.enter(spins ? TaskletStatus::spinning : TaskletStatus::issuing, cycle_);
    }
    if ((starts_or_ends_spinning || next_ == Next::gives_up_seat) && run_.is_deadlocked()) [[unlikely]]
      raise({.kind = FaultRecord::Kind::deadlock});
    if (!spins || next_ != Next::continues) return next_;
    if (run_.tally != nullptr) [[unlikely]]
      run_.tally->spun();
    return Next::spins;
  }

  Word read(std::uint8_t number) const { return tasklet_.registers[number]; }

  void write(std::uint8_t number, Word value) {
    if (next_ == Next::faults) return;
    if constexpr (is_observed) recorder_->writes_register(number, value);
    tasklet_.registers[number] = value;
  }

  template <class Type>
  std::optional<Type> load(Word address) {
    if (!allows(FaultRecord::Kind::load, address, sizeof(Type))) return std::nullopt;
    std::make_unsigned_t<Type> value;
    std::memcpy(&value, &run_.dpu.wram[address], sizeof value);
    if constexpr (is_observed) recorder_->loads(address, sizeof value, value);
    return static_cast<Type>(value);
  }

  template <class Type>
  void store(Word address, std::type_identity_t<Type> value) {
    if (!allows(FaultRecord::Kind::store, address, sizeof value)) return;
    if constexpr (is_observed) recorder_->stores(address, sizeof value, value);
    std::memcpy(&run_.dpu.wram[address], &value, sizeof value);
    note_written(address, sizeof value);
  }

  std::optional<std::pair<Word, Word>> load_pair(Word address) {
    const auto value = load<std::uint64_t>(address);
    if (!value) return std::nullopt;
    return std::pair{static_cast<Word>(*value), static_cast<Word>(*value >> 32)};
  }

  void store_pair(Word address, Word low, Word high) {
    store<std::uint64_t>(address, std::uint64_t{high} << 32 | low);
  }

  Word next_address() const { return tasklet_.pc + 1; }

  void jump(Word address) {
    const bool returns_to_host = address == host_return_address && run_.is_direct_call;
    if (address >= run_.executable.instruction_count() && !returns_to_host) [[unlikely]]
      return raise({.kind = FaultRecord::Kind::jump, .address = address});
    next_pc_ = address;
  }

  void jump_if(Word truth, Word address) {
    if (truth != 0) jump(address);
  }

  void invalid_instruction() { raise({.kind = FaultRecord::Kind::no_instruction}); }
  void raise_fault(Word code) { raise({.kind = FaultRecord::Kind::code, .code = code}); }
  void unimplemented() { raise({.kind = FaultRecord::Kind::unimplemented}); }
  void pass_bound(Word address, Word bound) {
    raise({.kind = FaultRecord::Kind::bound, .address = address, .bound = bound});
  }
  void refuse(const CustomInstruction&, const CustomInstruction::Inputs& inputs) {
    raise({.kind = FaultRecord::Kind::custom, .inputs = inputs});
  }
  Word is_running(Word other) const { return other < max_tasklets && (run_.running & bit(other)) != 0; }

  // The data moves at once. Only a program that races with its own transfer could tell.
  void transfer(Direction direction, Word wram_address, Word mram_address, Word size) {
    DpuState& dpu = run_.dpu;
    const bool reads = direction == Direction::to_wram;
    if (wram_address > dpu.wram.size() - size || mram_address > dpu.mram.size() - size) [[unlikely]]
      return raise({reads ? FaultRecord::Kind::dma_read : FaultRecord::Kind::dma_write, wram_address, size,
                    mram_address});
    const ordering::Access access = reads ? ordering::Access::store : ordering::Access::load;
    if (order_.speculation != nullptr &&
        !order_.speculation->admit_transfer(access, wram_address, size, order_.now)) [[unlikely]] {
      next_ = Next::conflicts;
      return;
    }
    std::uint8_t* wram = &dpu.wram[wram_address];
    std::uint8_t* mram = &dpu.mram[mram_address];
    if (!reads && order_.speculation != nullptr) order_.speculation->undo_log().save(mram, size);
    if (size == dma_granule)
      std::memcpy(reads ? wram : mram, reads ? mram : wram, dma_granule);
    else
      std::memcpy(reads ? wram : mram, reads ? mram : wram, size);

    if (reads) note_written(wram_address, size);
    const Cycle begin = wait_for_dma_engine(mram_address, size, reads);
    if constexpr (is_observed)
      recorder_->transfers({direction, wram_address, mram_address, size, begin, run_.dma_free_at});
  }

  void load_code(Word iram_address, Word mram_address, Word size) {
    DpuState& dpu = run_.dpu;
    const Word iram_bytes = dpu.chip.size_of(iram_space) * instruction_word_bytes;
    if (iram_address > iram_bytes - size || mram_address > dpu.mram.size() - size)
      return raise({FaultRecord::Kind::dma_code, iram_address, size, mram_address});
    for (Word offset = 0; offset < size; offset += instruction_word_bytes) {
      InstructionWord word = 0;
      std::memcpy(&word, &dpu.mram[mram_address + offset], sizeof word);
      dpu.own_executable->replace((iram_address + offset) / instruction_word_bytes, operation_of(word));
    }
    wait_for_dma_engine(mram_address, size, true);
  }

  void wait_for_result(std::uint32_t cycles) {
    if (cycles <= run_.revolver_cycles || !has_completed(next_)) return;
    if constexpr (is_observed) recorder_->awaits_result();
    run_.wake_queue.add(cycle_ + cycles, number_);
    give_up_seat(TaskletStatus::issuing);
  }

  // Returns 1 if the lock was set already, and otherwise takes it.
  Word acquire(Word index) {
    AtomicBit& lock = atomic_bit(index);
    is_blocked_ = lock.is_set;
    if (is_blocked_) return 1;
    take(lock);
    if constexpr (is_observed) recorder_->changes_lock(true, run_.statuses[number_].sync_operand);
    return 0;
  }

  // These two replace the meaning and `finish` for an acquire that spins while its lock is set. The caller
  // knows whether it is, and that its holder is running and does not spin.

  void begin_spin_on(Word lock) {
    write(reg::last_result, 1);
    run_.spinning |= bit(number_);
    run_.statuses[number_].sync_operand = lock;
    run_.statuses[number_].enter(TaskletStatus::spinning, cycle_);
  }

  void end_spin_with(Word lock) {
    if (run_.tally != nullptr) [[unlikely]]
      run_.tally->executed(tasklet_.pc);
    take(run_.dpu.atomic_bits[lock]);
    write(reg::last_result, 0);
    run_.spinning &= ~bit(number_);
    run_.statuses[number_].enter(TaskletStatus::issuing, cycle_);
    tasklet_.pc = next_pc_;
  }

  Word release(Word index) {
    const bool was_set = std::exchange(atomic_bit(index).is_set, false);
    if constexpr (is_observed) recorder_->changes_lock(false, run_.statuses[number_].sync_operand);
    return was_set;
  }

  // Returns 1, and starts nothing, if the other tasklet is running already.
  Word wake(Word other, Start from) {
    if (other >= run_.dpu.chip.tasklets) [[unlikely]] {
      raise({.kind = FaultRecord::Kind::no_tasklet, .other_tasklet = other});
      return 0;
    }
    run_.statuses[number_].sync_operand = other;
    is_blocked_ = (run_.running & bit(other)) != 0;
    if (is_blocked_) return 1;
    run_.running |= bit(other);
    run_.dpu.started |= bit(other);
    if (from == Start::from_entry) run_.dpu.tasklets[other].pc = run_.entry;
    // A tasklet that is leaving still has its seat or its wake-up, and needs no other.
    if ((run_.leaving & bit(other)) == 0) run_.wake_queue.add(cycle_ + run_.revolver_cycles, other);
    run_.leaving &= ~bit(other);
    if constexpr (is_observed) recorder_->wakes(other);
    return 0;
  }

  void stop() {
    if (next_ == Next::faults) return;
    run_.running &= ~bit(number_);
    run_.end = cycle_ + run_.revolver_cycles;
    run_.statuses[number_].stopped_at = tasklet_.pc;
    if (tasklet_.pc == host_return_address) next_pc_ = host_return_address;
    give_up_seat(TaskletStatus::stopped);
  }

  void clear_running(Word other) {
    if (other == number_) return stop();
    if (next_ == Next::faults || !is_running(other)) return;
    TaskletStatus& status = run_.statuses[other];
    if ((run_.spinning & bit(other)) != 0) status.enter(TaskletStatus::issuing, cycle_);
    status.stopped_at = run_.dpu.tasklets[other].pc;
    run_.spinning &= ~bit(other);
    run_.running &= ~bit(other);
    run_.leaving |= bit(other);
  }

  Word configure_counter(Word configuration) { return run_.configure_counter(configuration, cycle_); }

 private:
  void raise(FaultRecord fault) {
    fault.tasklet = number_;
    fault.cycle = cycle_;
    run_.fault = fault;
    next_ = Next::faults;
  }

  bool allows(FaultRecord::Kind access, Word address, Word size) {
    if (address % size == 0 && address < run_.dpu.wram.size()) [[likely]]
      return is_in_order(
          access == FaultRecord::Kind::store ? ordering::Access::store : ordering::Access::load, address,
          size);
    raise({access, address, size});
    return false;
  }

  bool is_in_order(ordering::Access access, Word address, Word size) {
    if (order_.speculation == nullptr || order_.speculation->admit_aligned(access, address, size, order_.now))
        [[likely]]
      return true;
    next_ = Next::conflicts;
    return false;
  }

  // Queues a transfer on the DMA engine, and returns the cycle in which the engine begins it.
  Cycle wait_for_dma_engine(Word mram_address, Word size, bool reads) {
    const Chip& chip = run_.dpu.chip;
    const Chip::TransferCycles cycles = chip.cycles_of_transfer(size);
    const Cycle begin = std::max(run_.dma_free_at, cycle_);
    Cycle end = begin + cycles.busy;
    if (chip.dram.is_enabled) [[unlikely]]
      end = run_.dram.serve(chip, begin, mram_address, size, reads);
    if (run_.tally != nullptr) [[unlikely]]
      run_.tally->transferred(size, reads);
    run_.dma_free_at = end;
    const Cycle done = end - std::min<Cycle>(cycles.overlap, end - begin);
    const Cycle back = done + (reads ? chip.dma.read_return : chip.dma.write_return);
    run_.wake_queue.add(std::max(back, cycle_ + run_.revolver_cycles), number_);
    give_up_seat(TaskletStatus::dma);
    return begin;
  }

  // The guard reads the registers directly, so that observers do not see it.
  void begin_guarded_step() {
    const struct {
      const Tasklet& tasklet;
      Word read(std::uint8_t number) const { return tasklet.registers[number]; }
    } registers{tasklet_};
    const StackGuard guard = run_.executable.stack_guards().at(tasklet_.pc);
    is_guarded_ = guard.kind != StackGuard::Kind::none && guard.applies(registers) != 0;
    guarded_step_ = {number_, tasklet_.pc, tasklet_.registers[reg::stack_pointer]};
  }

  void note_written(Word address, Word size) {
    guarded_step_.written_begin = address;
    guarded_step_.written_end = address + size;
  }

  void check_stacks() {
    // The check reads the heap pointer, which another tasklet may have run ahead and changed.
    const std::optional<Word> heap_pointer = run_.executable.stack_guards().heap_pointer_address();
    if (heap_pointer && order_.speculation != nullptr &&
        !order_.speculation->admit(ordering::Access::load, *heap_pointer, sizeof(Word), order_.now)) {
      next_ = Next::conflicts;
      return;
    }
    guarded_step_.pointer_after = tasklet_.registers[reg::stack_pointer];
    const auto overflow = run_.executable.stack_guards().check(guarded_step_, run_.dpu.wram, run_.overflows);
    if (!overflow) return;
    // A backtrace starts from the state before the instruction.
    tasklet_.registers[reg::stack_pointer] = guarded_step_.pointer_before;
    raise({.kind = FaultRecord::Kind::stack_overflow,
           .address = overflow->top,
           .other_tasklet = overflow->tasklet});
  }

  AtomicBit& atomic_bit(Word index) {
    index &= run_.atomic_bit_mask;
    run_.statuses[number_].sync_operand = index;
    return run_.dpu.atomic_bits[index];
  }

  void take(AtomicBit& lock) const {
    lock = {true, static_cast<std::uint8_t>(number_), static_cast<std::uint16_t>(tasklet_.pc)};
  }

  void give_up_seat(TaskletStatus::Phase reason) {
    run_.statuses[number_].enter(reason, cycle_ + run_.revolver_cycles);
    next_ = Next::gives_up_seat;
  }

  Run& run_;
  Tasklet& tasklet_;
  std::uint32_t number_;
  Cycle cycle_;
  StepRecorder* recorder_;
  OrderCheck order_;
  Word next_pc_ = tasklet_.pc + 1;
  Next next_ = Next::continues;
  // Whether the instruction found its lock set, or the tasklet that it would wake still running.
  bool is_blocked_ = false;
  bool is_guarded_ = false;
  StackGuards::Step guarded_step_;
};

}  // namespace tilevm::dpu
