#include "tilevm/emulator/jit/arm64/vectors.hpp"

namespace tilevm::jit::arm64 {
namespace {

using Masm = a64::MacroAssembler;
using a64::q28, a64::q29, a64::q30, a64::q31;

// For `tbl`, the numbers of the four bytes of a lane are `lane * lane_stride + bytes_in_order`. It gives zero
// for a number beyond its table.
constexpr Word lane_stride = 0x0404'0404;
constexpr Word bytes_in_order = 0x0302'0100;
constexpr Word no_bytes = UINT32_MAX;

// A function's first, second and third source are loaded into v28, v29 and v30 if they are in memory.
class VectorEmitter {
 public:
  VectorEmitter(Assembler& code, VectorPlaces& places, const Compute& op)
      : code_(code),
        masm_(code.masm),
        places_(places),
        d_(op.d),
        a_(op.sources[0]),
        b_(op.sources[1]),
        c_(op.sources[2]),
        known_(known_result(op.function, {places.known(a_), places.known(b_), places.known(c_)})) {}

  template <class F>
  void run() {
    emit(F{});
    if (d_.kind == Operand::Kind::vector_register) places_.set_known(d_, known_);
  }

 private:
  using Binary = void (Masm::*)(const VRegister&, const VRegister&, const VRegister&);
  using Format = VRegister (VRegister::*)() const;

  void emit(lanes::And) { bitwise(&Masm::And, UINT32_MAX, true); }
  void emit(lanes::AndNot) { bitwise(&Masm::Bic, 0, false); }
  void emit(lanes::Or) { bitwise(&Masm::Orr, 0, true); }
  void emit(lanes::Xor) { bitwise(&Masm::Eor, 0, true); }
  void emit(lanes::Add) { binary(&Masm::Add); }
  void emit(lanes::Equal) { binary(&Masm::Cmeq); }
  void emit(lanes::Greater) { binary(&Masm::Cmgt); }
  void emit(lanes::FloatAdd) { binary(&Masm::Fadd); }
  void emit(lanes::FloatSubtract) { binary(&Masm::Fsub); }
  void emit(lanes::FloatMultiply) { binary(&Masm::Fmul); }
  void emit(lanes::FloatDivide) { binary(&Masm::Fdiv); }
  void emit(lanes::FloatEqual) { binary(&Masm::Fcmeq); }
  void emit(lanes::FloatLess) { std::swap(a_, b_), binary(&Masm::Fcmgt); }
  void emit(lanes::FloatLessOrEqual) { std::swap(a_, b_), binary(&Masm::Fcmge); }
  void emit(lanes::DoubleAdd) { binary(&Masm::Fadd, &VRegister::V2D); }
  void emit(lanes::DoubleMultiply) { binary(&Masm::Fmul, &VRegister::V2D); }

  // The host's `fmin` and `fmax` treat NaNs and zeros otherwise than the IR does.
  void emit(lanes::FloatMinimum) { first_if_greater(true); }
  void emit(lanes::FloatMaximum) { first_if_greater(false); }

  // Only a NaN differs from itself.
  void emit(lanes::Unordered) {
    for_each_half([this](Half half, const VRegister& result) {
      const VRegister a = first(half).V4S();
      masm_.Fcmeq(q28.V4S(), a, a);
      if (b_ != a_) {
        const VRegister b = second(half).V4S();
        masm_.Fcmeq(q29.V4S(), b, b);
        masm_.And(q28.V16B(), q28.V16B(), q29.V16B());
      }
      masm_.Mvn(result.V16B(), q28.V16B());
      return result;
    });
  }

  void emit(lanes::FloatMultiplyAdd) {
    for_each_half([this](Half half, const VRegister& result) {
      const VRegister a = first(half), b = second(half), c = third(half);
      const bool would_lose_factor = !result.Aliases(c) && (result.Aliases(a) || result.Aliases(b));
      const VRegister sum = would_lose_factor ? q31 : result;
      places_.copy(sum, c);
      masm_.Fmla(sum.V4S(), a.V4S(), b.V4S());
      return sum;
    });
  }

