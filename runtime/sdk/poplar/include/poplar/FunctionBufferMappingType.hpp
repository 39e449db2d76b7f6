#pragma once

namespace poplar {

// Where a FunctionBuffer asks for its function's code to be kept.
enum class FunctionBufferMappingType { REMOTE };

}  // namespace poplar
