#include "tilevm/runtime/sdk/poplar/graph/view.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"

namespace tilevm::ipu::sdk {
namespace {

// A deeper sequence is turned into a list of runs. A host may add to a tensor in a long loop, and the stack
// must not grow with it.
constexpr unsigned deepest_sequence = 100;
// Far more than any machine holds, and little enough that sizes in bytes cannot overflow.
constexpr std::size_t most_tensor_elements = std::size_t{1} << 48;

std::vector<Axis> dense_axes(Shape shape) {
  std::vector<Axis> axes(shape.size());
  std::size_t stride = 1;
  for (std::size_t index = shape.size(); index-- != 0; stride *= shape[index])
    axes[index] = {shape[index], static_cast<std::ptrdiff_t>(stride)};
  return axes;
}

// The same order of elements, with as few axes as possible but at least one.
std::vector<Axis> collapsed(const std::vector<Axis>& axes) {
  std::vector<Axis> merged;
  for (const Axis& axis : axes) {
    if (axis.size == 1) continue;
    if (!merged.empty() && merged.back().stride == axis.stride * static_cast<std::ptrdiff_t>(axis.size))
      merged.back() = {merged.back().size * axis.size, axis.stride};
    else
      merged.push_back(axis);
  }
  if (merged.empty()) merged.emplace_back();
  return merged;
}

// Indices that are `stride` apart.
struct Walk {
  void advance(std::size_t steps) {
    first += steps * stride;
    count -= steps;
  }

