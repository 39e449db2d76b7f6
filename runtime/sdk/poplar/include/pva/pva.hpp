#pragma once

// PopVision's library for reading profiles is not implemented. Many hosts use it only when they are asked for
// a profile, so this declares enough for poplibs' tests and tools to compile. Every function throws.

#include <memory>
#include <poplar/Core.hpp>
// poplibs counts on getting <unordered_set> here.
#include <unordered_set>
#include <vector>

namespace pva {

#define PVA_QUERY(Result, query) \
  Result query() const { poplar::throwNotImplemented("pva"); }

struct OverlapSplit {
  PVA_QUERY(std::uint64_t, nonOverlapped)
  PVA_QUERY(std::uint64_t, overlapped)
};

struct MemoryRegions {
  PVA_QUERY(OverlapSplit, nonInterleaved)
  PVA_QUERY(OverlapSplit, interleaved)
  PVA_QUERY(OverlapSplit, overflowed)
};

struct MemoryCategories {
  PVA_QUERY(MemoryRegions, internalExchangeCode)
  PVA_QUERY(MemoryRegions, vertexInstanceState)
  PVA_QUERY(MemoryRegions, copyDescriptor)
  PVA_QUERY(MemoryRegions, vectorListDescriptor)
  PVA_QUERY(MemoryRegions, vertexFieldData)
};

struct MemoryWithAndWithoutGaps {
  PVA_QUERY(std::uint64_t, excludingGaps)
  PVA_QUERY(std::uint64_t, includingGaps)
};

struct VertexType {
  PVA_QUERY(std::string, name)
};

struct VertexInstances {
  PVA_QUERY(VertexType, type)
};

struct TileMemory {
  PVA_QUERY(MemoryWithAndWithoutGaps, total)
  PVA_QUERY(MemoryCategories, category)
  PVA_QUERY(std::vector<VertexInstances>, vertices)
};

struct Tile {
  PVA_QUERY(TileMemory, memory)
};

struct ComputeSet {
  PVA_QUERY(std::string, name)
  PVA_QUERY(std::vector<VertexInstances>, vertices)
  PVA_QUERY(std::vector<std::uint64_t>, cyclesByTile)
  PVA_QUERY(std::vector<std::uint64_t>, estimatedCyclesByTile)
};

struct LoweredVariable {
  PVA_QUERY(std::string, name)
  PVA_QUERY(std::uint64_t, bytes)
  PVA_QUERY(bool, alwaysLive)
};

struct ProgramVisitor;

struct Program {
  enum class Type { Sequence, Repeat, OnTileExecute, DoExchange };

  // NOLINTNEXTLINE(readability-identifier-naming)
  PVA_QUERY(std::size_t, _id)
  PVA_QUERY(std::string, name)
  PVA_QUERY(Type, type)
  PVA_QUERY(std::vector<std::shared_ptr<Program>>, children)
  PVA_QUERY(std::vector<LoweredVariable>, vars)
  void accept(ProgramVisitor&) const { poplar::throwNotImplemented("pva"); }
};

struct DoExchangeProgram : Program {};
struct OnTileExecuteProgram : Program {};

struct ProgramVisitor {
  virtual ~ProgramVisitor() = default;
  virtual void visitDoExchange(const DoExchangeProgram&) {}
  virtual void visitOnTileExecute(const OnTileExecuteProgram&) {}
};

struct Graph {
  PVA_QUERY(std::size_t, numVertices)
  PVA_QUERY(std::size_t, numComputeSets)
};

struct Target {
  PVA_QUERY(std::uint64_t, numIPUs)
  PVA_QUERY(std::uint64_t, numTiles)
  PVA_QUERY(std::uint64_t, tilesPerIpu)
  PVA_QUERY(std::uint64_t, bytesPerTile)
  PVA_QUERY(double, clockFrequency)
};

struct PoplarVersion {
  PVA_QUERY(std::string, string)
};

struct CompilationReport {
  PVA_QUERY(Target, target)
  PVA_QUERY(Graph, graph)
  PVA_QUERY(std::vector<Tile>, tiles)
  PVA_QUERY(std::vector<ComputeSet>, computeSets)
  PVA_QUERY(std::vector<std::shared_ptr<Program>>, programs)
};

struct ExecutionStep {
  PVA_QUERY(std::shared_ptr<Program>, program)
  PVA_QUERY(std::vector<ComputeSet>, computeSets)
  PVA_QUERY(std::vector<std::uint64_t>, cyclesByTile)
};

struct ExecutionReport {
  PVA_QUERY(std::vector<ExecutionStep>, steps)
};

struct Report {
  PVA_QUERY(PoplarVersion, poplarVersion)
  PVA_QUERY(CompilationReport, compilation)
  PVA_QUERY(ExecutionReport, execution)
};

#undef PVA_QUERY

inline Report openReport(const std::string&) { poplar::throwNotImplemented("pva"); }

}  // namespace pva
