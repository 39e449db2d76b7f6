// Entering and leaving compiled code, calls and jumps, on x86-64.

#include "tilevm/emulator/jit/x64/emitter.hpp"

#include <algorithm>
#include <ranges>

#include "tilevm/emulator/jit/x64/assembler.hpp"
// After the assembler, which configures Xbyak.
#include <xbyak/xbyak_util.h>

namespace tilevm::jit::x64 {
namespace {

// Stop::gave_up is the high half of rax.
constexpr std::uint8_t gave_up_bit = 32;

// With the six saved registers and the return address, this size leaves the stack aligned to 16 bytes for a
// call.
constexpr int frame_bytes = (sizeof(Frame) + 15) / 16 * 16 + 8;

// Every vector that is written is also read, so it is enough to look at the sources.
bool uses_vectors(const Routine& routine) {
  const auto reads_vector = [](const Op& op) {
    bool found = false;
    for_each_source(op,
                    [&](Operand source) { found |= !source.is_word_register() && !source.is_immediate(); });
    return found;
  };
  const auto any_in = [&](const std::vector<Op>& ops) { return std::ranges::any_of(ops, reads_vector); };
  return any_in(routine.ops) || std::ranges::any_of(routine.exits, any_in, &Exit::ops);
}

class X64Emitter final : public Emitter, private Assembler {
 public:
  X64Emitter(const Routine& lowered, std::span<std::uint8_t> buffer)
      : Assembler(lowered, buffer), uses_vectors_(uses_vectors(lowered)) {
    if (!routine.has_stamps) hosts_.insert(hosts_.begin(), r11d);
  }

  HostRegisters host_registers() const override { return {hosts_.size(), hosts_.size() - preserved_.size()}; }

  jit::Label new_label() override {
    labels.emplace_back();
    return static_cast<jit::Label>(labels.size() - 1);
  }

  void place(jit::Label label) override {
    L(own(label));
    take_eax();
  }

  void align_loop() override { align(16); }

  bool finish() override {
    // Code that is out of line may add more.
    for (; !out_of_line.empty(); out_of_line.pop_front()) out_of_line.front()();
    return true;
  }

  const std::uint8_t* address_of(jit::Label label) const override {
    return labels[static_cast<std::size_t>(label)].getAddress();
  }

  void begin_prologue(jit::Label label) override {
    // UndefinedBehaviorSanitizer reads the 8 bytes before a function, so they must exist.
    nop(8);
    align(16);
    place(label);
    for (const Xbyak::Reg64& each : preserved_) push(each);
    sub(rsp, frame_bytes);
    // -128 fits a one-byte immediate, and 128 does not.
    sub(rdi, -register_bias);
    mov(qword[rsp + offsetof(Frame, environment)], rsi);
    mov(dword[rsp + offsetof(Frame, limit)], ecx);
    mov(rax, r8);
    if (routine.logs_jumps) {
      copy_to_frame(offsetof(Frame, log), offsetof(Environment, log), rcx);
      copy_to_frame(offsetof(Frame, log_end), offsetof(Environment, log_end), rcx);
    }
    read_environment();
  }

  void end_prologue() override { jmp(rax); }

  // A Stop is returned in rax and rdx.
  void begin_stop(Operand address, bool gave_up) override {
    copy(take_eax(), address);
    if (gave_up) bts(rax, gave_up_bit);
  }

  void end_stop() override {
    if (routine.logs_jumps) {
      mov(rsi, qword[rsp + offsetof(Frame, environment)]);
      mov(rcx, qword[rsp + offsetof(Frame, log)]);
      mov(qword[rsi + offsetof(Environment, log)], rcx);
    }
    if (uses_vectors_) vzeroupper();
    add(rsp, frame_bytes);
    for (const Xbyak::Reg64& each : std::views::reverse(preserved_)) pop(each);
    ret();
  }

  void assume(const Assignment& assignment) override {
    for (const std::uint16_t number : assumed_)
      if (number != vacant) in_host[number].reset();
    assumed_ = assignment;
    for (std::size_t host = 0; host < assignment.size(); ++host)
      if (assignment[host] != vacant) in_host[assignment[host]] = hosts_[host];
  }

  void save(std::size_t host, unsigned number) override { mov(in_memory[number], hosts_[host]); }
  void restore(std::size_t host, unsigned number) override { mov(hosts_[host], in_memory[number]); }

