// Graphcore's block-sparse matrix product, as its authors wrote it.

#include <cstring>
#include <random>
#include <utility>

#include "tilevm/tests/ipu/state.hpp"

namespace tilevm::ipu::test {
namespace {

constexpr Word state = 0x80000;
constexpr Word positions = 0x80100;
constexpr Word work_list = 0x80200;
constexpr Word values = 0x80400;
constexpr Word s_matrix = 0x88000;
constexpr Word q_matrix = 0x90000;
constexpr Word s_columns = 16;
constexpr Word q_columns = 12;

// The batch rows of each worker, and the slots that the three entries take for that many.
constexpr Word rows_of[] = {0, 1, 2, 3, 4, 7};
constexpr Word rows = 17;
constexpr Word first_block_slots[] = {30, 44, 47, 51, 55, 67};
constexpr Word new_row_slots[] = {5, 19, 23, 28, 32, 44};
constexpr Word same_row_slots[] = {2, 16, 20, 25, 29, 41};

struct Block {
  Word x, y;
};

template <class T>
void put(Machine& machine, Word address, const std::vector<T>& items) {
  machine.write(0, 0, address,
                {reinterpret_cast<const std::uint8_t*>(items.data()), items.size() * sizeof(T)});
}

std::vector<float> random_floats(std::size_t count, std::mt19937& random) {
  std::vector<float> numbers(count);
  for (float& number : numbers) number = static_cast<float>(random()) * 0x1p-31F - 1;
  return numbers;
}

std::vector<std::uint16_t> position_list(const std::vector<Block>& blocks) {
  std::vector<std::uint16_t> list;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const Word x = blocks[index].x;
    if (index == 0 || blocks[index - 1].x != x)
      list.insert(list.end(), {static_cast<std::uint16_t>(x),
                               static_cast<std::uint16_t>(std::ranges::count(blocks, x, &Block::x))});
    list.push_back(blocks[index].y);
  }
  list.insert(list.end(), {0, 0});
  return list;
}

std::shared_ptr<const Image> reference_program() {
  return build_files({reference_path("programs/ipu/block_sparse_4x4.S")},
                     {.chip = &chip_named("mk2"), .include_folders = {source_path("tests/ipu/reference")}});
}

const Launch codelet{.entry = "__runCodelet_popsparse__SparseDenseMatMulBlock___float_float_4_4",
                     .arguments = {state}};

void place_state(Machine& machine, const std::vector<Block>& blocks, Word zeroed_pairs, Word q_address) {
  put<Word>(machine, state,
            {values, positions, s_matrix, q_address, zeroed_pairs << 16, work_list,
             q_columns / 2 | s_columns / 2 << 16});
  put(machine, positions, position_list(blocks));
  std::vector<Word> work;
  for (Word first = 0; const Word count : rows_of)
    work.push_back(std::exchange(first, first + count) | count << 16);
  put(machine, work_list, work);
}

void check_product(const std::shared_ptr<const Image>& image, const std::vector<Block>& blocks,
                   Word zeroed_pairs) {
  std::mt19937 random(blocks.size());
  const std::vector<float> r = random_floats(16 * blocks.size(), random);
  const std::vector<float> s = random_floats(std::size_t{rows} * s_columns, random);
  std::vector<float> q = random_floats(std::size_t{rows + 1} * q_columns, random);
  const Finished run = run_on_every_engine(image, codelet, [&](Machine& machine) {
    place_state(machine, blocks, zeroed_pairs, q_matrix);
    put(machine, values, r);
    put(machine, s_matrix, s);
    put(machine, q_matrix, q);
  });
  REQUIRE(run.fault == "");

  std::fill_n(q.begin(), 2 * zeroed_pairs, 0);
  for (std::size_t block = 0; block < blocks.size(); ++block)
    for (Word z = 0; z < rows; ++z)
      for (std::size_t i = 0; i < 4; ++i)
        for (Word j = 0; j < 4; ++j)
          q[z * q_columns + blocks[block].x + i] +=
              r[16 * block + 4 * i + j] * s[z * s_columns + blocks[block].y + j];
  Bytes result(q.size() * sizeof(float));
  run.machine->read(0, 0, q_matrix, result);
  CHECK(std::memcmp(result.data(), q.data(), result.size()) == 0);

  for (Word worker = 0; worker < most_workers; ++worker) {
    Word slots = zeroed_pairs == 0 ? 5 : 12 + (zeroed_pairs + 5 - worker) / 6;
    for (std::size_t block = 0; block < blocks.size(); ++block)
      slots += (block == 0                               ? first_block_slots
                : blocks[block].x != blocks[block - 1].x ? new_row_slots
                                                         : same_row_slots)[worker];
    INFO(blocks.size(), " blocks, worker ", worker);
    CHECK(run.statistics.threads[worker].issuing == 6 * slots);
    CHECK(run.statistics.threads[worker].waiting == 0);
  }
}

TEST_SUITE("reference") {
  TEST_CASE(
      "the block-sparse product is bit-exact, in exactly its slots, for 0, 1, 2, 3, 4 and 7 rows a worker") {
    const auto image = reference_program();
    check_round_trip(*image);
    for (const Word zeroed_pairs : {0U, rows * q_columns / 2, 40U}) {
      check_product(image, {}, zeroed_pairs);
      check_product(image, {{4, 8}}, zeroed_pairs);
      check_product(image, {{4, 8}, {0, 12}}, zeroed_pairs);
      check_product(image, {{4, 8}, {4, 0}}, zeroed_pairs);
      check_product(image, {{0, 0}, {0, 4}, {0, 12}, {4, 4}, {8, 0}, {8, 8}}, zeroed_pairs);
    }
  }

  TEST_CASE("it faults when Q and S share a bank") {
    const Finished run = run_on_every_engine(reference_program(), codelet, [](Machine& machine) {
      place_state(machine, {{0, 0}}, 0, s_matrix + 0x1000);
    });
    CHECK_CONTAINS(run.fault, "block_sparse_4x4.S:");
    CHECK_CONTAINS(run.fault, "bank conflict");
  }
}

}  // namespace
}  // namespace tilevm::ipu::test
