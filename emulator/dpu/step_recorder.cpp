#include "tilevm/emulator/dpu/step_recorder.hpp"

#include <cstring>

#include "tilevm/emulator/dpu/fault_report.hpp"

namespace tilevm::dpu {
namespace {

constexpr std::uint64_t general_registers = bit(reg::general_count) - 1;
// A DMA's WRAM operand has the address in its low 24 bits, and the size in granules above them.
constexpr Word size_shift = 24;
constexpr Word granule_shift = std::countr_zero(Word{dma_granule});
// The compiler writes a patched granule back within this many instructions of reading it.
constexpr Word write_back_distance = 8;

}  // namespace

StepRecorder::StepRecorder(Run& run) : run_(run), observer_(*run.options.observer) {
  for (std::uint32_t tasklet = 0; tasklet < max_tasklets; ++tasklet)
    stacks_[tasklet] = run.executable.stack_of(tasklet);
}

void StepRecorder::begin(std::uint32_t tasklet, Cycle cycle, const Operation& op) {
  effects_.clear();
  step_ = {.cycle = cycle,
           .core = run_.core,
           .thread = tasklet,
           .address = run_.dpu.tasklets[tasklet].pc,
           .operation = &op,
           .registers_set_at_launch = run_.given_registers[tasklet]};
  if (observer_.interest.pauses && op.form != no_form) observer_.before(step_);
}

void StepRecorder::end() {
  step_.effects = effects_;
  step_.registers_read &= general_registers;
  observer_.instruction(step_);
}

void StepRecorder::writes_register(std::uint8_t number, Word value) {
  if (number >= reg::general_count) return;
  step_.registers_written |= bit(number);
  if (observer_.interest.descriptions) effects_.push_back(Effect::wrote_register(reg::name(number), value));
  if (!observer_.interest.checks) return;
  if (number == reg::stack_pointer && step_.operation->opcode == opcode_of<Alu<Sum<Chain::alone>>>)
    check_stack(value);
  follow_size(number, value);
}

void StepRecorder::loads(Word address, Word size, std::uint64_t value) {
  add_access(effects_, Effect::Kind::memory_read, address, size, value);
}

void StepRecorder::stores(Word address, Word size, std::uint64_t value) {
  add_access(effects_, Effect::Kind::memory_write, address, size, value);
  // Only the address counts as read, since saving a register that was never written is harmless.
  step_.registers_read = bit_at(step_.operation->a);
  if (!observer_.interest.checks) return;
  if (step_.operation->a == reg::stack_pointer) check_stack(address + size);
  if (heap_pointer_ == nullptr || address != heap_pointer_->address || size != sizeof(Word)) return;
  const auto block = static_cast<Word>(round_up(heap_top(), dma_granule));
  if (value > block)
    effects_.push_back(Effect::allocated(wram_space, block, static_cast<Word>(value - block)));
}

// Only the step over the end is reported, and a program that keeps its stack elsewhere is left alone.
void StepRecorder::check_stack(Word top) {
  const Symbol* stack = stacks_[step_.thread];
  if (stack == nullptr || held_in(reg::stack_pointer) - stack->address > stack->size) return;
  if (top <= stack->address + stack->size) return;
  effects_.push_back(
      Effect::error(fmt::format("stack overflow: this needs at least {} bytes of a stack of {}, which "
                                "STACK_SIZE_DEFAULT sets",
                                top - stack->address, stack->size)));
}

// The DMA itself sees only a size that has wrapped. To warn of that, this follows the shifts and additions by
// which compiled code packs a size in bytes into the operand.
void StepRecorder::follow_size(std::uint8_t number, Word result) {
  const Operation& op = *step_.operation;
  PackedSize& packed = packed_sizes_[step_.thread];
  const bool shifts_left =
      op.opcode == opcode_of<Alu<ShiftLeft>> || op.opcode == opcode_of<Shifted<core::Add, ShiftLeft>>;
  if (op.opcode == opcode_of<Alu<ShiftRight>> && op.imm == granule_shift) {
    // Bytes become granules.
    packed = {held_in(op.a), result};
  } else if (op.opcode == opcode_of<Shifted<core::Add, ShiftRight>> && op.imm == granule_shift &&
             result == held_in(op.a) / dma_granule - 1) {
    // Bytes become granules less one.
    packed = {.bytes = held_in(op.a), .granules = result, .immediate = 0};
  } else if (shifts_left && op.imm == size_shift) {
    // The granules move to the top byte.
    if (const Word granules = held_in(op.a); granules != packed.granules)
      packed = {granules * dma_granule, granules};
    packed.packed_in = bit(number);
  } else if (op.opcode == opcode_of<Alu<Sum<Chain::alone>>> &&
             (step_.registers_read & packed.packed_in) != 0) {
    // An address is added to them.
    packed.packed_in |= bit(number);
  } else {
    packed.packed_in &= ~bit(number);
  }
}

void StepRecorder::transfers(const Transfer& transfer) {
  const bool reads = transfer.direction == Direction::to_wram;
  const auto add_side = [&](Effect::Kind kind, Space space) {
    const Word address = space == wram_space ? transfer.wram_address : transfer.mram_address;
    effects_.push_back(Effect::block_access(kind, space, address, transfer.size));
  };
  add_side(Effect::Kind::memory_read, reads ? mram_space : wram_space);
  add_side(Effect::Kind::memory_write, reads ? wram_space : mram_space);
  effects_.push_back(Effect::transferred(transfer.begin, transfer.end));
  if (observer_.interest.checks) check_transfer(transfer);
}

// A store of less than a granule through an __mram_ptr reads the granule, patches it and writes it back.
bool StepRecorder::is_followed_by_write_back() const {
  for (Word address = step_.address + 1; address < run_.executable.instruction_count(); ++address) {
    const Opcode opcode = run_.executable.operation_at(address).opcode;
    if (opcode == opcode_of<Dma<Direction::to_mram>>) return true;
    // The patch is plain computation, loads and stores, whose opcodes all lie below CallSum.
    if (opcode >= opcode_of<CallSum> || address - step_.address > write_back_distance) break;
  }
  return false;
}

void StepRecorder::check_transfer(const Transfer& transfer) {
  const Operation& op = *step_.operation;
  // The compiler's own transfers rely on the rounding of addresses.
  if (scratch_ != nullptr && transfer.wram_address == scratch_->address + dma_granule * step_.thread) {
    if (transfer.direction == Direction::to_wram && is_followed_by_write_back())
      run_.dpu.written[mram_space].add(transfer.mram_address, dma_granule);
    return;
  }
  const Word wram = held_in(op.a) & (bit(size_shift) - 1);
  const Word mram = held_in(op.b);
  if ((wram | mram) % dma_granule != 0 && is_user_line(run_.executable.source_of(step_.address))) {
    const bool is_mram = mram % dma_granule != 0;
    warn(fmt::format("misaligned DMA: the {} address {:#x} is not a multiple of 8, so {:#x} is used",
                     is_mram ? "MRAM" : "WRAM", is_mram ? mram : wram,
                     is_mram ? transfer.mram_address : transfer.wram_address));
  }
  const PackedSize& packed = packed_sizes_[step_.thread];
  const bool uses_packed_size = (packed.packed_in & bit(op.a)) != 0 &&
                                held_in(op.a) >> size_shift == packed.granules % 256 &&
                                op.imm == packed.immediate;
  if (uses_packed_size && packed.bytes != transfer.size)
    warn(fmt::format("a DMA of {} bytes moves {}: a size must be a multiple of 8 from 8 to {}", packed.bytes,
                     transfer.size, largest_transfer));
}

Word StepRecorder::heap_top() const {
  Word top = 0;
  if (heap_pointer_->address <= run_.dpu.wram.size() - sizeof top)
    std::memcpy(&top, &run_.dpu.wram[heap_pointer_->address], sizeof top);
  return top;
}

// The heap's lock does not make it safe to free blocks that others may have just been given. So the reset
// counts as a write from before the lock was taken.
void StepRecorder::check_heap_reset() {
  if (heap_pointer_ == nullptr || heap_reset_ == nullptr || heap_start_ == nullptr) return;
  if (step_.address == heap_reset_->address && heap_top() != heap_start_->address)
    add_access(effects_, Effect::Kind::memory_write, heap_pointer_->address, sizeof(Word), heap_top());
}

void StepRecorder::locks(Effect::Kind kind, Word index) {
  if (kind == Effect::Kind::lock && observer_.interest.checks) check_heap_reset();
  effects_.push_back(Effect::on_lock(kind, atomic_space, index));
  if (observer_.interest.descriptions)
    effects_.push_back(Effect::other(
        fmt::format("{} atomic bit {}", kind == Effect::Kind::lock ? "sets" : "clears", index)));
}

// Finding a tasklet stopped also tells the waker that it has done its work.
void StepRecorder::wakes(std::uint32_t tasklet) {
  effects_.push_back(Effect::joined(tasklet));
  effects_.push_back(Effect::woke(tasklet));
  if (observer_.interest.descriptions)
    effects_.push_back(Effect::other(fmt::format("wakes tasklet {}", tasklet)));
}

}  // namespace tilevm::dpu
