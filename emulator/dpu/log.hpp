#pragma once

// A DPU's printf leaves formats and raw arguments in MRAM for the host to turn into text. Ours
// (runtime/device/dpu/lib/print.c) and the vendor's lay them out differently.

#include <string>

#include "tilevm/isa/image.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::dpu {

// The buffer in MRAM that holds the log.
inline constexpr const char* log_symbol = "__stdout_buffer";

struct Log {
  std::string text;
  // The end did not fit in the buffer.
  bool overflowed = false;
};

// What the last launch printed: nothing for a program without printf. Memory that the program has overwritten
// gives wrong text, never an error.
Log read_log(const Program& program, ByteView wram, ByteView mram);

Diagnostic log_overflow(Severity severity, std::uint32_t dpu);

}  // namespace tilevm::dpu
