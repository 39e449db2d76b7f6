// PrIM's strided copy and transposition, byte for byte as published, with headers and hosts of our own.

#include <algorithm>

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/dpu/chip.hpp"
#include "tilevm/tests/dpu_sdk/guest.hpp"
#include "tilevm/tests/support/dma_table.hpp"

namespace tilevm::test {
namespace {

using Words = std::vector<std::uint64_t>;

constexpr std::string_view strided_header = R"(
typedef uint64_t T;
#define BLOCK_SIZE 256
enum { nr_kernels = 1 };
typedef struct { uint32_t size, stride, kernel; } dpu_arguments_t;
typedef struct { uint64_t cycles; } dpu_results_t;
)";

constexpr std::string_view timer_header = R"(
typedef perfcounter_t perfcounter_cycles;
static void timer_start(perfcounter_cycles* began) { *began = perfcounter_get(); }
static uint64_t timer_stop(const perfcounter_cycles* began) { return perfcounter_get() - *began; }
)";

constexpr std::string_view transpose_header = R"(
typedef int64_t T;
enum { nr_kernels = 2 };
typedef struct { uint32_t m, n, M_, kernel; } dpu_arguments_t;
)";

// The program includes "../support/...", so it is built from a copy beside those headers.
class ReferenceProgram {
 public:
  ReferenceProgram(const std::string& name, std::string_view header)
      : path_(folder_.write("dpu/task.c",
                            text_of(read_file(reference_path("programs/dpu/" + name + "/dpu/task.c"))))) {
    folder_.write("support/common.h", header);
    folder_.write("support/cyclecount.h", timer_header);
  }

  std::shared_ptr<const Image> build(const BuildOptions& options) const {
    return build_files({path_}, options);
  }

 private:
  Workspace folder_;
  std::string path_;
};

std::uint32_t heap_of(const Machine& machine) {
  return machine.program(0).find_symbol("__sys_used_mram_end")->address;
}

void write_heap(Machine& machine, const Words& words) {
  machine.write(0, dpu::mram_space, heap_of(machine),
                {reinterpret_cast<const std::uint8_t*>(words.data()), 8 * words.size()});
}

Words read_heap(const Machine& machine, std::size_t count) {
  Words words(count);
  machine.read(0, dpu::mram_space, heap_of(machine),
               {reinterpret_cast<std::uint8_t*>(words.data()), 8 * count});
  return words;
}

// No two alike, and no byte predictable from its neighbours.
Words distinct_words(std::size_t count) {
  Words words(count);
  for (std::size_t index = 0; index < count; ++index) words[index] = (index + 1) * 0x9e3779b97f4a7c15;
  return words;
}

void check_strided(const std::shared_ptr<const Image>& image, unsigned tasklets, std::uint32_t stride) {
  CAPTURE(tasklets);
  CAPTURE(stride);
  const std::uint32_t count = tasklets * 256;
  // A, then B.
  const Words before = distinct_words(2 * std::size_t{count});
  Words expected = before;
  for (std::size_t index = 0; index < count; index += stride) expected[count + index] = before[index];

  std::vector<Statistics> statistics;
  std::vector<Words> timers;
  for (const Engine engine : both_engines) {
    const auto machine = make_machine(image);
    write_heap(*machine, before);
    write_values<std::uint32_t>(*machine, "DPU_INPUT_ARGUMENTS", {8 * count, stride, 0});
    statistics.push_back(run_cleanly(*machine, {.engine = engine}));
    CHECK(read_heap(*machine, before.size()) == expected);
    timers.push_back(read_values<std::uint64_t>(*machine, "DPU_RESULTS", tasklets));
  }
  CHECK(statistics[0].cycles == statistics[1].cycles);
  CHECK(statistics[0] == statistics[1]);
  CHECK(timers[0] == timers[1]);
  for (const std::uint64_t cycles : timers[0]) CHECK((cycles > 0 && cycles < statistics[0].cycles));
}

struct Shape {
  std::uint32_t tile_rows, columns, tiles;
};

