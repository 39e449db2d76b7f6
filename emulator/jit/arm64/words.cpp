// The functions of words, wherever their operands are.

#include "tilevm/emulator/jit/arm64/assembler.hpp"

namespace tilevm::jit::arm64 {
namespace {

// The last source of an instruction that can take an immediate there.
a64::Operand register_or_immediate(Assembler& code, Operand word, const Register& scratch) {
  if (word.is_immediate()) return core::as_signed(word.value);
  return code.in_register(word, scratch);
}

class WordEmitter {
 public:
  WordEmitter(Assembler& code, const Compute& op)
      : code_(code), masm_(code.masm), d_(op.d), a_(op.sources[0]), b_(op.sources[1]), c_(op.sources[2]) {}

  template <class F>
  void run() {
    emit(F{});
    code_.keep(d_, result_);
  }

 private:
  void emit(core::Add) { add_scaled(1); }

  template <Word scale>
  void emit(AddScaled<scale>) {
    add_scaled(scale);
  }

  void emit(core::Subtract) {
    if (b_.is_immediate()) return code_.add_constant(result_, first(), core::as_signed(0 - b_.value));
    a_ == Operand::immediate(0) ? masm_.Neg(result_, second()) : masm_.Sub(result_, first(), second());
  }

  void emit(core::Multiply) { masm_.Mul(result_, first(), second()); }
  void emit(core::And) { masm_.And(result_, first(), second_or_immediate()); }
  void emit(core::Or) { masm_.Orr(result_, first(), second_or_immediate()); }
  void emit(core::Xor) { masm_.Eor(result_, first(), second_or_immediate()); }
  void emit(core::Minimum) { first_if(a64::lt); }
  void emit(core::Maximum) { first_if(a64::gt); }

  // The host takes a count in a register modulo 32, as the IR does.
  void emit(core::ShiftLeft) {
    b_.is_immediate() ? masm_.Lsl(result_, first(), b_.value % 32) : masm_.Lsl(result_, first(), second());
  }
  void emit(core::ShiftRight) {
    b_.is_immediate() ? masm_.Lsr(result_, first(), b_.value % 32) : masm_.Lsr(result_, first(), second());
  }
  void emit(core::ShiftRightSigned) {
    b_.is_immediate() ? masm_.Asr(result_, first(), b_.value % 32) : masm_.Asr(result_, first(), second());
  }

  void emit(RotateLeft) {
    if (b_.is_immediate()) return masm_.Ror(result_, first(), (0 - b_.value) % 32);
    masm_.Neg(w2, second());
    masm_.Ror(result_, first(), w2);
  }

  template <class F>
    requires(is_comparison(function<F>))
  void emit(F) {
    masm_.Cset(result_, code_.compare({function<F>, a_, b_}));
  }

  void emit(core::Select) {
    masm_.Cmp(first(), 0);
    masm_.Csel(result_, code_.in_register_or_zero(b_, w1), code_.in_register_or_zero(c_, w2), a64::ne);
  }

  void emit(core::CountLeadingZeros) { masm_.Clz(result_, first()); }

  // Only NEON counts ones, a byte at a time.
  void emit(core::CountOnes) {
    masm_.Fmov(a64::s31, first());
    masm_.Cnt(a64::v31.V8B(), a64::v31.V8B());
    masm_.Addv(a64::b31, a64::v31.V8B());
    masm_.Fmov(result_, a64::s31);
  }

  template <class Narrow>
  void emit(core::Extend<Narrow>) {
    constexpr unsigned bits = 8 * sizeof(Narrow);
    std::is_signed_v<Narrow> ? masm_.Sbfx(result_, first(), 0, bits) : masm_.Ubfx(result_, first(), 0, bits);
  }

  void emit(core::FloatAdd) { on_floats(&a64::MacroAssembler::Fadd); }
  void emit(core::FloatSubtract) { on_floats(&a64::MacroAssembler::Fsub); }
  void emit(core::FloatMultiply) { on_floats(&a64::MacroAssembler::Fmul); }

  // Each source has a scratch register of its own, so they may be loaded in any order.
  Register first() { return code_.in_register(a_, w1); }
  Register second() { return code_.in_register(b_, w2); }
  a64::Operand second_or_immediate() { return register_or_immediate(code_, b_, w2); }

  void add_scaled(Word scale) {
    if (b_.is_immediate()) return code_.add_constant(result_, first(), core::as_signed(b_.value * scale));
    masm_.Add(result_, first(), a64::Operand(second(), a64::LSL, std::countr_zero(scale)));
  }

  void first_if(a64::Condition condition) {
    const Register a = first();
    const Register b = code_.in_register_or_zero(b_, w2);
    masm_.Cmp(a, b);
    masm_.Csel(result_, a, b, condition);
  }

  void on_floats(void (a64::MacroAssembler::*apply)(const VRegister&, const VRegister&, const VRegister&)) {
    masm_.Fmov(a64::s30, first());
    masm_.Fmov(a64::s31, second());
    (masm_.*apply)(a64::s31, a64::s30, a64::s31);
    masm_.Fmov(result_, a64::s31);
  }

  Assembler& code_;
  a64::MacroAssembler& masm_;
  Operand d_, a_, b_, c_;
  Register result_ = code_.result_register(d_);
};

}  // namespace

// An immediate has 12 bits, which may be shifted by 12. Two additions are shorter than building a constant of
// up to 24 bits.
void Assembler::add_constant(const Register& to, const Register& from, std::int32_t constant) {
  const std::int32_t low_part = constant % (1 << 12);
  const std::int32_t high_part = constant - low_part;
  if (low_part == 0 || high_part == 0 || constant / (1 << 24) != 0) return masm.Add(to, from, constant);
  masm.Add(to, from, high_part);
  masm.Add(to, to, low_part);
}

void Assembler::emit_on_words(const Compute& op) {
  static constexpr auto emitters = []<class... Listed>(OperationSet<Listed...>) {
    return std::array{+[](WordEmitter emitter) { emitter.run<Listed>(); }...};
  }(WordFunctions{});
  emitters.at(position_of(op.function))({*this, op});
}

void Assembler::emit(const Move& op) { keep(op.d, in_register_or_zero(op.source, result_register(op.d))); }

void Assembler::emit(const LookUp& op) {
  masm.Mov(x2, reinterpret_cast<std::uintptr_t>(op.table));
  masm.Ldrh(result_register(op.d), MemOperand(x2, in_register(op.index, w1), a64::UXTW, 1));
  keep(op.d, result_register(op.d));
}

a64::Condition Assembler::compare(const Condition& condition) {
  const Register a = in_register(condition.a, w1);
  const a64::Operand b = register_or_immediate(*this, condition.b, w2);
  is<Overlap, Disjoint>(condition.test) ? masm.Tst(a, b) : masm.Cmp(a, b);
  // In the order of Comparisons.
  constexpr a64::Condition truths[] = {a64::eq, a64::ne, a64::lo, a64::hs,
                                       a64::lt, a64::ge, a64::ne, a64::eq};
  return truths[position_of(condition.test)];
}

void Assembler::jump_if(const Condition& condition, bool truth, a64::Label& label) {
  const Function test = truth ? condition.test : opposite_of(condition.test);
  if (condition.b != Operand::immediate(0) || !is<core::Equal, core::NotEqual>(test))
    return masm.B(&label, compare({test, condition.a, condition.b}));
  const Register tested = in_register(condition.a, w1);
  is<core::Equal>(test) ? masm.Cbz(tested, &label) : masm.Cbnz(tested, &label);
}

}  // namespace tilevm::jit::arm64
