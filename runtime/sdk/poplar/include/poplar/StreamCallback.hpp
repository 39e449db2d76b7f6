#pragma once

// The host's code that fills or empties a stream's buffer, each time that a program copies from or to it.

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

namespace poplar {

// The Engine calls `fetch` and then `complete` for each copy. It never fetches ahead.
class StreamCallback {
 public:
  enum class Result { Success, NotAvailable };

  virtual ~StreamCallback() = default;
  virtual Result prefetch(void* buffer) = 0;
  virtual void fetch(void* buffer) = 0;
  virtual void complete() = 0;
  virtual void invalidatePrefetched() {}
};

using StreamCallbackBase = StreamCallback;

class LegacyStreamCallback : public StreamCallback {
 public:
  Result prefetch(void*) final { return Result::NotAvailable; }
  void complete() final {}
};

// Takes a StreamCallback, or any function of the buffer.
class StreamCallbackHandle {
  template <class Function>
  struct Wrapper : LegacyStreamCallback {
    explicit Wrapper(Function wrapped) : function(std::move(wrapped)) {}
    void fetch(void* buffer) override { function(buffer); }
    Function function;
  };

 public:
  template <class Callback>
  StreamCallbackHandle(std::unique_ptr<Callback> callback) : callback_(std::move(callback)) {}
  template <class Function, class = decltype(std::declval<Function&>()(static_cast<void*>(nullptr)))>
  StreamCallbackHandle(Function function) : callback_(new Wrapper<Function>(std::move(function))) {}

  operator std::unique_ptr<StreamCallback>() && { return std::move(callback_); }

 private:
  std::unique_ptr<StreamCallback> callback_;
};

}  // namespace poplar
