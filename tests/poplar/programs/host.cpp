// Runs the vertex Answer on tile 5, and prints the result: host FILE [FLAGS [SECOND_FILE]]. A FILE of - is
// standard input.

#include <cstdio>
#include <poplar/DeviceManager.hpp>
#include <poplar/Engine.hpp>

int main(int argc, char** argv) try {
  const poplar::Device device = poplar::DeviceManager().getDevice(0);
  poplar::Graph graph(device);
  const char* flags = argc > 2 ? argv[2] : "";
  std::stringstream text;
  if (argv[1] == std::string("-") && text << std::cin.rdbuf())
    graph.addCodelets(text, flags);
  else
    graph.addCodelets(argv[1], flags);
  if (argc > 3) graph.addCodelets(argv[3], flags);

  const poplar::Tensor answer = graph.addVariable(poplar::INT, {}, "answer");
  const poplar::ComputeSet set = graph.addComputeSet("thinking");
  graph.setTileMapping(answer, 0);
  graph.setTileMapping(graph.addVertex(set, "Answer", {{"out", answer}}), 5);
  graph.createHostRead("answer", answer);

  poplar::Engine engine(graph, poplar::program::Repeat(2, poplar::program::Execute(set)));
  engine.loadAndRun(device);
  int value = 0;
  engine.readTensor("answer", &value, &value + 1);
  std::printf("%d\n", value);
} catch (const poplar::poplar_error& error) {
  std::fprintf(stderr, "%s: %s\n", error.type.c_str(), error.what());
  return 3;
}
