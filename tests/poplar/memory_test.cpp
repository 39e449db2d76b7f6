// What fits on a tile, and what is said of what does not.

#include "model.hpp"

namespace tilevm::test {
namespace {

using namespace poplar::program;
using poplar::INT;
using poplar::Tensor;

// One of these fits on a tile, and two do not.
constexpr std::size_t most_of_tile = 100'000;

// Fills a tensor from a constant, and keeps its last element.
Sequence fill_and_keep(TestGraph& test, const Tensor& tensor, int value, const Tensor& kept) {
  const Tensor values = test.graph.addConstant(INT, tensor.shape(), value);
  test.graph.setTileMapping(values, 1);
  return {Copy(values, tensor), Copy(tensor[tensor.dim(0) - 1], kept)};
}

TEST_CASE("variables share memory when their lives do not meet") {
  TestGraph test;
  const Tensor kept = test.variable(INT, {3}, 0);
  Sequence all;
  for (int index = 0; index < 3; ++index)
    all.add(fill_and_keep(test, test.variable(INT, {most_of_tile}, 0), 7 + index, kept[index]));
  CHECK(test.result_of<int>(Repeat(2, all), kept) == std::vector{7, 8, 9});
}

TEST_CASE("WriteUndef ends the life of a variable that is only ever updated") {
  TestGraph test;
  const Tensor kept = test.variable(INT, {}, 0);
  const Tensor updated = test.variable(INT, {most_of_tile}, 0);
  const Tensor other = test.variable(INT, {most_of_tile}, 0);
  const Sequence rest{fill_and_keep(test, updated.slice(0, 1), 1, kept), PrintTensor(updated),
                      fill_and_keep(test, other, 2, kept)};
  CHECK_THROWS_AS(test.loaded({rest}), poplar::graph_memory_allocation_error);
  CHECK_NOTHROW(test.loaded({Sequence{WriteUndef(updated), rest}}));
}

TEST_CASE("a tile that overflows lists its largest variables") {
  TestGraph test;
  const Tensor small = test.variable(INT, {10}, 2, "small");
  const Tensor weights = test.variable(INT, {most_of_tile}, 2, "weights");
  const Tensor copy = test.variable(INT, {most_of_tile - 1}, 2, "copy");
  const Sequence program{Copy(weights.slice(1, most_of_tile), copy), Copy(copy.slice(0, 10), small)};
  const std::string message =
      message_of<poplar::graph_memory_allocation_error>([&] { test.loaded({program}); });
  CHECK_CONTAINS(message, "tile 2 is out of memory: there is no room for 8,192 bytes of 'copy'");
  CHECK_CONTAINS(message, "400,000  'weights', always live\n       399,996  'copy'\n            40  'small'");

  poplar::Engine allowed(test.graph, program, {{"debug.allowOutOfMemory", "true"}});
  CHECK_THROWS_AS(allowed.load(test.device), poplar::graph_memory_allocation_error);
}

TEST_CASE("an edge in place needs no second copy, and one from another tile does") {
  TestGraph test;
  const Tensor data = test.variable(INT, {140'000}, 0);
  CHECK(test.result_of<int>(test.execute("Poke", 0, {{"out", data}, {"index", 139'999}}), data).back() == -1);
  test.graph.createHostWrite("ballast", test.variable(INT, {most_of_tile}, 1));
  CHECK_CONTAINS(message_of<poplar::graph_memory_allocation_error>(
                     [&] { test.loaded({test.execute("Poke", 1, {{"out", data}})}); }),
                 "560,000  copies of edges for the compute set 'Poke'");
}

TEST_CASE("a tile that is short of memory gets only its own vertices' code") {
  TestGraph test;
  const Tensor data = test.variable(INT, {most_of_tile}, 0);
  const poplar::ComputeSet set = test.graph.addComputeSet();
  test.graph.setTileMapping(test.graph.addVertex(set, "Poke", {{"out", data.slice(1, most_of_tile)}}), 0);
  test.graph.setTileMapping(test.graph.addVertex(set, "Hoard", {{"out", data[0]}}), 1);
  const std::vector<int> result = test.result_of<int>(Repeat(3, Execute(set)), data);
  CHECK(result[0] == 3);
  CHECK(result[1] == -1);
}

}  // namespace
}  // namespace tilevm::test
