// Tensor's methods, which check their arguments and then change a view's axes.

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/quarters.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"
#include "tilevm/runtime/sdk/poplar/graph/view.hpp"

namespace poplar {
namespace {

template <class Exception = index_error, class... Args>
[[noreturn]] void refuse_view(const Tensor& tensor, fmt::format_string<Args...> text, Args&&... args) {
  core::refuse<Exception>("cannot {} the tensor '{}' of shape {}",
                          fmt::format(text, std::forward<Args>(args)...), tensor.getDebugStr(),
                          tensor.shapeToString());
}

// The tensor's view, once it is known to have the dimension.
const core::View& view_with(const Tensor& tensor, std::size_t dimension) {
  if (dimension >= tensor.rank()) refuse_view(tensor, "find dimension {} of", dimension);
  return tensor.view();
}

void narrow(const Tensor& tensor, core::View& view, std::size_t begin, std::size_t end, unsigned dimension) {
  core::Axis& axis = view.axes[dimension];
  if (begin > end || end > axis.size)
    refuse_view(tensor, "take [{}, {}) from dimension {} of", begin, end, dimension);
  view.offset += begin * axis.stride;
  axis.size = end - begin;
}

// Repeats the elements along a new axis at `position`, and merges that with `dimension`.
Tensor repeated(const Tensor& tensor, std::size_t count, unsigned dimension, unsigned position) {
  core::View view = view_with(tensor, dimension);
  view.axes.insert(view.axes.begin() + position, {count, 0});
  std::vector<std::size_t> shape = tensor.shape();
  shape[dimension] = core::size_of(std::array{shape[dimension], count});
  core::size_of(shape);
  return Tensor::of(reshaped(view, shape));
}

std::size_t count_elements(const std::vector<core::Run>& runs) {
  std::size_t count = 0;
  for (const core::Run& run : runs) count += run.count;
  return count;
}

// The lists have as many elements, but may be cut into runs at different places.
bool have_same_elements(std::vector<core::Run> first, std::vector<core::Run> second) {
  for (auto a = first.begin(), b = second.begin(); a != first.end();) {
    const std::size_t count = std::min(a->count, b->count);
    if (a->variable != b->variable || a->begin != b->begin || (count > 1 && a->stride != b->stride))
      return false;
    for (auto* run : {&a, &b}) {
      (*run)->begin = (*run)->at(count);
      if (((*run)->count -= count) == 0) ++*run;
    }
  }
  return true;
}

}  // namespace

Tensor Tensor::of(core::View view) {
  Tensor tensor;
  tensor.view_ = std::make_shared<core::View>(std::move(view));
  return tensor;
}

const core::View& Tensor::view() const {
  if (!valid()) core::refuse("this Tensor was made by the default constructor, and refers to nothing");
  return *view_;
}

Type Tensor::elementType() const { return view().type; }
Tensor Tensor::getMetadata() const { return valid() ? view_->metadata : Tensor(); }
std::size_t Tensor::numElements() const { return view().size(); }
unsigned Tensor::rank() const { return view().axes.size(); }
std::size_t Tensor::dim(unsigned dimension) const { return view_with(*this, dimension).axes[dimension].size; }

std::vector<std::size_t> Tensor::shape() const {
  std::vector<std::size_t> sizes;
  sizes.reserve(rank());
  for (const core::Axis& axis : view().axes) sizes.push_back(axis.size);
  return sizes;
}

Tensor Tensor::operator[](std::size_t index) const { return this->index({index}); }

Tensor Tensor::index(ArrayRef<std::size_t> indices) const {
  core::View part = view();
  for (unsigned dimension = 0; dimension < indices.size(); ++dimension) {
    if (dimension >= rank() || indices[dimension] >= dim(dimension))
      refuse_view(*this, "take index [{}] of", fmt::join(indices, "]["));
    part.offset += indices[dimension] * part.axes[dimension].stride;
  }
  part.axes.erase(part.axes.begin(), part.axes.begin() + indices.size());
  return of(std::move(part));
}

Tensor Tensor::slice(std::size_t begin, std::size_t end, unsigned dimension) const {
  core::View part = view_with(*this, dimension);
  narrow(*this, part, begin, end, dimension);
  return of(std::move(part));
}

Tensor Tensor::slice(ArrayRef<std::size_t> begin, ArrayRef<std::size_t> end) const {
  if (begin.size() != end.size() || begin.size() > rank())
    refuse_view(*this, "slice from {{{}}} to {{{}}} in", fmt::join(begin, ","), fmt::join(end, ","));
  core::View part = view();
  for (unsigned dimension = 0; dimension < begin.size(); ++dimension)
    narrow(*this, part, begin[dimension], end[dimension], dimension);
  return of(std::move(part));
}

std::vector<Tensor> Tensor::slices(ArrayRef<Interval> intervals, unsigned dimension) const {
  std::vector<Tensor> parts;
  for (const Interval& interval : intervals) parts.push_back(slice(interval, dimension));
  return parts;
}

std::vector<Tensor> Tensor::slices(const std::vector<std::vector<Interval>>& lists,
                                   unsigned dimension) const {
  std::vector<Tensor> parts;
  for (const std::vector<Interval>& list : lists) {
    std::vector<Tensor> pieces{slice(0, 0, dimension)};
    // popops::map slices a scalar with the intervals of the tensors that it is broadcast over.
    for (const Interval& interval : list)
      pieces.push_back(numElements() == 1 ? broadcast(interval.size(), dimension)
                                          : slice(interval, dimension));
    parts.push_back(concat(pieces, dimension));
  }
  return parts;
}

std::vector<Tensor> Tensor::slices(const std::vector<unsigned>& indices, unsigned dimension) const {
  std::vector<Tensor> parts;
  for (const std::size_t index : indices) parts.push_back(slice(index, index + 1, dimension));
  return parts;
}

Tensor Tensor::flatten() const { return rank() == 1 ? *this : reshape({numElements()}); }

Tensor Tensor::flatten(unsigned dimBegin, unsigned dimEnd) const {
  if (dimBegin > dimEnd || dimEnd > rank())
    refuse_view(*this, "flatten dimensions [{}, {}) of", dimBegin, dimEnd);
  const std::vector<std::size_t> sizes = shape();
  return reshapePartial(dimBegin, dimEnd,
                        {core::size_of(core::Shape(sizes).subspan(dimBegin, dimEnd - dimBegin))});
}

Tensor Tensor::reshape(ArrayRef<std::size_t> shape) const {
  if (core::size_of(shape) != numElements())
    refuse_view<tensor_creation_error>(*this, "give the shape {{{}}} to", fmt::join(shape, ","));
  return of(reshaped(view(), shape));
}

Tensor Tensor::reshapePartial(unsigned dimBegin, unsigned dimEnd, ArrayRef<std::size_t> newDims) const {
  if (dimBegin > dimEnd || dimEnd > rank())
    refuse_view(*this, "reshape dimensions [{}, {}) of", dimBegin, dimEnd);
  std::vector<std::size_t> sizes = shape();
  sizes.insert(sizes.erase(sizes.begin() + dimBegin, sizes.begin() + dimEnd), newDims.begin(), newDims.end());
  return reshape(sizes);
}

Tensor Tensor::expand(ArrayRef<std::size_t> indices) const {
  core::View wider = view();
  for (const std::size_t index : std::multiset<std::size_t, std::greater<>>(indices.begin(), indices.end())) {
    if (index > rank()) refuse_view(*this, "add a dimension at {} to", index);
    wider.axes.insert(wider.axes.begin() + index, core::Axis{});
  }
  return of(std::move(wider));
}

Tensor Tensor::squeeze(ArrayRef<std::size_t> indices) const {
  core::View narrower = view();
  for (const std::size_t index : std::set<std::size_t, std::greater<>>(indices.begin(), indices.end())) {
    if (index >= rank() || dim(index) != 1) refuse_view(*this, "squeeze dimension {} out of", index);
    narrower.axes.erase(narrower.axes.begin() + index);
  }
  return of(std::move(narrower));
}

Tensor Tensor::dimShuffle(ArrayRef<unsigned> permutation) const {
  const std::set<unsigned> distinct(permutation.begin(), permutation.end());
  if (permutation.size() != rank() || distinct.size() != rank())
    refuse_view<tensor_creation_error>(*this, "apply the permutation {{{}}} to", fmt::join(permutation, ","));
  core::View shuffled = view();
  for (unsigned index = 0; index < rank(); ++index)
    shuffled.axes[index] = view_with(*this, permutation[index]).axes[permutation[index]];
  return of(std::move(shuffled));
}

// The dimensions that are not named keep their order.
Tensor Tensor::dimShufflePartial(ArrayRef<unsigned> source, ArrayRef<unsigned> destination) const {
  const auto is_choice = [this](ArrayRef<unsigned> dimensions) {
    const std::set<unsigned> distinct(dimensions.begin(), dimensions.end());
    return distinct.size() == dimensions.size() && distinct.lower_bound(rank()) == distinct.end();
  };
  if (source.size() != destination.size() || !is_choice(source) || !is_choice(destination))
    refuse_view(*this, "move dimensions {{{}}} to {{{}}} in", fmt::join(source, ","),
                fmt::join(destination, ","));
  std::vector<unsigned> permutation(rank(), rank());
  for (std::size_t index = 0; index < source.size(); ++index) permutation[destination[index]] = source[index];
  for (unsigned dimension = 0; dimension < rank(); ++dimension)
    if (std::ranges::count(source, dimension) == 0) *std::ranges::find(permutation, rank()) = dimension;
  return dimShuffle(permutation);
}

Tensor Tensor::subSample(unsigned stride, unsigned dimension) const {
  core::View sample = view_with(*this, dimension);
  if (stride == 0) refuse_view(*this, "sample with a stride of 0 from");
  core::Axis& axis = sample.axes[dimension];
  axis = {(axis.size + stride - 1) / stride, axis.stride * stride};
  return of(std::move(sample));
}

Tensor Tensor::upsample(unsigned scale, unsigned dimension, UpsampleMethod) const {
  return repeated(*this, scale, dimension, dimension + 1);
}
Tensor Tensor::broadcast(unsigned count, unsigned dimension) const {
  return repeated(*this, count, dimension, dimension);
}

Tensor Tensor::reverse(unsigned dimension) const {
  core::View reversed = view_with(*this, dimension);
  core::Axis& axis = reversed.axes[dimension];
  reversed.offset += (axis.size - 1) * axis.stride;
  axis.stride = -axis.stride;
  return of(std::move(reversed));
}

Tensor Tensor::reinterpret(const Type& type) const {
  if (type.requiresMetadata() && !hasMetadata())
    refuse_view<tensor_metadata_error>(*this, "reinterpret as quarters, which need metadata,");
  if (core::size_of(type) != core::size_of(elementType()))
    refuse_view<type_error>(*this, "reinterpret as {} the {} elements of", core::name_of(type),
                            core::name_of(elementType()));
  core::View other = view();
  other.type = type;
  if (!type.requiresMetadata()) other.metadata = {};
  return of(std::move(other));
}

bool Tensor::isContiguous() const {
  const std::vector<core::Run> runs = runs_of(view());
  return runs.empty() || (runs.size() == 1 && runs[0].stride == 1);
}

bool Tensor::containsAliases() const { return count_elements(footprint_of(view())) != numElements(); }

bool Tensor::containsConstant() const {
  return std::ranges::any_of(runs_of(view()), [](const core::Run& run) { return run.variable->is_constant; });
}

bool Tensor::intersectsWith(const Tensor& other) const {
  const std::vector<core::Run> own = footprint_of(view());
  return std::ranges::any_of(footprint_of(other.view()), [&](const core::Run& run) {
    // The last of our intervals that begins before the end of theirs.
    const auto after =
        std::ranges::lower_bound(own, std::pair(run.variable->id, run.begin + run.count), {}, core::place_of);
    return after != own.begin() && after[-1].variable == run.variable &&
           after[-1].begin + after[-1].count > run.begin;
  });
}

std::vector<Interval> Tensor::getContiguousRegions() const {
  std::vector<Interval> regions;
  for (std::size_t first = 0; const core::Run& run : intervals_of(view())) {
    regions.emplace_back(first, first + run.count);
    first += run.count;
  }
  return regions;
}

std::vector<VariableInterval> Tensor::getVarRegions() const {
  std::vector<VariableInterval> regions;
  for (const core::Run& run : intervals_of(view()))
    regions.emplace_back(VariableRef(run.variable->id), Interval(run.begin, run.begin + run.count));
  return regions;
}

bool Tensor::getConstantData(void* value, const TypeTraits& traits) const {
  const std::vector<core::Run> footprint = footprint_of(view());
  if (count_elements(footprint) != 1 || !footprint[0].variable->is_constant) return false;
  const tilevm::Bytes& values = footprint[0].variable->initial[0].values;
  QuarterMetadata metadata;
  if (hasMetadata() && !getMetadata().getConstantValue(&metadata.data())) return false;
  convertFromDeviceType(elementType(), metadata, &values[footprint[0].begin * core::size_of(elementType())],
                        value, traits, 1);
  return true;
}

std::string Tensor::shapeToString() const { return fmt::format("{{{}}}", fmt::join(shape(), ",")); }

// Hosts call this for every operation's log, so it looks at just the first element.
std::string Tensor::getDebugStr() const {
  std::vector<core::Run> first;
  append_runs(first, view(), 0, std::min<std::size_t>(numElements(), 1));
  return first.empty() ? "" : first[0].variable->name;
}

std::string Tensor::getVarStr() const { return valid() ? getDebugStr() : ""; }

bool Tensor::operator==(const Tensor& other) const {
  if (view_ == other.view_ || !valid() || !other.valid()) return view_ == other.view_;
  return elementType() == other.elementType() && shape() == other.shape() &&
         have_same_elements(runs_of(*view_), runs_of(*other.view_));
}

Tensor concat(ArrayRef<Tensor> tensors, unsigned dimension) {
  if (tensors.empty()) core::refuse<tensor_creation_error>("cannot concatenate an empty list of tensors");
  const core::View& first = view_with(tensors[0], dimension);
  Tensor quarters;
  for (const Tensor& tensor : tensors) {
    const core::View& view = tensor.view();
    bool fits = view.axes.size() == first.axes.size();
    for (std::size_t index = 0; fits && index < view.axes.size(); ++index)
      fits = index == dimension || view.axes[index].size == first.axes[index].size;
    if (!fits)
      refuse_view<tensor_creation_error>(tensors[0], "concatenate the shape {}, along dimension {}, to",
                                         tensor.shapeToString(), dimension);
    if (view.type != first.type)
      refuse_view<type_error>(tensors[0], "concatenate {} elements to the {} elements of",
                              core::name_of(view.type), core::name_of(first.type));
    if (view.elements->owner != first.elements->owner)
      refuse_view<tensor_creation_error>(tensors[0], "concatenate another graph's tensor to");
    if (!tensor.hasMetadata() || view.size() == 0) continue;
    if (quarters.valid() && !core::have_same_metadata(quarters, tensor))
      refuse_view<tensor_metadata_error>(tensors[0], "concatenate quarters with other metadata to");
    quarters = tensor;
  }
  return Tensor::of(core::joined(tensors, dimension));
}

}  // namespace poplar
