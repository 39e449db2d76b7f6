#pragma once

// A guest's printf leaves formats and raw arguments in its memory, and these functions turn them into text.
// Damaged records give wrong text, never an error.

#include <string>
#include <string_view>

namespace tilevm {

// For the records of our own device libraries.
std::string format_print_records(std::string_view records);
// For those of a DPU program from UPMEM's compiler.
std::string format_upmem_print_records(std::string_view records);

}  // namespace tilevm
