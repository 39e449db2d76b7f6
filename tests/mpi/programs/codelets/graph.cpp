// The vertices of graph_host.cpp.
#include <print.h>

#include <poplar/Vertex.hpp>

struct Sum : poplar::Vertex {
  poplar::Input<poplar::Vector<unsigned>> in;
  poplar::Output<unsigned> sum;
  unsigned column;

  bool compute() {
    unsigned total = 0;
    for (unsigned index = 0; index < in.size(); ++index) total += in[index] * (index + 1);
    printf("column %u at cycle %u: %u\n", column, __builtin_ipu_get_scount_l(), total);
    *sum = total + __builtin_ipu_urand32();
    return true;
  }
};

struct Fill : poplar::Vertex {
  poplar::Output<poplar::Vector<unsigned>> out;
  unsigned value;
  // Where to write as well, if this is not 0.
  unsigned stray_address;

  bool compute() {
    for (unsigned& element : out) element = value;
    if (stray_address != 0) *reinterpret_cast<volatile unsigned*>(stray_address) = value;
    return true;
  }
};
