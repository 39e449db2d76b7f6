// Poplar's built-in vertices that transpose matrices, with the fields that poplibs fills. The one-dimensional
// kinds work on square *blocks* whose rows are 8 bytes, and count rows and columns in blocks.

#include <poplar/Vertex.hpp>

namespace poplar_rt {
namespace {

template <class T>
using Source = poplar::Input<poplar::Vector<T, poplar::VectorLayout::ONE_PTR, 8>>;
template <class T>
using Destination = poplar::Output<poplar::Vector<T, poplar::VectorLayout::ONE_PTR, 8>>;

// One row of a block.
using Row [[gnu::may_alias]] = float2;

template <class T>
constexpr unsigned block_side = sizeof(T) == 1 ? 8 : 4;

template <class T>
void transpose_elements(const T* from, T* to, unsigned rows, unsigned columns, unsigned from_step,
                        unsigned to_step) {
  for (unsigned column = 0; column < columns; ++column, ++from, to += to_step)
    for (unsigned row = 0; row < rows; ++row) to[row] = from[row * from_step];
}

half2 low_halves(float a, float b) {
  return __builtin_shufflevector(__builtin_bit_cast(half2, a), __builtin_bit_cast(half2, b), 0, 2);
}
half2 high_halves(float a, float b) {
  return __builtin_shufflevector(__builtin_bit_cast(half2, a), __builtin_bit_cast(half2, b), 1, 3);
}
Row row_of(half2 first, half2 second) {
  return {__builtin_bit_cast(float, first), __builtin_bit_cast(float, second)};
}

// The steps are from one row to the next, in blocks.
template <class T>
void transpose_block(const T* from, T* to, unsigned from_step, unsigned to_step) {
  constexpr unsigned side = block_side<T>;
  if constexpr (sizeof(T) == 2) {
    const Row* in = reinterpret_cast<const Row*>(from);
    Row* out = reinterpret_cast<Row*>(to);
    const Row a = in[0], b = in[from_step], c = in[2 * from_step], d = in[3 * from_step];
    out[0] = row_of(low_halves(a[0], b[0]), low_halves(c[0], d[0]));
    out[to_step] = row_of(high_halves(a[0], b[0]), high_halves(c[0], d[0]));
    out[2 * to_step] = row_of(low_halves(a[1], b[1]), low_halves(c[1], d[1]));
    out[3 * to_step] = row_of(high_halves(a[1], b[1]), high_halves(c[1], d[1]));
  } else {
    transpose_elements(from, to, side, side, from_step * side, to_step * side);
  }
}

struct Blocks {
  unsigned rows;
  unsigned columns;
};

template <class T>
void transpose_part(const T* from, T* to, Blocks part, Blocks matrix) {
  constexpr unsigned side = block_side<T>;
  for (unsigned row = 0; row < part.rows; ++row)
    for (unsigned column = 0; column < part.columns; ++column)
      transpose_block(from + (row * side * matrix.columns + column) * side,
                      to + (column * side * matrix.rows + row) * side, matrix.columns, matrix.rows);
}

// The matrices lie one after another.
template <class T>
void transpose_matrices(const T* from, T* to, Blocks matrix, unsigned first, unsigned count) {
  const unsigned size = matrix.rows * matrix.columns * block_side<T> * block_side<T>;
  for (unsigned index = first; index < first + count; ++index)
    transpose_part(from + index * size, to + index * size, matrix, matrix);
}

}  // namespace

// The first `workerCount` workers take `numTranspositions` matrices each, and the others one fewer.
template <class T>
struct Transpose1D : poplar::MultiVertex {
  Source<T> src;
  Destination<T> dst;
  unsigned short numSrcRowsD4Or8;
  unsigned short numSrcColumnsD4Or8;
  unsigned short numTranspositions;
  unsigned short workerCount;

  void compute(unsigned worker) {
    const bool has_fewer = worker >= workerCount;
    const unsigned first = worker * numTranspositions - (has_fewer ? worker - workerCount : 0);
    transpose_matrices(&src[0], &dst[0], {numSrcRowsD4Or8, numSrcColumnsD4Or8}, first,
                       numTranspositions - has_fewer);
  }
};

template <class T>
struct Transpose1DSingleWorker : poplar::Vertex {
  Source<T> src;
  Destination<T> dst;
  unsigned short numSrcRowsD4Or8;
  unsigned short numSrcColumnsD4Or8;
  unsigned short numTranspositionsM1;

  void compute() {
    transpose_matrices(&src[0], &dst[0], {numSrcRowsD4Or8, numSrcColumnsD4Or8}, 0, numTranspositionsM1 + 1);
  }
};

// Each worker has four numbers in `workList`: where its part begins in `src` and in `dst`, in rows of blocks,
// and how many blocks high and wide it is.
template <class T>
struct SplitTranspose1D : poplar::MultiVertex {
  Source<T> src;
  Destination<T> dst;
  poplar::Input<poplar::Vector<unsigned short, poplar::VectorLayout::SHORT_SPAN>> workList;
  unsigned short numSrcRowsD4Or8;
  unsigned short numSrcColumnsD4Or8;

  void compute(unsigned worker) {
    if (4 * worker >= workList.size()) return;
    const unsigned short* work = &workList[4 * worker];
    transpose_part(&src[work[0] * block_side<T>], &dst[work[1] * block_side<T>], {work[2], work[3]},
                   {numSrcRowsD4Or8, numSrcColumnsD4Or8});
  }
};

// For matrices of any shape.
template <class T>
struct Transpose2D : poplar::Vertex {
  poplar::Vector<poplar::Input<poplar::Vector<T, poplar::VectorLayout::ONE_PTR>>> src;
  poplar::Vector<poplar::Output<poplar::Vector<T, poplar::VectorLayout::ONE_PTR>>,
                 poplar::VectorLayout::ONE_PTR>
      dst;
  unsigned short numSrcRows;
  unsigned short numSrcColumns;

  void compute() {
    for (unsigned index = 0; index < src.size(); ++index)
      transpose_elements(&src[index][0], &dst[index][0], numSrcRows, numSrcColumns, numSrcColumns,
                         numSrcRows);
  }
};

#define INSTANTIATE_BY_BLOCKS(T)              \
  template struct Transpose1D<T>;             \
  template struct Transpose1DSingleWorker<T>; \
  template struct SplitTranspose1D<T>;        \
  template struct Transpose2D<T>

INSTANTIATE_BY_BLOCKS(unsigned char);
INSTANTIATE_BY_BLOCKS(half);
INSTANTIATE_BY_BLOCKS(short);
INSTANTIATE_BY_BLOCKS(unsigned short);
template struct Transpose2D<float>;
template struct Transpose2D<int>;
template struct Transpose2D<unsigned>;

}  // namespace poplar_rt
