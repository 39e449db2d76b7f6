// Every kind of vertex and of field.

#include <print.h>

#include <ipu_intrinsics>
#include <poplar/Vertex.hpp>

using namespace poplar;

// A matrix flag is no macro, so its name can be given to something else.
struct Flags {
  unsigned TAMP_F32_E4_P0 = ::TAMP_F32_E4_P0;
};

enum class Mode { add, subtract };

// Each field adds its own decimal digit to the result.
struct Base : Vertex {
  char digit;
  Input<Vector<int, VectorLayout::SHORT_SPAN>> short_span;
};

class Fields : public Base {
  const unsigned short array[3];
  Input<Vector<int, VectorLayout::SCALED_PTR128>> scaled;
  Input<Vector<int, VectorLayout::COMPACT_PTR, 8>> compact;
  Vector<unsigned> state;
  Input<int> scalar;
  Vector<Input<int>, VectorLayout::ONE_PTR> scalars;
  Vector<Input<Vector<int>>> rows;
  Input<VectorList<int, VectorListLayout::DELTANELEMENTS, 8>> list;
  half fraction;
  Output<Vector<int>> result;

 public:
  Fields();

  bool compute() {
    int* next = result.begin();
    for (const int value : {int(digit), short_span.back(), int(array[2]), scaled[1], compact[2],
                            int(state.size()), int(state[1]), *scalar, *scalars[1], int(4 * fraction)})
      *next++ = value;
    for (const auto& row : rows) *next++ = row.back();
    for (const auto& row : list) *next++ = row.back();
    return true;
  }
};

namespace my_library {

template <class T, Mode mode, unsigned step>
class [[poplar::constraint("elem(*in) != elem(*out)")]] Combine : public MultiVertex {
 public:
  Input<Vector<T>> in;
  InOut<Vector<T>> out;

  void compute(unsigned worker) {
    for (unsigned i = worker * step; i < out.size(); i += numWorkers() * step)
      for (unsigned j = i; j < i + step; ++j) out[j] = mode == Mode::add ? out[j] + in[j] : out[j] - in[j];
  }
};

template class Combine<half, Mode::add, 2>;
template class Combine<unsigned, Mode::subtract, 1>;

}  // namespace my_library

struct Work {
  float* values;
  float factor;
};

extern "C" __attribute__((colossus_vertex)) void scale_own_value() {
  const Work& work = *static_cast<const Work*>(__builtin_ipu_get_vertex_base());
  work.values[__builtin_ipu_get_worker_id()] *= work.factor;
}

// The supervisor copies a float, divides, prints, and starts the workers.
struct Supervise : SupervisorVertex {
  InOut<Vector<float>> values;
  Input<float> factor;

  __attribute__((target("supervisor"))) void compute() {
    const Work work{values.data(), *factor};
    printf("%u for each worker\n", values.size() / CTXT_WORKERS);
    asm volatile("runall %0, %1, 0; sync %2" ::"r"(scale_own_value), "r"(&work), "i"(TEXCH_SYNCZONE_LOCAL)
                 : "memory");
  }
};

// Inline assembly with a pair of each file, clobbers, bundles, and a `rpt` whose body the compiler must
// align.
struct SumInAssembly : Vertex {
  Input<Vector<float, VectorLayout::SPAN, 8>> in;
  Output<Vector<float>> sums;

  void compute() {
    uint2 addresses = __builtin_ipu_tapack(in.data(), nullptr, sums.data());
    float* next = &in[0];
    float2 sum = {};
    asm volatile(R"(
        zero $a6:7
        .align 8
        rpt %[count], (2f - 1f) / 8 - 1
      1:
        { ld64step $a6:7, $mzero, %[next]+=, 1; f32v2add %[sum], %[sum], $a6:7 }
      2:
        f32v2add %[sum], %[sum], $a6:7
        st64pace %[sum], %[addresses]+=, $mzero, 0)"
                 : [sum] "+r"(sum), [next] "+r"(next), [addresses] "+r"(addresses)
                 : [count] "r"(in->size() / 2)
                 : "$a6:7", "$m0:1", "memory");
    // The store has stepped the third address, whose low bits are at the top of the first word.
    sums[2] = float(((addresses[0] >> 21) - reinterpret_cast<unsigned>(sums.data())) % 2048);
    // A pair of integers lies in the main file even when it is zero.
    uint2 zeros = {};
    asm volatile("tapack %0, $mzero, $mzero, $mzero" : "+r"(zeros), "+r"(sum));
    sums[2] += float(zeros[0]);
  }
};

struct Greet : MultiVertex {
  void compute(unsigned worker) {
    // The last worker waits least.
    for (volatile unsigned wait = 100 * (numWorkers() - worker); wait != 0;) wait = wait - 1;
    printf("worker %u\n", worker);
  }
};

struct Quarters : Vertex {
  unsigned char metadata;
  Output<Vector<float>> values;
  Output<Vector<unsigned char>> round_trips;

  void compute() {
    for (unsigned bits = 0; bits < 256; ++bits) {
      values[bits] = toFloat({static_cast<unsigned char>(bits)}, unpackMetadata(&metadata));
      round_trips[bits] = toQuarter(values[bits] * 1.01F, unpackMetadata(&metadata)).value;
    }
  }
};
