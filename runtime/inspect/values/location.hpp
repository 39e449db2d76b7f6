#pragma once

// Where a variable is: DWARF's location expressions, and the CSL compiler's annotations.

#include "tilevm/runtime/inspect/values/dwarf.hpp"
#include "tilevm/runtime/inspect/values/value.hpp"

namespace tilevm::values {

// A range of DWARF's code addresses.
struct CodeRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  bool holds(std::uint64_t address) const { return address >= begin && address < end; }
};

// The function in which a location is evaluated.
struct Activation {
  // As DWARF counts it.
  std::uint64_t pc = 0;
  // The register that offsets into the stack frame count from.
  std::optional<std::uint64_t> frame_base;
  // False during the prologue and the epilogue.
  bool has_frame = false;
};

class Location {
 public:
  struct Step {
    std::uint8_t code = 0;
    std::uint64_t first = 0;
    std::uint64_t second = 0;
  };

  Location() = default;
  // Reads a variable's location, or its constant value, and its annotations.
  explicit Location(Dwarf_Die variable);

  // The variable's ELF address, if that is all that the location says.
  std::optional<std::uint64_t> fixed_address() const;
  // Whether a list of locations, and not one for the whole scope, has an entry for the address.
  bool lists(std::uint64_t pc) const;
  Value evaluate(const Frame& frame, const Activation& activation, const Type* type) const;

 private:
  struct Entry {
    CodeRange range;
    std::vector<Step> steps;
  };

  std::vector<Entry> entries_;
  bool is_list_ = false;
  Bytes constant_;
  // See isa/debug_annotations.hpp.
  std::string comptime_value_;
  std::string comptime_address_;
};

// None for the address that a linker gives to what it has dropped.
std::optional<Address> guest_address(const Program& program, std::uint64_t elf_address);

// Where a frame's general register is now.
Piece register_piece(const Frame& frame, std::uint64_t number);

}  // namespace tilevm::values
