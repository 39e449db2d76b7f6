// The vertices of poplar_rt, with their fields filled as poplibs fills them.

#include "model.hpp"

namespace tilevm::test {
namespace {

struct Transposition {
  Transposition(const std::string& kind, const poplar::Type& type, const Sizes& shape)
      : in(test.variable(type, shape, 0)),
        out(test.variable(type, {shape[0], shape[2], shape[1]}, 0)),
        set(test.graph.addComputeSet()),
        vertex(test.graph.addVertex(set, "poplar_rt::" + kind + "<" + type.toString() + ">")) {
    test.graph.setTileMapping(vertex, 0);
    const bool has_rows = kind == "Transpose2D";
    test.graph.connect(vertex["src"], in.flatten(has_rows ? 1 : 0, 3));
    test.graph.connect(vertex["dst"], out.flatten(has_rows ? 1 : 0, 3));
    const std::size_t side = has_rows ? 1 : type == poplar::UNSIGNED_CHAR ? 8 : 4;
    give(has_rows ? "numSrcRows" : "numSrcRowsD4Or8", shape[1] / side);
    give(has_rows ? "numSrcColumns" : "numSrcColumnsD4Or8", shape[2] / side);
  }

  void give(const char* field, std::size_t value) { test.graph.setInitialValue(vertex[field], value); }

  // The data is random bits, so halves include NaNs, which must not change.
  template <class Bits>
  void check() {
    Dice dice(1);
    std::vector<Bits> values(in.numElements());
    for (Bits& value : values) value = dice.below(1ULL << 8 * sizeof(Bits));
    test.graph.setInitialValue(in.reinterpret(poplar::equivalent_device_type<Bits>().value), values);
    const std::size_t rows = in.dim(1);
    const std::size_t columns = in.dim(2);
    std::vector<Bits> expected;
    for (std::size_t first = 0; first < values.size(); first += rows * columns)
      for (std::size_t column = 0; column < columns; ++column)
        for (std::size_t row = 0; row < rows; ++row)
          expected.push_back(values[first + row * columns + column]);
    CHECK(test.result_of<Bits>(poplar::program::Execute(set), out) == expected);
  }

  TestGraph test;
  poplar::Tensor in;
  poplar::Tensor out;
  poplar::ComputeSet set;
  poplar::VertexRef vertex;
};

TEST_CASE("Transpose1D shares matrices unevenly among the workers") {
  Transposition eight("Transpose1D", poplar::HALF, {8, 8, 12});
  eight.give("numTranspositions", 2);
  eight.give("workerCount", 2);
  eight.check<std::uint16_t>();

  Transposition four("Transpose1D", poplar::UNSIGNED_CHAR, {4, 16, 8});
  four.give("numTranspositions", 1);
  four.give("workerCount", 4);
  four.check<std::uint8_t>();
}

TEST_CASE("one worker transposes matrices by blocks, or of any shape") {
  Transposition blocks("Transpose1DSingleWorker", poplar::SHORT, {3, 4, 8});
  blocks.give("numTranspositionsM1", 2);
  blocks.check<std::uint16_t>();
  Transposition("Transpose2D", poplar::HALF, {2, 3, 5}).check<std::uint16_t>();
  Transposition("Transpose2D", poplar::FLOAT, {2, 7, 2}).check<std::uint32_t>();
}

TEST_CASE("SplitTranspose1D gives each worker a part of a matrix") {
  Transposition split("SplitTranspose1D", poplar::HALF, {1, 8, 12});
  const poplar::Tensor work = split.test.graph.addConstant<int>(poplar::UNSIGNED_SHORT, {12},
                                                                {0, 0, 1, 3, 12, 1, 1, 2, 14, 17, 1, 1});
  split.test.graph.setTileMapping(work, 0);
  split.test.graph.connect(split.vertex["workList"], work);
  split.check<std::uint16_t>();
}

}  // namespace
}  // namespace tilevm::test
