// The DPU's keys, with their values on the v1A and the v1B.

#include "tilevm/isa/dpu/chip.hpp"

#include <algorithm>

#include "tilevm/isa/machine_keys.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::dpu {
namespace {

using Keys = KeyWriter<Chip>;

std::shared_ptr<tilevm::Chip> make_blank(std::size_t position) {
  const bool is_v1b = position == 1;
  auto chip = std::make_shared<Chip>();
  chip->target = Target::dpu;
  chip->spaces = {{"WRAM", 0, 0, 0},
                  {"MRAM", 0, 0, 0x08000000},
                  {"IRAM", 0, 0, 0x80000000},
                  {"atomic memory", 0, is_v1b ? 64 : max_atomic_bits, 0xf0000000}};
  chip->code_space = iram_space;
  chip->accuracy = "instruction slots are exact; DMA times are fitted to hardware";
  chip->first_linked_atomic_bit = is_v1b ? 0 : 200;
  chip->has_second_counter = is_v1b;
  return chip;
}

void add_core_keys(Keys& keys) {
  const auto add_size = [&](const char* name, std::string_view unit, const char* meaning, KeyRange range,
                            Keys::Values values, Space space) {
    const auto store = [space](Chip& chip, double size) {
      chip.spaces[space].size = static_cast<std::uint32_t>(size);
    };
    keys.add_stored_by(name, unit, meaning, range, std::move(values), store).shapes_code = true;
  };
  keys.from("UPMEM's manual, \"DPU chip characteristics\"");
  keys.add_clock({350, 400});
  keys.add("tasklets", "tasklets", "The hardware threads of a DPU",
           whole(1, max_tasklets, "the engines have room for no more"), {24, 16}, &Chip::tasklets)
      .shapes_code = true;
  add_size("wram_bytes", "bytes", "The size of WRAM",
           multiples(1024, 1024, 4 << 20, "an instruction's offset must reach all of WRAM"), {65536, 63488},
           wram_space);
  add_size(
      "mram_bytes", "bytes", "The size of MRAM",
      multiples(1 << 16, 1 << 16, 1 << 30, "MRAM must lie below the code among a program's ELF addresses"),
      {64 << 20}, mram_space);
  add_size("iram_instructions", "instructions", "The size of IRAM",
           whole(64, 32768, "a jump has 16 bits for its target"), {4096, 3968}, iram_space);

  keys.from("Gomez-Luna et al., arXiv 2105.03814");
  keys.add("revolver_cycles", "cycles",
           "The least time between two instructions of a tasklet, which the pipeline's depth decides",
           whole(1, max_tasklets, "the engines' ring has no more seats"), {11}, &Chip::revolver_cycles);
  keys.add("dpus", "DPUs", "The size of a full server, which is the most that can be allocated",
           multiples(64, 64, 1 << 18), {2560}, &Chip::max_cores);
}

void add_dma_keys(Keys& keys) {
  const auto add = [&](const std::string& name, std::string_view unit, const char* meaning, KeyRange range,
                       double value, auto member) {
    keys.add("dma." + name, unit, meaning, range, {value}, &Chip::dma, member);
  };
  keys.from("fitted to published loops of transfers (docs/validation.md)");
  add("setup_cycles", "cycles", "How long the engine takes to begin each burst", whole(1, 100'000), 36,
      &DmaCosts::setup_cycles);
  add("burst_bytes", "bytes", "The most that one burst moves", multiples(8, 8, largest_transfer), 1024,
      &DmaCosts::burst_bytes);
  add("cycles_per_64_bytes", "cycles", "How long the engine takes to move 64 bytes", real(0, 100'000), 35,
      &DmaCosts::cycles_per_64_bytes);
  add("read_return_cycles", "cycles", "From the end of a read until its tasklet wakes", whole(0, 100'000), 24,
      &DmaCosts::read_return);
  add("write_return_cycles", "cycles", "From the end of a write until its tasklet wakes", whole(0, 100'000),
      16, &DmaCosts::write_return);
  add("overlap_bytes", "bytes", "A tasklet wakes a cycle sooner for every so many bytes of its transfer",
      whole(1, 4096), 48, &DmaCosts::overlap_bytes);
}

void add_dram_keys(Keys& keys) {
  const auto add = [&](const std::string& name, std::string_view unit, const char* meaning, KeyRange range,
                       double value, auto member) {
    keys.add("dram." + name, unit, meaning, range, {value}, &Chip::dram, member);
  };
  const auto add_timing = [&](const std::string& name, const char* meaning, double value, auto member) {
    add(name, "DRAM cycles", meaning, whole(0, 1'000'000), value, member);
  };
  keys.from("tilevm's choice");
  add("enabled", "", "Whether the keys of this table time transfers, in place of the first three of [dma]",
      true_or_false, 0, &DramTimings::is_enabled);
  keys.from("inferred: published loops within one row are no faster than loops over two");
  add("open_page", "", "Whether a row stays open after a transfer", true_or_false, 0,
      &DramTimings::keeps_row_open);
  keys.from("fitted to published loops of transfers (docs/validation.md)");
  add("setup_cycles", "cycles", "How long the engine takes before it turns to the DRAM", whole(1, 100'000),
      26, &DramTimings::setup_cycles);
  keys.from("2 bytes in each of the DPU's cycles, from Gomez-Luna et al., arXiv 2105.03814");
  keys.add("dram.rate_mbps", "MB/s", "The rate between an open row and WRAM", real(1, 1e7), {700, 800},
           &Chip::dram, &DramTimings::megabytes_per_second);
  keys.from("uPIMulator's settings");
  add("row_bytes", "bytes", "The size of a row", powers_of_two(8, 1 << 20), 1024, &DramTimings::row_bytes);
  keys.from("DDR4-2400R with chips of 4 Gb, as Ramulator lists it");
  add("clock_mhz", "MHz", "The DRAM's clock", real(1, 100'000), 1200, &DramTimings::clock_mhz);
  add_timing("t_rcd", "From opening a row to a read or a write", 16, &DramTimings::t_rcd);
  add_timing("t_cl", "From a read to its data", 16, &DramTimings::t_cl);
  add_timing("t_cwl", "From a write to its data", 12, &DramTimings::t_cwl);
  add_timing("t_wr", "From the end of a write until its row may close", 18, &DramTimings::t_wr);
  add_timing("t_ras", "From opening a row until it may close", 39, &DramTimings::t_ras);
  add_timing("t_rp", "From closing a row until another may open", 16, &DramTimings::t_rp);
  add_timing("t_rfc", "How long a refresh takes", 312, &DramTimings::t_rfc);
  add_timing("t_refi", "From one refresh to the next, or 0 for none", 9360, &DramTimings::t_refi);
}

void add_host_keys(Keys& keys) {
  const auto add_time = [&](const std::string& name, const char* meaning, double value, auto member) {
    keys.add("host." + name, "microseconds", meaning, real(0, 1e6), {value}, &Chip::host, member);
  };
  const auto add_rate = [&](const std::string& name, const std::string& way, double value, auto member) {
    keys.add("host." + name, "GB/s", "The rate " + way + " for a rank of 64. Other sizes scale with it",
             real(0.001, 1e6), {value}, &Chip::host, member);
  };
  keys.from("fitted to published kernel and transfer times (docs/validation.md)");
  add_time("launch_us", "Starting the DPUs and noticing that they have stopped", 45,
           &HostLinkCosts::launch_us);
  add_time("switch_us", "Switching a rank's MRAM between the host and the DPUs", 77,
           &HostLinkCosts::switch_us);
  add_time("mram_call_us", "A copy to or from MRAM, without its bytes", 58, &HostLinkCosts::mram_call_us);
  add_time("wram_word_us", "A word to or from the WRAM of up to 8 DPUs", 2.3, &HostLinkCosts::wram_word_us);
  add_rate("to_mram_gbps", "to MRAM", 4, &HostLinkCosts::to_mram_gbps);
  add_rate("broadcast_gbps", "of a broadcast", 11, &HostLinkCosts::broadcast_gbps);
  add_rate("from_mram_gbps", "from MRAM", 1.35, &HostLinkCosts::from_mram_gbps);
}

void add_energy_keys(Keys& keys) {
  keys.from("13.92 W for a DIMM of 128 DPUs at 350 MHz, from Li et al., \"PIM-DL\", ASPLOS 2024");
  keys.add_common_energy({13'920.0 / 128, std::nullopt});
  keys.add_energy("transfer_pj", "One DMA, without its bytes", &EnergyCosts::transfer_pj);
  keys.add_energy("transferred_byte_pj", "A byte that a DMA moves", &EnergyCosts::transferred_byte_pj);
  keys.add_energy("activation_pj", "Opening and closing a row of the DRAM model",
                  &EnergyCosts::activation_pj);
}

// A change to the model that is switched off would silently do nothing.
void refuse_idle_changes(const Chip& chip) {
  for (const Change& change : chip.changes) {
    const std::string& key = change.key;
    const bool is_of_dram = key.starts_with("dram.") || key == "energy.activation_pj";
    const bool is_replaced =
        key == "dma.setup_cycles" || key == "dma.burst_bytes" || key == "dma.cycles_per_64_bytes";
    if (is_of_dram && !chip.dram.is_enabled)
      throw Error(Diagnostic::error({}, "{} has no effect without the DRAM model", key)
                      .help("add --machine dram.enabled=true"));
    if (is_replaced && chip.dram.is_enabled)
      throw Error(Diagnostic::error({}, "{} has no effect with the DRAM model", key)
                      .help("change dram.setup_cycles or dram.rate_mbps"));
  }
}

void complete(tilevm::Chip& any) {
  auto& chip = static_cast<Chip&>(any);
  refuse_idle_changes(chip);
  if (const DramTimings& dram = chip.dram; dram.t_refi != 0 && dram.t_refi <= dram.t_rfc)
    fail({}, "the DRAM would do nothing but refresh: dram.t_refi ({}) must be above dram.t_rfc ({})",
         dram.t_refi, dram.t_rfc);
  const DmaCosts& dma = chip.dma;
  for (std::uint32_t bytes = dma_granule; bytes <= largest_transfer; bytes += dma_granule) {
    const std::uint32_t bursts = 1 + (bytes - 1) / dma.burst_bytes;
    // The time for the bytes is rounded to the nearest cycle.
    const auto moving = static_cast<std::uint32_t>((bytes * dma.cycles_per_64_bytes + 32) / 64);
    chip.transfers[bytes / dma_granule] = {bursts * dma.setup_cycles + moving, bytes / dma.overlap_bytes};
  }
}

MachineModel make_model() {
  MachineModel model{{"v1A", "v1B"}, {}, make_blank, complete};
  Keys keys(model);
  for (const auto add : {add_core_keys, add_dma_keys, add_dram_keys, add_host_keys, add_energy_keys})
    add(keys);
  return model;
}

}  // namespace

const MachineModel& machine_model() {
  static const auto& model = *new MachineModel(make_model());
  return model;
}

}  // namespace tilevm::dpu
