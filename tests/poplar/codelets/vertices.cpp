// The vertices of libpoplar's tests. Those for random graphs also check what they were promised about their
// edges' addresses, and spoil their results if a promise is broken.

#include <poplar/Vertex.hpp>

using namespace poplar;

constexpr auto ONE_PTR = VectorLayout::ONE_PTR;
constexpr auto SPAN = VectorLayout::SPAN;
constexpr unsigned spoilt = 0x55;

// Mk2's region 1 begins here, and has pairs of banks.
constexpr unsigned region1 = 0x80000;

inline unsigned address(const void* data) { return reinterpret_cast<unsigned>(data); }
inline unsigned bank(const void* data) {
  return address(data) < region1 ? address(data) >> 14 : address(data) >> 15 << 1;
}

template <class A, class B>
bool share_bank(const A& a, const B& b, unsigned size) {
  return bank(&a[0]) <= bank(&b[size - 1]) && bank(&b[0]) <= bank(&a[size - 1]);
}

template <class T, unsigned alignment>
class Mix : public Vertex {
 public:
  Input<Vector<T, SPAN, alignment>> in;
  Output<Vector<T, VectorLayout::SHORT_SPAN, alignment>> out;
  unsigned short salt;

  void compute() {
    const unsigned extra = (address(&in[0]) | address(&out[0])) % alignment == 0 ? salt : spoilt;
    for (unsigned i = 0, j = 0; i < out.size(); ++i, j = j + 1 == in.size() ? 0 : j + 1)
      out[i] = 3 * in[j] + extra + i;
  }
};

template <class T>
class [[poplar::constraint("elem(*sum) != elem(*in)")]] Accumulate : public Vertex {
 public:
  InOut<Vector<T>> sum;
  Input<Vector<T, ONE_PTR, 8, true>> in;

  void compute() {
    const bool is_right =
        !share_bank(sum, in, sum.size()) && address(&in[0]) >= region1 && address(&in[0]) % 8 == 0;
    for (unsigned i = 0; i < sum.size(); ++i) sum[i] = is_right ? 5 * sum[i] + in[i] : spoilt;
  }
};

// Each element of a row of `out` gets a hash of that row of `in`.
template <class T>
class Rows : public Vertex {
 public:
  Vector<Input<Vector<T>>> in;
  Output<VectorList<T, VectorListLayout::DELTANELEMENTS>> out;

  void compute() {
    for (unsigned row = 0; row < out.size(); ++row) {
      unsigned hash = 0;
      for (const T value : in[row]) hash = 7 * hash + value;
      for (unsigned i = 0; i < out[row].size(); ++i) out[row][i] = hash + i;
    }
  }
};

template <class T>
class LowBits : public Vertex {
 public:
  Input<T> in;
  Output<int> out;

  void compute() { *out = (*in ^ *in >> 3) & 3; }
};

#define FOR_TYPE(T)                 \
  template class Mix<T, sizeof(T)>; \
  template class Mix<T, 16>;        \
  template class Accumulate<T>;     \
  template class Rows<T>;           \
  template class LowBits<T>

FOR_TYPE(unsigned char);
FOR_TYPE(unsigned short);
FOR_TYPE(unsigned);

class CountDown : public Vertex {
 public:
  InOut<int> count;
  Output<bool> goes_on;

  bool compute() { return *goes_on = (*count)-- > 0; }
};

class PassVectors : public Vertex {
 public:
  Input<Vector<int>> in;
  Output<Vector<int>> out;
  bool assigns;

  static void reverse(const Vector<int>& from, Vector<int>& to) {
    for (unsigned index = 0; index < from.size(); ++index)
      to[from.size() - 1 - index] = __builtin_ipu_f16tof32(__builtin_ipu_f32tof16(from[index]));
  }

  void compute() {
    reverse(in, out);
    if (assigns) out = in;
  }
};

class WorkerNumbers : public MultiVertex {
 public:
  Output<Vector<unsigned>> out;

  void compute(unsigned worker) {
    for (unsigned i = worker; i < out.size(); i += numWorkers()) out[i] = worker;
  }
};

class Fields : public Vertex {
 public:
  Vector<Input<float>> scalars;
  Vector<short> weights;
  Input<float> offset;
  half scale;
  int pair[2];
  // State keeps its value from one run to the next.
  unsigned runs;
  Output<float> out;

  void compute() {
    float sum = *offset + static_cast<float>(pair[0] * pair[1]) + static_cast<float>(++runs);
    for (unsigned i = 0; i < scalars.size(); ++i) sum += *scalars[i] * static_cast<float>(weights[i]);
    *out = sum * static_cast<float>(scale);
  }
};

// Writes just one element of its Output.
class Poke : public Vertex {
 public:
  Output<Vector<int>> out;
  unsigned index;

  void compute() { out[index] = -1; }
};

class Divide : public Vertex {
 public:
  InOut<float> value;
  Input<float> divisor;

  void compute() { *value /= *divisor; }
};

// Its table takes most of a tile's memory.
class Hoard : public Vertex {
 public:
  Output<int> out;

  void compute() {
    static volatile int table[90'000];
    *out = ++table[89'999];
  }
};

class TileNumber : public SupervisorVertex {
 public:
  static const bool isExternalCodelet = true;
  Output<unsigned> out;

  bool compute();
};

// Each row is read with its own metadata.
class WidenQuarters : public Vertex {
 public:
  Vector<Input<Vector<quarter, VectorLayout::SHORT_SPAN>>> rows;
  Output<Vector<float, ONE_PTR>> out;

  void compute() {
    float* next = &out[0];
    for (const auto& row : rows)
      for (const quarter value : row) *next++ = toFloat(value, unpackMetadata(row.getMetadata()));
  }
};

class WidenList : public Vertex {
 public:
  Input<VectorList<quarter, VectorListLayout::DELTANELEMENTS>> rows;
  Input<quarter> last;
  Output<Vector<float, ONE_PTR>> out;

  void compute() {
    float* next = &out[0];
    for (const auto& row : rows)
      for (const quarter value : row) *next++ = toFloat(value, unpackMetadata(rows.getMetadata()));
    *next = toFloat(*last, unpackMetadata(last.getMetadata()));
  }
};

class NarrowToQuarters : public Vertex {
 public:
  Input<Vector<float, ONE_PTR>> in;
  Output<Vector<quarter>> out;

  void compute() {
    for (unsigned i = 0; i < out.size(); ++i) out[i] = toQuarter(in[i], unpackMetadata(out.getMetadata()));
  }
};

// Reaches past its edge, as poplibs' own tests do.
class [[poplar::constraint("elem(*first) != elem(*sum)")]] SumFrom : public Vertex {
 public:
  Input<Vector<int, ONE_PTR>> first;
  Output<Vector<int, ONE_PTR>> sum;

  void compute() { sum[0] = first[0] + first[1] + first[2] + (share_bank(first, sum, 1) ? spoilt : 0); }
};
