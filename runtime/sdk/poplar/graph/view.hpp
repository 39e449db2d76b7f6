#pragma once

// What a Tensor is. A *view* has an offset and a stride for each dimension, as in NumPy, into a flat sequence
// of elements. A *sequence* is either a list of runs of variables, or other views joined together. So slices
// and transposes only change a few numbers, and nothing is listed until somebody asks for a view's runs.

#include <memory>
#include <poplar/Tensor.hpp>
#include <span>

#include "tilevm/runtime/sdk/poplar/graph/variable.hpp"

namespace tilevm::ipu::sdk {

struct ElementSequence;

struct Axis {
  std::size_t size = 1;
  std::ptrdiff_t stride = 1;
};

struct View {
  std::size_t size() const;

  std::shared_ptr<const ElementSequence> elements;
  std::size_t offset = 0;
  std::vector<Axis> axes;
  poplar::Type type;
  // For quarters, the tensor with their format and scale.
  poplar::Tensor metadata;
};

// The sequence is made of rows, and each row has an equal share of every part. A list of runs is one row.
struct ElementSequence {
  std::shared_ptr<Variables> owner;
  std::vector<Run> runs;
  std::vector<View> parts;
  // Where each run or part begins within a row, and then where the row ends.
  std::vector<std::size_t> starts{0};
  // How many sequences lie below this one.
  unsigned depth = 0;
};

using Shape = std::span<const std::size_t>;

// Throws tensor_creation_error if the product overflows.
std::size_t size_of(Shape shape);

View view_of(std::shared_ptr<Variables> owner, std::vector<Run> runs, const poplar::Type& type, Shape shape);
// Other elements of the same graph, with the type and metadata of `like`.
View view_like(const View& like, std::vector<Run> runs, Shape shape);
// The shape must have as many elements as the view.
View reshaped(const View& view, Shape shape);
// The views must agree in all but that dimension.
View joined(std::span<const poplar::Tensor> tensors, unsigned dimension);

// Extends the last run instead, where it can.
void append_run(std::vector<Run>& runs, Run run);
// Appends `count` elements of the flattened view, from `first` on.
void append_runs(std::vector<Run>& runs, const View& view, std::size_t first, std::size_t count);
std::vector<Run> runs_of(const View& view);
// The same elements in the same order, as runs of stride 1.
std::vector<Run> intervals_of(const View& view);
// The elements that a view refers to, as runs of stride 1. They are sorted, and neither overlap nor touch.
std::vector<Run> footprint_of(const View& view);

// Orders runs by variable, and then by first element.
inline auto place_of(const Run& run) { return std::pair(run.variable->id, run.begin); }

}  // namespace tilevm::ipu::sdk
