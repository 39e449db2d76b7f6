// The DPU's fast engine against QEMU and the stepper, and how it scales.

#include "tilevm/emulator/dpu/dpu.hpp"

#include <cmath>

#include "bench.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm::bench {
namespace {

constexpr int usual_tasklets = 16;

std::shared_ptr<const Image> build_kernel(const std::string& name, int rounds,
                                          int tasklets = usual_tasklets) {
  return build({bench_path("dpu/" + name + ".c")}, {.chip = &chip_named("v1A"),
                                                    .definitions = {{"NR_TASKLETS", std::to_string(tasklets)},
                                                                    {"ROUNDS", std::to_string(rounds)}},
                                                    .c_flags = {"-O2"}});
}

struct Timed {
  double seconds = 0;
  Statistics statistics;
  std::string checksums;

  double million_a_second() const { return static_cast<double>(statistics.instructions) / seconds / 1e6; }
};

// Includes loading, and compiling to native code.
Timed time_on_dpu(const std::shared_ptr<const Image>& image, Engine engine = Engine::fast) {
  Timed timed;
  timed.seconds = cpu_seconds([&] {
    dpu::Dpu dpu(dpu::as_dpu(*image->chip), 0);
    dpu.load(dpu::make_executable(image));
    timed.statistics = launch(*dpu::make_machine({&dpu}), {engine});
    const Symbol* checksums = image->programs[0].find_symbol("checksums");
    timed.checksums = text_of(dpu.wram().subspan(checksums->address, checksums->size));
  });
  return timed;
}

std::string output_of(const std::vector<std::string>& command) {
  const ProcessResult result = run_process(command);
  if (result.status != 0)
    fail({}, "{} failed with status {}\n{}", command.front(), result.status, result.err);
  return result.out;
}

Timed time_on_qemu(const std::string& name, int rounds) {
  const TemporaryFolder folder;
  output_of({installation_prefix() + "/bin/clang", "--target=riscv32-unknown-elf", "-march=rv32im",
             "-mno-relax", "-O2", "-ffreestanding", "-nostdlib", "-fuse-ld=lld",
             fmt::format("-DNR_TASKLETS={}", usual_tasklets), fmt::format("-DROUNDS={}", rounds),
             bench_path("dpu/" + name + ".c"), "-o", folder / name});
  Timed timed;
  timed.seconds = cpu_seconds([&] { timed.checksums = output_of({"qemu-riscv32", folder / name}); });
  return timed;
}

}  // namespace

void dpu_against_qemu() {
  const struct {
    std::string name;
    std::string description;
    int rounds;
  } kernels[] = {{"branchy", "branchy, with DMA", 1500},
                 {"memory", "memory-heavy", 8000},
                 {"calls", "call-heavy", 400},
                 {"transfers", "a DMA every hundred instructions", 300'000},
                 {"locks", "a contended lock every fifty instructions", 400'000}};
  double product = 1;
  for (const auto& [name, description, rounds] : kernels) {
    const auto image = build_kernel(name, rounds);
    const Timed ours = time_on_dpu(image);
    const Timed qemu = time_on_qemu(name, rounds);
    if (ours.checksums != qemu.checksums) fail({}, "{}: tilevm and QEMU disagree about the result", name);
    report(fmt::format("{} ({:.0f} M instructions/s)", description, ours.million_a_second()),
           ours.seconds / qemu.seconds, "times QEMU's time", "at most 2.5");
    product *= ours.seconds / qemu.seconds;
    if (name != kernels[0].name) continue;
    report("  without native code", time_on_dpu(image, Engine::interpreter).seconds / qemu.seconds,
           "times QEMU's time", "at most 6");
    report("  on the stepper", time_on_dpu(build_kernel(name, rounds / 20), Engine::step).million_a_second(),
           "M instructions/s");
  }
  report("geometric mean", std::pow(product, 1.0 / std::size(kernels)), "times QEMU's time", "at most 1.2");
}

void dpu_sharing() {
  const struct {
    std::string name;
    std::string description;
    int rounds;
  } kernels[] = {{"flag_barrier", "a flag barrier", 5000},
                 {"ring_queue", "a ring queue", 50'000},
                 {"shared_counter", "a shared counter", 150'000}};
  for (const auto& [name, description, rounds] : kernels)
    for (const int tasklets : {2, usual_tasklets}) {
      const auto image = build_kernel(name, rounds * usual_tasklets / tasklets, tasklets);
      const Timed ours = time_on_dpu(image);
      const Timed stepped = time_on_dpu(image, Engine::step);
      if (ours.checksums != stepped.checksums || ours.statistics != stepped.statistics)
        fail({}, "{}: the fast engine and the stepper disagree", name);
      report(fmt::format("{} on {} tasklets ({:.0f} M instructions/s)", description, tasklets,
                         ours.million_a_second()),
             ours.seconds / stepped.seconds, "times the stepper's time", "at most 1");
    }
}

void dpu_arithmetic() {
  report("32-bit multiplication and division",
         time_on_dpu(build_kernel("multiply", 100'000)).million_a_second(), "M instructions/s");
  report("float and double", time_on_dpu(build_kernel("floats", 10'000)).million_a_second(),
         "M instructions/s");
}

void dpu_scaling() {
  const auto brief = build_kernel("branchy", 2);
  const double before = resident_mebibytes();
  {
    const auto machine = make_machine(brief, 2560);
    launch(*machine);
    report("2,560 DPUs that have each run a kernel", resident_mebibytes() - before, "MiB", "at most 1,024");
  }
  const auto time_of = [&](std::uint32_t dpus) {
    return [&, dpus] { return cpu_seconds([&] { launch(*make_machine(brief, dpus), {.jobs = 1}); }, 1); };
  };
  report("2,560 DPUs against 256", ratio_of(time_of(2560), time_of(256), 3), "times the time", "at most 13");
  const auto machine = make_machine(build_kernel("branchy", 20), 64);
  const auto time_with = [&](unsigned jobs) {
    return [&, jobs] { return wall_seconds([&] { launch(*machine, {.jobs = jobs}); }, 1); };
  };
  report("64 DPUs on two host threads against one", ratio_of(time_with(1), time_with(2), 20),
         "times the speed", "at least 1.7");
}

}  // namespace tilevm::bench
