#pragma once

// The operands of vector operations: the DSRs that describe them, and the cursors that walk through them.

#include <cstring>

#include "tilevm/emulator/wse/state/pipe.hpp"
#include "tilevm/isa/wse/chip.hpp"
#include "tilevm/isa/wse/descriptor.hpp"
#include "tilevm/isa/wse/operations.hpp"

namespace tilevm::wse {

inline bool operator==(const Descriptor& one, const Descriptor& other) {
  return std::memcmp(&one, &other, sizeof one) == 0;
}

// A range of bytes in a PE's memory. It reaches outside the memory if its descriptor does.
struct Span {
  std::int32_t begin = 0;
  std::int32_t end = 0;

  bool operator==(const Span&) const = default;
  bool empty() const { return begin >= end; }
  bool overlaps(Span other) const { return begin < other.end && other.begin < end; }
  bool is_in_memory(const Chip& chip) const {
    return begin >= 0 && end <= static_cast<std::int32_t>(chip.memory_size) && begin % 2 == 0;
  }
};

// A data structure register, which holds one operand for later vector operations.
struct Dsr {
  enum class Holds : std::uint8_t { nothing, descriptor, value, pointer };

  Descriptor descriptor;
  Holds holds = Holds::nothing;
  // For --check: the entry of PeChecks::variables that the descriptor was made from, counted from 1, or 0.
  std::uint8_t variable = 0;
  // How far into a circular buffer `save_address` has come.
  std::uint16_t position = 0;
  // The word that `ldsr` was given. `holds` says whether that is a scalar, a pointer or a descriptor's
  // address.
  std::uint32_t value = 0;
  std::uint32_t options = 0;

  // Whether the DSR describes the fabric or a FIFO.
  bool streams() const {
    const DescriptorKind kind = descriptor.kind();
    return holds == Holds::descriptor &&
           (kind == DescriptorKind::fabin || kind == DescriptorKind::fabout || kind == DescriptorKind::fifo);
  }

  // The scalar that the DSR holds, as an element of this size.
  Word scalar(unsigned size) const { return size == 2 ? value & 0xffff : value; }

  // Does one of the instructions that put a register's value into a DSR.
  void change(Service how, std::uint32_t given) {
    switch (how) {
      case Service::set_dsr_address:
        descriptor.address = static_cast<std::uint16_t>(given);
        variable = 0;
        break;
      case Service::set_dsr_extent: descriptor.extent = static_cast<std::uint16_t>(given); break;
      case Service::set_dsr_stride: descriptor.stride = static_cast<std::int16_t>(given); break;
      default:
        holds = how == Service::load_dsr_value ? Holds::value : Holds::pointer;
        value = given;
        options = 0;
    }
  }
};

// An operand of a running vector operation, and how far it has come.
struct Cursor {
  // `value` is a scalar. `linear`, `nested` and `circular` are mem1d, mem4d and circbuf descriptors.
  enum class Kind : std::uint8_t { value, linear, nested, circular, fabric, fifo };

  Kind kind = Kind::value;
  // Bytes in an element.
  std::uint8_t size = 0;
  // Where in memory the next access goes: to an element, or to a FIFO's record.
  std::uint16_t address = 0;
  // An element that the cursor itself holds: a scalar or, with `holds_half`, the other half of a packed
  // wavelet.
  std::uint32_t value = 0;
  // This and the next three are for a fabric operand.
  Pipe* pipe = nullptr;
  bool holds_half = false;
  // Two elements share a wavelet.
  bool packed = false;
  std::uint8_t colour = 0;
  // As in the DSR.
  std::uint8_t variable = 0;
  // The descriptor's own address stays that of the first element, while `address` moves on.
  Descriptor descriptor;
  // The position in each loop of a nested or circular operand, innermost first.
  std::array<std::uint16_t, 4> indices{};

  bool operator==(const Cursor&) const = default;
  bool in_memory() const { return kind == Kind::linear || kind == Kind::nested || kind == Kind::circular; }
  bool streams() const { return kind == Kind::fabric || kind == Kind::fifo; }
  bool has(std::uint16_t flag) const { return (descriptor.flags & flag) != 0; }
  int step() const { return descriptor.stride * size; }

  // How many elements from here on lie `step` bytes apart.
  std::uint32_t run_length() const;
  // Moves a memory operand on, by no more than run_length() elements.
  void skip(std::uint32_t count) {
    if (kind == Kind::linear)
      address += count * step();
    else
      skip_in_pattern(count);
  }
  void rewind();
  // What an operation of this length touches.
  Span span(std::uint32_t length) const;
  // Where `save_address` leaves a mem1d or mem4d operand.
  std::uint16_t address_after(std::uint32_t length) const;
  // The address of any element of a memory operand.
  std::uint16_t address_of(std::uint32_t element) const;

 private:
  void skip_in_pattern(std::uint32_t count);
};

// The descriptor must not be a FIFO's.
std::uint32_t element_count(const Descriptor& descriptor);

}  // namespace tilevm::wse
