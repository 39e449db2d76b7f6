// Saves an Executable and loads it again. A file has a line with tilevm's release, the size and the hash of
// the rest, and then every member of the CompiledGraph in turn.
//
// One function for each type serves both directions. Those for structures name all of their members in a
// structured binding, so that a new member does not compile until it has been added here.

#include <fmt/ranges.h>

#include <algorithm>
#include <poplar/Executable.hpp>

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/runtime/machine/fit.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/compiled_graph.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/machine.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {
namespace {

constexpr std::string_view executable_signature =
    "Poplar executable of tilevm " TILEVM_VERSION ", format 1\n";

struct ExecutableHeader {
  std::uint64_t size = 0;
  std::uint64_t hash = 0;
};

std::string machine_title(const Chip& chip) {
  const std::vector<std::string> changes = describe_changes(chip);
  return fmt::format("{}{}{}", chip.name, changes.empty() ? "" : " with ", fmt::join(changes, ", "));
}

// `Stream` is a RecordWriter, which leaves the values as they are, or a RecordReader, which fills them.
template <class Stream>
class Archive {
  static constexpr bool is_loading = std::is_same_v<Stream, RecordReader>;

 public:
  Archive(Stream& stream, CompiledGraph& graph) : stream_(stream), graph_(graph) {}

  void whole(poplar::OptionFlags& options) {
    std::map<std::string, std::string> flags(options.begin(), options.end());
    auto& [target, images, tiles, initial_data, steps, programs, sets, host_reads, host_writes, host, record,
           hazards, overflow] = graph_;
    each(flags, target, images, tiles, initial_data, steps, programs, sets, host_reads, host_writes, host,
         record, hazards, overflow);
    for (const auto& [name, value] : flags) options.set(name, value);
  }

 private:
  void each(auto&... values) { (one(values), ...); }

  // For a value that is saved as others: replaces it with what `make` gives, once those have been loaded.
  static void rebuild(auto& value, auto make) {
    if constexpr (is_loading) value = make();
  }

  // Numbers, text and containers

  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void one(Number& number) {
    if constexpr (is_loading)
      number = static_cast<Number>(stream_.number(UINT64_MAX));
    else
      stream_.number(static_cast<std::int64_t>(number));
  }

  void one(std::string& text) {
    if constexpr (is_loading)
      text = stream_.text();
    else
      stream_.text(text);
  }

  void one(Bytes& bytes) {
    std::string text(text_of(bytes));
    one(text);
    rebuild(bytes, [&] { return Bytes(text.begin(), text.end()); });
  }

  std::size_t count(std::size_t size) {
    if constexpr (is_loading) {
      return stream_.count();
    } else {
      stream_.number(size);
      return size;
    }
  }

  // All items exist before any is loaded, since steps point to one another.
  template <class List>
    requires requires(List list) { list.resize(0); }
  void one(List& list) {
    const std::size_t size = count(list.size());
    if constexpr (is_loading) list.resize(size);
    for (auto& item : list) one(item);
  }

  template <class Key, class Value>
  void one(std::map<Key, Value>& map) {
    std::vector<Key> keys;
    keys.reserve(map.size());
    for (const auto& [key, value] : map) keys.push_back(key);
    one(keys);
    for (const Key& key : keys) one(map[key]);
  }

  template <class Number>
  void one(std::optional<Number>& optional) {
    bool is_there = optional.has_value();
    Number number = optional.value_or(0);
    each(is_there, number);
    rebuild(optional, [&] { return is_there ? std::optional(number) : std::nullopt; });
  }

  // Poplar's classes

  void one(poplar::Type& type) {
    std::string name(is_loading ? "" : name_of(type));
    one(name);
    rebuild(type, [&] { return type_named(name).value_or(poplar::Type()); });
  }

  void one(poplar::Target& target) {
    std::string system;
    std::string machine;
    if constexpr (!is_loading) {
      system = target.chip().name == "bow" ? "Bow-Pod" : target.getTargetArchString();
      machine = machine_title(target.chip());
    }
    unsigned ipus = target.getNumIPUs();
    unsigned tiles = target.getTilesPerIPU();
    each(system, machine, ipus, tiles);
    rebuild(target, [&] {
      if (const std::string present = machine_title(chip_for_system(system)); present != machine)
        refuse<poplar::file_load_error>("this Executable was compiled for {}, but the machine is now {}",
                                        machine, present);
      return poplar::Target::createIPUTarget(ipus, tiles, system);
    });
  }

  // A compiled step has the moves for its tensors, and needs only their types and shapes besides.
  void one(poplar::Tensor& tensor) {
    poplar::Type type = is_loading ? poplar::Type() : tensor.elementType();
    std::vector<std::size_t> shape = is_loading ? std::vector<std::size_t>() : tensor.shape();
    each(type, shape);
    rebuild(tensor, [&] { return poplar::Tensor::of(view_of(nullptr, {}, type, shape)); });
  }

  void one(poplar::DataStream& stream) {
    auto parts = std::tuple(stream.handle(), stream.type(), stream.elementType(), stream.numElements(),
                            stream.replicatedMode());
    one(parts);
    rebuild(stream, [&] { return std::make_from_tuple<poplar::DataStream>(parts); });
  }

  void one(poplar::RemoteBuffer& buffer) {
    auto parts = std::tuple(buffer.handle(), buffer.elementType(), buffer.numElements(), buffer.getRepeats());
    one(parts);
    rebuild(buffer, [&] { return std::make_from_tuple<poplar::RemoteBuffer>(parts); });
  }

  template <class... Parts>
  void one(std::tuple<Parts...>& parts) {
    std::apply([this](Parts&... values) { each(values...); }, parts);
  }

  // Pointers

  void one(std::shared_ptr<const Image>& image) {
    Bytes file = is_loading ? Bytes() : write_image(*image);
    std::optional<std::uint32_t> entry = is_loading ? std::nullopt : image->programs[0].entry;
    each(file, entry);
    rebuild(image, [&] {
      const auto loaded = std::make_shared<Image>(read_image(file, "the Executable's code"));
      loaded->programs[0].entry = entry;
      // The graph's compilation has shown these.
      Diagnostics warnings;
      return fit_to_machine(loaded, requested_machine(), warnings);
    });
  }

  void one(const GraphStep*& step) {
    std::uint32_t id = is_loading ? 0 : step->id;
    one(id);
    rebuild(step, [&] { return &graph_.steps.at(id); });
  }

  // The step has the children.
  void one(std::shared_ptr<const ProgramNode>& shared) {
    ProgramNode node = is_loading ? ProgramNode() : *shared;
    auto& [kind, name, reads, writes, number, text, children, cases, format, tiles, kept_bits, depth] = node;
    each(kind, name, reads, writes, number, text, cases, format, tiles, kept_bits);
    rebuild(shared, [&] { return std::make_shared<ProgramNode>(std::move(node)); });
  }

  // Structures

#define TILEVM_MEMBERS_OF(Structure, ...) \
  void one(Structure& structure) {        \
    auto& [__VA_ARGS__] = structure;      \
    each(__VA_ARGS__);                    \
  }

  TILEVM_MEMBERS_OF(Move, from, to, bytes, chunks, from_stride, to_stride)
  TILEVM_MEMBERS_OF(Exchange, moves, share_ends, bytes)
  TILEVM_MEMBERS_OF(InitialData, bytes, moves)
  TILEVM_MEMBERS_OF(Symbol, name, address, size, section, kind, global)
  TILEVM_MEMBERS_OF(TileContents, image, names)
  TILEVM_MEMBERS_OF(TileStart, tile, argument)
  TILEVM_MEMBERS_OF(CompiledSet, name, before, after, preserved, before_cycles, after_cycles, starts)
  TILEVM_MEMBERS_OF(GraphStep, node, id, children, reads, writes, copy, exchange_cycles, host_cycles, record)
  TILEVM_MEMBERS_OF(poplar::PrintTensorFmt, threshold, edge, width, digits, floats, separator, open, close)
  TILEVM_MEMBERS_OF(HostFunctionSignature, handle, inputs, outputs)
  TILEVM_MEMBERS_OF(HostInterface, streams, remote_buffers, functions)
  TILEVM_MEMBERS_OF(StepRecord, name, runs, compute_cycles, exchange_cycles, host_cycles, bytes_moved)
  TILEVM_MEMBERS_OF(TileMemoryRecord, tile, code_and_stacks, vertex_state, variables, temporaries, total)
  TILEVM_MEMBERS_OF(GraphRecord, steps, memory, bytes_per_tile)

#undef TILEVM_MEMBERS_OF

  Stream& stream_;
  CompiledGraph& graph_;
};

// Grows as the bytes arrive, since a damaged header may claim any size.
std::optional<std::string> read_bytes(const std::function<bool(char*, std::size_t)>& read,
                                      std::uint64_t size) {
  constexpr std::uint64_t most_at_once = 1 << 20;
  std::string bytes;
  while (bytes.size() < size) {
    const std::size_t count = std::min<std::uint64_t>(size - bytes.size(), most_at_once);
    bytes.resize(bytes.size() + count);
    if (!read(&bytes[bytes.size() - count], count)) return std::nullopt;
  }
  return bytes;
}

}  // namespace
}  // namespace tilevm::ipu::sdk

