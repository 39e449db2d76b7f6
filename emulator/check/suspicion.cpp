#include "tilevm/emulator/check/suspicion.hpp"

namespace tilevm::check {

std::string MemoryAccess::verb() const {
  return std::string(is_dma ? "DMA " : "") + (writes ? "write" : "read");
}

Kind Suspicion::kind() const {
  switch (cause) {
    case Cause::race: return Kind::race;
    case Cause::overrun: return Kind::bounds;
    case Cause::dma_size: return Kind::dma;
    default: return Kind::unwritten;
  }
}

}  // namespace tilevm::check
