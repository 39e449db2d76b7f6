// Loads and stores of words, and the checks of bounds and stamps that come before any access.

#include "tilevm/emulator/jit/arm64/assembler.hpp"

namespace tilevm::jit::arm64 {

// The address stays in w0, where the access's checks and its neighbours find it.
Register Assembler::guest_address(const Access& access) {
  const std::optional<Register> host = host_of(access.base);
  if (host && access.offset == 0 && !routine.has_window) return *host;
  const std::optional<Access> last = std::exchange(address_in_w0, access);
  const bool is_near_last = last && last->base == access.base;
  if (is_near_last && last->offset == access.offset) return w0;
  if (access.base.is_immediate()) {
    masm.Mov(w0, (access.base.value + access.offset) & (routine.has_window ? 0xffff : UINT32_MAX));
    return w0;
  }
  const bool takes_one_addition = host && std::abs(std::int64_t{core::as_signed(access.offset)}) < 1 << 12;
  const bool starts_from_last = is_near_last && !takes_one_addition;
  const Register start = starts_from_last ? w0 : in_register(access.base, w0);
  const Word offset = access.offset - (starts_from_last ? last->offset : 0);
  if (offset != 0) add_constant(w0, start, core::as_signed(offset));
  if (routine.has_window) masm.Uxth(w0, offset != 0 ? w0 : start);
  return w0;
}

MemOperand Assembler::host_address(const Access& access) {
  return MemOperand(memory, guest_address(access), a64::UXTW);
}

void Assembler::check_window(const Access& access, a64::Label& refused) {
  const Register address = guest_address(access);
  // `tbnz` would do, but it reaches only 32 KiB, and would need a veneer in most programs.
  if (access.bytes > 1) {
    masm.Tst(address, 1);
    masm.B(&refused, a64::ne);
  }
  a64::Label& above = labels.emplace_back();
  a64::Label& allowed = labels.emplace_back();
  masm.Add(w1, address, access.bytes);
  masm.Cmp(w1, low_end.W());
  masm.B(&above, a64::hi);
  masm.Bind(&allowed);
  out_of_line.emplace_back([&, address, this] {
    masm.Bind(&above);
    masm.Ldr(w2, in_frame(offsetof(Frame, high_begin)));
    masm.Cmp(address, w2);
    masm.Ldr(w2, in_frame(offsetof(Frame, high_end)));
    // An address below the high range gets the flags of one above it.
    masm.Ccmp(w1, w2, a64::CFlag, a64::hs);
    masm.B(&allowed, a64::ls);
    masm.B(&refused);
  });
}

void Assembler::check_bounds(const Claim& claim, a64::Label& refused) {
  if (routine.has_window) return check_window(claim.access, refused);
  const Word bytes = claim.access.bytes;
  const Word margins = claim.margin_below + claim.margin_above;
  const Register lowest = guest_address({claim.access.base, claim.access.offset - claim.margin_below});
  if (margins == 0 && std::has_single_bit(routine.memory_size)) {
    // An aligned address within such a memory has no bits but those of `memory_size - bytes`.
    masm.Tst(lowest, ~(routine.memory_size - bytes));
    return masm.B(&refused, a64::ne);
  }
  // Rotating brings a misaligned address's low bits to the top, so one comparison tests both rules.
  if (bytes > 1) masm.Ror(w1, lowest, std::countr_zero(bytes));
  masm.Cmp(bytes > 1 ? w1 : lowest, (routine.memory_size - std::min(margins, routine.memory_size)) / bytes);
  masm.B(&refused, a64::hs);
}

// Checks and updates the stamps of an access. If its granule refuses an access narrower than itself, code out
// of line sees whether the granule is split, and then uses the stamps of its bytes (ir/environment.hpp).
void Assembler::stamp(const Claim& claim, a64::Label& refused) {
  constexpr unsigned stamp_shift = std::countr_zero(sizeof(Stamp));
  constexpr unsigned granule_shift = std::countr_zero(granule_bytes);
  const Register address = guest_address(claim.access);
  if (claim.access.bytes >= granule_bytes) {
    masm.Add(x1, shadow, a64::Operand(address, a64::UXTW, stamp_shift - granule_shift));
    return stamp_all(claim.access.bytes / granule_bytes, claim.stores, refused);
  }

  a64::Label& perhaps_split = labels.emplace_back();
  a64::Label& allowed = labels.emplace_back();
  masm.Lsr(w1, address, granule_shift);
  masm.Add(x1, shadow, a64::Operand(x1, a64::LSL, stamp_shift));
  stamp_all(1, claim.stores, perhaps_split);
  masm.Bind(&allowed);
  out_of_line.emplace_back([&, address, claim, this] {
    masm.Bind(&perhaps_split);
    masm.Ldr(w2, MemOperand(x1, offsetof(Stamp, touched)));
    masm.Cmp(w2, core::as_signed(split));
    masm.B(&refused, a64::ne);
    masm.Add(x1, shadow, a64::Operand(address, a64::UXTW, stamp_shift));
    masm.Add(x1, x1, routine.memory_size / granule_bytes * sizeof(Stamp));
    stamp_all(claim.access.bytes, claim.stores, refused);
    masm.B(&allowed);
  });
}

// x1 points to the first stamp.
void Assembler::stamp_all(std::size_t count, bool stores, a64::Label& refused) {
  static_assert(offsetof(Stamp, touched) == 0 && offsetof(Stamp, written) == sizeof(Word));
  const Register now = time.W();
  for (std::size_t number = 0; number < count; ++number) {
    const MemOperand touched = after(MemOperand(x1), number * sizeof(Stamp));
    masm.Ldr(w2, touched);
    masm.Cmp(now, w2);
    if (stores) {
      masm.B(&refused, a64::lo);
      masm.Stp(now, now, touched);
      continue;
    }
    // A load may follow one that is later in simulated time, and then leaves the stamp alone.
    a64::Label& touched_later = labels.emplace_back();
    a64::Label& allowed = labels.emplace_back();
    masm.B(&touched_later, a64::lo);
    masm.Str(now, touched);
    masm.Bind(&allowed);
    out_of_line.emplace_back([&, now, touched, this] {
      masm.Bind(&touched_later);
      masm.Ldr(w2, after(touched, offsetof(Stamp, written)));
      masm.Cmp(now, w2);
      masm.B(&allowed, a64::hs);
      masm.B(&refused);
    });
  }
}

void Assembler::emit(const Load& op) {
  const MemOperand source = host_address(op.access);
  const Register result = result_register(op.d);
  if (op.access.bytes == 1) op.is_signed ? masm.Ldrsb(result, source) : masm.Ldrb(result, source);
  if (op.access.bytes == 2) op.is_signed ? masm.Ldrsh(result, source) : masm.Ldrh(result, source);
  if (op.access.bytes == 4) masm.Ldr(result, source);
  keep(op.d, result);
}

void Assembler::emit(const Store& op) {
  const MemOperand destination = host_address(op.access);
  const Register value = in_register_or_zero(op.source, w1);
  if (op.access.bytes == 1) masm.Strb(value, destination);
  if (op.access.bytes == 2) masm.Strh(value, destination);
  if (op.access.bytes == 4) masm.Str(value, destination);
}

}  // namespace tilevm::jit::arm64
