// The wafer's keys, with their values on the WSE-2 and the WSE-3. docs/validation.md compares the model with
// measurements.

#include "tilevm/isa/wse/chip.hpp"

#include <algorithm>

#include "tilevm/isa/machine_keys.hpp"
#include "tilevm/isa/wse/registers.hpp"
#include "tilevm/isa/wse/vector.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::wse {
namespace {

using Keys = KeyWriter<Chip>;

constexpr std::string_view in_manual = "Cerebras' SDK manual";
// The widths in `vector_shapes` are those of these datapaths, by generation.
constexpr std::uint8_t shipped_simd_bytes[] = {8, 16};
// WSE-2 has only the first six output queues.
constexpr std::uint32_t wse2_output_queues = 6;

std::shared_ptr<tilevm::Chip> make_blank(std::size_t position) {
  auto chip = std::make_shared<Chip>();
  chip->target = Target::wse;
  chip->generation = position == 0 ? 2 : 3;
  chip->code_space = code_space;
  chip->accuracy = "a calibrated estimate";
  return chip;
}

void add_size_keys(Keys& keys) {
  keys.from("the rate at which Cerebras' examples convert cycles");
  keys.add_clock({850});
  keys.from(in_manual);
  const KeyRange side = whole(1, 4096);
  keys.add("fabric_width", "PEs", "The wafer's width", side, {757, 762}, &Chip::fabric_width).shapes_code =
      true;
  keys.add("fabric_height", "PEs", "The wafer's height", side, {996, 1172}, &Chip::fabric_height)
      .shapes_code = true;
  keys.add("memory_bytes", "bytes", "The size of a PE's memory",
           multiples(2048, 4096, 2 * config::first,
                     "the configuration registers have the addresses above that"),
           {48 * 1024}, &Chip::memory_size)
      .shapes_code = true;
  keys.add(
      "simd_bytes", "bytes",
      "The width of the vector unit. The banks stay as they are, and so do operations of one element a cycle",
      powers_of_two(2, 128), {shipped_simd_bytes[0], shipped_simd_bytes[1]}, &Chip::simd_bytes);
  keys.add("multiply_lanes", "elements", "How many elements @fmuls and @fmacs do in a cycle",
           powers_of_two(1, 32), {1}, &Chip::multiply_lanes);
}

void add_fabric_keys(Keys& keys) {
  const KeyRange depth = whole(1, most_buffered_wavelets, "the engines' buffers hold no more");
  keys.from("Luczynski et al. for WSE-2, and users' measurements for WSE-3");
  keys.add("link.hop_cycles", "cycles", "From one router to the next", whole(1, longest_latency), {1, 2},
           &Chip::hop_cycles);
  keys.add("link.ramp_cycles", "cycles", "Between a router and its PE", whole(1, longest_latency - 1), {2, 3},
           &Chip::ramp_cycles);
  keys.from("assumed, since Cerebras has not published it");
  keys.add("link.depth", "wavelets", "How many of one colour fit between two routers", depth, {4},
           &Chip::link_depth);

  keys.from(in_manual);
  const auto add_queues = [&](const std::string& way, auto member, std::array<double, queue_count> on_wse2,
                              std::array<double, queue_count> on_wse3) {
    for (std::uint32_t queue = 0; queue < queue_count; ++queue)
      keys.add_stored_by(
          fmt::format("queues.{}{}", way, queue), "wavelets",
          fmt::format("The depth of {} queue {}", way, queue), depth,
          {on_wse2[queue] != 0 ? std::optional(on_wse2[queue]) : std::nullopt, on_wse3[queue]},
          [=](Chip& chip, double value) { (chip.*member)[queue] = static_cast<std::uint8_t>(value); });
  };
  add_queues("input", &Chip::input_depths, {6, 6, 4, 4, 2, 2, 2, 2}, {8, 8, 4, 4, 4, 4, 4, 4});
  add_queues("output", &Chip::output_depths, {2, 2, 6, 6, 2, 2, 0, 0}, {8, 8, 8, 8, 8, 8, 8, 8});
  keys.from("Cerebras' simulator");
  keys.add("queues.shallow_cycles", "cycles", "An output queue of depth 1 or 2 sends two wavelets in so many",
           whole(1, 64), {7}, &Chip::shallow_queue_cycles);
}

void add_scalar_keys(Keys& keys) {
  const auto add = [&](const std::string& name, const char* meaning, double least, Keys::Values values,
                       auto member) {
    keys.add("scalar." + name, "cycles", meaning, whole(least, 1000), std::move(values), &Chip::scalar,
             member);
  };
  keys.from("published traces of Cerebras' WSE-3 simulator. WSE-2's pipeline is a stage shorter");
  add("address_arithmetic", "Forming an indexed address, which a real PE must shift and add", 0, {4},
      &ScalarCosts::address_arithmetic);
  add("float_latency", "From a float instruction to the first that can use its result", 1, {2},
      &ScalarCosts::float_latency);
  add("store_latency", "From a store to a load of the same place", 1, {3}, &ScalarCosts::store_latency);
  add("dsr_latency", "From loading a DSR to the operation that uses it", 1, {3, 4},
      &ScalarCosts::dsr_latency);
  add("jump", "Resolving a jump, taken or not", 1, {2, 3}, &ScalarCosts::jump);
  add("landing", "Refilling the pipeline after a jump that is taken", 0, {3}, &ScalarCosts::landing);
  add("comparison", "The comparison before a branch", 0, {2}, &ScalarCosts::comparison);
  add("task_end", "A task's last instruction", 1, {1}, &ScalarCosts::task_end);
  add("task_start", "From choosing a task to its first instruction", 1, {1, 2}, &ScalarCosts::task_start);
  add("timestamp", "Reading the timestamp, which is three loads and three stores", 1, {9},
      &ScalarCosts::timestamp);
  add("descriptor_record", "Building a DSD in memory, for a field that is known only at run time", 0, {10},
      &ScalarCosts::descriptor_record);
  keys.from("Cerebras' examples");
  add("integer_division", "An integer division", 1, {50}, &ScalarCosts::integer_division);
  keys.from("fitted to whole kernels");
  add("float_division", "A float division", 1, {100}, &ScalarCosts::float_division);
  add("square_root", "A square root", 1, {60}, &ScalarCosts::square_root);
}

void add_stream_keys(Keys& keys) {
  const KeyRange cycles = whole(0, 1000);
  keys.from("fitted to Cerebras' simulator and the measured loop-back of a ramp");
  keys.add("stream.setup_cycles", "cycles", "From an operation on the fabric or a FIFO to its first element",
           whole(1, 1000), {1}, &Chip::stream_setup);
  keys.add("stream.microthread_start_cycles", "cycles", "What a microthread adds to that", cycles, {2},
           &Chip::microthread_start);
  keys.add("stream.microthread_finish_cycles", "cycles",
           "From a microthread's last element to its task's signal", cycles, {6, 0},
           &Chip::microthread_finish);
}

void add_host_keys(Keys& keys) {
  const KeyRange cycles = whole(0, 10'000'000);
  const auto add = [&](const std::string& name, const char* meaning, KeyRange range, Keys::Values values,
                       auto member) {
    keys.add("host." + name, "cycles", meaning, range, std::move(values), &Chip::copy, member);
  };
  keys.from("memcpy in Cerebras' simulator");
  keys.add("host.launch_cycles", "cycles", "From a launch by memcpy until its function starts", cycles, {300},
           &Chip::launch_command);
  add("copy_in_cycles", "Starting a copy to the wafer", cycles, {200, 1000}, &CopyCosts::command_in);
  add("copy_out_cycles", "Starting a copy to the host", cycles, {500}, &CopyCosts::command_out);
  add("channel_word_cycles", "Each word that one channel carries", real(0, 1000), {1},
      &CopyCosts::channel_word);
  add("word_out_cycles", "The least for each word that one PE sends to the host", cycles, {52, 60},
      &CopyCosts::word_out);
  add("word_out_column_cycles", "The same for each column of the copy, where a row's PEs take turns", cycles,
      {0, 40}, &CopyCosts::word_out_per_column);
}

void complete_queues(Chip& chip) {
  for (std::uint32_t queue = wse2_output_queues; chip.generation == 2 && queue < queue_count; ++queue)
    if (chip.output_depths[queue] != 0) fail({}, "{} has no output queue {}", chip.name, queue);
  // An output queue's buffer also holds the wavelet that is being made.
  const std::uint32_t deepest =
      std::max(+std::ranges::max(chip.input_depths), std::ranges::max(chip.output_depths) + 1);
  if (deepest + chip.ramp_cycles > most_buffered_wavelets)
    throw Error(Diagnostic::error({}, "a queue and its ramp would hold {} wavelets, and can hold at most {}",
                                  deepest + chip.ramp_cycles, most_buffered_wavelets)
                    .help("make the deepest queue shallower, or link.ramp_cycles less"));
  chip.deepest_queue = deepest + chip.ramp_cycles;
}

void complete(tilevm::Chip& any) {
  auto& chip = static_cast<Chip&>(any);
  complete_queues(chip);
  chip.max_cores = chip.fabric_width * chip.fabric_height;
  chip.spaces = {{"memory", 0, chip.memory_size, 0}, {"code", 0, end_of_task, 0x8000'0000}};
  static_assert(vector_shapes.size() <= std::tuple_size_v<decltype(chip.simd_widths)>);
  for (std::size_t function = 0; function < vector_shapes.size(); ++function) {
    const unsigned shipped = vector_shapes[function].widths[chip.generation - 2];
    const unsigned scaled = shipped * chip.simd_bytes / shipped_simd_bytes[chip.generation - 2];
    chip.simd_widths[function] = shipped == 1 ? 1 : std::max(scaled, 1U);
  }
  for (const VectorFunction function : {VectorFunction::fmuls, VectorFunction::fmacs})
    chip.simd_widths[static_cast<std::size_t>(function)] = chip.multiply_lanes;
}

MachineModel make_model() {
  MachineModel model{{"wse2", "wse3"}, {}, make_blank, complete};
  Keys keys(model);
  for (const auto add : {add_size_keys, add_fabric_keys, add_scalar_keys, add_stream_keys, add_host_keys})
    add(keys);
  keys.add_common_energy();
  keys.add_energy("element_pj", "One element of a vector operation", &EnergyCosts::element_pj);
  keys.add_energy("hop_pj", "A wavelet's way from one router to the next", &EnergyCosts::hop_pj);
  return model;
}

}  // namespace

const MachineModel& machine_model() {
  static const auto& model = *new MachineModel(make_model());
  return model;
}

}  // namespace tilevm::wse
