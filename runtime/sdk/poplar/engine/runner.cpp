// Carries out the steps of a control program. All tiles finish a step before any begins the next.

#include <cstdio>
#include <cstring>

#include "tilevm/runtime/sdk/poplar/engine/engine_state.hpp"
#include "tilevm/runtime/sdk/poplar/engine/session.hpp"
#include "tilevm/runtime/sdk/poplar/engine/tensor_text.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {
namespace {

class ProgramRunner {
  using Kind = ProgramNode::Kind;

 public:
  explicit ProgramRunner(EngineState& engine) : engine_(engine), tiles_(engine.loaded_tiles()) {}

  void run(const GraphStep& step) {
    const ProgramNode& node = *step.node;
    switch (node.kind) {
      case Kind::sequence:
      case Kind::call:
        for (const GraphStep* child : step.children)
          if (!engine_.must_stop) run(*child);
        return;
      case Kind::repeat:
        for (std::uint64_t turn = 0; turn < node.number && !engine_.must_stop; ++turn) run(*step.children[0]);
        return;
      case Kind::loop:
        while (!engine_.must_stop && goes_on(step)) run(*step.children[1]);
        return;
      case Kind::choice: {
        const auto found = node.cases.find(read_condition(step));
        return run(*step.children[found != node.cases.end() ? found->second : 0]);
      }
      case Kind::execute: return execute(step);
      case Kind::copy: step.reads.empty() ? tiles_.copy(step.copy) : write(step, read(step).data()); break;
      case Kind::write_undefined:
      case Kind::sync: break;
      case Kind::stream: copy_stream(step); break;
      case Kind::remote_buffer: copy_remote_rows(step); break;
      case Kind::host_function: call_host(step); break;
      case Kind::print: print(step); break;
      case Kind::abort:
        refuse<poplar::application_runtime_error>("the program has aborted{}{}",
                                                  node.text.empty() ? "" : ": ", node.text);
      case Kind::count_cycles: count_cycles(step); break;
      case Kind::seeds: move_seeds(step); break;
      case Kind::float_modes: change_float_modes(step); break;
    }
    finish(step);
  }

 private:
  // Pairs of words are for the tensors of the cycle counter.
  template <class Element = std::uint8_t>
  std::vector<Element> read(const GraphStep& step, std::size_t index = 0) const {
    std::vector<Element> elements(step.reads[index].bytes / sizeof(Element));
    tiles_.read(step.reads[index], elements.data());
    return elements;
  }

  void write(const GraphStep& step, const void* data, std::size_t index = 0) const {
    tiles_.write(step.writes[index], data);
  }

  Array read_numbers(const GraphStep& step, std::size_t index) const {
    return {element_of(step.node->reads[index].elementType()), read(step, index)};
  }

  std::int64_t read_condition(const GraphStep& step) {
    const std::int64_t value = read_numbers(step, 0)[0].integer;
    finish(step);
    return value;
  }

  bool goes_on(const GraphStep& loop) {
    run(*loop.children[0]);
    if (!loop.reads.empty())
      return !engine_.must_stop && (read_condition(loop) != 0) == (loop.node->number != 0);
    // A turn must take some time, or --max-cycles could never end the loop.
    advance(1);
    return true;
  }

  void execute(const GraphStep& step) {
    const CompiledSet& set = engine_.graph->sets.at(step.node->number);
    tiles_.copy(set.before);
    tiles_.copy(set.preserved);
    advance(set.before_cycles);
    const Cycle cycles = tiles_.run_vertices(set, engine_.cycle, engine_.print);
    pass_time(cycles);
    tiles_.copy(set.after);
    if (!step.writes.empty()) {
      const std::uint64_t status = tiles_.have_all_returned_true(set) ? 1 : 0;
      write(step, &status);
    }
    count(step, {.compute_cycles = cycles,
                 .exchange_cycles = set.before_cycles + set.after_cycles,
                 .bytes_moved = set.before.bytes + set.after.bytes});
    advance(set.after_cycles);
  }

  void copy_stream(const GraphStep& step) {
    engine_.connections.transfer(step.node->text, [&](void* data) {
      step.reads.empty() ? write(step, data) : tiles_.read(step.reads[0], data);
    });
  }

  void copy_remote_rows(const GraphStep& step) {
    const Array rows =
        step.node->number != 0 ? read_numbers(step, step.reads.size() - 1) : Array{{}, Bytes(sizeof(int))};
    const bool to_device = !step.writes.empty();
    Bytes data = to_device ? Bytes(step.writes[0].bytes) : read(step);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const std::span<std::uint8_t> row =
          engine_.connections.remote_row(step.node->text, rows[index].integer);
      const std::span<std::uint8_t> own = std::span(data).subspan(index * row.size(), row.size());
      std::ranges::copy(to_device ? row : own, (to_device ? own : row).begin());
    }
    if (to_device) write(step, data.data());
  }

