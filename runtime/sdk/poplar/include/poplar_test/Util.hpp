#pragma once

// What poplibs' tests use to move tensors to and from the host: a buffer and two streams for each tensor, and
// conversions between such buffers and arrays of numbers. After a buffer of quarters come their metadata, and
// a flag which says that the host has set it.

#include <boost/multi_array.hpp>
#include <boost/optional.hpp>
#include <memory>
#include <poplar/Engine.hpp>

namespace poplar_test {

struct HostMemory {
  char* data;
  std::size_t size;
  bool isUploaded;
  bool isDownloaded;
};

// By the name of the tensor.
using HostMemoryMap = std::vector<std::pair<std::string, HostMemory>>;

inline std::unique_ptr<char[]> allocateHostMemoryForTensor(const poplar::Target& target,
                                                           const poplar::Tensor& tensor, unsigned replicas,
                                                           std::size_t& bytes) {
  bytes = tensor.numElements() * target.getTypeSize(tensor.elementType()) * replicas;
  return std::make_unique<char[]>(bytes + 2);
}

inline std::unique_ptr<char[]> allocateHostMemoryForTensor(const poplar::Target& target,
                                                           const poplar::Tensor& tensor, unsigned replicas) {
  std::size_t bytes = 0;
  return allocateHostMemoryForTensor(target, tensor, replicas, bytes);
}

// Also adds the copies to and from the buffer to those programs that are given.
inline std::unique_ptr<char[]> allocateHostMemoryForTensor(
    const poplar::Tensor& tensor, const std::string& name, poplar::Graph& graph,
    boost::optional<poplar::program::Sequence&> upload, boost::optional<poplar::program::Sequence&> download,
    HostMemoryMap& map) {
  using poplar::program::Copy;
  std::size_t bytes = 0;
  std::unique_ptr<char[]> buffer = allocateHostMemoryForTensor(graph.getTarget(), tensor, 1, bytes);
  poplar::Tensor moved = tensor;
  poplar::program::Sequence after_upload;
  poplar::program::Sequence before_download;
  if (tensor.hasMetadata()) {
    const poplar::Tensor metadata = tensor.getMetadata().flatten().reinterpret(poplar::UNSIGNED_CHAR);
    const poplar::Tensor extra = graph.addVariable(poplar::UNSIGNED_CHAR, {2}, name + " metadata");
    graph.setTileMapping(extra, 0);
    moved = concat(tensor.flatten().reinterpret(poplar::UNSIGNED_CHAR), extra);
    bytes += 2;
    if (upload && !metadata.containsConstant())
      after_upload.add(poplar::program::If(extra[1], Copy(extra[0], metadata), {}));
    before_download.add(Copy(metadata, extra[0]));
  }
  const poplar::Type type = moved.elementType();
  if (upload) {
    upload->add(Copy(graph.addHostToDeviceFIFO(name + "_write", type, moved.numElements()), moved));
    upload->add(after_upload);
  }
  if (download) {
    download->add(before_download);
    download->add(Copy(moved, graph.addDeviceToHostFIFO(name + "_read", type, moved.numElements())));
  }
  map.emplace_back(name, HostMemory{buffer.get(), bytes, upload.has_value(), download.has_value()});
  return buffer;
}

inline void attachStreams(poplar::Engine& engine, const HostMemoryMap& map) {
  for (const auto& entry : map) {
    const HostMemory& memory = entry.second;
    if (memory.isUploaded)
      engine.connectStream(entry.first + "_write", memory.data, memory.data + memory.size);
    if (memory.isDownloaded)
      engine.connectStream(entry.first + "_read", memory.data, memory.data + memory.size);
  }
}

// From numbers to a buffer.

template <class T>
void copy(const poplar::Target&, const T* numbers, std::size_t count, const poplar::Type& type,
          void* buffer) {
  poplar::convertToDeviceType(type, gccs::ArrayRef<const T>(numbers, count), buffer);
}

template <class T>
void copy(const poplar::Target& target, const std::vector<T>& numbers, const poplar::Type& type,
          void* buffer) {
  copy(target, numbers.data(), numbers.size(), type, buffer);
}

template <class T, std::size_t rank>
void copy(const poplar::Target& target, const boost::multi_array_ref<T, rank>& numbers,
          const poplar::Type& type, void* buffer) {
  copy(target, numbers.data(), numbers.num_elements(), type, buffer);
}

template <class T, std::size_t rank>
void copy(const poplar::Target& target, const poplar::Type& type,
          const std::vector<boost::multi_array<T, rank>>& arrays,
          const std::vector<std::unique_ptr<char[]>>& buffers) {
  for (std::size_t index = 0; index < arrays.size(); ++index)
    copy(target, arrays[index], type, buffers[index].get());
}

// From a buffer to numbers.

template <class T>
void copy(const poplar::Target&, const poplar::Type& type, const void* buffer, T* numbers,
          std::size_t count) {
  poplar::convertFromDeviceType(type, buffer, gccs::ArrayRef<T>(numbers, count));
}

template <class T>
void copy(const poplar::Target& target, const poplar::Type& type, const void* buffer,
          std::vector<T>& numbers) {
  copy(target, type, buffer, numbers.data(), numbers.size());
}

template <class T, std::size_t rank>
void copy(const poplar::Target& target, const poplar::Type& type, const void* buffer,
          boost::multi_array_ref<T, rank> numbers) {
  copy(target, type, buffer, numbers.data(), numbers.num_elements());
}

template <class T, std::size_t rank>
void copy(const poplar::Target& target, const poplar::Type& type,
          const std::vector<std::unique_ptr<char[]>>& buffers,
          std::vector<boost::multi_array<T, rank>>& arrays) {
  for (std::size_t index = 0; index < arrays.size(); ++index)
    copy(target, type, buffers[index].get(), arrays[index]);
}

// With metadata. The two that take a count touch just that many bytes, since tests give them buffers of their
// own. The others also write or read the metadata at the buffer's end.

template <class T>
void copy(const poplar::Target&, const T* numbers, std::size_t count, const poplar::Type& type,
          const poplar::QuarterMetadata& metadata, void* buffer) {
  poplar::convertToDeviceType(type, metadata, gccs::ArrayRef<const T>(numbers, count), buffer);
}

template <class T>
void copy(const poplar::Target&, const poplar::Type& type, const poplar::QuarterMetadata& metadata,
          const void* buffer, T* numbers, std::size_t count) {
  poplar::convertFromDeviceType(type, metadata, buffer, gccs::ArrayRef<T>(numbers, count));
}

namespace detail {

template <class T>
std::size_t countOf(const std::vector<T>& numbers) {
  return numbers.size();
}

template <class T, std::size_t rank>
std::size_t countOf(const boost::multi_array_ref<T, rank>& numbers) {
  return numbers.num_elements();
}

}  // namespace detail

template <class Numbers>
void copy(const poplar::Target& target, const Numbers& numbers, const poplar::Type& type,
          const poplar::QuarterMetadata& metadata, void* buffer) {
  const std::size_t count = detail::countOf(numbers);
  copy(target, numbers.data(), count, type, metadata, buffer);
  if (!type.requiresMetadata()) return;
  static_cast<unsigned char*>(buffer)[count] = metadata.getBinary();
  static_cast<unsigned char*>(buffer)[count + 1] = 1;
}

template <class Numbers>
void copy(const poplar::Target& target, const poplar::Type& type, poplar::QuarterMetadata& metadata,
          const void* buffer, Numbers& numbers) {
  const std::size_t count = detail::countOf(numbers);
  if (type.requiresMetadata()) metadata.data() = static_cast<const unsigned char*>(buffer)[count];
  copy(target, type, metadata, buffer, numbers.data(), count);
}

}  // namespace poplar_test
