#pragma once

// A PE's state as the debugger and fault reports show it.

#include "tilevm/emulator/call_frame.hpp"
#include "tilevm/emulator/machine.hpp"
#include "tilevm/emulator/wse/state/fabric.hpp"

namespace tilevm::wse {

// Where the main thread stands, then the calls that led there.
std::vector<CallFrame> frames_of(const Pe& pe, std::uint16_t address, std::size_t most);
inline std::vector<std::uint32_t> backtrace_of(const Pe& pe, std::uint16_t address) {
  return addresses_of(frames_of(pe, address, SIZE_MAX));
}

// The DSRs that hold something, under the names that assembly has for them.
std::vector<DescriptorRegister> dsrs_of(const Pe& pe);

std::string describe_queues(const Chip& chip, const Pe& pe);
std::string describe_routes(const Pe& pe);
std::string describe_tasks(const Pe& pe);

}  // namespace tilevm::wse
