#pragma once

// A model of tensors that lists every element, to compare libpoplar with, and what the tests share besides.

#include <poplar/Engine.hpp>
#include <random>

#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

using Sizes = std::vector<std::size_t>;

class Dice {
 public:
  explicit Dice(std::uint32_t seed) : generator_(seed) {}

  std::size_t below(std::size_t limit) { return generator_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  const auto& pick(const auto& items) { return items[below(items.size())]; }

 private:
  std::mt19937 generator_;
};

// A tensor, and what the model says that it is. The model numbers the elements of all variables in one
// series.
struct Modelled {
  poplar::Tensor tensor;
  Sizes shape;
  Sizes elements;
};

// For a new variable, whose first element has that number.
Modelled whole(const poplar::Tensor& variable, std::size_t first);
// Applies one random operation to both, which may bring in others of the pool. Empty results are rare.
Modelled random_step(Dice& dice, const Modelled& from, const std::vector<Modelled>& pool);
Modelled flat_part(const Modelled& from, std::size_t begin, std::size_t end);

// A graph on so many tiles of each IPU, with the vertices of codelets/vertices.cpp.
struct TestGraph {
  explicit TestGraph(unsigned tiles = 4, unsigned ipus = 1);

  poplar::Tensor variable(const poplar::Type& type, const Sizes& shape, unsigned tile,
                          const std::string& name = "");
  // A compute set of one vertex.
  poplar::program::Execute execute(const char* type, unsigned tile,
                                   poplar::ArrayRef<poplar::Graph::ConnectionDesc> edges);
  poplar::Engine loaded(poplar::ArrayRef<poplar::program::Program> programs,
                        const poplar::OptionFlags& options = {}) const;

  template <class T>
  std::vector<T> result_of(const poplar::program::Program& program, const poplar::Tensor& tensor) {
    const std::string handle = std::to_string(handles_++);
    graph.createHostRead(handle, tensor);
    poplar::Engine engine = loaded({program});
    engine.run();
    std::vector<T> values(tensor.numElements());
    engine.readTensor(handle, gccs::ArrayRef(values));
    return values;
  }

  poplar::Device device;
  poplar::Graph graph;

 private:
  unsigned handles_ = 0;
};

// The message of the Exception that `work` must throw.
template <class Exception>
std::string message_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace tilevm::test
