#include "tilevm/emulator/unwinder.hpp"

#include <algorithm>
#include <cstring>

#include "tilevm/isa/core/operations.hpp"
#include "tilevm/isa/image.hpp"
#include "tilevm/isa/table.hpp"
#include "tilevm/support/bits.hpp"

namespace tilevm {
namespace {

using core::Word;

// The longest backtrace. The limit also ends the walk round a smashed stack whose frames form a ring.
constexpr std::size_t most_frames = 256;
// A call in one of the IPU's bundles returns two instruction slots further on.
constexpr Word most_slots_in_call = 2;

template <class Meaning>
bool is_core(const Operation& op) {
  return op.opcode == core::Operations::opcode<Meaning>();
}

class Unwinder {
 public:
  Unwinder(const CallingConvention& convention, const FrameInfo& frames, const StoppedThread& thread)
      : convention_(convention), frames_(frames), thread_(thread) {}

  std::vector<CallFrame> run(std::size_t most) const {
    std::vector<CallFrame> frames{
        {.pc = thread_.pc, .registers = thread_.registers, .known = UINT32_MAX, .is_innermost = true}};
    while (const Symbol* function = program_.function_at(frames.back().pc)) {
      CallFrame& frame = frames.back();
      const Guess guess = guess_frame(*function, frame.pc);
      frame.is_returning = frame.is_innermost && (guess.is_frame_trimmed || guess.is_frame_released);
      const std::optional<CallFrame> caller =
          frames.size() < std::min(most, most_frames) ? caller_of(frame, *function, guess) : std::nullopt;
      if (!caller) break;
      frames.push_back(*caller);
    }
    return frames;
  }

 private:
  // What a function's code has done to the stack by the time it reaches an instruction.
  struct Guess {
    FrameRule rule;
    // An epilogue has begun, and may already have put the caller's value into the frame pointer.
    bool is_frame_trimmed = false;
    // An epilogue has given the frame back, and only the return or tail call remains.
    bool is_frame_released = false;
  };

  std::optional<CallFrame> caller_of(const CallFrame& frame, const Symbol& function,
                                     const Guess& guess) const {
    std::optional<FrameRule> stated = frames_.rule_at(frame.pc, convention_.stack_pointer);

    // The compilers describe prologues only, so what they state goes out of date during an epilogue.
    if (frame.is_innermost && guess.is_frame_released)
      return follow({convention_.stack_pointer}, frame, function, has_saved_return(guess.rule));
    if (frame.is_innermost && guess.is_frame_trimmed && stated) {
      stated->base_register = guess.rule.base_register;
      stated->base_offset = guess.rule.base_offset;
    }

    // Assembly may have `.cfi_startproc` and yet not say where it saves registers or its return address.
    if (stated)
      each_bit(convention_.preserved, [&](unsigned number) {
        if (!stated->saved_at[number]) stated->saved_at[number] = guess.rule.saved_at[number];
      });
    if (stated && (has_saved_return(*stated) || !has_saved_return(guess.rule)))
      if (std::optional<CallFrame> caller = follow(*stated, frame, function, has_saved_return(*stated)))
        return caller;
    return follow(guess.rule, frame, function, has_saved_return(guess.rule));
  }

  bool has_saved_return(const FrameRule& rule) const {
    return rule.saved_at[convention_.return_address].has_value();
  }

  // Reads the function from its start. The first move of the stack pointer is taken to make the frame, and
  // the code after a jump to have that frame, since an epilogue before the jump belongs to another path.
  Guess guess_frame(const Symbol& function, Word pc) const {
    using enum FrameAction::Kind;
    Guess guess{{convention_.stack_pointer}};
    std::optional<Word>& return_address_at = guess.rule.saved_at[convention_.return_address];
    Word frame_size = 0;
    Word moved = 0;
    for (Word address = std::max(function.address, program_.code_base); address < std::min(pc, code_end_);
         address += slot_bytes_) {
      const FrameAction action = action_at(address);
      if (action.kind == moves_stack_pointer) moved += action.offset;
      if (action.kind == restores_stack_pointer) moved = 0;
      if (action.kind == jump || action.kind == trims_frame) {
        moved = frame_size;
        guess.is_frame_trimmed = action.kind == trims_frame;
      }
      if (action.kind == saves_return_address && !return_address_at)
        return_address_at = moved + action.offset;
      if (action.kind == saves_register) note_save(guess.rule, action.saved, moved + action.offset);
      if (action.kind == saves_pair) {
        note_save(guess.rule, action.saved + 1, moved + action.offset);
        note_save(guess.rule, action.saved, moved + action.offset + sizeof(Word));
      }
      if (frame_size == 0) frame_size = moved;
    }
    guess.rule.base_offset = 0 - moved;
    guess.is_frame_released = frame_size != 0 && moved == 0;
    return guess;
  }

