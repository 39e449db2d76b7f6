// The IPU's fast engine against native code and the other engines, and how it scales.

#include "bench.hpp"
#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm::bench {
namespace {

// The benchmarks place the shipped kernels' buffers by hand.
constexpr std::uint32_t state = 0x5'0000;
constexpr std::uint32_t inputs = 0x5'4000;
constexpr std::uint32_t weights = 0x8'0000;
constexpr std::uint32_t sums = 0x9'0000;
constexpr std::uint32_t positions = state + 64;

// The sizes of the matrix products, and the number of blocks in the sparse one.
constexpr std::uint32_t rows = 384;
constexpr std::uint32_t columns = 128;
constexpr std::uint32_t depth = 128;
constexpr std::uint32_t blocks = 256;

// The bits of two halves and of one single, all about 0.01.
constexpr std::uint32_t small_halves = 0x2123'2045;
constexpr std::uint32_t small_single = 0x3c23'd70a;

void fill(Machine& machine, std::uint32_t address, const std::vector<std::uint32_t>& words) {
  for (std::uint32_t tile = 0; tile < machine.core_count(); ++tile)
    machine.write(tile, 0, address, {reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size()});
}

// Loads a shipped kernel, with `value` in every word of its inputs and weights.
std::unique_ptr<Machine> load(const std::string& kernel, std::uint32_t tiles, std::uint32_t value,
                              const std::vector<std::uint32_t>& vertex_state) {
  const std::string source = fmt::format("{0}/ipu/{1}/{1}.S", shared_path("kernels"), kernel);
  auto machine = make_machine(build({source}, {&chip_named("mk2")}), tiles);
  fill(*machine, inputs, std::vector(std::size_t{rows} * depth / 2, value));
  fill(*machine, weights, std::vector((sums - weights) / 4, value));
  fill(*machine, state, vertex_state);
  return machine;
}

std::unique_ptr<Machine> load_dense(std::uint32_t tiles, std::uint32_t width = columns) {
  return load("dense_matmul", tiles, small_halves,
              {inputs, weights, sums, rows / ipu::most_workers, depth / 16, width / 8});
}

// The native loop to compare with. It computes one panel of 8 output columns, as the tile's matrix unit (the
// AMP) does.
[[gnu::noinline]] void native_product(float* out, const float* in, const float* panel, std::size_t width) {
  for (std::size_t row = 0; row < rows; ++row)
    for (std::size_t k = 0; k < width; ++k) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (std::size_t unit = 0; unit < 8; ++unit)
        out[8 * row + unit] += in[width * row + k] * panel[8 * k + unit];
    }
}

void against_native(const std::string& what, Machine& machine, const std::string& entry, std::size_t panels,
                    std::size_t width, const std::string& goal) {
  constexpr int repeats = 20;
  std::vector<float> out(std::size_t{8} * rows);
  const std::vector<float> in(width * rows, 0.01F);
  const auto native = [&] {
    for (std::size_t panel = 0; panel < repeats * panels; ++panel)
      native_product(out.data(), in.data(), in.data(), width);
  };
  Statistics statistics;
  const auto ours = [&] {
    for (int repeat = 0; repeat < repeats; ++repeat) statistics = launch(machine, {}, {entry, {}, {state}});
  };
  report(what, ratio_of([&] { return cpu_seconds(ours, 1); }, [&] { return cpu_seconds(native, 1); }, 15),
         "times native", goal);
  report(what, repeats * static_cast<double>(statistics.cycles) / cpu_seconds(ours) / 1e6, "M cycles/s");
}

void against_engine(const std::string& what, Machine& machine, const Launch& start, Engine other,
                    const std::string& goal = {}) {
  Statistics statistics;
  const auto seconds = [&](Engine engine) {
    return cpu_seconds([&] { statistics = launch(machine, {.engine = engine, .jobs = 1}, start); });
  };
  report(what, ratio_of([&] { return seconds(other); }, [&] { return seconds(Engine::fast); }),
         other == Engine::step ? "times the stepper's speed" : "times the interpreter's speed", goal);
  report(what, static_cast<double>(statistics.cycles) / seconds(Engine::fast) / 1e6, "M cycles/s");
}

}  // namespace

void ipu_workers() {
  const auto image = build({bench_path("ipu/workers.S")}, {&chip_named("mk2")});
  for (const char* entry : {"sort", "calls", "copy_words", "add_singles", "paced_singles"})
    against_engine(entry, *make_machine(image), {.entry = entry, .workers = ipu::most_workers},
                   Engine::interpreter);
  against_engine("dense, halves", *load_dense(1), {"dense_matmul", {}, {state}}, Engine::interpreter);
  against_engine("activation", *load("activation", 1, small_halves, {inputs, sums, rows * depth}),
                 {"swish", {}, {state}, ipu::most_workers}, Engine::interpreter);
}

void ipu_sharing() {
  const auto image = build({bench_path("ipu/sharing.S")}, {&chip_named("mk2")});
  for (const char* entry : {"interleaved", "reading_ahead", "counter", "barrier", "ring_queue"})
    against_engine(entry, *make_machine(image), {.entry = entry, .workers = ipu::most_workers}, Engine::step,
                   "at least 1");
  // The worst cases, where running ahead gains nothing and the fast engine falls back on stepping.
  against_engine("every_slot", *make_machine(image), {.entry = "every_slot", .workers = ipu::most_workers},
                 Engine::step, "at least 1");
  against_engine("short_sum, 1,472 tiles", *make_machine(image, 1472),
                 {.entry = "short_sum", .workers = ipu::most_workers}, Engine::step, "at least 1");
}

void ipu_against_native() {
  against_native("dense, halves", *load_dense(1), "dense_matmul", depth / 16 * columns / 8, 16,
                 "at most 0.7");
  against_native("block-sparse, singles",
                 *load("block_sparse_matmul", 1, small_single,
                       {weights, positions, blocks, inputs, sums, rows / ipu::most_workers}),
                 "block_sparse_matmul", blocks, 8, "at most 1.5");
  const auto activation = load("activation", 1, small_halves, {inputs, sums, rows * depth});
  Statistics statistics;
  const double seconds =
      cpu_seconds([&] { statistics = launch(*activation, {}, {"swish", {}, {state}, ipu::most_workers}); });
  report("activation", static_cast<double>(statistics.cycles) / seconds / 1e6, "M cycles/s");
}

void ipu_scaling() {
  const Launch product{"dense_matmul", {}, {state}};
  const auto seconds = [&](Machine& machine, unsigned jobs, decltype(&cpu_seconds) clock) {
    return [&, jobs, clock] { return clock([&] { launch(machine, {.jobs = jobs}, product); }, 1); };
  };
  // A tenth of the chip's 1,472 tiles.
  const auto few = load_dense(147, 32);
  report("two host threads", ratio_of(seconds(*few, 1, wall_seconds), seconds(*few, 2, wall_seconds), 20),
         "times one", "at least 1.7");
  const double before = resident_mebibytes();
  const auto whole = load_dense(1472, 32);
  report("1,472 tiles", ratio_of(seconds(*whole, 1, cpu_seconds), seconds(*few, 1, cpu_seconds), 3),
         "times 147", "at most 13");
  report("1,472 tiles", resident_mebibytes() - before, "MiB");
}

}  // namespace tilevm::bench
