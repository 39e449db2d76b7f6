// The constructors of control programs, and the functions that add steps for the tiles' registers.

#include <poplar/CSRFunctions.hpp>
#include <poplar/CycleCount.hpp>
#include <poplar/RandomSeed.hpp>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"
#include "tilevm/runtime/sdk/poplar/graph/program_node.hpp"
#include "tilevm/runtime/sdk/poplar/graph/quarters.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace poplar {
namespace {

using Node = core::ProgramNode;
using Kind = Node::Kind;
using program::Program;

// A deeper sequence gives its children to the one that it joins. A host may wrap a program again and again,
// and the stack must not grow with it.
constexpr unsigned deepest_program = 100;
constexpr std::size_t words_in_seed = 4;

Program make_step(Node node, const DebugContext& context) {
  node.name = context.getPathName();
  for (const Tensor& tensor : node.reads) tensor.view();
  for (const Tensor& tensor : node.writes)
    if (node.kind != Kind::write_undefined && tensor.containsConstant())
      core::refuse<control_program_error>("a program cannot write to '{}', which holds a constant",
                                          tensor.getDebugStr());
  return Program::of(std::move(node));
}

const Tensor& single_integer(const Tensor& tensor) {
  if (tensor.numElements() != 1 || tensor.elementType().isFloatingPoint())
    core::refuse<control_program_error>("a condition must be one bool or integer, but '{}' is {} of shape {}",
                                        tensor.getDebugStr(), core::name_of(tensor.elementType()),
                                        tensor.shapeToString());
  return tensor;
}

void require_elements(const Tensor& tensor, const Type& type, std::size_t count, const std::string& partner) {
  if (tensor.elementType() != type)
    core::refuse<type_error>("cannot copy between '{}', which holds {}, and {}, which holds {}",
                             tensor.getDebugStr(), core::name_of(tensor.elementType()), partner,
                             core::name_of(type));
  if (tensor.numElements() != count)
    core::refuse<control_program_error>(
        "cannot copy between '{}', which has {} elements, and {}, which has {}", tensor.getDebugStr(),
        tensor.numElements(), partner, count);
}

Program make_loop(const Program& condition, const Tensor& predicate, bool goes_on_if, const Program& body,
                  const DebugContext& context) {
  return make_step({.kind = Kind::loop,
                    .reads = {single_integer(predicate)},
                    .number = goes_on_if ? 1U : 0U,
                    .children = {condition.node(), body.node()}},
                   context);
}

// A copy between a tensor and the host.
Node host_copy(Kind kind, const std::string& handle, const Tensor& tensor, bool to_device) {
  Node node{.kind = kind, .text = handle};
  (to_device ? node.writes : node.reads).push_back(tensor);
  return node;
}

Program stream_copy(const DataStream& stream, const Tensor& tensor, bool to_device,
                    const DebugContext& context) {
  if (to_device != (stream.type() == DataStreamType::HostToDeviceFIFO))
    core::refuse<control_program_error>("cannot copy {} the stream '{}', which goes the other way",
                                        to_device ? "from" : "to", stream.handle());
  require_elements(tensor, stream.elementType(), stream.numElements(),
                   fmt::format("the stream '{}'", stream.handle()));
  return make_step(host_copy(Kind::stream, stream.handle(), tensor, to_device), context);
}

Program buffer_copy(const RemoteBuffer& buffer, const Tensor& tensor, const Tensor& rows, bool to_device,
                    const DebugContext& context) {
  require_elements(tensor, buffer.elementType(),
                   buffer.numElements() * (rows.valid() ? rows.numElements() : 1),
                   fmt::format("the remote buffer '{}'", buffer.handle()));
  Node node = host_copy(Kind::remote_buffer, buffer.handle(), tensor, to_device);
  if (rows.valid()) {
    if (rows.elementType().isFloatingPoint())
      core::refuse<type_error>("the offsets into the remote buffer '{}' must be integers", buffer.handle());
    node.reads.push_back(rows);
    node.number = 1;
  }
  return make_step(std::move(node), context);
}

Tensor add_cycle_counter(Graph& graph, unsigned tile, const DebugContext& context) {
  const Tensor counter = graph.addVariable(UNSIGNED_INT, {2}, {context, "cycles"});
  graph.setTileMapping(counter, tile);
  return counter;
}

// A tensor with words for each of the graph's tiles, on that tile.
Tensor add_tile_words(Graph& graph, std::vector<std::size_t> shape, const DebugContext& context) {
  shape.insert(shape.begin(), graph.getTarget().getNumTiles());
  const Tensor words = graph.addVariable(UNSIGNED_INT, shape, context);
  for (unsigned tile = 0; tile < shape[0]; ++tile) graph.setTileMapping(words[tile], tile);
  return words;
}

void add_tile_step(Graph& graph, program::Sequence& program, Node node, const DebugContext& context) {
  node.tiles = graph.scope().tiles;
  program.add(make_step(std::move(node), context));
}

std::uint32_t bits_of(const Graph& graph, const FloatingPointBehaviour& modes) {
  return graph.getTarget().makeFpIctlValue(modes.inv, modes.div0, modes.oflo, modes.esr, modes.nanoo);
}

}  // namespace

