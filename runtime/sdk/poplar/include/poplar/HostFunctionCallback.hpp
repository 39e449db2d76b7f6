#pragma once

// The host's code behind a HostFunction. It gets a buffer for each input and each output.

#include <functional>
#include <memory>
#include <poplar/ArrayRef.hpp>

namespace poplar {

class HostCallback {
 public:
  virtual ~HostCallback() = default;
  virtual void operator()(ArrayRef<const void*> inputs, ArrayRef<void*> outputs) = 0;
};

class HostCallbackHandle : public std::function<void(ArrayRef<const void*>, ArrayRef<void*>)> {
 public:
  using function::function;

  template <class Callback>
  HostCallbackHandle(std::unique_ptr<Callback> callback) {
    const std::shared_ptr<HostCallback> shared = std::move(callback);
    function::operator=(
        [shared](ArrayRef<const void*> inputs, ArrayRef<void*> outputs) { (*shared)(inputs, outputs); });
  }
};

}  // namespace poplar
