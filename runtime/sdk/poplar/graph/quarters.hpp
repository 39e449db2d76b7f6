#pragma once

// Tensors of 8-bit floats, whose format and scale are in another tensor, their *metadata*.

#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"

namespace tilevm::ipu::sdk {

// Gives a new tensor its metadata, if its type needs any. If `metadata` refers to nothing, that is a new
// variable.
poplar::Tensor with_metadata(poplar::Graph& graph, const poplar::Tensor& tensor,
                             const poplar::Tensor& metadata);

// The values of a constant of quarters.
Bytes to_quarters(const poplar::Tensor& metadata, const void* values, const poplar::TypeTraits& traits,
                  std::size_t count);

// The handle through which the host reads or writes the metadata of the tensor with this handle.
inline std::string metadata_handle(const std::string& handle) { return handle + " (metadata)"; }

}  // namespace tilevm::ipu::sdk
