#pragma once

// Tensors of 8-bit floats, whose format and scale are in another tensor, their *metadata*.

#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"

namespace tilevm::ipu::sdk {

// Gives the graph's newest variable, and this view of it, metadata if their type needs any. If `metadata`
// refers to nothing, that is a new variable.
poplar::Tensor with_metadata(poplar::Graph& graph, const poplar::Tensor& tensor,
                             const poplar::Tensor& metadata);

// Whether the metadata of two tensors of quarters is one element, or is constant and equal.
bool have_same_metadata(const poplar::Tensor& first, const poplar::Tensor& second);

// The values of a constant of quarters.
Bytes to_quarters(const poplar::Tensor& metadata, const void* values, const poplar::TypeTraits& traits,
                  std::size_t count);

// The handle through which the host reads or writes the metadata of the tensor with this handle.
inline std::string metadata_handle(const std::string& handle) { return handle + " (metadata)"; }
// The host cannot write constant metadata. It reads that through this handle, to compare it with its own.
inline std::string constant_metadata_handle(const std::string& handle) {
  return handle + " (constant metadata)";
}

}  // namespace tilevm::ipu::sdk
