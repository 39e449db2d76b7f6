#pragma once

// What the debugger shows of the thread in focus and its core, as text. Everything here throws Error.

#include "tilevm/runtime/inspect/debug/controller.hpp"

namespace tilevm::debug {

// Why the run has stopped, and where.
std::string stop_text(Controller& controller, const Stop& stop);
std::string position_text(Controller& controller);
// The frame in focus, with its source line.
std::string frame_text(Controller& controller);
std::string backtrace_text(Controller& controller);
std::string source_around(const SourceLocation& where);
std::string code_around(Controller& controller);

// What `info` can show.
std::vector<std::string> info_topics();
// The topic may be cut short.
std::string info_text(Controller& controller, std::string_view topic);

// gdb's x command. `format` is what follows the slash.
std::string memory_text(Controller& controller, const std::string& expression, std::string_view format);

// Parses a number: decimal, or hexadecimal after "0x".
std::uint64_t number_in(std::string_view text, std::uint64_t most = UINT32_MAX);

}  // namespace tilevm::debug
