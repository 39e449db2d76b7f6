#pragma once

// Who called whom, and what each call cost. Inlined calls of the user's functions count as calls.

#include "tilevm/runtime/inspect/profile/function_names.hpp"
#include "tilevm/runtime/inspect/profile/source_line.hpp"

namespace tilevm::profile {

// A total is the cycles in which a function or a call was on the stack, however many times it was there.
struct CallGraph {
  struct Function {
    std::string name;
    bool is_library = false;
    double total = 0;
    // How often it was called, jumped to or started. Inlined calls leave nothing to count.
    std::uint64_t calls = 0;
    // Indices in `edges`, the costliest first.
    std::vector<std::size_t> callers;
    std::vector<std::size_t> callees;
  };

  // The calls that one line makes to one function.
  struct Edge {
    enum class Kind : std::uint8_t { call, tail_call, inlined, fall_through };

    // Such as "at kernel.c:12, inlined".
    std::string description() const;

    std::string caller;
    std::string callee;
    SourceLine where;
    Kind kind = Kind::call;
    double total = 0;
    std::uint64_t calls = 0;
  };

  // Both have the highest total first.
  std::vector<Function> functions;
  std::vector<Edge> edges;
};

CallGraph call_graph_of(const std::vector<PathCost>& paths, const FunctionNames& names);

}  // namespace tilevm::profile