namespace program {

Program::Program() : node_(std::make_shared<Node>()) {}

Program Program::of(Node node) {
  Program program;
  *program.node_ = std::move(node);
  return program;
}

Node& Program::edit() {
  if (node_.use_count() != 1) node_ = std::make_shared<Node>(*node_);
  return *node_;
}

bool Program::isEmpty() const { return node_->kind == Kind::sequence && node_->children.empty(); }

void Sequence::add(const Program& program) {
  if (program.isEmpty()) return;
  const std::shared_ptr<const Node> added = program.node();
  // An assignment through a Program& may have left another kind of step here.
  if (node()->kind != Kind::sequence) Program::operator=(of({.children = {node()}}));
  Node& own = edit();
  if (added->depth < deepest_program)
    own.children.push_back(added);
  else
    own.children.insert(own.children.end(), added->children.begin(), added->children.end());
  own.depth = std::max(own.depth, std::min(added->depth + 1, deepest_program));
}

Execute::Execute(ComputeSet computeSet, const DebugContext& context)
    : Program(make_step({.kind = Kind::execute, .number = computeSet.getId()}, context)) {}

Execute::Execute(ComputeSet computeSet, Tensor status, const DebugContext& context)
    : Program(
          make_step({.kind = Kind::execute, .writes = {single_integer(status)}, .number = computeSet.getId()},
                    context)) {}

Repeat::Repeat(unsigned count, const Program& body, const DebugContext& context)
    : Program(make_step({.kind = Kind::repeat, .number = count, .children = {body.node()}}, context)) {}

RepeatWhileTrue::RepeatWhileTrue(const Program& condition, Tensor predicate, const Program& body,
                                 const DebugContext& context)
    : Program(make_loop(condition, predicate, true, body, context)) {}

RepeatWhileFalse::RepeatWhileFalse(const Program& condition, Tensor predicate, const Program& body,
                                   const DebugContext& context)
    : Program(make_loop(condition, predicate, false, body, context)) {}

Loop::Loop(const Program& body, const DebugContext& context)
    : Program(make_step({.kind = Kind::loop, .children = {Program().node(), body.node()}}, context)) {}

If::If(Tensor predicate, const Program& whenTrue, const Program& whenFalse, const DebugContext& context)
    : Program(Switch(predicate, {{0, whenFalse}}, whenTrue, context)) {}

Switch::Switch(Tensor control, const Cases& cases, const Program& otherwise, const DebugContext& context)
    : Program(make_step(
          {.kind = Kind::choice, .reads = {single_integer(control)}, .children = {otherwise.node()}},
          context)) {
  for (const auto& [value, body] : cases) add(value, body);
}

Switch& Switch::add(std::int32_t value, const Program& body) {
  const std::shared_ptr<const Node> added = body.node();
  Node& own = edit();
  const bool is_unsigned = own.reads.at(0).elementType() == UNSIGNED_INT;
  if (!own.cases
           .emplace(is_unsigned ? std::int64_t{static_cast<std::uint32_t>(value)} : value,
                    own.children.size())
           .second)
    core::refuse<control_program_error>("the Switch already has a case for {}", value);
  own.children.push_back(added);
  return *this;
}

Switch Switch::switchWithBoundsChecking(Tensor control, const Cases& cases, const DebugContext& context) {
  return {control, cases,
          Abort(fmt::format("a Switch has no case for the value of '{}'", control.getDebugStr()), context),
          context};
}

Copy::Copy(Tensor source, Tensor destination, bool, const DebugContext& context)
    : Program(make_step({.kind = Kind::copy, .reads = {source}, .writes = {destination}}, context)) {
  require_elements(source, destination.elementType(), destination.numElements(),
                   fmt::format("'{}'", destination.getDebugStr()));
  if (source.hasMetadata() && source.numElements() != 0 && !core::have_same_metadata(source, destination))
    Program::operator=(
        Sequence{*this, Copy(source.getMetadata(), destination.getMetadata(), false, context)});
}

Copy::Copy(const DataStream& stream, Tensor destination, bool, const DebugContext& context)
    : Program(stream_copy(stream, destination, true, context)) {}
Copy::Copy(Tensor source, const DataStream& stream, bool, const DebugContext& context)
    : Program(stream_copy(stream, source, false, context)) {}
Copy::Copy(const RemoteBuffer& buffer, Tensor destination, const DebugContext& context)
    : Copy(buffer, destination, Tensor(), context) {}
Copy::Copy(Tensor source, const RemoteBuffer& buffer, const DebugContext& context)
    : Copy(source, buffer, Tensor(), context) {}
Copy::Copy(const RemoteBuffer& buffer, Tensor destination, Tensor rows, const DebugContext& context)
    : Program(buffer_copy(buffer, destination, rows, true, context)) {}
Copy::Copy(Tensor source, const RemoteBuffer& buffer, Tensor rows, const DebugContext& context)
    : Program(buffer_copy(buffer, source, rows, false, context)) {}

WriteUndef::WriteUndef(Tensor tensor, const DebugContext& context)
    : Program(make_step({.kind = Kind::write_undefined, .writes = {tensor}}, context)) {}

Sync::Sync(SyncType type, const DebugContext& context)
    : Program(make_step({.kind = Kind::sync, .number = static_cast<std::uint64_t>(type)}, context)) {}

Call::Call(Function function, const DebugContext& context)
    : Program(make_step({.kind = Kind::call, .number = function.getId()}, context)) {}

Call::Call(HostFunction function, ArrayRef<Tensor> inputs, ArrayRef<Tensor> outputs,
           const DebugContext& context)
    : Program(make_step({.kind = Kind::host_function,
                         .reads = inputs.cloneAsVector(),
                         .writes = outputs.cloneAsVector(),
                         .number = function.getId()},
                        context)) {}

PrintTensor::PrintTensor(StringRef title, Tensor tensor, const PrintTensorFmt& format,
                         const DebugContext& context)
    : Program(make_step({.kind = Kind::print, .reads = {tensor}, .text = title, .format = format}, context)) {
  if (tensor.hasMetadata()) edit().reads.push_back(tensor.getMetadata());
}

Abort::Abort(const std::string& message, const DebugContext& context)
    : Program(make_step({.kind = Kind::abort, .text = message}, context)) {}

}  // namespace program

