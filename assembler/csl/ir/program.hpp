#pragma once

// One PE's program as LLVM IR text, with its numbers left open: the text holds only their indices. PEs whose
// programs differ only in those numbers share one run of the code generator. A number that differs becomes
// one of the PE's constants, which the `peconst` instruction reads.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tilevm::csl {

// LLVM takes offsets to be signed, so it would take the upper part of a larger object to lie outside it.
inline constexpr std::uint32_t largest_analysable_object = 0x7fff;

// A global variable or a constant, with its initial contents.
struct DataTemplate {
  // Bytes that hold a number, added to the address of `symbol` if there is one. It is the open number with
  // the index `number` or, without one, `addend`.
  struct Patch {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    std::string symbol;
    std::optional<std::uint32_t> number;
    std::int64_t addend = 0;
    // How many times it comes in a row. More than once only without a symbol.
    std::uint32_t count = 1;

    auto operator<=>(const Patch&) const = default;
  };

  // The name in IR, with its '@'.
  std::string symbol;
  bool is_anonymous = false;
  std::uint32_t size = 0;
  // Empty for all zeros.
  std::string bytes;
  // In order of offset.
  std::vector<Patch> patches;
  // What follows the initialiser: section, alignment and debug information.
  std::string attributes;

  auto operator<=>(const DataTemplate&) const = default;
};

struct ProgramTemplate {
  // In the code, an open number's index between two of these stands for an instruction that gives it as i32.
  static constexpr char number_mark = '\1';
  // __setup first calls this, which stores the PE's own numbers into the data.
  static constexpr std::string_view patch_function = "@\"__setup.constants\"";
  // Named metadata, in a program that may unmask floating-point exceptions.
  static constexpr std::string_view float_exceptions = "tilevm.float_exceptions";

  std::string code;
  std::vector<DataTemplate> data;

  auto operator<=>(const ProgramTemplate&) const = default;
};

// What an open number turned out to be over all of a program's PEs.
struct NumberBinding {
  bool differs = false;
  // The number itself, or if it differs, which of the PE's constants it is.
  std::uint32_t value = 0;
};

// The text of an LLVM module: a template's code and data with their open numbers filled in.
std::string complete(std::string_view code, std::span<const DataTemplate> objects,
                     std::span<const NumberBinding> numbers);

// A string as LLVM reads it, with its quotation marks.
std::string ir_string(std::string_view bytes);

}  // namespace tilevm::csl
