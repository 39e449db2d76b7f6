// The bytes by which a field refers to its elements, in each layout. isa/ipu/vertex_state.cpp writes them.
#pragma once

#include "TileConstants.hpp"
#include "VectorLayout.hpp"

namespace poplar::detail {

// These have the order of the compiler's FieldDirection and Layout, in isa/ipu/vertex.hpp.
enum class Direction { state, input, output, in_out };
enum class Layout {
  in_place,
  element,
  one_pointer,
  span,
  short_span,
  scaled32,
  scaled64,
  scaled128,
  delta_list
};

// The compiler reads these arguments from a field's member type `Description`. A `table` that is not
// `in_place` is the layout of a Vector of edges.
template <class Element, Direction direction, Layout layout, unsigned alignment, bool interleaved,
          Layout table = Layout::in_place, unsigned table_alignment = 1>
struct FieldDescription {
  template <Layout outer, unsigned outer_alignment>
  using InTable =
      FieldDescription<Element, direction, layout, alignment, interleaved, outer, outer_alignment>;
};

constexpr unsigned larger(unsigned a, unsigned b) { return a > b ? a : b; }

// Only Mk1's memory is small enough for a compact pointer to be a scaled one.
constexpr Layout layout_of(VectorLayout layout, unsigned alignment) {
  switch (layout) {
    case VectorLayout::SPAN: return Layout::span;
    case VectorLayout::SHORT_SPAN: return Layout::short_span;
    case VectorLayout::ONE_PTR: return Layout::one_pointer;
    case VectorLayout::SCALED_PTR32: return Layout::scaled32;
    case VectorLayout::SCALED_PTR64: return Layout::scaled64;
    case VectorLayout::SCALED_PTR128: return Layout::scaled128;
    case VectorLayout::COMPACT_PTR: break;
  }
  if (__IPU_ARCH_VERSION__ != 1 || alignment < 4) return Layout::one_pointer;
  return alignment == 4 ? Layout::scaled32 : Layout::scaled64;
}

// The bytes that a step of a scaled pointer covers.
constexpr unsigned unit_of(Layout layout) {
  return layout == Layout::scaled32    ? 4
         : layout == Layout::scaled64  ? 8
         : layout == Layout::scaled128 ? 16
                                       : 1;
}

// The scaled pointers.
template <class T, Layout layout>
struct Reference {
  static_assert(layout == Layout::scaled128 || __IPU_ARCH_VERSION__ == 1,
                "SCALED_PTR32 and SCALED_PTR64 can reach only the memory of Mk1");
  T* first() const {
    return reinterpret_cast<T*>(steps * unit_of(layout) + (layout == Layout::scaled32 ? TMEM_BASE_ADDR : 0));
  }

  unsigned short steps;
};

template <class T>
struct Reference<T, Layout::one_pointer> {
  T* first() const { return pointer; }

  T* pointer;
};

template <class T>
struct Reference<T, Layout::span> {
  T* first() const { return pointer; }
  unsigned count() const { return length; }

  T* pointer;
  unsigned length;
};

template <class T>
struct Reference<T, Layout::short_span> {
  T* first() const { return reinterpret_cast<T*>(bits & 0xfffff); }
  unsigned count() const { return bits >> 20; }

  unsigned bits;
};

// The interface of a vector, on a reference.
template <class T, Layout layout, unsigned alignment>
class Elements {
 public:
  using value_type = __remove_const(T);
  using size_type = unsigned;
  using iterator = T*;
  using const_iterator = const T*;

  Elements() = default;
  explicit Elements(Reference<T, layout> reference) : reference_(reference) {}

  // Knowing the alignment, the compiler can load or store neighbouring floats or halves at once.
  T* data() const {
    constexpr bool has_wide_accesses = __is_same(value_type, float) || __is_same(value_type, __fp16);
    if constexpr (has_wide_accesses && alignment > alignof(T))
      return static_cast<T*>(__builtin_assume_aligned(reference_.first(), alignment));
    return reference_.first();
  }
  T* begin() const { return data(); }
  T& operator[](unsigned index) const { return data()[index]; }
  T& front() const { return *data(); }

  unsigned size() const {
    static_assert(layout == Layout::span || layout == Layout::short_span,
                  "only a SPAN or a SHORT_SPAN knows its size");
    return reference_.count();
  }
  bool empty() const { return size() == 0; }
  T* end() const { return data() + size(); }
  T& back() const { return end()[-1]; }

 private:
  Reference<T, layout> reference_;
};

// A list of vectors. Each word of its table has a vector's length above its offset from the base, in units of
// the alignment. The number of vectors is split between the top bytes of the list's two words.
template <class T, unsigned alignment>
class List {
 public:
  using value_type = Elements<T, Layout::span, alignment>;

  struct iterator {
    value_type operator*() const { return (*list)[index]; }
    iterator& operator++() { return ++index, *this; }
    bool operator==(iterator other) const { return index == other.index; }
    bool operator!=(iterator other) const { return index != other.index; }

    const List* list;
    unsigned index;
  };

  value_type operator[](unsigned index) const {
    constexpr unsigned offset_bits = TMEM_BYTE_MAX_ADDRESS_WIDTH - __builtin_ctz(alignment);
    const unsigned entry = reinterpret_cast<const unsigned*>(table_ & address_mask)[index];
    const unsigned offset = (entry & ((1U << offset_bits) - 1)) * alignment;
    return value_type({reinterpret_cast<T*>((base_ & address_mask) + offset), entry >> offset_bits});
  }

  unsigned size() const { return base_ >> 24 << 8 | table_ >> 24; }
  bool empty() const { return size() == 0; }
  iterator begin() const { return {this, 0}; }
  iterator end() const { return {this, size()}; }

 private:
  static constexpr unsigned address_mask = 0xffffff;

  unsigned base_;
  unsigned table_;
};

}  // namespace poplar::detail