  void emit(lanes::FloatSquareRoot) {
    for_each_half([this](Half half, const VRegister& result) {
      masm_.Fsqrt(result.V4S(), first(half).V4S());
      return result;
    });
  }

  void emit(lanes::SinglesToDoubles) { widen(&VRegister::V2D, &VRegister::V2S, &VRegister::V4S); }
  void emit(lanes::HalvesToSingles) { widen(&VRegister::V4S, &VRegister::V4H, &VRegister::V8H); }
  void emit(lanes::DoublesToSingles) { narrow(&VRegister::V2D, &VRegister::V2S, &VRegister::V4S); }
  void emit(lanes::SinglesToHalves) { narrow(&VRegister::V4S, &VRegister::V4H, &VRegister::V8H); }

  void emit(lanes::PackIntegers) {
    for_each_half([this](Half, const VRegister& result) {
      masm_.Sqxtn(result.V4H(), first(low).V4S());
      return result;
    });
  }

  void emit(lanes::Select) {
    const KnownLanes mask = places_.known(a_);
    for_each_half([&](Half half, const VRegister& result) {
      if (!mask.has(lanes_of(half))) {
        const VRegister tested = first(half);
        return blend(result, second(half), third(half), [&](const VRegister& scratch) {
          masm_.Cmlt(scratch.V4S(), tested.V4S(), 0);
          return scratch;
        });
      }
      const core::FourIntegers chosen = std::bit_cast<core::FourIntegers>(mask.values_in(half)) < 0;
      if (__builtin_reduce_and(chosen) != 0) return second(half);
      if (__builtin_reduce_or(chosen) == 0) return third(half);
      return blend(result, second(half), third(half), [&](const VRegister&) {
        return places_.constant(std::bit_cast<core::FourWords>(chosen));
      });
    });
  }

  void emit(lanes::Permute) {
    if (const KnownLanes order = places_.known(b_); order.has(every_lane)) return permute(order.values);
    // The source is copied, since the result may overwrite it.
    places_.copy(q28, first(low));
    places_.copy(q29, places_.read(a_, high, q29));
    for_each_half([this](Half half, const VRegister& result) {
      const auto filled = [this](Word lane) { return places_.constant(core::FourWords{} + lane); };
      const VRegister order = places_.read(b_, half, q31);
      masm_.And(q31.V16B(), order.V16B(), filled(core::vector_lanes - 1).V16B());
      masm_.Mul(q31.V4S(), q31.V4S(), filled(lane_stride).V4S());
      masm_.Add(q31.V4S(), q31.V4S(), filled(bytes_in_order).V4S());
      masm_.Tbl(result.V16B(), q28.V16B(), q29.V16B(), q31.V16B());
      return result;
    });
  }

  void emit(lanes::Concatenate) {
    for_each_half([this](Half half, const VRegister&) { return half == low ? first(low) : second(low); });
  }

  void emit(lanes::FromWord) {
    if (!a_.is_immediate() && !code_.host_of(a_)) return places_.load(d_, code_.in_memory(a_.value), 4);
    for_each_half([this](Half, const VRegister& result) {
      masm_.Fmov(result.S(), code_.in_register(a_, w1));
      return result;
    });
  }

  template <unsigned lane>
  void emit(lanes::Lane<lane>) {
    const Register result = code_.result_register(d_);
    lane == 0 ? masm_.Fmov(result, first(low).S()) : masm_.Umov(result, first(low).V4S(), lane);
    code_.keep(d_, result);
  }

  void emit(lanes::Overlap) {
    masm_.Cmp(overlap_of(code_, places_, a_, b_), 0);
    masm_.Cset(code_.result_register(d_), a64::ne);
    code_.keep(d_, code_.result_register(d_));
  }

  VRegister first(Half half) { return places_.read(a_, half, q28); }
  VRegister second(Half half) { return places_.read(b_, half, q29); }
  VRegister third(Half half) { return places_.read(c_, half, q30); }

