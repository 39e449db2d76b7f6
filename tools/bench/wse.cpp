// The wafer's speed on vectors, scalar code and traffic, and how it scales.

#include <cmath>

#include "bench.hpp"
#include "tilevm/emulator/wse/wafer.hpp"

namespace tilevm::bench {
namespace {

using Parameters = std::vector<std::pair<const char*, int>>;

std::shared_ptr<const Image> build_wafer(const std::string& file, const Parameters& parameters = {}) {
  BuildOptions options{&chip_named("wse2")};
  for (const auto& [name, value] : parameters) options.definitions.push_back({name, std::to_string(value)});
  return build({bench_path("wse/" + file)}, options);
}

struct TimedLaunch {
  double seconds = HUGE_VAL;
  wse::RunResult result;

  double million_a_second() const {
    return static_cast<double>(result.statistics.instructions) / seconds / 1e6;
  }
};

// The least of a few runs to the end, each on a freshly loaded wafer, so that warming up and compiling count.
TimedLaunch run(const std::shared_ptr<const Image>& image, unsigned jobs = 1,
                decltype(&cpu_seconds) clock = cpu_seconds, int repeats = 3, Engine engine = Engine::fast) {
  TimedLaunch timed;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto wafer = wse::make_wafer(image);
    if (image->programs.front().entry) wafer->call("main", {});
    const auto work = [&] {
      timed.result = wafer->run({.linger = UINT64_MAX}, {.engine = engine, .jobs = jobs});
    };
    timed.seconds = std::min(timed.seconds, clock(work, 1));
    if (timed.result.fault) throw Error(*timed.result.fault);
  }
  return timed;
}

constexpr int product_columns = 24;

// The values of product.csl's parameter `variant`.
enum ProductVariant : std::uint8_t { contiguous_singles, strided_singles, contiguous_halves, scalar_singles };

[[gnu::noinline]] void native_product(float* y, const float* matrix, const float* x, int rows) {
  for (int column = 0; column < product_columns; ++column) {
#pragma clang loop vectorize(disable)
    for (int row = 0; row < rows; ++row) y[row] += matrix[column * rows + row] * x[column];
  }
}

void against_native(const std::string& what, ProductVariant variant, int rows, const std::string& goal) {
  const int repeats = (variant == scalar_singles ? 100'000 : 1'000'000) / rows;
  const auto image =
      build_wafer("product.csl", {{"side", 2}, {"rows", rows}, {"repeats", repeats}, {"variant", variant}});
  std::vector<float> y(rows);
  const std::vector<float> matrix(y.size() * product_columns, 0.5F);
  const std::vector<float> x(product_columns, 0.001F);
  const double native = cpu_seconds([&] {
    // The wafer has 2 by 2 PEs, and each makes `repeats` products.
    for (int repeat = 0; repeat < 4 * repeats; ++repeat)
      native_product(y.data(), matrix.data(), x.data(), rows);
  });
  const TimedLaunch timed = run(image);
  report(what, timed.seconds / native, "times native", goal);
  if (variant == scalar_singles) report(what, timed.million_a_second(), "M instructions/s");
}

std::shared_ptr<const Image> build_halo(int width, int height, int steps, int depth = 32) {
  return build_wafer("halo.csl", {{"width", width}, {"height", height}, {"depth", depth}, {"steps", steps}});
}

double cycles_per_second(const TimedLaunch& timed, int pes) {
  return static_cast<double>(timed.result.statistics.cycles) * pes / timed.seconds / 1e6;
}

double hops_per_second(const TimedLaunch& timed) {
  return static_cast<double>(timed.result.hops) / timed.seconds / 1e6;
}

void report_threads(const std::string& what, const std::shared_ptr<const Image>& image, int turns) {
  const auto seconds = [&](unsigned jobs) {
    return [&, jobs] { return run(image, jobs, wall_seconds, 1).seconds; };
  };
  report(what, ratio_of(seconds(1), seconds(2), turns), "times one thread", "at least 1.7");
}

}  // namespace

void wse_against_native() {
  against_native("@fmacs, 256 long", contiguous_singles, 256, "at most 3");
  against_native("@fmacs, 32 long", contiguous_singles, 32, "");
  against_native("@fmacs, 256 long with a stride", strided_singles, 256, "at most 3");
  against_native("@fmach, 256 long", contiguous_halves, 256, "at most 3");
  against_native("scalar CSL", scalar_singles, 256, "");
}

void wse_scalar_code() {
  int variant = 0;
  for (const char* what : {"insertion sort", "stencil, singles", "arithmetic on halves", "@fadds, 8 long"}) {
    const auto image = build_wafer("scalar.csl", {{"variant", variant++}});
    const TimedLaunch native = run(image);
    report(what, run(image, 1, cpu_seconds, 3, Engine::interpreter).seconds / native.seconds,
           "times the interpreter");
    report(what, native.million_a_second(), "M instructions/s");
  }
}

void wse_fabric() {
  const TimedLaunch rows = run(build_wafer("rows.s"));
  report("20,000 wavelets along each of 32 rows of 64 PEs", hops_per_second(rows), "M hops/s");
  const TimedLaunch halo = run(build_halo(32, 32, 40));
  report("halo exchange, 32 deep", hops_per_second(halo), "M hops/s");
  report("halo exchange, 32 deep", cycles_per_second(halo, 32 * 32), "M busy PE-cycles/s");
  report("halo exchange, 32 deep, 4 steps on 128 by 128 PEs", hops_per_second(run(build_halo(128, 128, 4))),
         "M hops/s");
  const TimedLaunch deep = run(build_halo(32, 32, 4, 1000));
  report("halo exchange, 1,000 deep", hops_per_second(deep), "M hops/s");
  report("halo exchange, 1,000 deep", cycles_per_second(deep, 32 * 32), "M busy PE-cycles/s");
  const TimedLaunch sums = run(build_wafer("all_reduce.csl", {{"side", 32}, {"length", 16}, {"steps", 20}}));
  report("all-reduce, 16 long", hops_per_second(sums), "M hops/s");
  const TimedLaunch tasks =
      run(build_wafer("task_product.csl", {{"side", 32}, {"rows", 8}, {"elements", 1500}}));
  report("a task for each wavelet", hops_per_second(tasks), "M hops/s");
  const TimedLaunch product =
      run(build_wafer("product.csl", {{"side", 8}, {"rows", 256}, {"repeats", 200}, {"variant", 0}}));
  report("matrix products", cycles_per_second(product, 8 * 8), "M busy PE-cycles/s");
}

void wse_scaling() {
  report_threads("matrix products, two threads",
                 build_wafer("product.csl", {{"side", 8}, {"rows", 256}, {"repeats", 2000}, {"variant", 0}}),
                 15);
  const auto small = build_halo(64, 64, 4);
  const auto large = build_halo(160, 256, 4);
  report_threads("halo exchange, two threads", large, 3);
  // The small wafer runs ten times, so that both sides take about as long and meet as much of the host's
  // noise.
  const auto mean_seconds = [](const auto& image, int runs) {
    return [&, runs] {
      double sum = 0;
      for (int count = 0; count < runs; ++count) sum += run(image, 1, cpu_seconds, 1).seconds;
      return sum / runs;
    };
  };
  report("40,960 PEs against 4,096", ratio_of(mean_seconds(large, 1), mean_seconds(small, 10), 3),
         "times the time", "at most 12");
}

void wse_whole_wafer() {
  std::shared_ptr<const Image> image;
  report("compiling", cpu_seconds([&] { image = build_halo(750, 994, 1); }, 1), "CPU s");
  std::unique_ptr<wse::Wafer> wafer;
  report("loading", cpu_seconds([&] { wafer = wse::make_wafer(image); }, 1), "CPU s");
  report("one step", cpu_seconds([&] { launch(*wafer); }, 1), "CPU s");
  report("memory", resident_mebibytes() / 1024, "GiB", "under 12");
}

}  // namespace tilevm::bench