  void execute(const Op& op) override {
    if (const auto* computed = std::get_if<Compute>(&op)) {
      const bool is_on_words = position_of(computed->function) < WordFunctions::size;
      is_on_words ? emit_on_words(*computed) : emit_on_vectors(*computed);
    } else if (const auto* read = std::get_if<ReadLanes>(&op)) {
      load_lanes(read->d, lanes_at(read->first), read->count * sizeof(Word));
    } else if (const auto* write = std::get_if<WriteLanes>(&op)) {
      store_lanes(lanes_at(write->first), in_vector_register(write->source, ymm14),
                  write->count * sizeof(Word));
      address_in_rax.reset();
    } else if (const auto* count = std::get_if<Count>(&op)) {
      mov(rcx, qword[rsp + offsetof(Frame, environment)]);
      mov(rcx, qword[rcx + offsetof(Environment, counters)]);
      add(qword[rcx + count->counter * sizeof(std::uint64_t)], 1);
    } else {
      std::visit(
          [this](const auto& each) {
            if constexpr (requires { this->emit(each); }) this->emit(each);
          },
          op);
    }
    const Operand* destination = destination_of(op);
    if (destination != nullptr && address_in_rax && address_in_rax->base == *destination)
      address_in_rax.reset();
  }

  void check_bounds(const Claim& claim, jit::Label refused) override {
    Assembler::check_bounds(claim, own(refused));
  }

  void stamp(const Claim& claim, jit::Label refused) override { Assembler::stamp(claim, own(refused)); }

  void call(const Helper& helper, const VectorSet& live) override {
    call_host(reinterpret_cast<std::uintptr_t>(helper.function), live, [&] {
      mov(rdi, qword[rsp + offsetof(Frame, environment)]);
      mov(rdi, qword[rdi + offsetof(Environment, context)]);
      mov(rsi, reinterpret_cast<std::uintptr_t>(helper.argument));
    });
  }

  void jump_if_refused(jit::Label label) override {
    cmp(rax, static_cast<Word>(Helper::refusal));
    je(own(label));
  }

  void charge_result() override { add(rdx, rax); }

  // rdi comes last, since the other sources may be found through it.
  void call(const CallFunction& op, const VectorSet& live) override {
    call_host(op.address(), live, [&] {
      copy(edx, op.sources[2]);
      copy(esi, op.sources[1]);
      copy(edi, op.sources[0]);
      if (op.bound != nullptr) mov(rcx, reinterpret_cast<std::uintptr_t>(op.context));
    });
  }

  void keep_result(Operand destination) override { keep(destination, eax); }

  void charge(Cost cost) override {
    if (std::in_range<std::int32_t>(cost)) return add(rdx, static_cast<Word>(cost));
    mov(rcx, static_cast<std::uint64_t>(cost));
    add(rdx, rcx);
  }

  void charge(const Cost* table, Operand index) override {
    mov(rcx, reinterpret_cast<std::uintptr_t>(table));
    add(rdx, qword[rcx + in_register(index, take_eax()).cvt64() * sizeof(Cost)]);
  }

  void keep_time(Operand destination) override {
    keep(destination, edx);
    if (address_in_rax && address_in_rax->base == destination) address_in_rax.reset();
  }

  void jump_if_time_is(bool up, jit::Label label) override {
    cmp(edx, dword[rsp + offsetof(Frame, limit)]);
    up ? jae(own(label)) : jb(own(label));
  }

  void log_jump(std::uint32_t from, Operand target) override {
    mov(rcx, qword[rsp + offsetof(Frame, log)]);
    if (target.is_immediate()) {
      static_assert(offsetof(TakenJump, to) == offsetof(TakenJump, from) + sizeof from);
      mov(take_eax().cvt64(), std::uint64_t{target.value} << 32 | from);
      mov(qword[rcx + offsetof(TakenJump, from)], rax);
    } else {
      mov(dword[rcx + offsetof(TakenJump, from)], from);
      mov(dword[rcx + offsetof(TakenJump, to)], in_register(target, take_eax()));
    }
    mov(qword[rcx + offsetof(TakenJump, clock)], rdx);
    add(rcx, sizeof(TakenJump));
    mov(qword[rsp + offsetof(Frame, log)], rcx);
    cmp(rcx, qword[rsp + offsetof(Frame, log_end)]);
    Xbyak::Label& is_full = labels.emplace_back();
    Xbyak::Label& logged = labels.emplace_back();
    je(is_full);
    L(logged);
    out_of_line.emplace_back([&, this] {
      L(is_full);
      // A limit of 0 stops the run at its next look at the time.
      mov(dword[rsp + offsetof(Frame, limit)], 0);
      jmp(logged);
    });
  }

