// Heat spreading over a plate whose edge keeps its temperature, as a Poplar graph. Each tile has one block of
// the plate. Nothing here mentions the exchange: a vertex is simply connected to its rows with their halo,
// and Poplar fetches the cells that lie on other tiles.
//
//   ./heat [TILES_DOWN TILES_ACROSS BLOCK_SIZE STEPS]

#include <cstdio>
#include <cstdlib>
#include <poplar/CycleCount.hpp>
#include <poplar/Engine.hpp>
#include <poplar/IPUModel.hpp>
#include <vector>

using namespace poplar;
using namespace poplar::program;

namespace {

constexpr float rate = 0.125F;

struct Plate {
  std::size_t tiles_down, tiles_across, block;

  // With the edge.
  std::size_t height() const { return tiles_down * block + 2; }
  std::size_t width() const { return tiles_across * block + 2; }
};

// A tile next to the edge also gets that part of the edge.
Tensor add_plate(Graph& graph, const Plate& plate, const char* name) {
  const Tensor cells = graph.addVariable(FLOAT, {plate.height(), plate.width()}, name);
  const auto border = [&](std::size_t tile, std::size_t tiles) {
    return tile == 0 ? 0 : tile * plate.block + (tile == tiles ? 2 : 1);
  };
  for (std::size_t y = 0; y < plate.tiles_down; ++y)
    for (std::size_t x = 0; x < plate.tiles_across; ++x)
      graph.setTileMapping(cells.slice({border(y, plate.tiles_down), border(x, plate.tiles_across)},
                                       {border(y + 1, plate.tiles_down), border(x + 1, plate.tiles_across)}),
                           y * plate.tiles_across + x);
  return cells;
}

// Each of a tile's workers gets a vertex, with a share of the rows.
ComputeSet add_step(Graph& graph, const Plate& plate, const Tensor& from, const Tensor& to) {
  const ComputeSet step = graph.addComputeSet("diffuse");
  const std::size_t workers = graph.getTarget().getNumWorkerContexts();
  for (std::size_t tile = 0; tile < plate.tiles_down * plate.tiles_across; ++tile) {
    const std::size_t left = 1 + tile % plate.tiles_across * plate.block;
    const std::size_t right = left + plate.block;
    for (std::size_t worker = 0; worker < workers; ++worker) {
      const std::size_t first = 1 + tile / plate.tiles_across * plate.block;
      const std::size_t top = first + worker * plate.block / workers;
      const std::size_t bottom = first + (worker + 1) * plate.block / workers;
      const VertexRef vertex = graph.addVertex(step, "Diffuse");
      graph.connect(vertex["in"], from.slice({top - 1, left - 1}, {bottom + 1, right + 1}));
      graph.connect(vertex["out"], to.slice({top, left}, {bottom, right}));
      graph.setInitialValue(vertex["rate"], rate);
      graph.setTileMapping(vertex, tile);
    }
  }
  return step;
}

std::vector<float> diffuse_on_host(std::vector<float> cells, const Plate& plate, unsigned steps) {
  const std::size_t width = plate.width();
  for (std::vector<float> next = cells; steps-- != 0; cells.swap(next))
    for (std::size_t y = 1; y + 1 < plate.height(); ++y)
      for (std::size_t at = y * width + 1; at + 1 < (y + 1) * width; ++at)
        next[at] = cells[at] + rate * (cells[at - width] + cells[at + width] + cells[at - 1] + cells[at + 1] -
                                       4 * cells[at]);
  return cells;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto argument = [&](int index, unsigned long usual) {
    return index < argc ? std::strtoul(argv[index], nullptr, 10) : usual;
  };
  const Plate plate{argument(1, 4), argument(2, 4), argument(3, 48)};
  const unsigned steps = argument(4, 20);

  const Device device = IPUModel().createDevice();
  Graph graph(device);
  graph.addCodelets("codelets.cpp");
  const Tensor even = add_plate(graph, plate, "even");
  const Tensor odd = add_plate(graph, plate, "odd");
  const Execute forth(add_step(graph, plate, even, odd));
  const Execute back(add_step(graph, plate, odd, even));
  Sequence all_steps{Repeat(steps / 2, Sequence{forth, back}), Repeat(steps % 2, forth)};
  graph.createHostRead("cycles", cycleCount(graph, all_steps, 0, SyncType::INTERNAL));
  graph.createHostWrite("start", even);
  graph.createHostRead("end", steps % 2 == 0 ? even : odd);

  std::vector<float> start(even.numElements());
  for (std::size_t at = 0; at < start.size(); ++at) start[at] = static_cast<float>(at * 7919 % 101);
  std::vector<float> end(start.size());
  std::uint64_t cycles = 0;

  // Both tensors need the edge.
  Engine engine(graph, Sequence{Copy(even, odd), all_steps});
  engine.load(device);
  engine.writeTensor("start", start.data(), start.data() + start.size());
  engine.run();
  engine.readTensor("end", end.data(), end.data() + end.size());
  engine.readTensor("cycles", &cycles, &cycles + 1);

  std::printf("%u steps of %zu by %zu cells took %llu cycles\n", steps, plate.height(), plate.width(),
              static_cast<unsigned long long>(cycles));
  // Scaling by 4 and by the rate is exact, so even a host that fuses multiplies and adds gets the same bits.
  const bool is_right = end == diffuse_on_host(start, plate, steps);
  std::puts(is_right ? "results are as expected" : "error: the results differ from the host's");
  return is_right ? 0 : 1;
} catch (const poplar_error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
