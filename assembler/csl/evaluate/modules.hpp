#pragma once

// Modules and their globals. Each import makes a new instance of a file, and a global's declaration is
// evaluated only when something first needs it, which is why top-level order is free.

#include "tilevm/assembler/csl/evaluate/context.hpp"

namespace tilevm::csl {

// A new instance of a file. Nothing in it is evaluated yet. `parameters` is a known struct.
Module& instantiate(Context& context, const Source& source, Value parameters, std::string prefix);

// An instance for the present module to own, named after the global being defined.
Module& import_module(Context& context, const std::string& name, Value parameters);

// Evaluates the global's declaration, the first time.
const std::shared_ptr<Object>& resolve(Context& context, Global& global);

// Like `resolve`, but null if the global depends on a parameter that has no value.
const Object* resolve_if_set(Context& context, Global& global);

// Evaluates every global that is not a function, finishes the imported modules, then runs the module's own
// top-level comptime blocks.
void finish_module(Context& context, Module& module);

// Tells the debugger of the constants, parameters and unused variables. Call once all code has been made.
void describe_globals_without_memory(Context& context);

// Like `finish_module`, but without the imported modules, whose comptime blocks may be meant for a PE.
void finish_layout_file(Context& context, Module& module);

// Runs a top-level comptime or layout block.
void execute_top_level(Context& context, Module& module, const ast::Node& body, Phase phase);

// Whether the program has a symbol for the global even if nothing in it uses that.
bool is_visible(const Context& context, const Global& global);

// A pointer to a function, which must be one that can exist at run time.
Value function_address(Context& context, const Value& function);

// What an `extern` declaration stands for: the `export` of that name in any module of the program.
std::shared_ptr<Object> linked_definition(Context& context, const Global& external);

// Refuses a type whose layout other object files could not agree on.
void check_linked_type(const Context& context, const Type& type);

}  // namespace tilevm::csl
