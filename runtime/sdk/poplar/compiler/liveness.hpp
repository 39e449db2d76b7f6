#pragma once

// Finds when the values of a block are needed, so that blocks can share memory.
//
// The programs are written out as one line of steps, with every call expanded. A value lives from the last
// writes that are sure to have given all of it, until it is read, and to the end of any loop that reads it
// but does not write it. A value that some program reads without such writes comes from the host or from an
// earlier run, and lives for ever.

#include "tilevm/runtime/sdk/poplar/compiler/compiled_graph.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/tile_plan.hpp"

namespace tilevm::ipu::sdk {

class Liveness {
 public:
  // Looks only at the tiles for which `wanted` is set.
  Liveness(const GraphState& graph, const CompiledGraph& compiled, const TileLayouts& layouts,
           const std::vector<bool>& wanted);

  // Sets `lives` for the plan's variables and temporaries.
  void mark_blocks(TilePlan& plan) const;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  // A branch, a loop's body or a whole program.
  struct Scope {
    std::uint32_t parent = none;
    TimeSpan times;
    bool repeats = false;
    bool may_be_skipped = false;
  };

  struct Access {
    Position begin = 0;
    Position end = 0;
    // For the host's own reads and writes, which may come at any time, this is none.
    std::uint32_t step = none;
    bool is_write = false;
  };

  struct TimedAccess {
    std::uint32_t time = 0;
    bool is_write = false;
    // Within the block.
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
  };

  void add_scope(const GraphStep& step, Scope scope);
  void add_times(const GraphStep& step, std::uint32_t scope);
  void add_accesses(const GraphStep& step, const GraphState& graph);
  void add_accesses(const poplar::Tensor& tensor, std::uint32_t step, bool is_write);
  bool is_sure_to_precede(std::uint32_t earlier, std::uint32_t later) const;
  std::uint32_t end_of_life(std::uint32_t written, std::uint32_t read) const;
  std::optional<std::vector<TimeSpan>> lives_of(std::vector<TimedAccess> accesses, std::uint32_t bytes) const;

  const TileLayouts& layouts_;
  const std::vector<bool>& wanted_;
  std::vector<Scope> scopes_;
  // By time, the innermost scope.
  std::vector<std::uint32_t> scope_at_;
  std::vector<std::vector<std::uint32_t>> times_of_step_;
  std::vector<std::vector<TimeSpan>> times_of_set_;
  // By tile.
  std::vector<std::vector<Access>> accesses_;
};

}  // namespace tilevm::ipu::sdk
