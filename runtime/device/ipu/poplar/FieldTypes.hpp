// The classes of a vertex's fields. An *edge* is an Input, Output or InOut, which refers to a tensor.
#pragma once

#include <type_traits>

#include "QuarterFloat.hpp"
#include "References.hpp"

namespace poplar {
namespace detail {

// An edge of quarters also points to its tensor's metadata.
template <class T, class Base>
struct WithMetadata : Base {};

template <class Base>
struct WithMetadata<quarter, Base> : Base {
  MetadataType* getMetadata() const { return metadata_; }

 private:
  MetadataType* metadata_;
};

template <class T, Direction direction>
using ElementOf = std::conditional_t<direction == Direction::input, const T, T>;

template <class T, VectorLayout declared, unsigned declared_alignment>
struct VectorShape {
  static_assert(__builtin_popcount(declared_alignment) == 1, "an alignment must be a power of two");
  static constexpr Layout layout = layout_of(declared, larger(declared_alignment, alignof(T)));
  static constexpr unsigned alignment = larger(larger(declared_alignment, alignof(T)), unit_of(layout));
};

template <class T>
class Element {
 public:
  T& operator*() const { return *pointer_; }
  T* operator->() const { return pointer_; }
  operator T&() const { return *pointer_; }

 private:
  T* pointer_;
};

// Specialised below for vectors and lists.
template <class T, Direction direction>
struct Edge : WithMetadata<T, Element<ElementOf<T, direction>>> {
  using Description = FieldDescription<T, direction, Layout::element, alignof(T), false>;

  Edge() = default;
  Edge(const Edge&) = default;

  T& operator=(const T& value) const { return **this = value; }
  // Assigning one edge to another must move the value, and not the pointer.
  T& operator=(const Edge& other) { return **this = *other; }
};

// What a Vector holds: state, or edges, which cannot be made to refer to something else.
template <class T, class = void>
struct VectorOf {
  using Member = T;
  template <Layout layout, unsigned alignment, bool interleaved>
  using Description = FieldDescription<T, Direction::state, layout, alignment, interleaved>;
};

template <class T>
struct VectorOf<T, typename T::IsEdge> {
  using Member = const T;
  template <Layout layout, unsigned alignment, bool>
  using Description = typename T::Description::template InTable<layout, alignment>;
};

}  // namespace detail

// By itself an array of state, or of edges. Within an edge, it says that the tensor has several elements.
// `interleaved` asks for region 1, where 128-bit loads work.
template <class T, VectorLayout layout = VectorLayout::SPAN, unsigned alignment = 1, bool interleaved = false>
class Vector : public detail::Elements<typename detail::VectorOf<T>::Member,
                                       detail::VectorShape<T, layout, alignment>::layout, alignment> {
  using Shape = detail::VectorShape<T, layout, alignment>;

 public:
  using Description =
      typename detail::VectorOf<T>::template Description<Shape::layout, Shape::alignment, interleaved>;

  // The edges of a vector share one tensor's metadata.
  MetadataType* getMetadata() const { return this->front().getMetadata(); }
};

// Within an edge, a tensor of several vectors.
template <class T, VectorListLayout layout, unsigned alignment = 1, bool interleaved = false>
class VectorList;

namespace detail {

template <class T, VectorLayout layout, unsigned alignment, bool interleaved, Direction direction>
struct Edge<Vector<T, layout, alignment, interleaved>, direction>
    : WithMetadata<T,
                   Elements<ElementOf<T, direction>, VectorShape<T, layout, alignment>::layout, alignment>> {
  using Shape = VectorShape<T, layout, alignment>;
  using Description = FieldDescription<T, direction, Shape::layout, Shape::alignment, interleaved>;

  // Programs for older releases of Poplar cast the address of an input's element to a pointer that is not
  // const.
  using Elements<ElementOf<T, direction>, Shape::layout, alignment>::operator[];
  T& operator[](unsigned index) { return const_cast<T&>(this->data()[index]); }

  // An edge is also a pointer to its vector.
  const Edge& operator*() const { return *this; }
  const Edge* operator->() const { return this; }

  // The vector has the edge's own bytes, so that a function which takes a Vector can be given an edge.
  using Whole = Vector<T, layout, alignment, interleaved>;
  operator ElementOf<Whole, direction>&() const { return *reinterpret_cast<Whole*>(const_cast<Edge*>(this)); }

  // Poplar accepts the assignment of one vector to another, but does not say whether it copies the elements
  // or only their address. A vertex that reaches one therefore stops with a fault.
  void operator=(const Whole&) const { __builtin_trap(); }
};

template <class T, VectorListLayout layout, unsigned alignment, bool interleaved, Direction direction>
struct Edge<VectorList<T, layout, alignment, interleaved>, direction>
    : WithMetadata<T, List<ElementOf<T, direction>, larger(alignment, alignof(T))>> {
  static_assert(layout == VectorListLayout::DELTANELEMENTS ||
                    (layout == VectorListLayout::COMPACT_DELTAN && __IPU_ARCH_VERSION__ != 1),
                "Mk1's layout DELTAN is not implemented; use DELTANELEMENTS");
  using Description =
      FieldDescription<T, direction, Layout::delta_list, larger(alignment, alignof(T)), interleaved>;
};

}  // namespace detail

template <class T>
struct Input : detail::Edge<T, detail::Direction::input> {
  using IsEdge = void;
};

template <class T>
struct Output : detail::Edge<T, detail::Direction::output> {
  using IsEdge = void;
  using detail::Edge<T, detail::Direction::output>::operator=;
};

template <class T>
struct InOut : detail::Edge<T, detail::Direction::in_out> {
  using IsEdge = void;
  using detail::Edge<T, detail::Direction::in_out>::operator=;
};

}  // namespace poplar