  // These two write the high and the low half of the last entry's clock, which ends just before `log`.
  void mark_laps(std::uint32_t lap_time) override {
    mov(rcx, qword[rsp + offsetof(Frame, log)]);
    mov(dword[rcx - sizeof(Word)], (TakenJump::laps_mark + lap_time * counter_unit) >> 32);
  }

  void log_last_lap(std::int32_t from_now) override {
    mov(rcx, qword[rsp + offsetof(Frame, log)]);
    lea(take_eax(), ptr[rdx + from_now]);
    mov(dword[rcx - sizeof(Cost)], eax);
  }

  void jump(jit::Label label) override { jmp(own(label)); }

  void jump_if(const Condition& condition, bool truth, jit::Label label) override {
    switch (static_cast<Flags>(static_cast<int>(compare(condition)) ^ (truth ? 0 : 1))) {
      case Flags::below: return jb(own(label));
      case Flags::not_below: return jae(own(label));
      case Flags::equal: return je(own(label));
      case Flags::not_equal: return jne(own(label));
      case Flags::less: return jl(own(label));
      case Flags::not_less: return jge(own(label));
    }
  }

  void jump_through(const std::uint8_t* const* table, Operand index) override {
    copy(take_eax(), index);
    mov(rcx, reinterpret_cast<std::uintptr_t>(table));
    mov(rcx, qword[rcx + rax * sizeof(*table)]);
    bts(rax, gave_up_bit);
    jmp(rcx);
  }

 private:
  Xbyak::Label& own(jit::Label label) { return labels[static_cast<std::size_t>(label)]; }
  Xbyak::Address lanes_at(unsigned first) const { return ptr[in_memory[first].getRegExp()]; }

  // The next three functions read the Environment that rsi points to, and leave rax alone.
  void copy_to_frame(std::size_t to, std::size_t from, const Xbyak::Reg& through) {
    mov(through, ptr[rsi + from]);
    mov(ptr[rsp + to], through);
  }

  void read_environment() {
    if (uses_vectors_) copy_to_frame(offsetof(Frame, shared), offsetof(Environment, shared), rcx);
    if (routine.has_window) {
      copy_to_frame(offsetof(Frame, low_end), offsetof(Environment, low_end), ecx);
      copy_to_frame(offsetof(Frame, high_begin), offsetof(Environment, high_begin), ecx);
      copy_to_frame(offsetof(Frame, high_end), offsetof(Environment, high_end), ecx);
    }
    read_pointers();
  }

  void read_pointers() {
    if (routine.has_stamps) mov(r11, qword[rsi + offsetof(Environment, shadow)]);
    mov(rsi, qword[rsi + offsetof(Environment, memory)]);
  }

  void call_host(std::uintptr_t function, const VectorSet& live, auto pass_arguments) {
    for (unsigned number = 0; number < host_vectors; ++number)
      if (live[number]) vmovups(spill_slot(number), Ymm(static_cast<int>(number)));
    if (uses_vectors_) vzeroupper();
    mov(qword[rsp + offsetof(Frame, registers)], rdi);
    mov(qword[rsp + offsetof(Frame, clock)], rdx);
    pass_arguments();
    mov(take_eax().cvt64(), function);
    Assembler::call(rax);
    mov(rdi, qword[rsp + offsetof(Frame, registers)]);
    mov(rdx, qword[rsp + offsetof(Frame, clock)]);
    mov(rsi, qword[rsp + offsetof(Frame, environment)]);
    read_pointers();
    for (unsigned number = 0; number < host_vectors; ++number)
      if (live[number]) vmovups(Ymm(static_cast<int>(number)), spill_slot(number));
  }

  const std::array<Xbyak::Reg64, 6> preserved_{rbx, rbp, r12, r13, r14, r15};
  std::vector<Reg32> hosts_{r8d, r9d, r10d, ebx, ebp, r12d, r13d, r14d, r15d};
  Assignment assumed_;
  bool uses_vectors_;
};

}  // namespace

bool host_is_supported() {
  using Xbyak::util::Cpu;
  static const bool is_supported = [] {
    const Cpu cpu;
    return cpu.has(Cpu::tAVX2) && cpu.has(Cpu::tF16C) && cpu.has(Cpu::tFMA) && cpu.has(Cpu::tBMI2) &&
           cpu.has(Cpu::tLZCNT);
  }();
  return is_supported;
}

std::unique_ptr<Emitter> make_emitter(const Routine& routine, std::span<std::uint8_t> buffer) {
  return std::make_unique<X64Emitter>(routine, buffer);
}

}  // namespace tilevm::jit::x64
