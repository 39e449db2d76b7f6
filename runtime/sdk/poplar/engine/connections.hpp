#pragma once

// The host's ends of a graph's streams, remote buffers and host functions.

#include <poplar/HostFunctionCallback.hpp>
#include <poplar/StreamCallback.hpp>

#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"
#include "tilevm/support/platform/mapped_memory.hpp"

namespace tilevm::ipu::sdk {

// All of these throw stream_connection_error for an unknown handle, and for one that is used unconnected.
class Connections {
 public:
  explicit Connections(const HostInterface& host) : host_(host) {}

  // Without an end, the buffer holds one transfer.
  void connect(const std::string& stream, void* begin, void* end);
  void connect(const std::string& stream, std::unique_ptr<poplar::StreamCallback> callback);
  void connect(const std::string& function, poplar::HostCallbackHandle callback);

  // Calls `copy` with the host's memory for a stream's next transfer, and its callback before or after that.
  void transfer(const std::string& stream, const std::function<void(void*)>& copy);
  const poplar::HostCallbackHandle& function(std::size_t number) const;
  // Throws application_runtime_error for a row that the buffer does not have.
  std::span<std::uint8_t> remote_row(const std::string& buffer, std::uint64_t row);

 private:
  struct StreamEnd {
    std::span<std::uint8_t> buffer;
    std::size_t next = 0;
    std::unique_ptr<poplar::StreamCallback> callback;
    // The buffer of a stream with a callback.
    Bytes staging;
  };

  std::size_t transfer_bytes(const std::string& stream) const;

  const HostInterface& host_;
  // Shared, since a callback may connect its own stream anew.
  std::map<std::string, std::shared_ptr<StreamEnd>> streams_;
  std::map<std::string, poplar::HostCallbackHandle> functions_;
  std::map<std::string, MappedMemory> remote_buffers_;
};

// Throws stream_connection_error, with the nearest handle that there is.
[[noreturn]] void refuse_handle(std::string_view kind, const std::string& handle,
                                const std::vector<std::string>& known);

template <class Value>
const Value& find_handle(const std::map<std::string, Value>& known, std::string_view kind,
                         const std::string& handle) {
  if (const auto found = known.find(handle); found != known.end()) return found->second;
  std::vector<std::string> handles;
  for (const auto& each : known) handles.push_back(each.first);
  refuse_handle(kind, handle, handles);
}

}  // namespace tilevm::ipu::sdk
