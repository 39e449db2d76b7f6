#include "tilevm/runtime/inspect/profile/call_graph.hpp"

#include <algorithm>
#include <tuple>

namespace tilevm::profile {
namespace {

using Edge = CallGraph::Edge;

class GraphBuilder {
 public:
  explicit GraphBuilder(const FunctionNames& names) : names_(names) {}

  void add(const PathCost& path) {
    for (const SiteCall& call : path.calls) {
      Edge* edge = nullptr;
      if (call.from != nullptr) {
        push_frames_of(*call.from, path);
        // A jump between two parts of one function is no call.
        if (call.is_jump && names_.of(*call.from) == names_.of(*call.to)) continue;
        edge = &push_edge(names_.of(*call.from, call.from->inlined.size()), names_.of(*call.to),
                          call.from->where, call.is_jump ? Edge::Kind::tail_call : Edge::Kind::call);
      }
      entered_ = call.to;
      CallGraph::Function& callee = push_outer_function(*call.to);
      if (&call != &path.calls.back()) continue;
      callee.calls += path.entries;
      if (edge != nullptr) edge->calls += path.entries;
    }

    // The path's frames are charged once for all its sites, and each site adds those that are inlined in it.
    const std::size_t depth = stack_.size();
    double cycles = 0;
    for (const auto& [site, cost] : path.sites) {
      push_frames_of(*site, path);
      pop_and_charge(depth, cost.total());
      cycles += cost.total();
    }
    pop_and_charge(0, cycles);
    entered_ = nullptr;
  }

  CallGraph finish() {
    CallGraph graph;
    for (const auto& [key, edge] : edges_) graph.edges.push_back(edge);
    std::ranges::stable_sort(graph.edges, std::greater(), &Edge::total);
    for (std::size_t index = 0; index < graph.edges.size(); ++index) {
      functions_[graph.edges[index].callee].callers.push_back(index);
      functions_[graph.edges[index].caller].callees.push_back(index);
    }
    for (const auto& [name, function] : functions_) graph.functions.push_back(function);
    std::ranges::stable_sort(graph.functions, std::greater(), &CallGraph::Function::total);
    return graph;
  }

 private:
  // A total that is on the stack already is left there once, so that recursion counts once.
  void push(double& total) {
    if (std::ranges::find(stack_, &total) == stack_.end()) stack_.push_back(&total);
  }

  void pop_and_charge(std::size_t depth, double cycles) {
    for (; stack_.size() > depth; stack_.pop_back()) *stack_.back() += cycles;
  }

  CallGraph::Function& push_function(const std::string& name) {
    CallGraph::Function& function = functions_[name];
    function.name = name;
    push(function.total);
    return function;
  }

  CallGraph::Function& push_outer_function(const Site& site) {
    CallGraph::Function& function = push_function(names_.of(site));
    function.is_library |= site.in_library;
    return function;
  }

  Edge& push_edge(const std::string& caller, const std::string& callee, const SourceLocation& where,
                  Edge::Kind kind) {
    const auto [place, is_new] = edges_.try_emplace({caller, callee, where.file, where.line, kind});
    if (is_new) place->second = {caller, callee, {where.file, where.line}, kind};
    push(place->second.total);
    return place->second;
  }

  // Pushes the calls that are inlined at an instruction. If no call has entered the function that holds it,
  // the last one to be entered has run on into it.
  void push_frames_of(const Site& site, const PathCost& path) {
    const std::string& outer = names_.of(site);
    const auto enters = [&](const SiteCall& call) { return names_.of(*call.to) == outer; };
    if (std::none_of(path.calls.rbegin(), path.calls.rend(), enters)) {
      if (entered_ != nullptr) push_edge(names_.of(*entered_), outer, {}, Edge::Kind::fall_through);
      push_outer_function(site);
    }
    for (std::size_t index = 0; index < site.inlined.size(); ++index) {
      const std::string& callee = names_.of(site, index + 1);
      push_edge(names_.of(site, index), callee, site.inlined[index].where, Edge::Kind::inlined);
      push_function(callee);
    }
  }

  const FunctionNames& names_;
  std::map<std::string, CallGraph::Function> functions_;
  std::map<std::tuple<std::string, std::string, std::string, std::uint32_t, Edge::Kind>, Edge> edges_;
  // The totals of the functions and the edges that are under way.
  std::vector<double*> stack_;
  const Site* entered_ = nullptr;
};

}  // namespace

std::string CallGraph::Edge::description() const {
  if (kind == Kind::fall_through) return "by running on into it";
  const char* const how = kind == Kind::inlined     ? ", inlined"
                          : kind == Kind::tail_call ? ", as a tail call"
                                                    : "";
  return fmt::format("at {}{}", where.place(), how);
}

CallGraph call_graph_of(const std::vector<PathCost>& paths, const FunctionNames& names) {
  GraphBuilder builder(names);
  for (const PathCost& path : paths) builder.add(path);
  return builder.finish();
}

}  // namespace tilevm::profile
