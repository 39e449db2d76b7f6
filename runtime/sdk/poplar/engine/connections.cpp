#include "tilevm/runtime/sdk/poplar/engine/connections.hpp"

#include <algorithm>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm::ipu::sdk {

void refuse_handle(std::string_view kind, const std::string& handle, const std::vector<std::string>& known) {
  const std::string advice = suggest_spelling(handle, known);
  refuse<poplar::stream_connection_error>("the graph has no {} '{}'{}{}", kind, handle,
                                          advice.empty() ? "" : ": ", advice);
}

std::size_t Connections::transfer_bytes(const std::string& stream) const {
  const poplar::DataStream& found = find_handle(host_.streams, "stream", stream);
  return found.numElements() * size_of(found.elementType());
}

void Connections::connect(const std::string& stream, void* begin, void* end) {
  const auto needed = static_cast<std::ptrdiff_t>(transfer_bytes(stream));
  auto* first = static_cast<std::uint8_t*>(begin);
  const std::ptrdiff_t size = first == nullptr ? 0
                              : end != nullptr ? static_cast<std::uint8_t*>(end) - first
                                               : needed;
  if (size < needed)
    refuse<poplar::stream_connection_error>("the stream '{}' moves {} bytes at a time, but its buffer has {}",
                                            stream, needed, size);
  streams_[stream] = std::make_shared<StreamEnd>(std::span(first, size));
}

void Connections::connect(const std::string& stream, std::unique_ptr<poplar::StreamCallback> callback) {
  if (callback == nullptr)
    refuse<poplar::stream_connection_error>("the callback for the stream '{}' is null", stream);
  const auto end = std::make_shared<StreamEnd>(
      StreamEnd{.callback = std::move(callback), .staging = Bytes(transfer_bytes(stream))});
  end->buffer = end->staging;
  streams_[stream] = end;
}

void Connections::connect(const std::string& function, poplar::HostCallbackHandle callback) {
  std::vector<std::string> handles;
  for (const HostFunctionSignature& each : host_.functions) handles.push_back(each.handle);
  if (std::ranges::count(handles, function) == 0) refuse_handle("host function", function, handles);
  functions_.insert_or_assign(function, std::move(callback));
}

void Connections::transfer(const std::string& stream, const std::function<void(void*)>& copy) {
  const auto found = streams_.find(stream);
  if (found == streams_.end())
    refuse<poplar::stream_connection_error>(
        "the stream '{}' is not connected: call connectStream before the run", stream);
  const std::shared_ptr<StreamEnd> end = found->second;
  const std::size_t bytes = transfer_bytes(stream);
  if (end->buffer.size() - end->next < bytes) end->next = 0;
  void* data = end->buffer.data() + std::exchange(end->next, end->next + bytes);

  const bool to_device = host_.streams.at(stream).type() == poplar::DataStreamType::HostToDeviceFIFO;
  if (end->callback && to_device) end->callback->fetch(data);
  copy(data);
  if (end->callback && !to_device) end->callback->fetch(data);
  if (end->callback) end->callback->complete();
}

const poplar::HostCallbackHandle& Connections::function(std::size_t number) const {
  const std::string& handle = host_.functions[number].handle;
  const auto found = functions_.find(handle);
  if (found == functions_.end() || !found->second)
    refuse<poplar::stream_connection_error>(
        "the host function '{}' is not connected: call connectHostFunction before the run", handle);
  return found->second;
}

std::span<std::uint8_t> Connections::remote_row(const std::string& buffer, std::uint64_t row) {
  const poplar::RemoteBuffer& found = find_handle(host_.remote_buffers, "remote buffer", buffer);
  if (row >= found.getRepeats())
    refuse<poplar::application_runtime_error>("the remote buffer '{}' has no row {}: it has {}", buffer, row,
                                              found.getRepeats());
  const std::size_t bytes = found.numElements() * size_of(found.elementType());
  const MappedMemory& memory = reporting_as<poplar::stream_memory_allocation_error>([&]() -> MappedMemory& {
    return remote_buffers_.try_emplace(buffer, std::max<std::size_t>(bytes * found.getRepeats(), 1))
        .first->second;
  });
  return {memory.data() + row * bytes, bytes};
}

}  // namespace tilevm::ipu::sdk