namespace poplar {

std::string Executable::save() const {
  if (compiled == nullptr) core::refuse("this Executable is empty: take one from compileGraph");
  tilevm::RecordWriter writer;
  OptionFlags flags = options;
  core::reporting_as<poplar_error>(
      [&] { core::Archive(writer, const_cast<core::CompiledGraph&>(*compiled)).whole(flags); });
  const tilevm::Bytes body = writer.take();
  const core::ExecutableHeader header{body.size(), std::hash<std::string_view>()(tilevm::text_of(body))};
  return fmt::format("{}{}{}", core::executable_signature, tilevm::text_of(tilevm::bytes_in(header)),
                     tilevm::text_of(body));
}

Executable Executable::load(const std::function<bool(char*, std::size_t)>& read) {
  const std::optional<std::string> signature = core::read_bytes(read, core::executable_signature.size());
  if (!signature)
    core::refuse<file_load_error>("cannot read an Executable: the file is missing or too short");
  if (*signature != core::executable_signature)
    core::refuse<file_load_error>(
        "this is not an Executable from this release of tilevm: compile the graph again");
  core::ExecutableHeader header;
  const std::optional<std::string> body = read(reinterpret_cast<char*>(&header), sizeof header)
                                              ? core::read_bytes(read, header.size)
                                              : std::nullopt;
  if (!body || std::hash<std::string_view>()(*body) != header.hash)
    core::refuse<file_load_error>("this Executable is damaged or cut short: compile the graph again");

  Executable executable;
  const auto graph = std::make_shared<core::CompiledGraph>();
  tilevm::RecordReader reader(tilevm::bytes_of(*body));
  core::reporting_as<file_load_error>([&] { core::Archive(reader, *graph).whole(executable.options); });
  executable.compiled = graph;
  return executable;
}

}  // namespace poplar
