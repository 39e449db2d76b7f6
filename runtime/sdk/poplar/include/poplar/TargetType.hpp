#pragma once

#include <string>

namespace poplar {

// Every target of tilevm's is an IPU, since even an IPUModel runs the tiles' own instructions.
enum class TargetType { IPU, IPU_MODEL, CPU };

inline std::string toString(TargetType type) {
  return type == TargetType::IPU ? "IPU" : type == TargetType::CPU ? "CPU" : "IPU_MODEL";
}

}  // namespace poplar
