#pragma once

// Compiles a graph, and runs its programs on emulated tiles. TILEVM_OPTIONS observes and steers every run.

#include <chrono>
#include <iostream>
#include <poplar/Executable.hpp>
#include <poplar/Graph.hpp>
#include <poplar/HostFunctionCallback.hpp>
#include <poplar/RuntimeOptions.hpp>
#include <poplar/StreamCallback.hpp>

namespace pva {
struct Report;
}

namespace poplar {

// Is told how many of how many steps a compilation has done.
using ProgressFunc = std::function<void(int, int)>;

Executable compileGraph(const Graph& graph, ArrayRef<program::Program> programs,
                        const OptionFlags& options = {}, ProgressFunc progress = ProgressFunc(),
                        const DebugContext& context = {});

class Engine {
 public:
  using ProgressFunc = poplar::ProgressFunc;

  Engine(Executable&& executable, const OptionFlags& options = {});
  Engine(const Executable& executable, const OptionFlags& options = {})
      : Engine(Executable(executable), options) {}
  Engine(const std::shared_ptr<Executable>& executable, const OptionFlags& options = {})
      : Engine(*executable, options) {}
  Engine(const Graph& graph, ArrayRef<program::Program> programs, const OptionFlags& options = {},
         ProgressFunc progress = ProgressFunc(), const DebugContext& context = {})
      : Engine(compileGraph(graph, programs, options, progress, context)) {}
  Engine(const Graph& graph, const program::Program& program, const OptionFlags& options = {},
         ProgressFunc progress = ProgressFunc(), const DebugContext& context = {})
      : Engine(compileGraph(graph, {program}, options, progress, context)) {}
  Engine(const Graph& graph, std::initializer_list<program::Program> programs,
         const OptionFlags& options = {}, ProgressFunc progress = ProgressFunc(),
         const DebugContext& context = {})
      : Engine(compileGraph(graph, programs, options, progress, context)) {}
  Engine(Engine&&) = default;
  Engine& operator=(Engine&&) = default;

  // Loading gives every variable its initial value, or zero.
  void prepare(const Device& device);
  void prepare(const Device& device, const RuntimeOptions&) { prepare(device); }
  void deploy();
  void load(const Device& device) {
    prepare(device);
    deploy();
  }
  // A fault on a tile throws application_runtime_error, with the line, the tile and the compute set.
  void run(unsigned program = 0, const std::string& debugName = "");
  void run(unsigned program, const std::string& debugName, const RuntimeOptions&) { run(program, debugName); }
  void loadAndRun(const Device& device, unsigned program = 0) {
    load(device);
    run(program);
  }
  // Ends the present run after its present step. A callback or another thread may call this.
  void stop();

  // The same as Executable::serialize.
  void serializeExecutable(std::ostream& out) const { getExecutable().serialize(out); }
  OptionFlags getEngineOptions() const { return getExecutable().options; }

  // A moment by the host's clock and by the tiles' cycle counter, which counts only while a program runs.
  struct TimerTimePoint {
    std::chrono::steady_clock::time_point hostTime;
    std::uint64_t cycle;
  };
  TimerTimePoint getTimeStamp() const;
  // A line of text with the time between two moments, on the device and on the host.
  std::string reportTiming(const TimerTimePoint& start, const TimerTimePoint& end) const;

  // Tensors that the graph has given a handle. Data is in the device's format, and is not converted.

  void writeTensor(StringRef handle, const void* begin, const void* end);
  void readTensor(StringRef handle, void* begin, void* end);
  void writeTensor(StringRef handle, const void* data) { writeTensor(handle, data, nullptr); }
  void readTensor(StringRef handle, void* data) { readTensor(handle, data, nullptr); }
  template <class T>
  void writeTensor(StringRef handle, ArrayRef<T> data) {
    writeTensor(handle, data.begin(), data.end());
  }
  template <class T>
  void writeTensor(StringRef handle, gccs::ArrayRef<T> data) {
    writeTensor(handle, data.begin(), data.end());
  }
  template <class T>
  void readTensor(StringRef handle, gccs::ArrayRef<T> data) {
    readTensor(handle, data.begin(), data.end());
  }
  // For tensors of QUARTER.
  void writeTensor(StringRef handle, const QuarterMetadata& metadata, const void* begin, const void* end);
  void readTensor(StringRef handle, QuarterMetadata& metadata, void* begin, void* end);

  // Streams. Each copy takes the next part of a buffer, and starts again at its end.

  void connectStream(StringRef handle, void* begin, void* end);
  void connectStream(StringRef handle, void* data) { connectStream(handle, data, nullptr); }
  template <class T>
  void connectStream(StringRef handle, gccs::ArrayRef<T> data) {
    connectStream(handle, data.begin(), data.end());
  }
  void connectStream(const DataStream& stream, void* begin, void* end = nullptr) {
    connectStream(stream.handle(), begin, end);
  }
  void connectStreamToCallback(StringRef handle, StreamCallbackHandle callback) {
    connectStreamToCallback(handle, 0, std::move(callback));
  }
  void connectStreamToCallback(StringRef handle, unsigned replica, StreamCallbackHandle callback);
  void connectStreamToCallback(const DataStream& stream, StreamCallbackHandle callback) {
    connectStreamToCallback(stream.handle(), std::move(callback));
  }
  void connectHostFunction(StringRef handle, unsigned replica, HostCallbackHandle callback);
  // Each handle, followed by '+' for a stream to the device or '-' for one from it.
  std::vector<std::string> listStreams() const;

  void copyToRemoteBuffer(const void* data, StringRef handle, std::uint64_t row, unsigned replica = 0);
  void copyFromRemoteBuffer(StringRef handle, void* data, std::uint64_t row, unsigned replica = 0);
  // These check that the host's elements have room for a row.
  template <class T>
  void copyToRemoteBuffer(gccs::ArrayRef<T> data, StringRef handle, std::uint64_t row, unsigned replica = 0) {
    requireRow(handle, data.size() * sizeof(T));
    copyToRemoteBuffer(data.data(), handle, row, replica);
  }
  template <class T>
  void copyFromRemoteBuffer(StringRef handle, gccs::ArrayRef<T> data, std::uint64_t row,
                            unsigned replica = 0) {
    requireRow(handle, data.size() * sizeof(T));
    copyFromRemoteBuffer(handle, data.data(), row, replica);
  }

  // The vertices' printf goes to standard output, and PrintTensor to standard error, unless these are called.
  void setPrintStream(std::ostream& out) {
    setPrinter(false, [&out](const std::string& text) { out << text; });
  }
  void setPrintTensorStream(std::ostream& out) {
    setPrinter(true, [&out](const std::string& text) { out << text; });
  }

  // The profile, in tilevm's own format: the cycles of each step, and the tiles' memory.

  void printProfileSummary(std::ostream& out, const OptionFlags& = {}) const { out << getProfileSummary(); }
  ProfileValue getGraphProfile() const;
  ProfileValue getExecutionProfile() const;
  void resetExecutionProfile();
  void enableExecutionProfiling() { setProfiling(true); }
  void disableExecutionProfiling() { setProfiling(false); }

  template <class Report = pva::Report>
  Report getReport(bool = true) {
    throwNotImplemented("pva");
  }

 private:
  core::EngineState& state() const;
  Executable getExecutable() const;
  void requireRow(StringRef handle, std::size_t bytes) const;
  std::string getProfileSummary() const;
  void setProfiling(bool isOn);
  void setPrinter(bool forTensors, std::function<void(const std::string&)> print);

  std::shared_ptr<core::EngineState> state_;
};

}  // namespace poplar
