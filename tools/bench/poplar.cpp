// What a Poplar host costs: a small one from its start to its end, a stencil on a whole IPU, and the graph
// compiler as graphs grow.

#include <sys/resource.h>

#include <poplar/Engine.hpp>

#include "bench.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm::bench {
namespace {

// Runs the host of kernels/ipu/heat.
void run_heat(const TemporaryFolder& cache, const std::string& options,
              const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"env", "XDG_CACHE_HOME=" + cache.path(), "TILEVM_OPTIONS=" + options,
                                   installation_prefix() + "/bench/heat"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const ProcessResult result = run_process(command, shared_path("kernels/ipu/heat"));
  if (result.status != 0) throw Error(result.out + result.err);
}

// The vertices are for rows of a strip, on few tiles, so that each tile has very many.
double seconds_to_compile(std::size_t vertices) {
  constexpr std::size_t tiles = 64;
  poplar::Graph graph(poplar::Target::createIPUTarget(1, tiles, "ipu2"));
  graph.addCodelets(shared_path("kernels/ipu/heat/codelets.cpp"));
  return cpu_seconds(
      [&] {
        const poplar::Tensor from = graph.addVariable(poplar::FLOAT, {vertices + 2, 4});
        const poplar::Tensor to = graph.addVariable(poplar::FLOAT, {vertices, 2});
        const poplar::ComputeSet set = graph.addComputeSet();
        for (std::size_t row = 0; row < vertices; ++row) {
          const std::size_t tile = row * tiles / vertices;
          graph.setTileMapping(from.slice(row, row + 3), tile);
          graph.setTileMapping(to[row], tile);
          graph.setTileMapping(
              graph.addVertex(set, "Diffuse",
                              {{"in", from.slice(row, row + 3)}, {"out", to.slice(row, row + 1)}}),
              tile);
        }
        poplar::compileGraph(graph, {poplar::program::Execute(set)});
      },
      1);
}

}  // namespace

void poplar_small_host() {
  const TemporaryFolder cache;
  const auto run = [&] { run_heat(cache, "", {}); };
  report("the kernel ipu/heat, with its codelets compiled", cpu_seconds(run, 1), "s", "under 3");
  report("  with its codelets in the cache", cpu_seconds(run), "s");
}

void poplar_scaling() {
  // What any graph costs. The first one also pays for starting the library.
  const double least = std::min({seconds_to_compile(1), seconds_to_compile(1), seconds_to_compile(1)});
  report("building and compiling 100,000 vertices, against 10,000",
         ratio_of([&] { return seconds_to_compile(100'000) - least; },
                  [&] { return seconds_to_compile(10'000) - least; }, 3),
         "times", "at most 13");

  const TemporaryFolder cache;
  const auto seconds_with = [&](const char* options) {
    return [&cache, options] {
      return wall_seconds([&] { run_heat(cache, options, {"32", "46", "48", "100"}); }, 1);
    };
  };
  report("a stencil on 1,472 tiles, two host threads against one",
         ratio_of(seconds_with("--jobs 1"), seconds_with("--jobs 2"), 2), "times as fast", "at least 1.7");
}

void poplar_whole_ipu() {
  const TemporaryFolder cache;
  report("two steps of 35 million cells",
         cpu_seconds([&] { run_heat(cache, "", {"32", "46", "154", "2"}); }, 1), "s");
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  report("  the most memory, with the host's own four copies", static_cast<double>(usage.ru_maxrss) / 1024,
         "MiB", "under 2,048");
}

}  // namespace tilevm::bench
