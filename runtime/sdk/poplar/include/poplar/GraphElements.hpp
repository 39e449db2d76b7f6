#pragma once

// References to the parts of a graph. They are good for as long as the graph is.

#include <poplar/StringRef.hpp>

namespace poplar {

// A vertex's field, or one element of a field that is a vector.
class FieldRef {
 public:
  FieldRef() = default;
  FieldRef(core::VertexInstance* owner, unsigned number) : vertex(owner), field(number) {}

  FieldRef operator[](std::size_t index) const;
  bool isIndexed() const { return is_indexed_; }
  std::size_t getIndex() const { return index_; }

  // For the library.
  core::VertexInstance* vertex = nullptr;
  unsigned field = 0;

 private:
  bool is_indexed_ = false;
  std::size_t index_ = 0;
};

class VertexRef {
 public:
  VertexRef() = default;
  explicit VertexRef(core::VertexInstance* instance) : vertex(instance) {}

  // Throws unknown_field.
  FieldRef operator[](StringRef name) const;
  unsigned getId() const;

  // For the library.
  core::VertexInstance* vertex = nullptr;
};

// What a graph knows by a number.
template <class Self>
class NumberedElement {
 public:
  NumberedElement() = default;
  explicit NumberedElement(unsigned id) : id_(id) {}

  unsigned getId() const { return id_; }
  friend bool operator==(const Self& a, const Self& b) { return a.getId() == b.getId(); }
  friend bool operator!=(const Self& a, const Self& b) { return a.getId() != b.getId(); }
  friend bool operator<(const Self& a, const Self& b) { return a.getId() < b.getId(); }

 private:
  unsigned id_ = ~0U;
};

// Vertices that run side by side, in one step.
class ComputeSet : public NumberedElement<ComputeSet> {
 public:
  using NumberedElement::NumberedElement;
};

class Function : public NumberedElement<Function> {
 public:
  using NumberedElement::NumberedElement;
};

class FunctionBuffer : public NumberedElement<FunctionBuffer> {
 public:
  using NumberedElement::NumberedElement;
};

class HostFunction : public NumberedElement<HostFunction> {
 public:
  using NumberedElement::NumberedElement;
};

}  // namespace poplar
