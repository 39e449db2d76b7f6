#pragma once

// A graph with its memory allocated, its code linked and its copies turned into moves: all that an Engine
// needs.

#include "tilevm/emulator/ipu/device.hpp"
#include "tilevm/runtime/inspect/graph_record.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/moves.hpp"
#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"
#include "tilevm/runtime/sdk/poplar/graph/program_node.hpp"

namespace tilevm::ipu::sdk {

struct CompiledSet {
  std::string name;
  // To and from the temporaries.
  Exchange before;
  Exchange after;
  // Fills the temporaries of Outputs that Poplar might well have left in place, so that elements which a
  // vertex does not write keep their values. It takes no cycles.
  Exchange preserved;
  Cycle before_cycles = 0;
  Cycle after_cycles = 0;
  // By image, the tiles that have vertices. Each one's argument is the address of its lists of vertices.
  std::map<std::uint32_t, std::vector<TileStart>> starts;
};

// A ProgramNode made ready to run. Programs that share a node share its step.
struct GraphStep {
  std::shared_ptr<const ProgramNode> node;
  std::uint32_t id = 0;
  // A call has its function here.
  std::vector<const GraphStep*> children;
  // To and from the host's memory, for each tensor of the node. A copy has these only if its tensors overlap.
  std::vector<Exchange> reads;
  std::vector<Exchange> writes;
  Exchange copy;
  // Apart from those of children and compute sets.
  Cycle exchange_cycles = 0;
  Cycle host_cycles = 0;
  // An index into GraphRecord::steps, for a step that does anything by itself.
  std::optional<std::size_t> record;
};

struct InitialData {
  Bytes bytes;
  std::vector<Move> moves;
};

struct CompiledGraph {
  poplar::Target target;
  std::vector<std::shared_ptr<const Image>> images;
  // Those that have data or vertices.
  TileMap tiles;
  // Later ones replace earlier ones.
  std::vector<InitialData> initial_data;
  std::deque<GraphStep> steps;
  std::vector<const GraphStep*> programs;
  std::map<std::uint32_t, CompiledSet> sets;
  std::map<std::string, Exchange> host_reads;
  std::map<std::string, Exchange> host_writes;
  HostInterface host;
  // Has the steps' names and the tiles' memory, but no runs.
  GraphRecord record;
  // Places whose result could differ on the chip, for --check.
  std::vector<std::string> hazards;
  // If this is not empty, a tile is out of memory and the rest is incomplete.
  std::string overflow;
};

// Uses at most `jobs` host threads, or all processors for 0. Throws Poplar's exceptions.
std::shared_ptr<const CompiledGraph> compile_graph(const GraphState& graph,
                                                   std::span<const poplar::program::Program> programs,
                                                   unsigned jobs);

}  // namespace tilevm::ipu::sdk