  void call_host(const GraphStep& step) {
    std::deque<Bytes> buffers;
    std::vector<const void*> inputs;
    std::vector<void*> outputs;
    for (std::size_t index = 0; index < step.reads.size(); ++index)
      inputs.push_back(buffers.emplace_back(read(step, index)).data());
    for (const Exchange& output : step.writes) outputs.push_back(buffers.emplace_back(output.bytes).data());
    engine_.connections.function(step.node->number)(inputs, outputs);
    for (std::size_t index = 0; index < outputs.size(); ++index) write(step, outputs[index], index);
  }

  void print(const GraphStep& step) const {
    const ProgramNode& node = *step.node;
    poplar::Type type = node.reads[0].elementType();
    Bytes elements = read(step);
    if (type.requiresMetadata()) {
      std::vector<float> numbers(elements.size());
      convertFromDeviceType(type, poplar::QuarterMetadata(read(step, 1)[0]), elements.data(), numbers);
      type = poplar::FLOAT;
      elements = to_device(type, numbers.data(), poplar::TypeTraits::make<float>(), numbers.size());
    }
    const std::string text =
        tensor_text(node.text, type, node.reads[0].shape(), std::move(elements), node.format);
    if (engine_.print_tensor) return engine_.print_tensor(text);
    // Both streams often go to one file, where the host's own lines should come first.
    std::fflush(stdout);
    std::fputs(text.c_str(), stderr);
  }

  void count_cycles(const GraphStep& step) const {
    const Cycle cycles = engine_.cycle - (step.reads.empty() ? 0 : read<Cycle>(step)[0]);
    write(step, &cycles);
  }

  void move_seeds(const GraphStep& step) const {
    const bool is_saving = step.reads.empty();
    std::vector<std::uint32_t> words =
        is_saving ? std::vector<std::uint32_t>(step.writes[0].bytes / sizeof(std::uint32_t))
                  : read<std::uint32_t>(step);
    const std::vector<std::uint32_t>& tiles = step.node->tiles;
    tiles_.change_controls(tiles, [&](std::size_t index, TileControls& controls) {
      const std::size_t count = words.size() / tiles.size();
      void* const own = &words[index * count];
      void* const seeds = controls.seeds.data();
      std::memcpy(is_saving ? own : seeds, is_saving ? seeds : own, count * sizeof(Word));
    });
    if (is_saving) write(step, words.data());
  }

  void change_float_modes(const GraphStep& step) const {
    const ProgramNode& node = *step.node;
    const std::uint32_t all_modes = engine_.graph->target.makeFpIctlValue(true, true, true, true, true);
    std::vector<std::uint32_t> words =
        step.reads.empty() ? std::vector<std::uint32_t>(node.tiles.size()) : read<std::uint32_t>(step);
    tiles_.change_controls(node.tiles, [&](std::size_t index, TileControls& controls) {
      std::uint32_t& modes = controls.float_modes;
      words[index] = std::exchange(
          modes, step.reads.empty() ? (modes & node.kept_bits) | node.number : words[index] & all_modes);
    });
    if (!step.writes.empty()) write(step, words.data());
  }

  // For a step whose cycles were known when it was compiled.
  void finish(const GraphStep& step) {
    std::uint64_t bytes = step.copy.bytes;
    for (const auto* exchanges : {&step.reads, &step.writes})
      for (const Exchange& exchange : *exchanges) bytes += step.node->kind == Kind::copy ? 0 : exchange.bytes;
    count(step,
          {.exchange_cycles = step.exchange_cycles, .host_cycles = step.host_cycles, .bytes_moved = bytes});
    advance(step.exchange_cycles + step.host_cycles);
  }

  void count(const GraphStep& step, const StepRecord& run) const {
    for (GraphRecord* graph :
         {engine_.is_profiling ? &engine_.profile : nullptr, engine_.session_record.get()}) {
      if (graph == nullptr || !step.record) continue;
      StepRecord& sum = graph->steps[*step.record];
      ++sum.runs;
      for (const auto figure : {&StepRecord::compute_cycles, &StepRecord::exchange_cycles,
                                &StepRecord::host_cycles, &StepRecord::bytes_moved})
        sum.*figure += run.*figure;
    }
  }

  void pass_time(Cycle cycles) {
    engine_.cycle += cycles;
    device_time_.add(static_cast<double>(cycles) / engine_.graph->target.getTileClockFrequency());
  }

  // For the cycles between launches, which the Session does not count by itself.
  void advance(Cycle cycles) {
    if (cycles == 0) return;
    pass_time(cycles);
    const auto held = Session::instance().lock();
    Monitor& monitor = Session::instance().monitor();
    monitor.record_cycles(engine_.graph->target.chip(), cycles);
    if (monitor.run_record().cycles > monitor.options().max_cycles)
      refuse<poplar::application_runtime_error>(
          "the run did not finish within {} cycles: if the program is not in an endless loop, raise "
          "--max-cycles",
          monitor.options().max_cycles);
  }

  EngineState& engine_;
  DeviceTiles& tiles_;
  DeviceTime device_time_;
};

}  // namespace

void run_program(EngineState& engine, const GraphStep& program) { ProgramRunner(engine).run(program); }

}  // namespace tilevm::ipu::sdk
