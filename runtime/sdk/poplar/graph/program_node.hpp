#pragma once

// What a control program is: a tree of nodes, whose branches may be shared.

#include <poplar/Program.hpp>

namespace tilevm::ipu::sdk {

struct ProgramNode {
  enum class Kind : std::uint8_t {
    // Runs the children in turn.
    sequence,
    // Runs its child `number` times.
    repeat,
    // Runs the first child, and then the second and all again if the tensor that it reads is `number`, as a
    // bool. Without a tensor it never ends.
    loop,
    // Runs the child that `cases` gives for the tensor that it reads, or else the first child.
    choice,
    // Runs the graph's function `number`.
    call,
    // Runs the compute set `number`. A tensor that it writes gets the vertices' status.
    execute,
    copy,
    write_undefined,
    // `number` is the SyncType.
    sync,

    // The host carries out the rest. These have a handle, a title or a message in `text`.
    stream,
    // The last tensor that it reads holds the numbers of the rows, if `number` is 1.
    remote_buffer,
    host_function,
    print,
    abort,
    // Writes the cycle counter, less the tensor that it reads if there is one.
    count_cycles,
    // These act on `tiles`. They take the state from a tensor that they read, and leave the state from before
    // in
    // one that they write. `float_modes` also keeps just the bits of `kept_bits`, and then sets those of
    // `number`.
    seeds,
    float_modes
  };

  Kind kind = Kind::sequence;
  std::string name;
  std::vector<poplar::Tensor> reads;
  // All of their elements are written, and none is read.
  std::vector<poplar::Tensor> writes;
  std::uint64_t number = 0;
  std::string text;
  std::vector<std::shared_ptr<const ProgramNode>> children;
  std::map<std::int64_t, std::size_t> cases;
  poplar::PrintTensorFmt format;
  std::vector<std::uint32_t> tiles;
  std::uint32_t kept_bits = UINT32_MAX;
  // For a sequence, how many others are nested within it.
  unsigned depth = 0;
};

}  // namespace tilevm::ipu::sdk
