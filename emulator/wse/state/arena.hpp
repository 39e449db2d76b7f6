#pragma once

// Where a wafer's state lies. A large wafer has millions of small parts, and spends much of its time on page
// faults and TLB misses unless they lie close together in huge pages. Parts are plain data and never move, so
// a copy of the arenas' bytes is a checkpoint, pointers and all.

#include <algorithm>
#include <memory>
#include <vector>

#include "tilevm/support/platform/mapped_memory.hpp"
#include "tilevm/support/platform/spool.hpp"

namespace tilevm::wse {

// Zeroed memory that is all freed together.
class Arena {
 public:
  std::uint8_t* allocate(std::size_t size, std::size_t alignment);

  // Room for `count` parts, which are not yet constructed.
  template <class Part>
  Part* allocate(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<Part>);
    return reinterpret_cast<Part*>(allocate(count * sizeof(Part), alignof(Part)));
  }

  template <class Part, class... Args>
  Part* make(Args&&... args) {
    return new (allocate<Part>(1)) Part(std::forward<Args>(args)...);
  }

  // The bytes in use.
  std::uint64_t size() const;
  void save(Spool& spool) const;
  // Goes back to what this same arena saved, and frees what it has allocated since.
  void restore(Spool::Reader& reader);

 private:
  struct Block {
    MappedMemory memory;
    std::size_t used = 0;
  };

  std::vector<Block> blocks_;
};

// A short vector in an arena. It allocates only on first use, since most PEs never need theirs.
template <class Element>
class ArenaVector {
 public:
  // A vector that only shows these elements, and must not be changed.
  static ArenaVector view_of(std::span<const Element> elements) {
    ArenaVector view;
    view.elements_ = const_cast<Element*>(elements.data());
    view.size_ = static_cast<std::uint32_t>(elements.size());
    return view;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Element* data() const { return elements_; }
  Element* begin() const { return elements_; }
  Element* end() const { return elements_ + size_; }
  Element& front() const { return *elements_; }
  Element& operator[](std::size_t index) const { return elements_[index]; }

  void push_back(const Element& element, Arena& arena) {
    reserve(size_ + 1, arena);
    std::construct_at(elements_ + size_++, element);
  }

  void grow_to(std::size_t size, Arena& arena) {
    reserve(size, arena);
    while (size_ < size) std::construct_at(elements_ + size_++);
  }

  void erase_if(auto predicate) { size_ = std::remove_if(begin(), end(), predicate) - begin(); }
  void clear() { size_ = 0; }

 private:
  void reserve(std::size_t capacity, Arena& arena) {
    if (capacity <= capacity_) return;
    capacity_ = std::max<std::size_t>({capacity, 2 * std::size_t{capacity_}, 2});
    auto* larger = arena.allocate<Element>(capacity_);
    std::uninitialized_copy_n(elements_, size_, larger);
    elements_ = larger;
  }

  Element* elements_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace tilevm::wse
