#pragma once

// A device that needs no hardware. Graphcore's model runs vertices on the host, but this one is the same
// emulated IPU as any other device.

#include <limits>
#include <poplar/Device.hpp>

namespace poplar {

struct GlobalExchangeFlow {
  GlobalExchangeFlow(unsigned source, unsigned destination) : src(source), dst(destination) {}

  unsigned src;
  unsigned dst;
};

// A bandwidth that some flows between IPUs share.
struct GlobalExchangeConstraint {
  GlobalExchangeConstraint(double bitsPerSecond, ArrayRef<GlobalExchangeFlow> sharers)
      : bandwidth(bitsPerSecond), flows(sharers.cloneAsVector()) {}

  double bandwidth;
  std::vector<GlobalExchangeFlow> flows;
};

struct IPUModel {
  enum class RelativeSyncDelayType { AUTO, NO_DELAY };

  explicit IPUModel(const char* version = "ipu2");

  Device createDevice(OptionFlags options = {}, bool accurateHalf = false,
                      unsigned id = std::numeric_limits<unsigned>::max()) const;

  std::string IPUVersion;
  unsigned numIPUs = 1;
  unsigned tilesPerIPU;

  // These describe the chip, and createDevice throws invalid_machine_model if one has been changed.
  unsigned numWorkerContexts;
  unsigned memoryBytesPerTile;
  unsigned dataPathWidth;
  unsigned fp8ConvUnitInputLoadElemsPerCycle;
  unsigned fp16ConvUnitInputLoadElemsPerCycle;
  unsigned fp32ConvUnitInputLoadElemsPerCycle;
  unsigned fp16ConvUnitMaxPipelineDepth;
  unsigned fp32ConvUnitMaxPipelineDepth;
  unsigned fp16InFp16OutConvUnitsPerTile;
  unsigned fp16InFp32OutConvUnitsPerTile;
  unsigned fp32InFp32OutConvUnitsPerTile;

  // These tune only the estimates of Graphcore's model. The emulated chip keeps its own timing.
  double tileClockFrequency;
  unsigned exchangeBytesPerCycle;
  unsigned memcpyBytesPerCycle;
  unsigned minIPUSyncDelay;
  unsigned globalSyncCycles;
  std::vector<GlobalExchangeConstraint> globalExchangeConstraints;
  RelativeSyncDelayType relativeSyncDelay = RelativeSyncDelayType::AUTO;
  // Code is always compiled for the tiles.
  bool compileIPUCode = true;
};

}  // namespace poplar