  std::size_t first;
  std::size_t count;
  std::ptrdiff_t stride;
};

void walk_sequence(std::vector<Run>& runs, const ElementSequence& sequence, Walk walk);

// The axes are the view's, collapsed.
void walk_view(std::vector<Run>& runs, const View& view, const std::vector<Axis>& axes, Walk walk) {
  // The walk moves along the outermost axis whose step divides its stride.
  std::size_t moving = axes.size() - 1;
  std::ptrdiff_t step = walk.stride;
  for (; moving != 0 && step % static_cast<std::ptrdiff_t>(axes[moving].size) == 0; --moving)
    step /= static_cast<std::ptrdiff_t>(axes[moving].size);
  while (walk.count != 0) {
    std::size_t position = view.offset;
    std::size_t steps = 0;
    for (std::size_t axis = axes.size(), rest = walk.first; axis-- != 0; rest /= axes[axis].size) {
      const std::size_t index = rest % axes[axis].size;
      position += index * axes[axis].stride;
      if (axis == moving) steps = steps_within(index, step, 0, axes[axis].size, walk.count);
    }
    walk_sequence(runs, *view.elements, {position, steps, steps == 1 ? 1 : step * axes[moving].stride});
    walk.advance(steps);
  }
}

void walk_sequence(std::vector<Run>& runs, const ElementSequence& sequence, Walk walk) {
  const std::vector<std::size_t>& starts = sequence.starts;
  const auto row_size = static_cast<std::ptrdiff_t>(starts.back());
  const bool stays_in_column = walk.stride % row_size == 0;
  while (walk.count != 0) {
    const std::size_t column = walk.first % row_size;
    const std::size_t part = std::ranges::upper_bound(starts, column) - starts.begin() - 1;
    const auto width = static_cast<std::ptrdiff_t>(starts[part + 1] - starts[part]);
    Walk inner{walk.first / row_size * width + column - starts[part], walk.count,
               walk.stride / row_size * width};
    if (!stays_in_column) {
      inner.count = steps_within(column, walk.stride, starts[part], starts[part + 1], walk.count);
      inner.stride = walk.stride;
    }
    if (sequence.parts.empty()) {
      const Run& run = sequence.runs[part];
      append_run(runs, {run.variable, run.at(inner.first), inner.count, inner.stride * run.stride});
    } else {
      walk_view(runs, sequence.parts[part], sequence.parts[part].axes, inner);
    }
    walk.advance(inner.count);
  }
}

void add_part(ElementSequence& sequence, const View& part, std::size_t rows) {
  sequence.owner = part.elements->owner;
  sequence.parts.push_back({part.elements, part.offset, collapsed(part.axes), part.type, part.metadata});
  sequence.starts.push_back(sequence.starts.back() + part.size() / rows);
  sequence.depth = std::max(sequence.depth, part.elements->depth + 1);
}

View view_of_parts(ElementSequence sequence, Shape shape) {
  const View first = sequence.parts.front();
  View view{std::make_shared<ElementSequence>(std::move(sequence)), 0, dense_axes(shape), first.type,
            first.metadata};
  return view.elements->depth > deepest_sequence ? view_like(view, runs_of(view), shape) : view;
}

}  // namespace

std::size_t View::size() const {
  std::size_t product = 1;
  for (const Axis& axis : axes) product *= axis.size;
  return product;
}

std::size_t size_of(Shape shape) {
  std::size_t product = 1;
  for (const std::size_t size : shape)
    if (__builtin_mul_overflow(product, size, &product) || product > most_tensor_elements)
      refuse<poplar::tensor_creation_error>("a tensor of shape {{{}}} would have too many elements",
                                            fmt::join(shape, ","));
  return product;
}

View view_of(std::shared_ptr<Variables> owner, std::vector<Run> runs, const poplar::Type& type, Shape shape) {
  ElementSequence sequence{std::move(owner), std::move(runs)};
  for (const Run& run : sequence.runs) sequence.starts.push_back(sequence.starts.back() + run.count);
  return {std::make_shared<ElementSequence>(std::move(sequence)), 0, dense_axes(shape), type};
}

View view_like(const View& like, std::vector<Run> runs, Shape shape) {
  View view = view_of(like.elements->owner, std::move(runs), like.type, shape);
  view.metadata = like.metadata;
  return view;
}

View reshaped(const View& view, Shape shape) {
  View result{view.elements, view.offset, dense_axes(shape), view.type, view.metadata};
  if (view.size() == 0) return result;
  // Strides will do if each new dimension is a factor of one collapsed axis.
  std::vector<Axis> left = collapsed(view.axes);
  for (std::size_t index = shape.size(); index-- != 0;) {
    if (left.back().size == 1 && left.size() > 1) left.pop_back();
    Axis& source = left.back();
    if (source.size % shape[index] != 0) {
      ElementSequence sequence;
      add_part(sequence, view, 1);
      return view_of_parts(std::move(sequence), shape);
    }
    result.axes[index].stride = source.stride;
    source = {source.size / shape[index], source.stride * static_cast<std::ptrdiff_t>(shape[index])};
  }
  return result;
}

View joined(std::span<const poplar::Tensor> tensors, unsigned dimension) {
  std::vector<std::size_t> shape = tensors.front().shape();
  const std::size_t rows = size_of(Shape(shape).first(dimension));
  shape[dimension] = 0;
  ElementSequence sequence;
  for (const poplar::Tensor& tensor : tensors) {
    shape[dimension] += tensor.dim(dimension);
    if (tensor.numElements() != 0) add_part(sequence, tensor.view(), rows);
  }
  if (size_of(shape) == 0) return reshaped(tensors.front().view(), shape);
  if (sequence.parts.size() == 1) return reshaped(sequence.parts.front(), shape);
  return view_of_parts(std::move(sequence), shape);
}

void append_run(std::vector<Run>& runs, Run run) {
  if (run.count == 0) return;
  if (run.count == 1) run.stride = 1;
  Run* last = runs.empty() ? nullptr : &runs.back();
  if (last != nullptr && last->variable == run.variable && last->at(last->count) == run.begin &&
      (run.count == 1 || run.stride == last->stride))
    last->count += run.count;
  else
    runs.push_back(run);
}

void append_runs(std::vector<Run>& runs, const View& view, std::size_t first, std::size_t count) {
  if (count != 0) walk_view(runs, view, collapsed(view.axes), {first, count, 1});
}

std::vector<Run> runs_of(const View& view) {
  std::vector<Run> runs;
  append_runs(runs, view, 0, view.size());
  return runs;
}

std::vector<Run> intervals_of(const View& view) {
  std::vector<Run> intervals;
  for (const Run& run : runs_of(view)) {
    const std::size_t together = run.stride == 1 ? run.count : 1;
    for (std::size_t index = 0; index < run.count; index += together)
      append_run(intervals, {run.variable, run.at(index), together});
  }
  return intervals;
}

std::vector<Run> footprint_of(const View& view) {
  if (view.size() == 0) return {};
  // Order does not matter here, so undo transposes, reversals and broadcasts, which would give many short
  // runs.
  View plain = view;
  for (Axis& axis : plain.axes) {
    if (axis.stride == 0) axis.size = 1;
    if (axis.stride < 0) plain.offset += (axis.size - 1) * axis.stride;
    axis.stride = std::abs(axis.stride);
  }
  std::ranges::sort(plain.axes, std::greater(), &Axis::stride);

  std::vector<Run> intervals;
  for (const Run& run : runs_of(plain)) {
    if (std::abs(run.stride) <= 1)
      intervals.push_back(
          {run.variable, std::min(run.begin, run.at(run.count - 1)), run.stride == 0 ? 1 : run.count});
    else
      for (std::size_t index = 0; index < run.count; ++index)
        intervals.push_back({run.variable, run.at(index), 1});
  }
  std::ranges::sort(intervals, {}, place_of);

  std::vector<Run> footprint;
  for (const Run& run : intervals) {
    Run* last = footprint.empty() ? nullptr : &footprint.back();
    if (last != nullptr && last->variable == run.variable && run.begin <= last->begin + last->count)
      last->count = std::max(last->count, run.begin + run.count - last->begin);
    else
      footprint.push_back(run);
  }
  return footprint;
}

}  // namespace tilevm::ipu::sdk