Tensor cycleStamp(Graph& graph, program::Sequence& program, unsigned tile, SyncType,
                  const DebugContext& context) {
  const Tensor stamp = add_cycle_counter(graph, tile, context);
  program.add(make_step({.kind = Kind::count_cycles, .writes = {stamp}}, context));
  return stamp;
}

Tensor cycleCount(Graph& graph, program::Sequence& program, unsigned tile, SyncType syncType,
                  const DebugContext& context) {
  program::Sequence measured;
  const Tensor start = cycleStamp(graph, measured, tile, syncType, context);
  const Tensor count = add_cycle_counter(graph, tile, context);
  measured.add(program);
  measured.add(make_step({.kind = Kind::count_cycles, .reads = {start}, .writes = {count}}, context));
  program = measured;
  return count;
}

Tensor getHwSeeds(Graph& graph, program::Sequence& program, const DebugContext& context) {
  const Tensor seeds =
      add_tile_words(graph, {graph.getTarget().getNumWorkerContexts(), words_in_seed}, {context, "seeds"});
  add_tile_step(graph, program, {.kind = Kind::seeds, .writes = {seeds}}, context);
  return seeds;
}

void setHwSeeds(Graph& graph, const Tensor& seeds, program::Sequence& program, const DebugContext& context) {
  const Target& target = graph.getTarget();
  require_elements(seeds, UNSIGNED_INT, words_in_seed * target.getNumWorkerContexts() * target.getNumTiles(),
                   "the workers' seeds");
  add_tile_step(graph, program, {.kind = Kind::seeds, .reads = {seeds}}, context);
}

void setFloatingPointBehaviour(Graph& graph, program::Sequence& program,
                               const FloatingPointBehaviour& behaviour, const DebugContext& context) {
  add_tile_step(graph, program,
                {.kind = Kind::float_modes, .number = bits_of(graph, behaviour), .kept_bits = 0}, context);
}

void setStochasticRounding(Graph& graph, program::Sequence& program, bool isOn, const DebugContext& context) {
  const std::uint32_t bit = bits_of(graph, {false, false, false, true, false});
  add_tile_step(graph, program, {.kind = Kind::float_modes, .number = isOn ? bit : 0, .kept_bits = ~bit},
                context);
}

Tensor getAndModifyFloatingPointBehaviour(Graph& graph, program::Sequence& program,
                                          const FloatingPointBehaviour& clear,
                                          const FloatingPointBehaviour& set, const DebugContext& context) {
  const Tensor before = add_tile_words(graph, {}, {context, "modes"});
  add_tile_step(graph, program,
                {.kind = Kind::float_modes,
                 .writes = {before},
                 .number = bits_of(graph, set),
                 .kept_bits = ~bits_of(graph, clear)},
                context);
  return before;
}

void setFloatingPointBehaviour(Graph& graph, program::Sequence& program, const Tensor& behaviour,
                               const DebugContext& context) {
  require_elements(behaviour, UNSIGNED_INT, graph.getTarget().getNumTiles(),
                   "the tiles' floating-point modes");
  add_tile_step(graph, program, {.kind = Kind::float_modes, .reads = {behaviour}}, context);
}

}  // namespace poplar
