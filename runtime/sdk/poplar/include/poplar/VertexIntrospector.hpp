#pragma once

// Lets an estimator of cycles look at a vertex's fields.

#include <poplar/GraphElements.hpp>
#include <poplar/Target.hpp>
#include <poplar/VectorLayout.hpp>

namespace poplar {

class FieldData {
 public:
  explicit FieldData(const FieldRef& field) : field_(field) {}
  FieldData(const FieldData&) = default;
  FieldData& operator=(const FieldData&) = default;
  // With a destructor, a variable that is never used draws no warning.
  ~FieldData() {}

  std::string name() const;
  // 0 for one element, 1 for a vector, and 2 for a vector of vectors.
  unsigned rank() const;
  std::size_t size() const;
  FieldData operator[](std::size_t index) const { return FieldData(field_[index]); }
  std::size_t getSizeAtIndex(std::size_t index) const { return (*this)[index].size(); }
  layout::Vector getProfilerVectorLayout(std::size_t nestingLevel) const;
  layout::VectorList getProfilerVectorListLayout() const;

  template <class T>
  T getInitialValue(const Target&) const {
    T value{};
    read(value);
    return value;
  }
  template <class T>
  std::vector<T> getInitialValues(const Target& target) const {
    return getInitialValue<std::vector<T>>(target);
  }

 private:
  void read(void* value, const TypeTraits& traits) const;
  template <class T>
  void read(T& value) const {
    read(&value, TypeTraits::make<T>());
  }
  template <class T>
  void read(std::vector<T>& values) const {
    for (std::size_t index = 0; index < size(); ++index)
      values.push_back((*this)[index].template getInitialValue<T>({}));
  }

  FieldRef field_;
};

class VertexIntrospector {
 public:
  explicit VertexIntrospector(const VertexRef& vertex) : vertex_(vertex) {}

  FieldData getFieldInfo(const std::string& name) const { return FieldData(vertex_[name]); }
  ComputeSet getComputeSet() const;

 private:
  VertexRef vertex_;
};

}  // namespace poplar
