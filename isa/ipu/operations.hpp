#pragma once

// The meanings of all the IPU's instructions. A meaning's position in the list is its opcode.

#include "tilevm/isa/core/custom.hpp"
#include "tilevm/isa/ipu/accumulator_operations.hpp"
#include "tilevm/isa/ipu/conversion_operations.hpp"
#include "tilevm/isa/ipu/integer_operations.hpp"
#include "tilevm/isa/ipu/memory_operations.hpp"
#include "tilevm/isa/ipu/system_operations.hpp"

namespace tilevm::ipu {

// What a worker can do without knowing the time or the other contexts.
using LocalOperations = Join<core::Operations, OperationSet<core::Custom>, IntegerOperations,
                             MemoryOperations, FloatOperations, ConversionOperations, AccumulatorOperations>;

using Operations = Join<LocalOperations, SystemOperations>;

template <class Meaning>
inline constexpr Opcode opcode_of = Operations::opcode<Meaning>();

}  // namespace tilevm::ipu
