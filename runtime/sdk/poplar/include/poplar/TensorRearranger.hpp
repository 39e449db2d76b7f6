#pragma once

// A permutation of a flat tensor's elements, which can be applied to other tensors and undone.

#include <poplar/Tensor.hpp>

namespace poplar {

class TensorRearranger {
 public:
  TensorRearranger() = default;

  bool valid() const { return is_valid_; }
  Tensor rearrange(const Tensor& tensor) const;
  Tensor undoRearrangement(const Tensor& tensor) const;

  // For the library. The rearranged tensor is these intervals of the original, one after another.
  explicit TensorRearranger(std::vector<Interval> order) : order_(std::move(order)), is_valid_(true) {}

 private:
  std::vector<Interval> order_;
  bool is_valid_ = false;
};

}  // namespace poplar
