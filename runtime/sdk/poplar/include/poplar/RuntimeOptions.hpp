#pragma once

// The options that may differ between an Engine's runs. They steer only Graphcore's driver, such as how it
// polls the device, so they change nothing here.

#include <poplar/OptionFlags.hpp>

namespace poplar {

class RuntimeOptions {
 public:
  RuntimeOptions(const OptionFlags& flags = {}) : flags_(flags) {}

  bool operator==(const RuntimeOptions& other) const { return flags_ == other.flags_; }
  bool operator!=(const RuntimeOptions& other) const { return flags_ != other.flags_; }

 private:
  OptionFlags flags_;
};

}  // namespace poplar
