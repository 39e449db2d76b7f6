#pragma once

// Where the halves of a routine's vectors are. A half whose lanes are all known is nowhere: it is fetched as
// a constant when something reads it.
//
// v28 to v31 are scratch. The first vectors have two of the other registers each, and later ones are on the
// stack. A few further registers keep the constants that were used last.

#include <map>

#include "tilevm/emulator/jit/arm64/assembler.hpp"
#include "tilevm/emulator/jit/arm64/known_lanes.hpp"

namespace tilevm::jit::arm64 {

class VectorPlaces {
 public:
  // The code reads its constants from `pool`.
  VectorPlaces(Assembler& code, std::span<std::uint8_t> pool);

  // For the prologue, where x1 points to the environment.
  void load_pointers();
  // Whether the code uses v8 to v15, whose low halves belong to its caller.
  bool uses_preserved_registers() const;

  KnownLanes known(Operand vector) const;
  // An operation calls this last, since its destination may also be a source.
  void set_known(Operand destination, const KnownLanes& lanes) { known_[destination.value] = lanes; }
  // What is known of all the vectors, to be carried along a jump.
  std::vector<KnownLanes>& all_known() { return known_; }

  // The register holds the constant until four others have been asked for.
  VRegister constant(core::FourWords value);
  void forget_constants();

  VRegister read(Operand vector, Half half, const VRegister& scratch);
  // Where to compute a half of a result, which is v31 or v30 for one on the stack. `keep` then puts it in its
  // place.
  VRegister result_register(Operand destination, Half half) const;
  void keep(Operand destination, Half half, const VRegister& result);
  void copy(const VRegister& to, const VRegister& from);

  // These two move 4, 8, 16 or 32 bytes. A load clears the other lanes.
  void load(Operand destination, const MemOperand& source, unsigned bytes);
  void store(const MemOperand& destination, Operand source, unsigned bytes);

  // These two keep vectors on the stack during a call.
  void save(const VectorSet& live);
  void restore(const VectorSet& live);

 private:
  struct Uses {
    unsigned vector_count = 0;
    bool reads_shared = false;
    bool reads_vectors = false;
  };

  struct CachedConstant {
    VRegister holder;
    std::optional<std::size_t> offset;
  };

  static Uses survey(const Routine& routine);
  bool is_in_host(Operand vector) const;
  void for_each_live_half(const VectorSet& live, auto visit);

  Assembler& code_;
  a64::MacroAssembler& masm_ = code_.masm;
  Uses uses_ = survey(code_.routine);
  unsigned host_vectors_;
  const Register pool_pointer_ = code_.reserve_if(uses_.reads_vectors);
  const Register shared_pointer_ = code_.reserve_if(uses_.reads_shared);
  std::span<std::uint8_t> pool_;
  std::map<std::array<Word, lanes_in_half>, std::size_t> offsets_in_pool_;
  // The one that was used last is at the end.
  std::vector<CachedConstant> cache_;
  std::vector<KnownLanes> known_;
};

}  // namespace tilevm::jit::arm64
