#pragma once

// The functions of vectors, in NEON.

#include "tilevm/emulator/jit/arm64/vector_places.hpp"

namespace tilevm::jit::arm64 {

void emit_on_vectors(Assembler& code, VectorPlaces& places, const Compute& op);

// Returns a scratch register that is zero unless some bit is set in both vectors.
Register overlap_of(Assembler& code, VectorPlaces& places, Operand a, Operand b);

}  // namespace tilevm::jit::arm64
