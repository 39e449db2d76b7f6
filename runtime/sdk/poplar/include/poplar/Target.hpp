#pragma once

// The machine for which a graph is built: some IPUs of one kind, or some of their tiles.

#include <poplar/OptionFlags.hpp>
#include <poplar/TargetType.hpp>
#include <poplar/TypeConversion.hpp>
#include <poplar/exceptions.hpp>

namespace poplar {

class Target {
 public:
  Target() = default;
  ~Target() {}
  Target(const Target&) = default;
  Target& operator=(const Target&) = default;

  // `system` is "ipu1", "ipu2" or "ipu21", or a product such as "IPU-POD16", "Bow-Pod16" or "C600".
  static Target createIPUTarget(unsigned numIPUs, unsigned tilesPerIPU, StringRef system,
                                const OptionFlags& options = {});
  static Target createIPUTarget(unsigned numIPUs, StringRef system, const OptionFlags& options = {});
  static Target createIPUTarget(StringRef system, const OptionFlags& options = {}) {
    return createIPUTarget(1, system, options);
  }
  // Graphcore's CPU target is one tile that runs on the host. This is one tile of a Mk2.
  static Target createCPUTarget(bool = false, unsigned = 1) { return createIPUTarget(1, 1, "ipu2"); }
  Target createVirtualTarget(unsigned numIPUs, unsigned tilesPerIPU) const;

  TargetType getTargetType() const { return TargetType::IPU; }
  StringRef getTargetArchString() const;
  StringRef getTargetSystemString() const { return getTargetArchString(); }
  unsigned getNumIPUs() const { return ipus_; }
  unsigned getTilesPerIPU() const { return tiles_per_ipu_; }
  unsigned getNumTiles() const { return ipus_ * tiles_per_ipu_; }
  unsigned getNumWorkerContexts() const;
  double getTileClockFrequency() const;

  unsigned getBytesPerTile() const;
  std::uint64_t getMemoryBytes() const { return std::uint64_t{getNumTiles()} * getBytesPerTile(); }
  std::vector<unsigned> getMemoryElementOffsets() const;
  unsigned getInterleavedMemoryElementIndex() const;
  // A store writes whole words.
  unsigned getAtomicStoreGranularity() const { return 4; }

  unsigned getExchangeBytesPerCycle() const;
  unsigned getMemcpyBytesPerCycle() const;
  unsigned getMinIPUSyncDelay() const;
  unsigned getMaxIPUSyncDelay() const;
  unsigned getGlobalSyncCycles() const;
  bool supportsExchangeBusSharing() const { return true; }
  unsigned getTilesPerSharedExchangeBus() const { return 2; }

  // In bits.
  unsigned getDataPathWidth() const { return 64; }
  unsigned getNumStrideBits() const { return 10; }
  unsigned getRptCountMax() const;
  std::size_t getTypeSize(const Type& type) const;
  // Only floating point is computed in vectors.
  unsigned getVectorWidth(const Type& type) const;
  unsigned getFloatVectorWidth() const { return getVectorWidth(FLOAT); }
  unsigned getHalfVectorWidth() const { return getVectorWidth(HALF); }
  unsigned getQuarterVectorWidth() const { return getVectorWidth(QUARTER); }

  // The matrix unit, whose parts Poplar calls convolution units.
  unsigned getNumConvUnits(const Type& inputType, const Type& partialsType) const;
  unsigned getConvUnitMaxPipelineDepth(const Type& partialsType) const;
  unsigned getConvUnitInputLoadElemsPerCycle(const Type& type) const { return getVectorWidth(type); }
  unsigned getWeightsPerConvUnit(const Type& type) const {
    return getConvUnitMaxPipelineDepth(type) * getVectorWidth(type);
  }
  unsigned getConvUnitCoeffLoadBytesPerCycle() const;
  unsigned getFp8ConvUnitMaxPipelineDepth() const { return getConvUnitMaxPipelineDepth(QUARTER); }
  unsigned getFp16ConvUnitMaxPipelineDepth() const { return getConvUnitMaxPipelineDepth(HALF); }
  unsigned getFp32ConvUnitMaxPipelineDepth() const { return getConvUnitMaxPipelineDepth(FLOAT); }
  unsigned getFp8ConvUnitInputLoadElemsPerCycle() const { return getVectorWidth(QUARTER); }
  unsigned getFp16ConvUnitInputLoadElemsPerCycle() const { return getVectorWidth(HALF); }
  unsigned getFp32ConvUnitInputLoadElemsPerCycle() const { return getVectorWidth(FLOAT); }
  unsigned getFp8InFp16OutConvUnitsPerTile() const { return getNumConvUnits(QUARTER, HALF); }
  unsigned getFp16InFp16OutConvUnitsPerTile() const { return getNumConvUnits(HALF, HALF); }
  unsigned getFp16InFp32OutConvUnitsPerTile() const { return getNumConvUnits(HALF, FLOAT); }
  unsigned getFp32InFp32OutConvUnitsPerTile() const { return getNumConvUnits(FLOAT, FLOAT); }

  // The value of $FP_ICTL with these modes.
  std::uint32_t makeFpIctlValue(bool inv, bool div0, bool oflo, bool esr, bool nanoo) const;

  // These throw poplar_error if T cannot hold the limit.
  template <class T>
  T getTypeLimitsMaxAs(const Type& type) const {
    return limitAs<T>(type, true);
  }
  template <class T>
  T getTypeLimitsLowestAs(const Type& type) const {
    return limitAs<T>(type, false);
  }

  std::size_t hash() const { return getNumTiles() ^ std::hash<const void*>()(chip_); }
  bool operator==(const Target& other) const { return key() == other.key(); }
  bool operator!=(const Target& other) const { return key() != other.key(); }
  bool operator<(const Target& other) const { return key() < other.key(); }

  // For the library. Throws if the target was made by the default constructor.
  const tilevm::ipu::Chip& chip() const;

 private:
  void getLimit(const Type& type, bool isMax, void* value, const TypeTraits& traits) const;
  template <class T>
  T limitAs(const Type& type, bool isMax) const {
    T value{};
    getLimit(type, isMax, &value, TypeTraits::make<T>());
    return value;
  }
  std::array<std::uintptr_t, 3> key() const {
    return {{ipus_, tiles_per_ipu_, reinterpret_cast<std::uintptr_t>(chip_)}};
  }

  const tilevm::ipu::Chip* chip_ = nullptr;
  unsigned ipus_ = 0;
  unsigned tiles_per_ipu_ = 0;
};

inline void copyDeviceHalfToFloat(const Target&, const void* source, float* destination, std::size_t count) {
  convertFromDeviceType(HALF, source, gccs::ArrayRef<float>(destination, count));
}
inline void copyDeviceHalfToDouble(const Target&, const void* source, double* destination,
                                   std::size_t count) {
  convertFromDeviceType(HALF, source, gccs::ArrayRef<double>(destination, count));
}
inline void copyFloatToDeviceHalf(const Target&, const float* source, void* destination, std::size_t count) {
  convertToDeviceType(HALF, gccs::ArrayRef<const float>(source, count), destination);
}
inline void copyDoubleToDeviceHalf(const Target&, const double* source, void* destination,
                                   std::size_t count) {
  convertToDeviceType(HALF, gccs::ArrayRef<const double>(source, count), destination);
}

}  // namespace poplar

namespace std {
template <>
struct hash<poplar::Target> {
  size_t operator()(const poplar::Target& target) const { return target.hash(); }
};
}  // namespace std