  // A function saves a register that it must preserve before it writes it, so the first store is the save.
  void note_save(FrameRule& rule, Word number, Word offset) const {
    if (number < frame_registers && (convention_.preserved >> number & 1) != 0 && !rule.saved_at[number])
      rule.saved_at[number] = offset;
  }

  // The caller's frame according to a rule, if that leads to a call. `was_return_saved` says that the return
  // address comes from the stack, or has just been reloaded from there.
  std::optional<CallFrame> follow(const FrameRule& rule, const CallFrame& frame, const Symbol& function,
                                  bool was_return_saved) const {
    const Word frame_address = frame.registers[rule.base_register] + rule.base_offset;
    CallFrame caller{.registers = frame.registers,
                     .known = frame.known & convention_.preserved,
                     .saved_at = frame.saved_at};
    for (Word number = 0; number < frame_registers; ++number) {
      if (!rule.saved_at[number]) continue;
      const std::optional<Word> saved = load(frame_address + *rule.saved_at[number]);
      if (!saved) return std::nullopt;
      caller.registers[number] = *saved;
      caller.known |= convention_.preserved & 1U << number;
      caller.saved_at[number] = (frame_address + *rule.saved_at[number]) & convention_.address_mask;
    }
    caller.registers[convention_.stack_pointer] = frame_address;
    caller.known |= 1U << convention_.stack_pointer;

    const std::optional<Word> call = call_returning_to(caller.registers[convention_.return_address]);
    if (!call || (!was_return_saved && !is_under_way(*call, frame, function))) return std::nullopt;
    caller.pc = *call;
    return caller;
  }

  // Whether the call whose return address is still in its register has yet to return. The register also keeps
  // that address afterwards, and from one launch to the next.
  bool is_under_way(Word call, const CallFrame& frame, const Symbol& function) const {
    if (!frame.is_innermost || function.address == program_.entry) return false;
    if (program_.function_at(call) != &function) return true;
    // The function made the call itself, so it must be recursive or have a subroutine within it.
    const Word callee = action_at(call).callee.value_or(function.address);
    const bool is_past_callee = callee >= function.address && callee <= frame.pc;
    const bool is_past_call = call >= callee && call < frame.pc;
    return is_past_callee && !is_past_call;
  }

  std::optional<Word> call_returning_to(Word return_address) const {
    for (Word slots = 1; slots <= most_slots_in_call; ++slots) {
      const Word address = (return_address & convention_.address_mask) - slots * slot_bytes_;
      const FrameAction action = action_at(address);
      if (action.kind == FrameAction::Kind::call && action.slots == slots) return address;
    }
    return std::nullopt;
  }

  FrameAction action_at(Word address) const {
    const Operation* op =
        thread_.instruction_at ? thread_.instruction_at(address) : program_.operation_at(address);
    return op != nullptr ? convention_.action_of(*op) : FrameAction{};
  }

  std::optional<Word> load(Word address) const {
    const std::size_t offset = (address & convention_.address_mask) - thread_.memory_origin;
    Word value = 0;
    if (offset + sizeof value > thread_.memory.size()) return std::nullopt;
    std::memcpy(&value, &thread_.memory[offset], sizeof value);
    return value;
  }

  const CallingConvention& convention_;
  const FrameInfo& frames_;
  const StoppedThread& thread_;
  const Program& program_ = frames_.program();
  const Word slot_bytes_ = table_of(program_.chip->target).slot_bytes();
  const Word code_end_ = program_.code_base + static_cast<Word>(program_.code.size()) * slot_bytes_;
};

}  // namespace

FrameAction core_frame_action(const Operation& op, Word stack_pointer, Word return_address) {
  using enum FrameAction::Kind;
  if (is_core<core::Call>(op)) return {.kind = call, .callee = op.target};
  if (is_core<core::CallIndirect>(op)) return {call};
  if (is_core<core::Jump>(op) || is_core<core::JumpIndirect>(op)) return {jump};
  if (op.a != stack_pointer) return {};
  if (is_core<core::Binary<core::Add, core::Immediate>>(op) && op.d == stack_pointer)
    return {moves_stack_pointer, op.imm};
  if (is_core<core::Store<Word>>(op))
    return {.kind = op.b == return_address ? saves_return_address : saves_register,
            .offset = op.imm,
            .saved = op.b};
  return {};
}

std::vector<CallFrame> unwind(const CallingConvention& convention, const FrameInfo& frames,
                              const StoppedThread& thread, std::size_t most) {
  return Unwinder(convention, frames, thread).run(most);
}

std::vector<Word> addresses_of(std::span<const CallFrame> frames) {
  std::vector<Word> addresses;
  for (const CallFrame& frame : frames) addresses.push_back(frame.pc);
  return addresses;
}

}  // namespace tilevm
