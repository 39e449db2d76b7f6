#pragma once

// Lists everything that waits in a quiet wafer, and ranks the waits by how likely each is to be the cause of
// the rest.

#include "tilevm/emulator/wse/report/wafer_view.hpp"
#include "tilevm/emulator/wse/report/wait.hpp"

namespace tilevm::wse {

struct Waits {
  // The likeliest cause comes first.
  std::vector<Wait> traced;
  // How many more there are. Tracing is slow, so a large wafer's waits are not all examined.
  std::size_t untraced = 0;
};

Waits find_waits(WaferView& view, const Goal& goal);

// One PE's waits for streams, tasks and the host's call.
std::vector<Wait> find_waits_of(WaferView& view, std::uint32_t core);

// An entry for each obstacle at which wavelets have stopped.
std::vector<Wait> find_stuck_wavelets(WaferView& view);

}  // namespace tilevm::wse
