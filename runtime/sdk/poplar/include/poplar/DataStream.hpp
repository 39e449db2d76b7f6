#pragma once

// The channels through which a running program exchanges data with its host.

#include <poplar/DataStreamType.hpp>
#include <poplar/ReplicatedStreamMode.hpp>
#include <poplar/Type.hpp>

namespace poplar {

class DataStream {
 public:
  DataStream() = default;
  DataStream(StringRef handle, DataStreamType type, const Type& elementType, std::size_t numElements,
             ReplicatedStreamMode mode = ReplicatedStreamMode::REPLICATE)
      : handle_(handle), type_(type), element_type_(elementType), size_(numElements), mode_(mode) {}

  const std::string& handle() const { return handle_; }
  DataStreamType type() const { return type_; }
  Type elementType() const { return element_type_; }
  std::size_t numElements() const { return size_; }
  unsigned replicationFactor() const { return 1; }
  ReplicatedStreamMode replicatedMode() const { return mode_; }

 private:
  std::string handle_;
  DataStreamType type_ = DataStreamType::HostToDeviceFIFO;
  Type element_type_;
  std::size_t size_ = 0;
  ReplicatedStreamMode mode_ = ReplicatedStreamMode::REPLICATE;
};

// Memory outside the IPU, with `repeats` rows of `numElements` each.
class RemoteBuffer {
 public:
  RemoteBuffer() = default;
  RemoteBuffer(StringRef handle, const Type& elementType, std::size_t numElements, std::size_t repeats)
      : handle_(handle), element_type_(elementType), size_(numElements), repeats_(repeats) {}

  const std::string& handle() const { return handle_; }
  Type elementType() const { return element_type_; }
  std::size_t numElements() const { return size_; }
  std::size_t getRepeats() const { return repeats_; }

 private:
  std::string handle_;
  Type element_type_;
  std::size_t size_ = 0;
  std::size_t repeats_ = 0;
};

}  // namespace poplar
