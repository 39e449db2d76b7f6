#pragma once

namespace poplar {

// With one replica, the two are the same.
enum class ReplicatedStreamMode { REPLICATE, BROADCAST };

}  // namespace poplar
