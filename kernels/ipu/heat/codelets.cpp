// One step of the heat equation, for some rows of a tile's block of the plate.

#include <poplar/Vertex.hpp>

using namespace poplar;

class Diffuse : public Vertex {
 public:
  // The rows with their halo: one more row above and below, and one more cell at each end.
  Vector<Input<Vector<float, VectorLayout::ONE_PTR>>, VectorLayout::ONE_PTR> in;
  Vector<Output<Vector<float>>> out;
  float rate;

  void compute() {
    for (unsigned row = 0; row < out.size(); ++row) {
      const float* above = &in[row][1];
      const float* here = &in[row + 1][0];
      const float* below = &in[row + 2][1];
      float* result = &out[row][0];
      const unsigned width = out[row].size();
      for (unsigned x = 0; x < width; ++x)
        result[x] = here[x + 1] + rate * (above[x] + below[x] + here[x] + here[x + 2] - 4 * here[x + 1]);
    }
  }
};
