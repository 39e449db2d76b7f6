#include "model.hpp"

#include <numeric>
#include <poplar/IPUModel.hpp>

namespace tilevm::test {
namespace {

std::size_t product(const Sizes& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

std::size_t element_at(const Modelled& from, const Sizes& index) {
  std::size_t flat = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) flat = flat * from.shape[axis] + index[axis];
  return from.elements.at(flat);
}

// Asks `source` for the element at each index of the shape.
Modelled tabulate(const poplar::Tensor& tensor, const Sizes& shape,
                  const std::function<std::size_t(Sizes)>& source) {
  Modelled result{tensor, shape};
  for (std::size_t flat = 0; flat < product(shape); ++flat) {
    Sizes index(shape.size());
    for (std::size_t axis = shape.size(), rest = flat; axis-- != 0; rest /= shape[axis])
      index[axis] = rest % shape[axis];
    result.elements.push_back(source(index));
  }
  return result;
}

// For operations that change one dimension: index i along it is the original's index `source(i)`.
Modelled along(const Modelled& from, const poplar::Tensor& tensor, unsigned axis, std::size_t size,
               const std::function<std::size_t(std::size_t)>& source) {
  Sizes shape = from.shape;
  shape[axis] = size;
  return tabulate(tensor, shape, [&](Sizes index) {
    index[axis] = source(index[axis]);
    return element_at(from, index);
  });
}

Modelled random_reshape(Dice& dice, const Modelled& from) {
  Sizes shape;
  std::size_t left = from.elements.size();
  for (int tries = 0; tries < 6 && shape.size() < 3; ++tries)
    if (const std::size_t size = 1 + dice.below(6); left % size == 0) left /= shape.emplace_back(size);
  shape.insert(shape.begin() + dice.below(shape.size() + 1), left);
  return {from.tensor.reshape(shape), shape, from.elements};
}

Modelled random_shuffle(Dice& dice, const Modelled& from) {
  std::vector<unsigned> order(from.shape.size());
  std::iota(order.begin(), order.end(), 0);
  // Rolling moves one dimension, and keeps the order of the others.
  const unsigned moved = dice.below(order.size());
  const unsigned place = dice.below(order.size());
  order.erase(order.begin() + moved);
  order.insert(order.begin() + place, moved);
  const bool is_roll = dice.one_in(2);
  if (!is_roll) std::swap(order[0], order[dice.below(order.size())]);
  Sizes shape;
  for (const unsigned axis : order) shape.push_back(from.shape[axis]);
  return tabulate(is_roll ? from.tensor.dimRoll(moved, place) : from.tensor.dimShuffle(order), shape,
                  [&](const Sizes& index) {
                    Sizes original(index.size());
                    for (std::size_t axis = 0; axis < index.size(); ++axis)
                      original[order[axis]] = index[axis];
                    return element_at(from, original);
                  });
}

Modelled random_concat(Dice& dice, const Modelled& from, unsigned axis, const std::vector<Modelled>& pool) {
  Sizes shape = from.shape;
  shape[axis] = 1 + dice.below(3);
  Modelled other = dice.pick(pool);
  if (other.elements.size() < product(shape)) return from;
  const std::size_t first = dice.below(other.elements.size() - product(shape) + 1);
  other = flat_part(other, first, first + product(shape));
  other = {other.tensor.reshape(shape), shape, other.elements};
  const bool other_is_first = dice.one_in(2);
  const Modelled& head = other_is_first ? other : from;
  const Modelled& tail = other_is_first ? from : other;
  shape[axis] += from.shape[axis];
  return tabulate(concat(head.tensor, tail.tensor, axis), shape, [&](Sizes index) {
    if (index[axis] < head.shape[axis]) return element_at(head, index);
    index[axis] -= head.shape[axis];
    return element_at(tail, index);
  });
}

const std::string& compiled_vertices() {
  static const Workspace workspace;
  static const std::string path = [] {
    const ProcessResult result =
        workspace.run("popc", {source_path("tests/poplar/codelets/vertices.cpp"),
                               source_path("tests/poplar/codelets/tile_number.S"), "-o", "vertices.gp"});
    REQUIRE_MESSAGE(result.status == 0, result.err);
    return workspace / "vertices.gp";
  }();
  return path;
}

}  // namespace

Modelled whole(const poplar::Tensor& variable, std::size_t first) {
  Modelled result{variable, variable.shape(), Sizes(variable.numElements())};
  std::iota(result.elements.begin(), result.elements.end(), first);
  return result;
}

Modelled flat_part(const Modelled& from, std::size_t begin, std::size_t end) {
  return {from.tensor.flatten().slice(begin, end),
          {end - begin},
          {from.elements.begin() + begin, from.elements.begin() + end}};
}

Modelled random_step(Dice& dice, const Modelled& from, const std::vector<Modelled>& pool) {
  if (from.elements.empty()) return dice.pick(pool);
  if (from.shape.empty()) return {from.tensor.expand({0}), {1}, from.elements};
  const poplar::Tensor& tensor = from.tensor;
  const unsigned axis = dice.below(from.shape.size());
  const std::size_t size = from.shape[axis];
  const unsigned factor = 2 + dice.below(2);
  const std::size_t begin = dice.below(size);
  const std::size_t end = dice.one_in(30) ? begin : begin + 1 + dice.below(size - begin);
  const bool may_grow = from.elements.size() < 200;
  switch (dice.below(may_grow ? 12 : 8)) {
    case 0:
      return along(from, tensor.slice(begin, end, axis), axis, end - begin,
                   [&](std::size_t i) { return begin + i; });
    case 1: return along(from, tensor.reverse(axis), axis, size, [&](std::size_t i) { return size - 1 - i; });
    case 2:
      return along(from, tensor.subSample(factor, axis), axis, (size + factor - 1) / factor,
                   [&](std::size_t i) { return i * factor; });
    case 3:
    case 4: return random_reshape(dice, from);
    case 5:
    case 6: return random_shuffle(dice, from);
    case 7: {
      const std::size_t row = dice.below(from.shape[0]);
      const std::size_t width = from.elements.size() / from.shape[0];
      return {tensor[row],
              {from.shape.begin() + 1, from.shape.end()},
              flat_part(from, row * width, (row + 1) * width).elements};
    }
    case 8:
      return along(from, tensor.broadcast(factor, axis), axis, size * factor,
                   [&](std::size_t i) { return i % size; });
    case 9:
      return along(from, tensor.upsample(factor, axis, poplar::UpsampleMethod::REPEAT), axis, size * factor,
                   [&](std::size_t i) { return i / factor; });
    default: return random_concat(dice, from, axis, pool);
  }
}

TestGraph::TestGraph(unsigned tiles, unsigned ipus)
    : device(poplar::Device::createSimulatorDevice(poplar::Target::createIPUTarget(ipus, tiles, "ipu2"))),
      graph(device) {
  graph.addCodelets(compiled_vertices());
}

poplar::Tensor TestGraph::variable(const poplar::Type& type, const Sizes& shape, unsigned tile,
                                   const std::string& name) {
  const poplar::Tensor tensor = graph.addVariable(type, shape, name);
  graph.setTileMapping(tensor, tile);
  return tensor;
}

poplar::program::Execute TestGraph::execute(const char* type, unsigned tile,
                                            poplar::ArrayRef<poplar::Graph::ConnectionDesc> edges) {
  const poplar::ComputeSet set = graph.addComputeSet(type);
  graph.setTileMapping(graph.addVertex(set, type, edges), tile);
  return poplar::program::Execute(set);
}

poplar::Engine TestGraph::loaded(poplar::ArrayRef<poplar::program::Program> programs,
                                 const poplar::OptionFlags& options) const {
  poplar::Engine engine(graph, programs, options);
  engine.load(device);
  return engine;
}

}  // namespace tilevm::test
