// A graph on some tiles of two IPUs, whose every step crosses between processes: graph_host [fault | large |
// throw].

#include <cstdio>
#include <iostream>
#include <numeric>
#include <poplar/Engine.hpp>
#include <poplar/IPUModel.hpp>

using namespace poplar;

namespace {

const std::vector<unsigned> used_tiles{0, 3, 4, 9, 15, 16, 22, 31};

Tensor add_rows(Graph& graph, std::size_t length, const char* name) {
  const Tensor rows = graph.addVariable(UNSIGNED_INT, {used_tiles.size(), length}, name);
  for (std::size_t row = 0; row < used_tiles.size(); ++row) graph.setTileMapping(rows[row], used_tiles[row]);
  return rows;
}

// Each tile adds up a column, of which every other tile holds a part.
program::Execute sum_columns(Graph& graph, const Tensor& rows, const Tensor& sums) {
  const ComputeSet set = graph.addComputeSet("sums");
  for (std::size_t column = 0; column < used_tiles.size(); ++column) {
    const Tensor in = rows.transpose()[column];
    graph.setTileMapping(
        graph.addVertex(set, "Sum", {{"in", in}, {"sum", sums[column][0]}, {"column", column}}),
        used_tiles[used_tiles.size() - 1 - column]);
  }
  return program::Execute(set);
}

// Three tiles write the same elements of a fourth, so the result shows the order of the exchange.
program::Execute overlap(Graph& graph, const Tensor& row, bool faults) {
  const ComputeSet set = graph.addComputeSet("overlap");
  for (const unsigned tile : {31, 0, 16}) {
    const VertexRef vertex = graph.addVertex(set, "Fill", {{"out", row.slice(0, 1 + (31 - tile) / 8)}});
    graph.setInitialValue(vertex["value"], tile);
    graph.setInitialValue(vertex["stray_address"], faults && tile != 0 ? 4 : 0);
    graph.setTileMapping(vertex, tile);
  }
  return program::Execute(set);
}

// The stream fails at the first print.
void run_with_failing_output(Engine& engine) {
  struct Full : std::streambuf {
  } full;
  std::ostream stream(&full);
  stream.exceptions(std::ios::badbit);
  engine.setPrintStream(stream);
  try {
    engine.run();
  } catch (const std::ios::failure&) {
    engine.setPrintStream(std::cout);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc > 1 ? argv[1] : "";
  IPUModel model;
  model.numIPUs = 2;
  model.tilesPerIPU = 16;
  const Device device = model.createDevice();
  Graph graph(device);
  graph.addCodelets("codelets/graph.cpp");

  const std::size_t length = mode == "large" ? 70'000 : 12;
  const Tensor rows = add_rows(graph, length, "rows");
  const Tensor turned = add_rows(graph, length, "turned");
  const Tensor sums = add_rows(graph, 1, "sums");
  const program::Sequence turn{program::Copy(rows.transpose().flatten(), turned.flatten()),
                               program::Copy(turned.reverse(0), rows)};
  const program::Sequence all{program::Repeat(3, turn), sum_columns(graph, rows, sums),
                              program::PrintTensor("sums", sums), overlap(graph, rows[3], mode == "fault")};
  graph.createHostWrite("in", rows.transpose());
  graph.createHostRead("out", rows);

  Engine engine(graph, all);
  engine.load(device);
  std::vector<unsigned> values(rows.numElements());
  std::iota(values.begin(), values.end(), 1);
  engine.writeTensor("in", values.data(), values.data() + values.size());
  if (mode == "throw") run_with_failing_output(engine);
  engine.run();
  engine.readTensor("out", values.data(), values.data() + values.size());
  std::printf("hash %u\n", std::accumulate(values.begin(), values.end(), 0U,
                                           [](unsigned hash, unsigned value) { return 31 * hash + value; }));
} catch (const poplar_error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
