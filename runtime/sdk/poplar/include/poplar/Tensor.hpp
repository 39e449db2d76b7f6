#pragma once

// A tensor is a view of elements of a graph's variables, with a shape. Making a view copies no data, and
// takes a time that does not grow with the number of elements. A bad index or shape throws index_error or
// tensor_creation_error.

#include <iostream>
#include <memory>
#include <poplar/Interval.hpp>
#include <poplar/Type.hpp>
#include <poplar/TypeTraits.hpp>
#include <poplar/VariableRef.hpp>
#include <poplar/exceptions.hpp>

namespace poplar {

enum class UpsampleMethod { REPEAT };

class Tensor {
 public:
  Tensor() {}

  bool valid() const { return view_ != nullptr; }
  Type elementType() const;
  std::size_t numElements() const;
  unsigned rank() const;
  std::size_t dim(unsigned dimension) const;
  std::vector<std::size_t> shape() const;

  Tensor operator[](std::size_t index) const;
  Tensor index(ArrayRef<std::size_t> indices) const;
  Tensor slice(std::size_t begin, std::size_t end, unsigned dimension) const;
  Tensor slice(std::size_t begin, std::size_t end) const { return slice(begin, end, 0); }
  Tensor slice(const Interval& region, unsigned dimension = 0) const {
    return slice(region.begin(), region.end(), dimension);
  }
  Tensor slice(ArrayRef<std::size_t> begin, ArrayRef<std::size_t> end) const;
  std::vector<Tensor> slices(ArrayRef<Interval> intervals, unsigned dimension = 0) const;
  // Each of the results joins the slices of one list.
  std::vector<Tensor> slices(const std::vector<std::vector<Interval>>& lists, unsigned dimension = 0) const;
  std::vector<Tensor> slices(const std::vector<unsigned>& indices, unsigned dimension = 0) const;

  Tensor flatten() const;
  Tensor flatten(unsigned dimBegin, unsigned dimEnd) const;
  Tensor reshape(ArrayRef<std::size_t> shape) const;
  Tensor reshapePartial(unsigned dimBegin, unsigned dimEnd, ArrayRef<std::size_t> newDims) const;
  // Adds a dimension of size 1 before each of the given ones.
  Tensor expand(ArrayRef<std::size_t> indices) const;
  Tensor squeeze(ArrayRef<std::size_t> indices) const;
  // The result's dimension i is this tensor's permutation[i].
  Tensor dimShuffle(ArrayRef<unsigned> permutation) const;
  Tensor dimShufflePartial(ArrayRef<unsigned> source, ArrayRef<unsigned> destination) const;
  Tensor dimRoll(unsigned dimension, unsigned newIndex = 0) const {
    return dimShufflePartial({dimension}, {newIndex});
  }
  Tensor transpose() const { return dimShuffle({1, 0}); }
  Tensor subSample(unsigned stride, unsigned dimension) const;
  // Repeats each element `scale` times.
  Tensor upsample(unsigned scale, unsigned dimension, UpsampleMethod method) const;
  // Repeats the whole dimension `count` times.
  Tensor broadcast(unsigned count, unsigned dimension) const;
  Tensor reverse(unsigned dimension) const;
  // The two types must have the same size.
  Tensor reinterpret(const Type& type) const;

  bool isContiguous() const;
  bool containsAliases() const;
  bool containsConstant() const;
  bool isParallelWriteable() const { return !containsConstant() && !containsAliases(); }
  bool intersectsWith(const Tensor& other) const;
  // The intervals of the flattened tensor whose elements follow one another in a variable.
  std::vector<Interval> getContiguousRegions() const;
  // The same intervals, as parts of those variables.
  std::vector<VariableInterval> getVarRegions() const;

  // Gives false unless all the elements are one element of a constant.
  template <class T>
  bool getConstantValue(T* value) const {
    return getConstantData(value, TypeTraits::make<T>());
  }

  // Only tensors of QUARTER have metadata. For others it refers to nothing.
  bool hasMetadata() const { return getMetadata().valid(); }
  Tensor getMetadata() const;

  std::string shapeToString() const;
  // The names of the variables.
  std::string getDebugStr() const;
  std::string getVarStr() const;
  std::ostream& output(std::ostream& out) const {
    return out << (valid() ? getVarStr() + ' ' + shapeToString() : "<no tensor>");
  }
  std::ostream& outputRegions(std::ostream& out) const {
    for (const VariableInterval& region : getVarRegions())
      out << " variable " << region.var.id << ' ' << region.interval;
    return out;
  }
  void dump() const { output(std::cerr) << '\n'; }
  void dumpRegions() const { outputRegions(std::cerr) << '\n'; }

  // Whether both have the same type, shape and elements.
  bool operator==(const Tensor& other) const;
  bool operator!=(const Tensor& other) const { return !(*this == other); }

  // For the library. `view` throws unless the tensor is valid.
  static Tensor of(core::View view);
  const core::View& view() const;

 private:
  bool getConstantData(void* value, const TypeTraits& traits) const;

  std::shared_ptr<const core::View> view_;
};

inline std::ostream& operator<<(std::ostream& out, const Tensor& tensor) { return tensor.output(out); }

Tensor concat(ArrayRef<Tensor> tensors, unsigned dimension = 0);
inline Tensor concat(const Tensor& first, const Tensor& second, unsigned dimension = 0) {
  return concat({first, second}, dimension);
}

// Adds `second`, which has one dimension fewer, as the last slice of `first`.
inline Tensor append(const Tensor& first, const Tensor& second, unsigned dimension = 0) {
  return concat(first, second.expand({dimension}), dimension);
}

}  // namespace poplar
