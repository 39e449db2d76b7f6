#pragma once

namespace poplar {

// INTERNAL joins the tiles of each IPU, and the others join all IPUs.
enum class SyncType { INTERNAL, EXTERNAL, GLOBAL };

}  // namespace poplar
