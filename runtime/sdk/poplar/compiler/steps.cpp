#include "tilevm/runtime/sdk/poplar/compiler/steps.hpp"

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {
namespace {

class StepBuilder {
  using Kind = ProgramNode::Kind;

 public:
  StepBuilder(CompiledGraph& compiled, const GraphState& graph) : compiled_(compiled), graph_(graph) {}

  const GraphStep* step_for(const std::shared_ptr<const ProgramNode>& node, unsigned depth = 0) {
    // Everything that walks the steps recurses, and a thread's stack may be small.
    constexpr unsigned deepest = 2000;
    if (depth > deepest)
      refuse<poplar::graph_recursion_error>("programs and calls are nested more than {} deep", deepest);
    if (const auto known = steps_.find(node.get()); known != steps_.end()) return known->second;
    check_references(*node);
    GraphStep step{node};
    for (const auto& child : node->children) step.children.push_back(step_for(child, depth + 1));
    if (node->kind == Kind::call)
      step.children.push_back(step_for(graph_.functions[node->number].node(), depth + 1));
    if (node->kind == Kind::execute)
      compiled_.sets[node->number].name = graph_.compute_sets[node->number].name;
    if (const std::string name = name_of(*node); !name.empty()) {
      const auto [known, is_new] = records_.try_emplace(name, compiled_.record.steps.size());
      if (is_new) compiled_.record.steps.push_back({name});
      step.record = known->second;
    }
    step.id = compiled_.steps.size();
    return steps_[node.get()] = &compiled_.steps.emplace_back(std::move(step));
  }

 private:
  void check_references(const ProgramNode& node) const {
    const auto require = [](bool is_known, std::string_view what) {
      if (!is_known)
        refuse<poplar::control_program_error>("a program refers to a {} that is not this graph's", what);
    };
    const HostInterface& host = graph_.host;
    const auto moved = [&] { return node.writes.empty() ? node.reads[0] : node.writes[0]; };
    if (node.kind == Kind::execute) require(node.number < graph_.compute_sets.size(), "compute set");
    if (node.kind == Kind::call) require(node.number < graph_.functions.size(), "function");
    if (node.kind == Kind::stream)
      require(host.streams.contains(node.text) && matches(moved(), host.streams.at(node.text).elementType(),
                                                          host.streams.at(node.text).numElements()),
              "stream");
    if (node.kind == Kind::remote_buffer) {
      const std::size_t rows = node.number != 0 ? node.reads.back().numElements() : 1;
      const auto buffer = host.remote_buffers.find(node.text);
      require(buffer != host.remote_buffers.end() &&
                  matches(moved(), buffer->second.elementType(), rows * buffer->second.numElements()),
              "remote buffer");
    }
    if (node.kind != Kind::host_function) return;
    require(node.number < host.functions.size(), "host function");
    const HostFunctionSignature& function = host.functions[node.number];
    const auto fits = [](const poplar::Tensor& tensor, const auto& argument) {
      return matches(tensor, std::get<0>(argument), std::get<1>(argument));
    };
    if (!std::ranges::equal(node.reads, function.inputs, fits) ||
        !std::ranges::equal(node.writes, function.outputs, fits))
      refuse<poplar::control_program_error>(
          "a call of the host function '{}' has other numbers, types or sizes of tensors than "
          "addHostFunction gave",
          function.handle);
  }

  static bool matches(const poplar::Tensor& tensor, const poplar::Type& type, std::size_t size) {
    return tensor.elementType() == type && tensor.numElements() == size;
  }

  // Empty for a step that takes no time of its own.
  std::string name_of(const ProgramNode& node) const {
    const auto named = [&](std::string_view kind, const std::string& otherwise) {
      return fmt::format("{} {}", kind, node.name.empty() ? otherwise : node.name);
    };
    switch (node.kind) {
      case Kind::execute: return "compute set " + graph_.compute_sets[node.number].name;
      case Kind::copy:
        return named("copy",
                     fmt::format("{} to {}", node.reads[0].getDebugStr(), node.writes[0].getDebugStr()));
      case Kind::loop:
      case Kind::choice: return node.reads.empty() ? "" : named("condition", node.reads[0].getDebugStr());
      case Kind::stream: return "stream " + node.text;
      case Kind::remote_buffer: return "remote buffer " + node.text;
      case Kind::host_function: return "host function " + graph_.host.functions[node.number].handle;
      case Kind::print: return named("print", node.reads[0].getDebugStr());
      case Kind::sync: return "sync";
      case Kind::seeds: return "seeds";
      case Kind::float_modes: return "floating-point modes";
      default: return {};
    }
  }

  CompiledGraph& compiled_;
  const GraphState& graph_;
  std::unordered_map<const ProgramNode*, const GraphStep*> steps_;
  std::unordered_map<std::string, std::size_t> records_;
};

}  // namespace

void add_steps(CompiledGraph& compiled, const GraphState& graph,
               std::span<const poplar::program::Program> programs) {
  StepBuilder builder(compiled, graph);
  for (const poplar::program::Program& program : programs)
    compiled.programs.push_back(builder.step_for(program.node()));
}

}  // namespace tilevm::ipu::sdk
