#pragma once

// VIXL, and where a routine's words are. Only this folder's sources include this.
//
//   x0           the last address, or a result      x16, x17     VIXL's own scratch
//   x1, x2       scratch                            x19 to x29   what the whole run needs, and then words
//   x3 to x15    words, as the driver assigns them  x30          the function being called
//
// VIXL's macro assembler makes up for short immediates and offsets with further instructions, and reaches a
// distant label through a *veneer*, which is an unconditional branch that it puts within reach.

#include <aarch64/macro-assembler-aarch64.h>

#include <deque>
#include <functional>
#include <optional>

#include "tilevm/emulator/jit/driver/allocation.hpp"

namespace tilevm::jit::arm64 {

namespace a64 = vixl::aarch64;
using a64::MemOperand, a64::Register, a64::VRegister;
using a64::w0, a64::w1, a64::w2, a64::x0, a64::x1, a64::x2;

// What a run keeps on the host's stack. The saved registers come first, since `stp` has a short reach.
struct Frame {
  // x19 to x30, and d8 to d15.
  std::uint64_t saved_general[12], saved_floats[8];
  Environment* environment;
  // Copies from the environment.
  TakenJump* log_end;
  Word high_begin, high_end;
  Word temporaries[word_registers - first_temporary];
  Vector vectors[vector_registers];
};

inline MemOperand in_frame(std::size_t offset) {
  return MemOperand(a64::sp, static_cast<std::int64_t>(offset));
}

inline MemOperand after(const MemOperand& place, std::size_t bytes) {
  return MemOperand(place.GetBaseRegister(), place.GetOffset() + static_cast<std::int64_t>(bytes));
}

class Assembler {
  // The next of x19 to x29, which survive calls. It comes first, since members below are made from it.
  unsigned next_preserved_ = 19;

 public:
  // `registers` points this many bytes into the guest's, which brings all of them within reach of `ldp` and
  // of an unaligned `ldur`.
  static constexpr int register_bias = 256;

  Assembler(const Routine& lowered, std::span<std::uint8_t> buffer)
      : routine(lowered), masm(buffer.data(), buffer.size()) {}

  // Sets a preserved register aside for the whole run, if it is needed. Otherwise the result is invalid.
  Register reserve_if(bool is_needed) { return is_needed ? a64::XRegister(next_preserved_++) : a64::NoReg; }
  unsigned first_unreserved() const { return next_preserved_; }

  std::optional<Register> host_of(Operand word) const {
    return word.is_word_register() ? in_host[word.value] : std::nullopt;
  }

  MemOperand in_memory(unsigned number) const {
    if (number < first_temporary) return MemOperand(registers, 4 * static_cast<int>(number) - register_bias);
    return in_frame(offsetof(Frame, temporaries) + sizeof(Word) * (number - first_temporary));
  }

  // These three load a word operand, and leave the host's flags alone.
  void copy(const Register& to, Operand word) {
    if (word.is_immediate())
      masm.Mov(to, word.value);
    else if (const std::optional<Register> host = host_of(word))
      masm.Mov(to, *host, a64::kDiscardForSameWReg);
    else
      masm.Ldr(to, in_memory(word.value));
  }

  Register in_register(Operand word, const Register& scratch) {
    const Register result = host_of(word).value_or(scratch);
    copy(result, word);
    return result;
  }

  // For stores and selections. In other instructions, the number of wzr may mean the stack pointer.
  Register in_register_or_zero(Operand word, const Register& scratch) {
    return word == Operand::immediate(0) ? a64::wzr : in_register(word, scratch);
  }

  // Where to compute a result; `keep` then puts it in its place.
  Register result_register(Operand destination) const { return host_of(destination).value_or(w1); }

  void keep(Operand destination, const Register& result) {
    if (address_in_w0 && address_in_w0->base == destination) address_in_w0.reset();
    if (const std::optional<Register> host = host_of(destination))
      masm.Mov(*host, result, a64::kDiscardForSameWReg);
    else
      masm.Str(result, in_memory(destination.value));
  }

  // Operations. words.cpp and memory.cpp have these.

  void add_constant(const Register& to, const Register& from, std::int32_t constant);
  void emit(const Move& op);
  void emit(const LookUp& op);
  void emit_on_words(const Compute& op);
  // Compares words, and returns the condition that means true.
  a64::Condition compare(const Condition& condition);
  void jump_if(const Condition& condition, bool truth, a64::Label& label);
  // Where an access goes in the host's memory, once its bounds have been checked.
  MemOperand host_address(const Access& access);
  // These two move words.
  void emit(const Load& op);
  void emit(const Store& op);
  void check_bounds(const Claim& claim, a64::Label& refused);
  void stamp(const Claim& claim, a64::Label& refused);

  const Routine& routine;
  a64::MacroAssembler masm;

  const Register registers = reserve_if(true);
  const Register memory = reserve_if(true);
  // The clock is `time + (counters << 32)`. Each part of a cost then fits an immediate.
  const Register time = reserve_if(true);
  const Register counters = reserve_if(true);
  const Register limit = reserve_if(true);
  const Register shadow = reserve_if(routine.has_stamps);
  const Register low_end = reserve_if(routine.has_window);
  const Register log = reserve_if(routine.logs_jumps);

  std::array<std::optional<Register>, word_registers> in_host;
  std::optional<Access> address_in_w0;
  // Rare paths, which are written after all the blocks.
  std::deque<std::function<void()>> out_of_line;
  // A deque, because a label must not move.
  std::deque<a64::Label> labels;

 private:
  Register guest_address(const Access& access);
  void check_window(const Access& access, a64::Label& refused);
  void stamp_all(std::size_t count, bool stores, a64::Label& refused);
};

}  // namespace tilevm::jit::arm64
