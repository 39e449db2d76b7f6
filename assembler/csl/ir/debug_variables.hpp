#pragma once

// Describes a program's locals and comptime constants for the debugger.
//
// None of this may change the code, and the code depends on which evaluations give the same text; see
// program.hpp. So it is all kept apart from that text: in notes, in metadata with numbers of its own, and in
// numbers that debug_notes.hpp compares between PEs. LLVM follows only what is computed at run time. What is
// known at comptime goes into an annotation, which the optimiser cannot lose.

#include <functional>
#include <map>

#include "tilevm/assembler/csl/ir/debug_nodes.hpp"
#include "tilevm/assembler/csl/ir/debug_notes.hpp"

namespace tilevm::csl {

class FunctionBuilder;

class DebugVariables {
 public:
  DebugVariables();

  // What a local is: a value, or the address of its place.
  struct Subject {
    ast::Name name;
    const Type* type = nullptr;
    const Value& value;
    bool is_place = false;
    // A parameter's position, from 1.
    std::uint32_t argument = 0;
  };

  // A reference to the list of a subprogram's variables.
  std::string list_for(const std::string& subprogram);
  // The list of the globals that `add_global` was given.
  const std::string& globals() const { return globals_; }

  // Whether a program has so many locals, from long inline loops, that further ones go undescribed.
  bool is_full() const;
  // Makes the builder's further instructions part of a new lexical block, and ends that block.
  void begin_block(FunctionBuilder& builder, const ast::Span& where);
  void end_block(const FunctionBuilder& builder);
  void add_local(FunctionBuilder& builder, const Subject& local);
  // For a global that has no memory.
  void add_global(const Object& global);

  // `symbol_of` gives an object's symbol, or nothing if the program lacks it. `code` still has its notes.
  DebugNotes finish(std::string code,
                    const std::function<std::string(const std::shared_ptr<Object>&)>& symbol_of);

 private:
  struct Leaf {
    Value value;
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };

  struct Variable {
    NotedVariable noted;
    std::uint32_t block = 0;
    // Those that are known at comptime.
    std::vector<Leaf> leaves;
  };

  std::string lay_out(const Value& value, Variable& variable);
  std::string lay_out_parts(const Value& value, Variable& variable);
  static void locate_at_run_time(FunctionBuilder& builder, Variable& variable, const std::string& node);

  DebugNodes nodes_;
  std::vector<Variable> variables_;
  // By the subprogram: the reference to its list, and the list.
  std::map<std::string, std::pair<std::string, std::string>> lists_;
  // How many instructions its function has at the end of each block.
  std::map<std::uint32_t, std::uint32_t> block_ends_;
  std::string globals_;
};

}  // namespace tilevm::csl
