#pragma once

// Sends a PE to another process, with as much of its state as a report on waits reads: its tasks, queues,
// streams, lanes and pipes. The copy has no memory, and cannot run.

#include "tilevm/emulator/wse/state/fabric.hpp"

namespace tilevm::wse {

void put_pe(Packer& message, const Pe& pe);
// Builds the copy in the arena. Its links to the host hold no wavelets.
const Pe& get_pe(Unpacker& message, const Fabric& fabric, Arena& arena);

}  // namespace tilevm::wse
