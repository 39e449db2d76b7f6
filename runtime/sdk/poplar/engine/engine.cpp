// Engine's methods, and compileGraph.

#include <poplar/Engine.hpp>

#include "tilevm/runtime/sdk/poplar/compiler/exchange_cost.hpp"
#include "tilevm/runtime/sdk/poplar/engine/engine_state.hpp"
#include "tilevm/runtime/sdk/poplar/engine/session.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/quarters.hpp"

namespace tilevm::ipu::sdk {
namespace {

// Checks the host's buffer, counts the time, and then calls `copy` with the moves.
void copy_tensor(EngineState& engine, const std::map<std::string, Exchange>& handles, std::string_view kind,
                 const std::string& handle, const void* begin, const void* end, auto copy) {
  const Exchange& exchange = find_handle(handles, kind, handle);
  const auto needed = static_cast<std::ptrdiff_t>(exchange.bytes);
  const std::ptrdiff_t size = begin == nullptr ? 0
                              : end != nullptr
                                  ? static_cast<const char*>(end) - static_cast<const char*>(begin)
                                  : needed;
  if (size < needed)
    refuse<poplar::stream_connection_error>("the {} '{}' moves {} bytes, but its buffer has {}", kind, handle,
                                            needed, size);
  const double seconds = host_transfer_seconds(exchange.bytes, engine.graph->target);
  DeviceTime time;
  time.add(seconds);
  reporting_as<poplar::runtime_error>([&] { copy(engine.loaded_tiles(), exchange); });
  const auto held = Session::instance().lock();
  Session::instance().monitor().record_transfer(seconds);
}

void require_first_replica(unsigned replica) {
  if (replica != 0) poplar::throwNotImplemented("replication");
}

void show_hazards(const CompiledGraph& graph) {
  constexpr std::size_t most_shown = 5;
  for (const std::string& hazard : std::span(graph.hazards).first(std::min(graph.hazards.size(), most_shown)))
    warn(Diagnostic::warning({}, "{} [race]", hazard)
             .help("here it reads the values from before the compute set, but on the chip it may not"));
}

}  // namespace

DeviceTiles& EngineState::loaded_tiles() {
  if (!tiles) refuse<poplar::application_runtime_error>("the Engine has not been loaded: call load first");
  return *tiles;
}

}  // namespace tilevm::ipu::sdk