  bool is_needed(Half half) const { return !known_.has(lanes_of(half)); }

  // Computes the halves of the result that are not known. `compute` is offered a register, and returns the
  // one that holds its half. The high half comes first, since some functions make it from a source's low one.
  void for_each_half(auto compute) {
    for (const Half half : {high, low})
      if (is_needed(half)) places_.keep(d_, half, compute(half, places_.result_register(d_, half)));
  }

  void binary(Binary instruction, Format format = &VRegister::V4S) {
    for_each_half([&](Half half, const VRegister& result) {
      const VRegister a = first(half), b = second(half);
      (masm_.*instruction)((result.*format)(), (a.*format)(), (b.*format)());
      return result;
    });
  }

  // A second source whose lanes are all `neutral` leaves the first as it is.
  void bitwise(Binary instruction, Word neutral, bool commutes) {
    for_each_half([&](Half half, const VRegister& result) {
      if (places_.known(b_).all_equal(lanes_of(half), neutral)) return first(half);
      if (commutes && places_.known(a_).all_equal(lanes_of(half), neutral)) return second(half);
      const VRegister a = first(half), b = second(half);
      (masm_.*instruction)(result.V16B(), a.V16B(), b.V16B());
      return result;
    });
  }

  // Takes each bit from one of two sources. The host has an instruction for overwriting either, and one for
  // overwriting the mask. `make_mask` is offered a register, and returns the one that holds the mask.
  VRegister blend(const VRegister& result, const VRegister& chosen, const VRegister& other, auto make_mask) {
    if (result.Aliases(other)) {
      masm_.Bit(result.V16B(), chosen.V16B(), make_mask(q28).V16B());
    } else if (result.Aliases(chosen)) {
      masm_.Bif(result.V16B(), other.V16B(), make_mask(q28).V16B());
    } else {
      places_.copy(result, make_mask(result));
      masm_.Bsl(result.V16B(), chosen.V16B(), other.V16B());
    }
    return result;
  }

  // Gives a where a > b, or where b > a if the comparison is `reversed`, and otherwise b.
  void first_if_greater(bool reversed) {
    for_each_half([&](Half half, const VRegister& result) {
      const VRegister a = places_.read(a_, half, q29), b = places_.read(b_, half, q30);
      return blend(result, a, b, [&](const VRegister& mask) {
        masm_.Fcmgt(mask.V4S(), (reversed ? b : a).V4S(), (reversed ? a : b).V4S());
        return mask;
      });
    });
  }

  // For these two, the narrow floats are seen as `half_full` or as `full`, for 64 or 128 bits of them.
  void widen(Format wide, Format half_full, Format full) {
    for_each_half([&](Half half, const VRegister& result) {
      const VRegister source = first(low);
      half == low ? masm_.Fcvtl((result.*wide)(), (source.*half_full)())
                  : masm_.Fcvtl2((result.*wide)(), (source.*full)());
      return result;
    });
  }

  void narrow(Format wide, Format half_full, Format full) {
    for_each_half([&](Half, const VRegister& result) {
      // This clears lanes 2 and 3.
      masm_.Fcvtn((result.*half_full)(), (first(low).*wide)());
      if (!known_.all_equal(0b1100, 0)) masm_.Fcvtn2((result.*full)(), (first(high).*wide)());
      return result;
    });
  }

  // How a constant permutation makes one half of its result.
  struct Picks {
    // For each lane, the source's lane, or nothing for one that is known to be zero.
    std::array<std::optional<Word>, lanes_in_half> lanes;
    // By Half, whether any of those is in that half of the source.
    std::array<bool, 2> reads{};
  };

  Picks picks_for(const Vector& order, Half half) const {
    Picks picks;
    const LaneSet zeros = places_.known(a_).equal_to(0);
    for (unsigned lane = 0; is_needed(half) && lane < lanes_in_half; ++lane) {
      const Word picked = order[half * lanes_in_half + lane] % core::vector_lanes;
      if ((zeros >> picked & 1) != 0) continue;
      picks.lanes[lane] = picked;
      picks.reads[picked / lanes_in_half] = true;
    }
    return picks;
  }

