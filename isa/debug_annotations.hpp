#pragma once

// What the CSL compiler adds to DWARF. docs/formats.md describes it.

#include <string_view>

namespace tilevm::annotation {

// The DW_AT_producer of a unit in CSL, for which DWARF has no language code.
inline constexpr std::string_view csl_producer = "tilevm CSL";

// The names of a variable's DW_TAG_LLVM_annotation. The first gives the parts of the variable that are known
// at comptime, and the second its address if that is.
inline constexpr std::string_view value = "tilevm.value";
inline constexpr std::string_view address = "tilevm.address";

// In place of a part's number: the prefix of an index among the PE's constants, and a number that is missing.
inline constexpr char pe_constant = 'c';
inline constexpr std::string_view not_recorded = "?";

}  // namespace tilevm::annotation
