// usage: poplar_host same|different|host WORDS TILE...
// Copies words to each tile: the same ones or different ones from tile 0, or else from the host.

#include <poplar/Engine.hpp>
#include <poplar/Graph.hpp>
#include <poplar/IPUModel.hpp>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  using namespace poplar;
  const std::string kind = argv[1];
  const std::size_t words = std::stoul(argv[2]);
  const std::size_t tiles = argc - 3;
  IPUModel model("ipu2");
  model.numIPUs = 2;
  const Device device = model.createDevice();
  Graph graph(device.getTarget());

  const Tensor to = graph.addVariable(FLOAT, {tiles, words});
  for (std::size_t each = 0; each < tiles; ++each) graph.setTileMapping(to[each], std::stoi(argv[3 + each]));
  program::Sequence steps;
  if (kind == "host") {
    steps.add(program::Copy(graph.addHostToDeviceFIFO("in", FLOAT, tiles * words), to));
  } else {
    const Tensor from = graph.addVariable(FLOAT, {kind == "same" ? 1 : tiles, words});
    graph.setTileMapping(from, 0);
    steps.add(program::Copy(kind == "same" ? from.broadcast(tiles, 0) : from, to));
  }

  Engine engine(graph, steps);
  std::vector<float> data(tiles * words);
  if (kind == "host") engine.connectStream("in", data.data());
  engine.loadAndRun(device);
}