  void permute(const Vector& order) {
    const Picks for_low = picks_for(order, low), for_high = picks_for(order, high);
    if (d_ != a_ || !for_low.reads[high] || !is_needed(high))
      return for_each_half(
          [&](Half half, const VRegister& result) { return pick(result, half == low ? for_low : for_high); });
    // The high half of the result would overwrite lanes that the low half needs.
    places_.copy(q31, pick(q31, for_low));
    places_.keep(d_, high, pick(places_.result_register(d_, high), for_high));
    places_.keep(d_, low, q31);
  }

  VRegister pick(const VRegister& result, const Picks& picks) {
    const Half first_half = picks.reads[low] ? low : high;
    const Word first_lane = first_half * lanes_in_half;
    core::FourWords bytes{};
    bool is_copy = true, is_broadcast = true;
    for (unsigned lane = 0; lane < lanes_in_half; ++lane) {
      const std::optional<Word> picked = picks.lanes[lane];
      bytes[lane] = picked ? (*picked - first_lane) * lane_stride + bytes_in_order : no_bytes;
      is_copy &= picked == first_lane + lane;
      is_broadcast &= picked == picks.lanes[0];
    }
    VRegister table = first(first_half);
    if (is_copy) return table;
    if (const std::optional<Word> picked = picks.lanes[0]; picked && is_broadcast) {
      masm_.Dup(result.V4S(), table.V4S(), static_cast<int>(*picked - first_lane));
    } else if (picks.reads[low] && picks.reads[high]) {
      // The two registers of a table must be neighbours.
      VRegister rest = places_.read(a_, high, q29);
      if (rest.GetCode() != table.GetCode() + 1) {
        places_.copy(q28, std::exchange(table, q28));
        places_.copy(q29, std::exchange(rest, q29));
      }
      masm_.Tbl(result.V16B(), table.V16B(), rest.V16B(), places_.constant(bytes).V16B());
    } else {
      masm_.Tbl(result.V16B(), table.V16B(), places_.constant(bytes).V16B());
    }
    return result;
  }

  Assembler& code_;
  Masm& masm_;
  VectorPlaces& places_;
  Operand d_, a_, b_, c_;
  // What is known of the result.
  KnownLanes known_;
};

}  // namespace

void emit_on_vectors(Assembler& code, VectorPlaces& places, const Compute& op) {
  static constexpr auto emitters = []<class... Listed>(OperationSet<Listed...>) {
    return std::array{+[](VectorEmitter emitter) { emitter.run<Listed>(); }...};
  }(VectorFunctions{});
  emitters.at(position_of(op.function) - WordFunctions::size)({code, places, op});
}

Register overlap_of(Assembler& code, VectorPlaces& places, Operand a, Operand b) {
  const KnownLanes common = known_result(function<lanes::And>, {places.known(a), places.known(b)});
  const auto common_bits = [&](Half half, const VRegister& scratch) {
    const VRegister first = places.read(a, half, scratch);
    if (a == b || places.known(b).all_equal(lanes_of(half), UINT32_MAX)) return first;
    code.masm.And(scratch.V16B(), first.V16B(), places.read(b, half, q30).V16B());
    return scratch;
  };
  VRegister bits = common_bits(low, q28);
  if (!common.all_equal(lanes_of(high), 0)) {
    code.masm.Orr(q28.V16B(), bits.V16B(), common_bits(high, q29).V16B());
    bits = q28;
  }
  // The greater of each two lanes brings all four into the low 64 bits.
  if (!common.all_equal(0b1111'1100, 0)) {
    code.masm.Umaxp(q28.V4S(), bits.V4S(), bits.V4S());
    bits = q28;
  }
  code.masm.Fmov(x1, bits.D());
  return x1;
}

}  // namespace tilevm::jit::arm64