void check_transpose(const std::shared_ptr<const Image>& image, Shape shape) {
  CAPTURE(shape.tile_rows);
  CAPTURE(shape.columns);
  CAPTURE(shape.tiles);
  const std::size_t rows = std::size_t{shape.tile_rows} * shape.tiles;
  const Words matrix = distinct_words(rows * shape.columns);
  Words expected(matrix.size());
  for (std::size_t row = 0; row < rows; ++row)
    for (std::size_t column = 0; column < shape.columns; ++column)
      expected[column * rows + row] = matrix[row * shape.columns + column];

  std::vector<Statistics> statistics;
  for (const Engine engine : both_engines) {
    const auto machine = make_machine(image);
    write_heap(*machine, matrix);
    for (const std::uint32_t kernel : {0, 1}) {
      write_values<std::uint32_t>(*machine, "DPU_INPUT_ARGUMENTS",
                                  {shape.tile_rows, shape.columns, shape.tiles, kernel});
      statistics.push_back(run_cleanly(*machine, {.engine = engine}));
    }
    CHECK(read_heap(*machine, matrix.size()) == expected);
  }
  for (const std::size_t kernel : {0, 1}) {
    CHECK(statistics[kernel].cycles == statistics[2 + kernel].cycles);
    CHECK(statistics[kernel] == statistics[2 + kernel]);
  }
}

// One tasklet sweeps 31 KiB of words. The hardware's loop was built at -O3, which unrolls the sweep from 256
// bytes on.
double cycles_per_lone_transfer(bool reads, int bytes, std::span<const Setting> changes = {}) {
  constexpr int sweeps = 50;
  constexpr int words = 31 * 256;
  const std::string source = fmt::format(
      R"(
    #include <alloc.h>
    #include <mram.h>
    __mram_noinit int far[8192];
    int main(void) {{
      int* near = mem_alloc(32768);
      #pragma nounroll
      for (int sweep = 0; sweep < {}; ++sweep)
        for (unsigned word = 0; word < {}; word += {}) {}, {});
    }})",
      sweeps, words, bytes / 4, reads ? "mram_read(far + word, near" : "mram_write(near + word, far", bytes);
  BuildOptions options = dpu_options(1, {"-O3"});
  options.chip = &changed_chip(*options.chip, changes);
  const auto machine = make_machine(build_text("sweep.c", source, options));
  const int transfers = sweeps * ((4 * words + bytes - 1) / bytes);
  return static_cast<double>(run_cleanly(*machine).cycles) / transfers;
}

}  // namespace

TEST_SUITE("reference") {
  TEST_CASE("the mean error on hardware's loops of reads alone and writes alone is within 3%") {
    const auto cycles_per_pass = [](const DmaLoop& loop) {
      return cycles_per_lone_transfer(loop.kind == "read_only", loop.bytes);
    };
    CHECK(mean_dma_error("hardware/dpu_dma_one_way.csv", cycles_per_pass) < 0.03);
  }

  TEST_CASE("with the DRAM model, the mean error on those loops is within 10%") {
    const auto cycles_per_pass = [](const DmaLoop& loop) {
      return cycles_per_lone_transfer(loop.kind == "read_only", loop.bytes,
                                      std::array{Setting{"dram.enabled", "true"}});
    };
    CHECK(mean_dma_error("hardware/dpu_dma_one_way.csv", cycles_per_pass) < 0.1);
  }

  TEST_CASE("the strided copy takes every stride-th word of A and leaves the rest of B") {
    const ReferenceProgram program("strided", strided_header);
    for (const std::string mode : {"COARSECOARSE", "FINEFINE"}) {
      CAPTURE(mode);
      for (const unsigned tasklets : {1, 4, 16}) {
        BuildOptions options = dpu_options(tasklets);
        options.definitions.push_back({mode, "1"});
        const auto image = program.build(options);
        for (const std::uint32_t stride : {1, 2, 8, 32, 128}) check_strided(image, tasklets, stride);
      }
    }
  }

  TEST_CASE("the transposition is right for every number of tasklets") {
    const ReferenceProgram program("transpose", transpose_header);
    for (unsigned tasklets = 1; tasklets <= 24; ++tasklets) {
      CAPTURE(tasklets);
      const auto image = program.build(dpu_options(tasklets));
      for (const Shape shape : {Shape{4, 8, 16}, {3, 5, 8}, {1, 2, 4}, {12, 8, 5}, {2, 7, 40}})
        check_transpose(image, shape);
    }
  }

  TEST_CASE("the transposition's tiles can exhaust the heap, and the fault names the allocation") {
    const ReferenceProgram program("transpose", transpose_header);
    const auto machine = make_machine(program.build(dpu_options(16)));
    write_values<std::uint32_t>(*machine, "DPU_INPUT_ARGUMENTS", {32, 8, 16, 0});
    const LaunchResult result = machine->launch({}, {});
    REQUIRE(result.fault);
    CHECK_CONTAINS(render(*result.fault), "heap");
    CHECK_CONTAINS(render(*result.fault), "mem_alloc(m * n * sizeof(T))");
  }
}

}  // namespace tilevm::test
