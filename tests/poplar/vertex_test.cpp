// The kinds of vertex and of field, and the mistakes that a host can make with them.

#include <poplar/CSRFunctions.hpp>

#include "model.hpp"

namespace tilevm::test {
namespace {

using namespace poplar::program;
using poplar::FLOAT;
using poplar::INT;
using poplar::Tensor;
using poplar::UNSIGNED_INT;

TEST_CASE("fields of state and of single elements get their values, and state lasts") {
  TestGraph test;
  poplar::Graph& graph = test.graph;
  const Tensor scalars = graph.addConstant<float>(FLOAT, {3}, {1.5, 2, -4});
  graph.setTileMapping(scalars, 2);
  const Tensor out = test.variable(FLOAT, {}, 3);
  const poplar::ComputeSet set = graph.addComputeSet();
  const poplar::VertexRef vertex =
      graph.addVertex(set, "Fields", {{"scalars", scalars}, {"offset", 100}, {"out", out}});
  graph.setInitialValue(vertex["weights"], std::vector{10, 0, 3});
  graph.setInitialValue(vertex["weights"][1], -7);
  graph.setInitialValue(vertex["scale"], 0.5);
  graph.setInitialValue<int>(vertex["pair"], {6, 7});
  graph.setTileMapping(vertex, 1);
  CHECK(test.result_of<float>(Repeat(3, Execute(set)), out)[0] == (100 + 6 * 7 + 3 + 15 - 14 - 12) * 0.5);

  graph.registerPerfEstimator("Fields", [](const poplar::VertexIntrospector& own,
                                           const poplar::Target& target) {
    return own.getFieldInfo("scalars").size() * own.getFieldInfo("weights").getInitialValues<int>(target)[0];
  });
  CHECK(graph.getPerfEstimate(vertex).cycles == 30);
  CHECK(graph.getMaxVertexFieldValue("Mix<unsigned,16>", "salt") == 65535);
  CHECK(graph.getMaxFieldDim("Mix<unsigned int, 16>", "out", 0) == 2047);
}

TEST_CASE("one compute set runs vertices for the supervisor, for all workers and for one") {
  TestGraph test(4, 2);
  const Tensor out = test.variable(UNSIGNED_INT, {10}, 6);
  const poplar::ComputeSet set = test.graph.addComputeSet();
  for (const poplar::VertexRef vertex :
       {test.graph.addVertex(set, "TileNumber", {{"out", out[0]}}),
        test.graph.addVertex(set, "WorkerNumbers", {{"out", out.slice(1, 9)}}),
        test.graph.addVertex(set, "LowBits<unsigned>", {{"in", 3}, {"out", out[9].reinterpret(INT)}})})
    test.graph.setTileMapping(vertex, 6);
  CHECK(test.result_of<unsigned>(Execute(set), out) == std::vector<unsigned>{2, 0, 1, 2, 3, 4, 5, 0, 1, 3});
}

TEST_CASE("Execute can give whether all vertices returned true") {
  TestGraph test;
  const Tensor counts = test.variable(INT, {2}, 0);
  const Tensor flags = test.variable(poplar::BOOL, {3}, 0);
  test.graph.setInitialValue<int>(counts, {5, 2});
  const poplar::ComputeSet set = test.graph.addComputeSet();
  for (const unsigned tile : {0, 1})
    test.graph.setTileMapping(
        test.graph.addVertex(set, "CountDown", {{"count", counts[tile]}, {"goes_on", flags[tile]}}), tile);
  CHECK(test.result_of<int>(RepeatWhileTrue(Execute(set, flags[2]), flags[2], Sequence()), counts) ==
        std::vector{2, -1});
}

TEST_CASE("vertices of one tile may each write a part of the same Output, even through a copy") {
  TestGraph test;
  const Tensor data = test.variable(INT, {2, 3}, 1);
  test.graph.setInitialValue<int>(data, {1, 2, 3, 4, 5, 6});
  for (const Tensor& out : {data.flatten(), data.transpose().flatten()}) {
    const poplar::ComputeSet set = test.graph.addComputeSet();
    for (const unsigned index : {0, 5})
      test.graph.setTileMapping(test.graph.addVertex(set, "Poke", {{"out", out}, {"index", index}}), 1);
    CHECK(test.result_of<int>(Execute(set), data) == std::vector{-1, 2, 3, 4, 5, -1});
  }
}

TEST_CASE("a constraint leaves a variable in one piece, unless it is between parts of that variable") {
  TestGraph test;
  const Tensor data = test.variable(INT, {6}, 1);
  test.graph.setInitialValue<int>(data, {1, 2, 4, 8, 16, 32});
  const Tensor sum = test.variable(INT, {1}, 1);
  CHECK(test.result_of<int>(test.execute("SumFrom", 1, {{"first", data.slice(1, 2)}, {"sum", sum}}),
                            sum)[0] == 14);
  CHECK(test.result_of<int>(
            test.execute("SumFrom", 1, {{"first", data.slice(2, 5)}, {"sum", data.slice(0, 1)}}), data)[0] ==
        28);
}

TEST_CASE("the rows of a field may be connected before it has a size") {
  TestGraph test;
  const Tensor scalars = test.graph.addConstant<float>(FLOAT, {2}, {3, 5});
  test.graph.setTileMapping(scalars, 0);
  const Tensor out = test.variable(FLOAT, {}, 0);
  const poplar::ComputeSet set = test.graph.addComputeSet();
  const poplar::VertexRef vertex =
      test.graph.addVertex(set, "Fields", {{"offset", 0}, {"out", out}, {"scale", 1}});
  test.graph.setTileMapping(vertex, 0);
  test.graph.setInitialValue(vertex["weights"], std::vector{10, 100});
  for (const std::size_t row : {1, 0}) test.graph.connect(vertex["scalars"][row], scalars[row]);
  test.graph.setFieldSize(vertex["scalars"], 2);
  CHECK_THROWS_AS(test.graph.connect(vertex["scalars"][2], scalars[0]), poplar::index_error);
  // The vertex also adds how often it has run.
  CHECK(test.result_of<float>(Execute(set), out)[0] == 531);
}

TEST_CASE("floating-point modes come from the Engine's options and from programs") {
  TestGraph test;
  const Execute divide = test.execute("Divide", 2, {{"value", test.variable(FLOAT, {}, 2)}, {"divisor", 0}});
  Sequence masked;
  const Tensor before =
      getAndModifyFloatingPointBehaviour(test.graph, masked, {}, {false, false, false, false, false});
  masked.add(divide);
  setFloatingPointBehaviour(test.graph, masked, before);
  CHECK_NOTHROW(test.loaded({divide}).run());

  poplar::Engine engine = test.loaded({divide, masked}, {{"debug.floatPointOpException", "true"}});
  const std::string fault = message_of<poplar::application_runtime_error>([&] { engine.run(0); });
  for (const char* part : {"vertices.cpp:", "floating-point exception: invalid operation",
                           "in tile 2, worker", "in the compute set 'Divide'"})
    CHECK_CONTAINS(fault, part);
  engine.load(test.device);
  CHECK_NOTHROW(engine.run(1));
}

TEST_CASE("an edge can be passed as a Vector, and assigning one is a fault") {
  TestGraph test;
  const Tensor in = test.variable(poplar::INT, {3}, 0);
  const Tensor out = test.variable(poplar::INT, {3}, 0);
  test.graph.setInitialValue(in, std::vector{1, 2, 2049});
  const auto result = [&](bool assigns) {
    const poplar::ComputeSet set = test.graph.addComputeSet();
    const poplar::VertexRef vertex = test.graph.addVertex(set, "PassVectors", {{"in", in}, {"out", out}});
    test.graph.setTileMapping(vertex, 0);
    test.graph.setInitialValue(vertex["assigns"], assigns);
    return test.result_of<int>(Execute(set), out);
  };
  // The vertex passes each number through a half, which has 11 bits.
  CHECK(result(false) == std::vector{2048, 2, 1});
  CHECK_THROWS_AS(result(true), poplar::application_runtime_error);
}

TEST_CASE("mistakes with vertices are Poplar's exceptions, and say where they are") {
  TestGraph test;
  poplar::Graph& graph = test.graph;
  const Tensor words = test.variable(UNSIGNED_INT, {3000}, 0, "words");
  const poplar::ComputeSet set = graph.addComputeSet("mixing");
  const auto compile = [&] { poplar::Engine(graph, Execute(set)); };
  CHECK_CONTAINS(message_of<poplar::unknown_vertex_type>([&] { graph.addVertex(set, "Divid"); }),
                 "did you mean 'Divide'?");

  const poplar::VertexRef vertex = graph.addVertex(set, "Mix<unsigned,4>");
  CHECK_CONTAINS(message_of<poplar::unknown_field>([&] { vertex["slat"]; }), "has no field 'slat'");
  CHECK_CONTAINS(
      message_of<poplar::type_error>([&] { graph.connect(vertex["in"], words.reinterpret(FLOAT)); }),
      "the tensor 'words' holds float");
  CHECK_CONTAINS(message_of<poplar::overflow_error>([&] { graph.setInitialValue(vertex["salt"], 70'000); }),
                 "too small for 70000");
  CHECK_THROWS_AS(graph.connect(vertex["salt"], words), poplar::graph_connection_error);
  CHECK_THROWS_AS(graph.setInitialValue(vertex["in"], 1), poplar::graph_connection_error);
  CHECK_CONTAINS(message_of<poplar::invalid_tile_mapping>(compile), "in compute set 'mixing' has no tile");

  graph.setTileMapping(vertex, 0);
  graph.connect(vertex["out"], words);
  CHECK_CONTAINS(message_of<poplar::graph_connection_error>(compile),
                 "field 'in' of vertex 0 (Mix<unsigned int,4>) in compute set 'mixing' is not connected");
  graph.connect(vertex["in"], graph.addVariable(UNSIGNED_INT, {4}, "homeless"));
  CHECK_CONTAINS(message_of<poplar::invalid_tile_mapping>(compile),
                 "element 0 of 'homeless' is used, but has no tile");
  graph.connect(vertex["in"], words);
  CHECK_CONTAINS(message_of<poplar::graph_connection_error>(compile),
                 "SHORT_SPAN holds at most 2047 elements, not 3000");
  graph.connect(vertex["out"], 1);
  CHECK_CONTAINS(message_of<poplar::graph_connection_error>(compile),
                 "is written, but is connected to a constant");
  CHECK_CONTAINS(message_of<poplar::poplar_error>(
                     [&] { graph.connect(vertex["in"], TestGraph().variable(UNSIGNED_INT, {1}, 0)); }),
                 "belongs to another graph");
}

}  // namespace
}  // namespace tilevm::test