namespace poplar {

Executable compileGraph(const Graph& graph, ArrayRef<program::Program> programs, const OptionFlags& options,
                        ProgressFunc progress, const DebugContext&) {
  const tilevm::RunOptions& run_options = core::Session::instance().monitor().options();
  const core::EngineSettings settings = core::settings_from(options, graph.getTarget());
  if (progress) progress(0, 1);
  Executable executable;
  executable.compiled = compile_graph(*graph.scope().state, programs, run_options.jobs);
  executable.options = options;
  if (!executable.compiled->overflow.empty() && !settings.allows_overflow)
    throw graph_memory_allocation_error(executable.compiled->overflow);
  if (run_options.check) core::show_hazards(*executable.compiled);
  if (progress) progress(1, 1);
  return executable;
}

Engine::Engine(Executable&& executable, const OptionFlags& options) {
  if (executable.compiled == nullptr) core::refuse("this Executable is empty: take one from compileGraph");
  for (const auto& [name, value] : options) executable.options.set(name, value);
  state_ = std::make_shared<core::EngineState>(
      executable.compiled, core::settings_from(executable.options, executable.compiled->target),
      executable.options);
}

core::EngineState& Engine::state() const {
  if (state_ == nullptr) core::refuse("this Engine has been moved from");
  return *state_;
}

void Engine::prepare(const Device& device) {
  const core::CompiledGraph& graph = *state().graph;
  if (!graph.overflow.empty()) throw graph_memory_allocation_error(graph.overflow);
  const Target& has = device.getTarget();
  const Target& needs = graph.target;
  if (has.getTargetArchString() != needs.getTargetArchString() || has.getNumIPUs() < needs.getNumIPUs() ||
      has.getTilesPerIPU() < needs.getTilesPerIPU()) {
    const auto describe = [](const Target& target) {
      return fmt::format("{} {} of {} tiles", target.getNumIPUs(),
                         target.getTargetArchString().cloneAsString(), target.getTilesPerIPU());
    };
    core::refuse<application_runtime_error>("the graph was compiled for {}, but the device has {}",
                                            describe(needs), describe(has));
  }
  state().is_prepared = true;
}

void Engine::deploy() {
  core::EngineState& engine = state();
  if (!engine.is_prepared)
    core::refuse<application_runtime_error>("the Engine has no device: call prepare before deploy");
  if (engine.is_running)
    core::refuse<application_runtime_error>("an Engine cannot be loaded while it is running");
  core::reporting_as<runtime_error>([&] { engine.tiles.emplace(*engine.graph, engine.settings); });

  const auto held = core::Session::instance().lock();
  tilevm::Monitor& monitor = core::Session::instance().monitor();
  if (engine.session_record != nullptr || monitor.options().output_files().empty()) return;
  engine.session_record = std::make_shared<tilevm::GraphRecord>(engine.graph->record);
  monitor.record_graph(engine.graph->target.chip(), engine.session_record);
}

void Engine::run(unsigned program, const std::string&) {
  core::EngineState& engine = state();
  if (program >= engine.graph->programs.size())
    core::refuse<index_error>("there is no program {}: the Engine has {}", program,
                              engine.graph->programs.size());
  if (engine.is_running.exchange(true))
    core::refuse<application_runtime_error>("the Engine is already running a program");
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> running(
      &engine.is_running, [](std::atomic<bool>* flag) { *flag = false; });
  engine.must_stop = false;
  core::reporting_as<runtime_error>([&] { run_program(engine, *engine.graph->programs[program]); });
}

void Engine::stop() { state().must_stop = true; }

Executable Engine::getExecutable() const {
  Executable executable;
  executable.compiled = state().graph;
  executable.options = state().options;
  return executable;
}

Engine::TimerTimePoint Engine::getTimeStamp() const {
  return {std::chrono::steady_clock::now(), state().cycle};
}

std::string Engine::reportTiming(const TimerTimePoint& start, const TimerTimePoint& end) const {
  const auto cycles = static_cast<std::int64_t>(end.cycle - start.cycle);
  return fmt::format("{:.9f} s on the device ({} cycles), {:.6f} s on the host",
                     static_cast<double>(cycles) / state().graph->target.getTileClockFrequency(), cycles,
                     std::chrono::duration<double>(end.hostTime - start.hostTime).count());
}

void Engine::writeTensor(StringRef handle, const void* begin, const void* end) {
  core::copy_tensor(
      state(), state().graph->host_writes, "host write", handle, begin, end,
      [&](const core::DeviceTiles& tiles, const auto& exchange) { tiles.write(exchange, begin); });
}

void Engine::readTensor(StringRef handle, void* begin, void* end) {
  core::copy_tensor(
      state(), state().graph->host_reads, "host read", handle, begin, end,
      [&](const core::DeviceTiles& tiles, const auto& exchange) { tiles.read(exchange, begin); });
}

void Engine::writeTensor(StringRef handle, const QuarterMetadata& metadata, const void* begin,
                         const void* end) {
  const std::string constant = core::constant_metadata_handle(handle);
  if (state().graph->host_reads.contains(constant)) {
    QuarterMetadata own;
    core::reporting_as<runtime_error>(
        [&] { state().loaded_tiles().read(state().graph->host_reads.at(constant), &own.data()); });
    if (own != metadata)
      core::refuse<tensor_metadata_error>("the host write '{}' has the constant metadata {}, not {}",
                                          handle.cloneAsString(), own.toString(), metadata.toString());
    return writeTensor(handle, begin, end);
  }
  writeTensor(handle, begin, end);
  writeTensor(core::metadata_handle(handle), &metadata.data());
}

void Engine::readTensor(StringRef handle, QuarterMetadata& metadata, void* begin, void* end) {
  readTensor(handle, begin, end);
  readTensor(core::metadata_handle(handle), &metadata.data());
}

void Engine::connectStream(StringRef handle, void* begin, void* end) {
  state().connections.connect(handle, begin, end);
}

void Engine::connectStreamToCallback(StringRef handle, unsigned replica, StreamCallbackHandle callback) {
  core::require_first_replica(replica);
  std::unique_ptr<StreamCallback> owned = std::move(callback);
  state().connections.connect(handle, std::move(owned));
}

void Engine::connectHostFunction(StringRef handle, unsigned replica, HostCallbackHandle callback) {
  core::require_first_replica(replica);
  state().connections.connect(handle, std::move(callback));
}

std::vector<std::string> Engine::listStreams() const {
  std::vector<std::string> handles;
  for (const auto& [handle, stream] : state().graph->host.streams)
    handles.push_back(handle + (stream.type() == DataStreamType::HostToDeviceFIFO ? '+' : '-'));
  return handles;
}

void Engine::requireRow(StringRef handle, std::size_t bytes) const {
  if (const std::size_t needed = state().connections.remote_row(handle, 0).size(); bytes < needed)
    core::refuse<stream_connection_error>(
        "the remote buffer '{}' has rows of {} bytes, but the host's has {}", handle.cloneAsString(), needed,
        bytes);
}

void Engine::copyToRemoteBuffer(const void* data, StringRef handle, std::uint64_t row, unsigned replica) {
  core::require_first_replica(replica);
  const std::span<std::uint8_t> bytes = state().connections.remote_row(handle, row);
  std::copy_n(static_cast<const std::uint8_t*>(data), bytes.size(), bytes.begin());
}

void Engine::copyFromRemoteBuffer(StringRef handle, void* data, std::uint64_t row, unsigned replica) {
  core::require_first_replica(replica);
  std::ranges::copy(state().connections.remote_row(handle, row), static_cast<std::uint8_t*>(data));
}

void Engine::setPrinter(bool forTensors, std::function<void(const std::string&)> print) {
  (forTensors ? state().print_tensor : state().print) = std::move(print);
}

void Engine::setProfiling(bool isOn) { state().is_profiling = isOn; }
void Engine::resetExecutionProfile() { state().profile = state().graph->record; }

std::string Engine::getProfileSummary() const {
  const std::string& overflow = state().graph->overflow;
  return overflow.empty() ? graph_profile_text(state().profile) : overflow + '\n';
}

ProfileValue Engine::getGraphProfile() const {
  const Target& target = state().graph->target;
  ProfileValue::Vector bytes(target.getNumTiles());
  for (const tilevm::TileMemoryRecord& tile : state().profile.memory) bytes[tile.tile] = tile.total;
  using Map = ProfileValue::Map;
  return Map{{"target", Map{{"numIPUs", target.getNumIPUs()},
                            {"tilesPerIPU", target.getTilesPerIPU()},
                            {"numTiles", target.getNumTiles()},
                            {"bytesPerTile", target.getBytesPerTile()},
                            {"clockFrequency", target.getTileClockFrequency()}}},
             {"memory", Map{{"byTile", Map{{"total", bytes}}}}}};
}

ProfileValue Engine::getExecutionProfile() const {
  using Map = ProfileValue::Map;
  ProfileValue::Vector steps;
  std::uint64_t cycles = 0;
  for (const tilevm::StepRecord& step : state().profile.steps) {
    steps.emplace_back(Map{{"name", step.name},
                           {"runs", step.runs},
                           {"cycles", step.cycles()},
                           {"exchangeCycles", step.exchange_cycles}});
    cycles += step.cycles();
  }
  return Map{{"simulation", Map{{"cycles", cycles}, {"steps", steps}}}};
}

}  // namespace poplar
