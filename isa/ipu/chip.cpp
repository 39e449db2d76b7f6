// The IPU's keys, with their values on the Mk2, the Mk1, the Mk21 and the Bow.

#include "tilevm/isa/ipu/chip.hpp"

#include <bit>

#include "tilevm/isa/machine_keys.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::ipu {
namespace {

using Keys = KeyWriter<Chip>;

std::shared_ptr<tilevm::Chip> make_blank(std::size_t position) {
  constexpr Generation generations[] = {Generation::mk2, Generation::mk1, Generation::mk21, Generation::mk2};
  auto chip = std::make_shared<Chip>();
  chip->target = Target::ipu;
  chip->accuracy = "worker slots exact, supervisor estimated";
  chip->generation = generations[position];
  const bool first = chip->generation == Generation::mk1;
  chip->region0 = first ? 0x40000 : 0x4c000;
  chip->region1 = first ? 0x60000 : 0x80000;
  chip->repeat_count_mask = first ? 0xfff : 0xffff;
  chip->matrix_sets = first ? 1 : 2;
  return chip;
}

void add_size_keys(Keys& keys) {
  keys.from("the IPU-M2000, the C2 card, the C600 card and the Bow-2000");
  keys.add_clock({1330, 1600, 1500, 1850});
  keys.add("tiles", "tiles", "The tiles of one IPU", whole(1, 1 << 16), {1472, 1216, 1472, 1472},
           &Chip::max_cores);
  keys.from("Graphcore's Tile Vertex ISA");
  keys.add("workers", "workers", "The workers of a tile. Each issues once in so many cycles",
           whole(1, most_workers, "the supervisor has control registers for no more"), {6}, &Chip::workers)
      .shapes_code = true;
  const auto store_size = [](Chip& chip, double bytes) {
    chip.memory_end = chip.region0 + static_cast<std::uint32_t>(bytes);
  };
  keys.add_stored_by("memory_bytes", "bytes", "The size of a tile's memory. Region 1 takes the difference",
                     multiples(bank_bytes, bank_bytes, 1 << 20, "an address has 20 bits"),
                     {0x9c000, 0x40000, 0x9c000, 0x9c000}, store_size)
      .shapes_code = true;
}

void add_timing_keys(Keys& keys) {
  const auto add_slots = [&](const std::string& name, const char* instructions, double slots,
                             Latency latency) {
    const auto store = [latency](Chip& chip, double value) {
      chip.slots[static_cast<std::size_t>(latency)] = static_cast<std::uint8_t>(value);
    };
    keys.add_stored_by("slots." + name, "slots", std::string("How long a worker takes for ") + instructions,
                       whole(1, most_slots), {slots}, store);
  };
  keys.from("the worst cases of Tile Vertex ISA 4.1.3.1");
  add_slots("divide", "f32div and f32oox", 3, Latency::divide);
  add_slots("exponential", "f32exp and f32exp2", 3, Latency::exponential);
  add_slots("reciprocal_root", "f32oorx", 4, Latency::reciprocal_root);
  add_slots("root", "f32sqrt", 5, Latency::root);
  add_slots("sigmoid", "f32sigm and f32tanh", 5, Latency::sigmoid);
  add_slots("logarithm", "f32ln and f32log2", 6, Latency::logarithm);
  add_slots("half_function", "f16v2exp, f16v2ln, f16v2sigm and their like", 2, Latency::half_function);
  keys.from("Tile Vertex ISA 2.8.9.1");
  keys.add("slots.split_fetch", "slots", "What a jump to a bundle at 4 modulo 8 costs on top", whole(0, 3),
           {1}, &Chip::split_fetch_slots);

  keys.from("Graphcore's own cycle estimators, since the supervisor's pipeline is unpublished");
  keys.add("supervisor.result_cycles", "cycles", "From an instruction until its result can be used",
           whole(1, 24), {6}, &Chip::supervisor_result_cycles);
  keys.add("supervisor.flush_cycles", "cycles",
           "A taken branch, a write to a control register, starting workers or a sync", whole(1, 24), {6},
           &Chip::supervisor_flush_cycles);
}

// Jia et al. (arXiv 1912.03413) measured Mk1. Nothing like their figures is published for later chips, so
// those have the same.
void add_exchange_keys(Keys& keys) {
  using Timing = ExchangeTiming;
  const auto add = [&](const std::string& name, const char* unit, const char* meaning, double least,
                       double value, std::uint32_t Timing::* member) {
    keys.add("exchange." + name, unit, meaning, whole(least, 1 << 20), {value}, &Chip::exchange, member);
  };
  keys.from("Jia et al., section 4.1.2");
  add("wire_cycles", "cycles", "The wire to the nearest tile", 0, 59, &Timing::wire_cycles);
  // The wire takes 2 cycles a row, and a sync goes along it twice before the data does.
  keys.from("fitted to Jia et al., tables 4.8 and 4.11");
  add("sync_cycles", "cycles", "What else an exchange takes", 0, 46, &Timing::sync_cycles);
  add("cycles_per_row", "cycles", "More for each row of a receiver", 0, 6, &Timing::cycles_per_row);
  add("cycles_per_column", "cycles", "More for each column between a sender and a receiver", 0, 9,
      &Timing::cycles_per_column);
  add("least_cycles", "cycles", "The least that an exchange or a sync takes", 0, 150, &Timing::least_cycles);
  add("copy_cycles_per_word", "cycles", "A word that the supervisor copies within its tile", 1, 18,
      &Timing::copy_cycles_per_word);
  keys.from("fitted to Jia et al., table 4.13");
  add("scatter_cycles", "cycles", "The least latency of a tile that sends different data to different tiles",
      0, 225, &Timing::scatter_cycles);
  keys.from("Jia et al., tables 4.6 and 4.9");
  add("bytes_per_cycle", "bytes", "What a tile can send, and receive, in a cycle", 1, 4,
      &Timing::bytes_per_cycle);
  add("wide_multicast_tiles", "tiles", "Data for so many tiles moves twice as fast, on the buses of a pair",
      2, 4, &Timing::wide_multicast_tiles);
  keys.from("osmarks' ipu-stack, for Mk21");
  add("worker_copy_cycles", "cycles", "Starting the workers for a longer copy within a tile", 0, 288,
      &Timing::worker_copy_cycles);
  add("worker_copy_bytes_per_cycle", "bytes", "What they then copy in a cycle", 1, 8,
      &Timing::worker_copy_bytes_per_cycle);
}

void add_link_keys(Keys& keys) {
  using Timing = ExchangeTiming;
  const auto add = [&](const char* name, std::string_view unit, const char* meaning, double value,
                       double Timing::* member) {
    const bool is_time = unit == "ns";
    keys.add_stored_by(
        name, unit, meaning, real(is_time ? 0 : 0.001, 1e7), {value},
        [=](Chip& chip, double given) { chip.exchange.*member = is_time ? given / 1e9 : given * 1e9; });
  };
  keys.from("Jia et al., tables 4.2 and 4.6");
  add("link.latency_ns", "ns", "An exchange between two IPUs", 633, &Timing::link_seconds);
  add("link.message_ns", "ns", "The least that each message adds to that", 1.55,
      &Timing::link_seconds_per_message);
  add("link.rate_gbps", "GB/s", "The link's bandwidth in one direction", 55, &Timing::link_bytes_per_second);
  keys.from("Jia et al., tables 4.19 and 4.20");
  add("host.latency_ns", "ns", "A transfer between the host and an IPU", 8810, &Timing::host_seconds);
  add("host.rate_gbps", "GB/s", "Its bandwidth", 5.86, &Timing::host_bytes_per_second);
}

void complete(tilevm::Chip& any) {
  auto& chip = static_cast<Chip&>(any);
  const std::uint32_t bytes = chip.memory_end - chip.region0;
  constexpr std::uint32_t pair_bytes = 2 * bank_bytes;
  const std::uint32_t least = chip.region1 - chip.region0 + pair_bytes;
  // Region 1 begins halfway through a Mk2's addresses, and three quarters through a Mk1's.
  const std::uint32_t most = std::bit_ceil(chip.region1 + 1) - chip.region0;
  if (bytes < least || bytes > most || (bytes - least) % pair_bytes != 0)
    throw Error(Diagnostic::error({}, "memory_bytes cannot be {} on {}: it goes from {} to {} in steps of {}",
                                  bytes, chip.name, least, most, pair_bytes)
                    .help("region 1 is made of pairs of banks, and must end within a tile's addresses"));
  chip.spaces = {{"memory", chip.region0, bytes, 0}};
}

MachineModel make_model() {
  MachineModel model{{"mk2", "mk1", "mk21", "bow"}, {}, make_blank, complete};
  Keys keys(model);
  add_size_keys(keys);
  add_timing_keys(keys);
  add_exchange_keys(keys);
  add_link_keys(keys);
  keys.add_common_energy();
  return model;
}

}  // namespace

const MachineModel& machine_model() {
  static const auto& model = *new MachineModel(make_model());
  return model;
}

}  // namespace tilevm::ipu
