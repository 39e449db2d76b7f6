#pragma once

// The text that program::PrintTensor writes.

#include <poplar/PrintTensor.hpp>

#include "tilevm/runtime/sdk/poplar/graph/view.hpp"

namespace tilevm::ipu::sdk {

std::string tensor_text(const std::string& title, const poplar::Type& type, Shape shape, Bytes elements,
                        const poplar::PrintTensorFmt& format);

}  // namespace tilevm::ipu::sdk
