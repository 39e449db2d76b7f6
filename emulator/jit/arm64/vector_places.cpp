#include "tilevm/emulator/jit/arm64/vector_places.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace tilevm::jit::arm64 {
namespace {

constexpr unsigned half_bytes = sizeof(core::FourWords);
constexpr unsigned most_host_vectors = 12;
constexpr unsigned most_cached_constants = 8;

// The registers are given out in the order v0 to v7, v16 to v27, and v8 to v15. The last eight cost a save.
constexpr unsigned free_registers = 28;
constexpr unsigned unsaved_registers = 20;

VRegister free_register(unsigned position) {
  if (position >= unsaved_registers) return a64::QRegister(position - unsaved_registers + 8);
  return a64::QRegister(position < 8 ? position : position + 8);
}

VRegister home_of(unsigned number, Half half) { return free_register(2 * number + half); }

MemOperand spill_slot(unsigned number, Half half) {
  return in_frame(offsetof(Frame, vectors) + number * sizeof(Vector) + half * sizeof(core::FourWords));
}

// The part of a register that a transfer of so many bytes moves.
VRegister first_bytes(const VRegister& whole, unsigned bytes) {
  return bytes == 4 ? whole.S() : bytes == 8 ? whole.D() : whole.Q();
}

}  // namespace

VectorPlaces::Uses VectorPlaces::survey(const Routine& routine) {
  Uses uses;
  const auto note = [&](Operand operand) {
    uses.reads_vectors |= !operand.is_word_register() && !operand.is_immediate();
    uses.reads_shared |= operand.kind == Operand::Kind::shared;
    if (operand.kind == Operand::Kind::vector_register)
      uses.vector_count = std::max(uses.vector_count, operand.value + 1);
  };
  const auto note_all = [&](const std::vector<Op>& ops) {
    for (const Op& op : ops) {
      for_each_source(op, note);
      if (const Operand* destination = destination_of(op)) note(*destination);
    }
  };
  note_all(routine.ops);
  for (const Exit& exit : routine.exits) note_all(exit.ops);
  return uses;
}

VectorPlaces::VectorPlaces(Assembler& code, std::span<std::uint8_t> pool)
    : code_(code),
      host_vectors_(std::min(uses_.vector_count, most_host_vectors)),
      pool_(pool),
      known_(uses_.vector_count) {
  for (unsigned position = 2 * host_vectors_;
       position < free_registers && cache_.size() < most_cached_constants; ++position)
    cache_.push_back({free_register(position)});
}

void VectorPlaces::load_pointers() {
  if (uses_.reads_vectors) masm_.Mov(pool_pointer_, reinterpret_cast<std::uintptr_t>(pool_.data()));
  if (uses_.reads_shared) masm_.Ldr(shared_pointer_, MemOperand(x1, offsetof(Environment, shared)));
}

bool VectorPlaces::uses_preserved_registers() const {
  return std::size_t{2} * host_vectors_ + cache_.size() > unsaved_registers;
}

KnownLanes VectorPlaces::known(Operand vector) const {
  if (vector.kind == Operand::Kind::constant) return {code_.routine.constants[vector.value], every_lane};
  return vector.kind == Operand::Kind::vector_register ? known_[vector.value] : KnownLanes{};
}

bool VectorPlaces::is_in_host(Operand vector) const {
  return vector.kind == Operand::Kind::vector_register && vector.value < host_vectors_;
}

VRegister VectorPlaces::constant(core::FourWords value) {
  const auto words = std::bit_cast<std::array<Word, lanes_in_half>>(value);
  const auto [entry, is_new] = offsets_in_pool_.try_emplace(words, offsets_in_pool_.size() * half_bytes);
  const std::size_t offset = entry->second;
  if (offset + half_bytes > pool_.size()) throw std::logic_error("the pool of constants is full");
  if (is_new) std::memcpy(&pool_[offset], &value, half_bytes);

  auto cached = std::ranges::find(cache_, std::optional(offset), &CachedConstant::offset);
  if (cached == cache_.end()) {
    cached = cache_.begin();
    cached->offset = offset;
    masm_.Ldr(cached->holder, after(MemOperand(pool_pointer_), offset));
  }
  std::rotate(cached, cached + 1, cache_.end());
  return cache_.back().holder;
}

void VectorPlaces::forget_constants() {
  for (CachedConstant& cached : cache_) cached.offset.reset();
}

VRegister VectorPlaces::read(Operand vector, Half half, const VRegister& scratch) {
  if (const KnownLanes lanes = known(vector); lanes.has(lanes_of(half)))
    return constant(lanes.values_in(half));
  if (is_in_host(vector)) return home_of(vector.value, half);
  const bool is_shared = vector.kind == Operand::Kind::shared;
  masm_.Ldr(scratch.Q(), is_shared ? MemOperand(shared_pointer_, vector.value + half * half_bytes)
                                   : spill_slot(vector.value, half));
  return scratch.Q();
}

VRegister VectorPlaces::result_register(Operand destination, Half half) const {
  return is_in_host(destination) ? home_of(destination.value, half) : half == low ? a64::q31 : a64::q30;
}

void VectorPlaces::keep(Operand destination, Half half, const VRegister& result) {
  if (is_in_host(destination)) return copy(home_of(destination.value, half), result);
  masm_.Str(result.Q(), spill_slot(destination.value, half));
}

void VectorPlaces::copy(const VRegister& to, const VRegister& from) {
  if (!to.Aliases(from)) masm_.Mov(to.V16B(), from.V16B());
}

void VectorPlaces::load(Operand destination, const MemOperand& source, unsigned bytes) {
  for (const Half half : {low, high}) {
    if (bytes <= half * half_bytes) break;
    const VRegister result = result_register(destination, half);
    masm_.Ldr(first_bytes(result, bytes), half == low ? source : after(source, half_bytes));
    keep(destination, half, result);
  }
  set_known(destination, KnownLanes::zero_from(bytes / sizeof(Word)));
}

void VectorPlaces::store(const MemOperand& destination, Operand source, unsigned bytes) {
  masm_.Str(first_bytes(read(source, low, a64::q28), bytes), destination);
  if (bytes > half_bytes) masm_.Str(read(source, high, a64::q28), after(destination, half_bytes));
}

void VectorPlaces::for_each_live_half(const VectorSet& live, auto visit) {
  for (unsigned number = 0; number < host_vectors_; ++number)
    for (const Half half : {low, high})
      if (live[number] && !known_[number].has(lanes_of(half)))
        visit(home_of(number, half), spill_slot(number, half));
}

void VectorPlaces::save(const VectorSet& live) {
  for_each_live_half(live, [this](const VRegister& home, const MemOperand& slot) { masm_.Str(home, slot); });
}

void VectorPlaces::restore(const VectorSet& live) {
  for_each_live_half(live, [this](const VRegister& home, const MemOperand& slot) { masm_.Ldr(home, slot); });
  forget_constants();
}

}  // namespace tilevm::jit::arm64
