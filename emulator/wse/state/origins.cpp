#include "tilevm/emulator/wse/state/origins.hpp"

namespace tilevm::wse {

void OriginLog::watch() {
  watched_.pushes = now_.pushes;
  std::ranges::copy(now_.origins, watched_.origins.begin());
}

bool OriginLog::is_periodic(const Pipe& pipe, Cycle period) const {
  for (unsigned age = 1; age <= pipe.size(); ++age) {
    const Origin before = watched_.back(age);
    const Origin after = now_.back(age);
    if (after.core != before.core || after.cycle != before.cycle + period) return false;
  }
  return true;
}

void OriginLog::delay_by(Cycle cycles) {
  for (Origin& origin : now_.origins) origin.cycle += cycles;
}

OriginLog& origins_of(Pe& pe, Pipe& pipe, Arena& arena) {
  if (pipe.origin_log == 0) {
    pe.origin_logs.push_back(arena.make<OriginLog>(pipe, arena), arena);
    pipe.origin_log = static_cast<std::uint8_t>(pe.origin_logs.size());
  }
  return *pe.origin_logs[pipe.origin_log - 1];
}

}  // namespace tilevm::wse
