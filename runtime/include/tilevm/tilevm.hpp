#pragma once

// tilevm as a library, the same for every target. docs/library.md is the manual.

#include <cstddef>
#include <map>
#include <ranges>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <variant>

#include "tilevm/schedule.hpp"

namespace tilevm {

// A build that fails, or a request that cannot be met. what() reads as the command line would print it.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The program faulted, deadlocked, failed a checker or reached a limit. Its memory can still be read.
class GuestFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct KernelOptions {
  // The target and the chip are inferred where the sources show them.
  std::string target;
  std::string chip;
  // How many tiles, DPUs or PEs. A wafer's layout gets this as its parameter `cores`. 0 stands for one core,
  // or for the layout's choice.
  std::uint32_t cores = 0;
  // Macros, or a layout's parameters.
  std::map<std::string, std::string> defines;
  std::vector<std::string> include_folders;
  std::vector<std::string> c_flags;
  // Symbols that must survive linking although the program neither uses nor exports them.
  std::vector<std::string> keep;
  // What --machine takes, such as "wram_bytes=131072", "machine.toml" or "plugin.so".
  std::vector<std::string> machine;
};

// A built program, which any number of devices can load.
class Kernel {
 public:
  // Builds sources and objects, or reads one image.
  explicit Kernel(const std::vector<std::string>& sources, const KernelOptions& options = {});

  std::string target() const;
  std::string chip() const;
  // What the compiler printed.
  const std::string& warnings() const;
  void save(const std::string& image_path) const;

 private:
  friend class Device;
  struct Built;
  std::shared_ptr<const Built> built_;
};

// Stands for std::span in whatever enters the library, because GCC 10 orders a span's members differently
// from later versions.
template <class T>
class Span {
 public:
  Span() = default;
  template <std::ranges::contiguous_range Range>
  Span(const Range& values) : data_(std::data(values)), size_(std::size(values)) {}

  operator std::span<const T>() const { return {data_, size_}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
};

// A view of a contiguous range of plain values, which remembers what kind of number they are.
class HostArray {
 public:
  // `type` is a name such as "f32", or empty for bytes. Only a writable array is gathered into.
  HostArray(std::span<const std::byte> bytes, std::string type, std::byte* writable = nullptr)
      : bytes_(bytes), type_(std::move(type)), writable_(writable) {}

  template <std::ranges::contiguous_range Range, class T = std::ranges::range_value_t<Range>>
    requires std::is_trivially_copyable_v<T>
  HostArray(Range&& values) : HostArray(std::as_bytes(std::span(values)), type_name<T>()) {
    if constexpr (std::ranges::output_range<Range, T>)
      writable_ = reinterpret_cast<std::byte*>(std::data(values));
  }

 private:
  friend class Device;

  template <class T>
  static std::string type_name() {
    if (!std::is_arithmetic_v<T>) return {};
    return (std::is_floating_point_v<T> ? "f"
            : std::is_signed_v<T>       ? "i"
                                        : "u") +
           std::to_string(8 * sizeof(T));
  }

  Span<std::byte> bytes_;
  std::string type_;
  std::byte* writable_;
};

struct SymbolInfo {
  std::uint32_t address = 0;
  std::uint32_t bytes = 0;
  // The type of its elements, such as "f32". Empty where the program does not say.
  std::string type;
};

// Where new memory goes. The members are the keys of a run.toml's buffer.
struct Placing {
  // Such as "region0" or "bank14" on an IPU, or "wram" on a DPU. Empty for the target's default.
  std::string place = {};
  // The memory begins `offset` bytes past a multiple of `align`, which is 16 by default.
  std::optional<std::uint32_t> align = {};
  std::uint32_t offset = 0;
};

// A number, a formula as in a run.toml, or the name of a buffer or a symbol.
struct FieldValue {
  FieldValue(const char* text) : content(text) {}
  FieldValue(std::string text) : content(std::move(text)) {}
  FieldValue(std::integral auto number) : content(std::to_string(+number)) {}
  FieldValue(double number) : content(number) {}

  std::variant<std::string, double> content;
};

// For each field of a vertex in C++, the names of an edge's buffers or the values of state.
using VertexFields = std::map<std::string, std::vector<FieldValue>>;

// A member of a structure, as in a run.toml: {"ptr", {"out"}}, or {"f16", {0.5, 2.0}}.
struct StructureField {
  // A type such as "u16", a pointer such as "short_span", or a list such as "delta_list".
  std::string kind;
  // The numbers, the name that a pointer points to, or the names of a list's rows.
  std::vector<FieldValue> values = {};
  // The structure that a pointer points to, in place of a name.
  std::vector<StructureField> fields = {};
  // A pointer's offset in bytes, and a span's count.
  std::optional<FieldValue> offset = {};
  std::optional<FieldValue> count = {};
  // The alignment that the vertex declares for a delta_list.
  std::optional<std::uint32_t> align = {};
};

struct LaunchOptions {
  // Empty for the program's own entry.
  std::string entry;
  // 32-bit words, passed as the machine's calling convention passes them.
  std::vector<std::uint32_t> arguments;
  std::map<std::string, std::uint32_t> registers;
  // How many of an IPU tile's workers start at a worker's entry. A grid decides that for itself.
  std::uint32_t workers = 1;
};

// The arrays that cover a grid's domain, by the symbols that hold their tiles.
struct Spread {
  std::map<std::string, HostArray> arrays;
  // How far beyond its block a thread may read: a width for each axis, or one for all.
  std::vector<std::uint32_t> halo;
};

// Where one worker's or tasklet's cycles went, summed over the cores.
struct ThreadCost {
  std::string name;
  std::uint64_t instructions = 0;
  std::uint64_t issuing = 0;
  std::uint64_t dma = 0;
  std::uint64_t waiting = 0;
};

struct Cost {
  std::uint64_t cycles = 0;
  std::uint64_t instructions = 0;
  // The time that the real chip would take.
  double seconds = 0;
  std::vector<ThreadCost> threads;
};

// One executed instruction. Its texts last as long as the device.
struct Executed {
  std::uint64_t cycle = 0;
  std::uint32_t core = 0;
  std::uint32_t thread = 0;
  std::uint32_t address = 0;
  std::string_view instruction;
  std::string_view file;
  std::uint32_t line = 0;
};

// Tiles, DPUs or PEs with a kernel loaded. Memory survives from one launch to the next. A device is for one
// host thread at a time, and devices are independent.
class Device {
 public:
  // The options are those that TILEVM_OPTIONS takes, and are laid over it: {"--engine=step",
  // "--trace=t.txt"}.
  explicit Device(const Kernel& kernel, const std::vector<std::string>& options = {});
  // What is left after a move may only be assigned or destroyed.
  Device(Device&&) noexcept;
  Device& operator=(Device&&) noexcept;
  ~Device();

  std::uint32_t cores() const;
  // Without a core, the symbol on the first that has it: a wafer's PEs may run different programs.
  SymbolInfo symbol(const std::string& name, std::optional<std::uint32_t> core = {}) const;

  // These set aside free memory on every core, to be used like a symbol, and return its address. It holds
  // bytes of no type, or a copy of an array, or a structure such as an IPU vertex's state.
  std::uint32_t allocate(const std::string& name, std::uint32_t bytes, const Placing& placing = {});
  std::uint32_t allocate_array(const std::string& name, const HostArray& values, const Placing& placing = {});
  std::uint32_t allocate_structure(const std::string& name, const std::vector<StructureField>& fields,
                                   const Placing& placing = {});
  // Builds the state of a vertex in C++ from the names of its class and fields. Returns what `launch` takes.
  LaunchOptions allocate_vertex(const std::string& name, const std::string& vertex,
                                const VertexFields& fields);

  // These begin `offset` bytes into a symbol. Without a core, a write goes to all that have it.
  void write(const std::string& name, const HostArray& values, std::optional<std::uint32_t> core = {},
             std::uint32_t offset = 0);
  void read_into(const std::string& name, const HostArray& values, std::uint32_t core = 0,
                 std::uint32_t offset = 0) const;

  // A HostArray is flat. For a caller whose arrays have shapes, these throw UsageError if one has other rows
  // than the symbol is declared with, or does not cover the grid's domain. The last axis is the fastest.
  void check_shape(const std::string& name, Span<std::size_t> shape) const;
  static void check_shape(const std::string& name, Span<std::size_t> shape, const Grid& grid);

  // The rest of a symbol, from `offset` bytes into it.
  template <class T>
  std::vector<T> read(const std::string& name, std::uint32_t core = 0, std::uint32_t offset = 0) const {
    const std::uint32_t bytes = symbol(name, core).bytes;
    std::vector<T> values(offset < bytes ? (bytes - offset) / sizeof(T) : 0);
    read_into(name, values, core, offset);
    return values;
  }

  Cost launch(const LaunchOptions& options = {});
  // Scatters the arrays, runs every point once, and gathers those arrays that are not const.
  Cost launch(const Grid& grid, const Spread& spread, const LaunchOptions& options = {});
  // The cost of all launches so far.
  Cost total() const;
  // What --stats writes, for all launches so far. These need the option "--count" or "--stats". The first has
  // the numbers alone, by names such as "instruction_mix.add" and "per_core.3.read_bytes".
  std::map<std::string, double> statistics() const;
  std::string statistics_json() const;
  std::string statistics_csv() const;

  // Calls the function for each instruction of later launches, in each core's order. An empty one ends that.
  void observe(std::function<void(const Executed&)> observer);

  // Completes the files that the options ask for, and allows no more launches. The destructor does that too,
  // but can only print an error.
  void finish();

 private:
  struct Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace tilevm
