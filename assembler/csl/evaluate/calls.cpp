#include "tilevm/assembler/csl/evaluate/calls.hpp"

#include <algorithm>

#include "tilevm/assembler/csl/evaluate/constants.hpp"
#include "tilevm/assembler/csl/evaluate/control.hpp"
#include "tilevm/assembler/csl/evaluate/conversions.hpp"
#include "tilevm/assembler/csl/evaluate/expressions.hpp"
#include "tilevm/assembler/csl/evaluate/locals.hpp"
#include "tilevm/assembler/csl/evaluate/memory.hpp"
#include "tilevm/assembler/csl/evaluate/modules.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::csl {
namespace {

// Inlining leaves code behind, so it uses more of the budget than a call that is only run.
constexpr std::uint64_t inlining_cost = 200;
// A generic function that keeps calling itself with new comptime arguments is stopped at this depth.
constexpr std::size_t deepest_instantiation = 500;
// Deeper than this, arguments are told apart by value and not by how the tape (values/tape.hpp) computed
// them, so that a recursion which comes back to the same values ends.
constexpr std::size_t deepest_traced_instantiation = 4;

bool is_named_constant(const Reference& reference) {
  if (!reference.is_place || is_runtime_place(reference)) return false;
  const Object& object = *reference.value.object();
  return object.storage == Object::Storage::constant && !object.name.empty();
}

// A call's arguments: expressions in the caller's frame, or values.
struct Arguments {
  const ast::Nodes* nodes = nullptr;
  const std::vector<Value>* values = nullptr;
  bool are_for_library = false;

  std::size_t size() const { return nodes != nullptr ? nodes->size() : values->size(); }

  // `type` is null for `anytype`. The result is a place only for an array that is passed by reference.
  // `is_addressed` says that the callee may take the parameter's address, and so may write to it with a DSD.
  Reference get(Context& context, std::size_t index, const Type* type, bool is_comptime,
                bool is_addressed) const {
    const auto typed = [&](const Value& value) {
      const Restore passing(context.is_passing_to_library, are_for_library);
      return temporary(type == nullptr ? value : coerce(context, value, type));
    };
    if (nodes == nullptr) return typed((*values)[index]);
    const ast::Node& node = *(*nodes)[index];
    const Restore at(context.here, node.span);
    if (is_comptime) return typed(evaluate_known(context, node, type));
    if (!may_be_place(node)) return typed(evaluate(context, node, type));
    // The language leaves it open whether an argument is copied, and an array may be most of the PE's memory.
    const bool wants_address = is_addressed && (type == nullptr || type->is(TypeKind::array));
    Reference argument = reference_to(context, node, wants_address ? Wanted::address : Wanted::value);
    const Type& given = *argument.type;
    const bool is_matching_array = given.is(TypeKind::array) && given.size != 0 && !given.is_comptime_only &&
                                   (type == nullptr || type == &given);
    const bool may_change =
        may_change_here(context, argument) || (wants_address && is_named_constant(argument));
    if (!is_matching_array || !may_change) return typed(load(context, argument));
    argument.is_const = true;
    return argument;
  }
};

// An argument as generated code passes it: an array's place becomes its address.
Value passed_value(Context& context, const Reference& argument) {
  if (!argument.is_place) return argument.value;
  const std::string address = context.emitter.operand(argument.value);
  return Value::at_run_time(argument.type, context.builder->compute("bitcast ptr {} to ptr", address));
}

bool is_anytype(const ast::Parameter& parameter) {
  const auto* name = parameter.type->get_if<ast::Identifier>();
  return name != nullptr && name->name == "anytype";
}

void check_count(const Context& context, std::string_view name, std::size_t wanted, std::size_t given) {
  if (wanted != given) context.fail("'{}' takes {}, not {}", name, counted(wanted, "argument"), given);
}

Value emit_call(Context& context, const std::string& target, const std::vector<Value>& arguments,
                const Type* result) {
  Emitter& emitter = context.emitter;
  const bool returns_in_memory = result->is_aggregate() && result->size != 0;
  const Value space = returns_in_memory ? emitter.allocate(result) : Value();
  std::string list = returns_in_memory ? emitter.typed(space) : "";
  for (const Value& argument : arguments)
    if (argument.type->size != 0) list += (list.empty() ? "" : ", ") + emitter.typed(argument);
  if (!returns_in_memory && result->size != 0)
    return Value::at_run_time(
        result, context.builder->compute("call {} {}({})", Emitter::ir_type(*result), target, list));
  context.builder->perform("call void {}({})", target, list);
  if (!returns_in_memory) return zero_of(result);
  const bool has_parts = result->is(TypeKind::descriptor) || result->is(TypeKind::range);
  return has_parts ? emitter.load(space, result) : Value::at_run_time(result, space.where());
}

// Evaluates a function's body, in its own frame and with its parameters declared. Leaves `here` at its last
// return.
Value execute_body(Context& context, const ast::Function& function) {
  Frame& frame = *context.frame;
  const Value end = execute(context, *function.body);
  if (!end.type->is(TypeKind::never)) {
    const ast::Span body = function.body->span;
    const Restore at(context.here, ast::Span{body.file, body.end - 1, body.end});
    if (frame.result->is(TypeKind::nothing)) {
      arrive(context, frame.returns, end);
    } else if (context.is_comptime() || frame.returns.empty()) {
      context.fail("'{}' ends without returning a '{}'", function.name.text, frame.result->name);
    } else {
      context.warn(
          fmt::format("'{}' may end without returning a '{}'", function.name.text, frame.result->name));
      context.emitter.trap(Trap::unreachable);
    }
  }
  if (!frame.returns.empty()) context.here = frame.returns.back().where;
  return join(context, frame.returns, frame.result);
}

// Evaluates the body at the call: runs it at comptime, or else inlines it.
Value expand(Context& context, const ast::Function& function, Frame& frame) {
  const bool is_inlined = !context.is_comptime();
  context.spend(is_inlined ? inlining_cost : 1);
  const Restore origin(
      context.origin,
      context.link(is_inlined ? Origin::Kind::call : Origin::Kind::comptime_call, function.name.text));
  const Restore in_callee(context.frame, &frame);
  const Restore at(context.here, context.here);
  for (Local& parameter : frame.locals)
    parameter.reference = in_memory_if_needed(context, parameter.name, std::move(parameter.reference));
  if (!is_inlined || context.builder->is_discarded()) return execute_body(context, function);
  DebugMetadata& debug = context.emitter.debug;
  const std::string site = debug.call_site(*context.builder);
  const std::string name = frame.module->prefix + std::string(function.name.text);
  const Restore scope(context.builder->scope,
                      debug.subprogram(name, function.name.span) + ", inlinedAt: " + site);
  const Restore block(context.builder->lexical_block, 0U);
  describe_parameters(context);
  return execute_body(context, function);
}

// Emits a call to the instance that suits these comptime arguments.
Value call_instance(Context& context, Instance instance) {
  std::size_t depth = 0;
  for (const Origin* link = context.origin.get(); link != nullptr; link = link->outer.get())
    if (link->kind == Origin::Kind::call) ++depth;
  if (depth > deepest_instantiation) context.fail("generic functions instantiate each other without an end");

  std::string key;
  std::vector<Value> passed;
  const bool has_own_types = is_generic(instance.function->declaration->as<ast::Function>());
  for (std::size_t i = 0; i < instance.arguments.size(); ++i) {
    const Value& argument = instance.arguments[i];
    if (instance.is_passed[i]) {
      passed.push_back(argument);
      if (has_own_types) key += fmt::format("{},", static_cast<const void*>(argument.type));
      continue;
    }
    if (depth > deepest_traced_instantiation) context.tape.pin_all(argument);
    key += context.tape.key_of(argument);
  }
  const Type* result = instance.result;
  return emit_call(context, context.emitter.symbol_of(std::move(instance), key), passed, result);
}

// A function that takes or gives what exists only at comptime must be called there.
void check_call_at_run_time(const Context& context, const ast::Function& function, const Type& signature) {
  if (is_generic(function) || function.inlining == ast::Inlining::always) return;
  const auto check = [&](const Type& type, std::string_view verb) {
    if (type.is_comptime_only)
      context.refuse(context
                         .error("'{}' {} a '{}', so it can be called only at comptime", function.name.text,
                                verb, type.name)
                         .help("write 'comptime' before the call{}",
                               verb == "takes" ? ", or before the parameter" : ""));
  };
  for (const Field& parameter : signature.fields) check(*parameter.type, "takes");
  check(*signature.element, "returns");
}

// Evaluates the arguments into a new frame. Then it expands the body here, calls an instance of the function,
// or calls the definition of an `extern`.
Value call_named(Context& context, Global& global, Arguments arguments) {
  const auto& function = global.declaration->as<ast::Function>();
  const Type& signature = *global.object->type;
  arguments.are_for_library = global.module->source->is_library;
  if (function.is_task)
    context.use_outdated({"calling a task", until(SdkVersion::v1_3), "bind it to an id, and @activate that"});
  if (!arguments.are_for_library) {
    if (function.inlining == ast::Inlining::always)
      context.use({"an inline function", since(SdkVersion::v1_3)});
    if (!context.is_comptime() && !context.builder->is_discarded())
      check_call_at_run_time(context, function, signature);
  }
  check_count(context, function.name.text, function.parameters.size(), arguments.size());

  // A parameter's type may name the parameters before it.
  Frame frame{.module = global.module};
  const auto type_in_callee = [&](const Type* declared, const ast::Node& node) {
    if (!declared->is(TypeKind::anytype)) return declared;
    const Restore origin(context.origin, context.link(Origin::Kind::call, function.name.text));
    const Restore in_callee(context.frame, &frame);
    return evaluate_type(context, node);
  };
  const bool yields_comptime =
      signature.element->is_comptime_only && !signature.element->is(TypeKind::anytype);
  const Restore argument_phase(context.phase, yields_comptime ? comptime_phase(context) : context.phase);
  Instance instance{.function = &global};
  // Whether an argument is a struct with both comptime and run-time parts.
  bool is_mixed = false;
  // A guess that leaves room for the body's first variables.
  frame.locals.reserve(2 * function.parameters.size() + 4);
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const ast::Parameter& parameter = function.parameters[i];
    const Type* type =
        is_anytype(parameter) ? nullptr : type_in_callee(signature.fields[i].type, *parameter.type);
    const bool is_addressed = !context.is_comptime() && belongs_in_memory(context, parameter.name);
    Reference argument = arguments.get(context, i, type, parameter.is_comptime, is_addressed);
    is_mixed |= argument.type->is_comptime_only && !argument.value.is_known();
    if (!context.is_comptime()) {
      instance.is_passed.push_back(!parameter.is_comptime && !argument.type->is_comptime_only);
      // The callee gets only an aggregate's address, so it cannot tell whether the memory is shared.
      if (instance.is_passed.back() && argument.type->is_aggregate())
        argument = in_memory_if_needed(context, parameter.name, std::move(argument));
      instance.arguments.push_back(passed_value(context, argument));
    }
    const Restore in_callee(context.frame, &frame);
    declare(context, parameter.name, std::move(argument), !context.is_comptime());
  }
  instance.result = frame.result = type_in_callee(signature.element, *function.result);

  const Restore phase(context.phase,
                      frame.result->is_comptime_only ? comptime_phase(context) : context.phase);
  if (function.body == nullptr && context.is_comptime())
    context.fail("the extern function '{}' cannot be called at comptime", function.name.text);
  // A struct of comptime and run-time parts can be neither passed nor specialised for.
  if (function.body != nullptr &&
      (context.is_comptime() || function.inlining == ast::Inlining::always || is_mixed))
    return expand(context, function, frame);
  if (function.body != nullptr) return call_instance(context, std::move(instance));
  return emit_call(context, context.emitter.symbol_of(linked_definition(context, global)), instance.arguments,
                   frame.result);
}

Value call_with(Context& context, const Value& callee, const Arguments& arguments) {
  const Type& type = *callee.type;
  if (type.is(TypeKind::function)) return call_named(context, callee.as_function(), arguments);
  if (!type.points_to(TypeKind::function)) context.fail("a value of type '{}' cannot be called", type.name);
  if (context.is_comptime()) return call_with(context, load(context, pointee(callee)), arguments);
  const Type& signature = *type.element;
  if (signature.is_task) context.fail("a task cannot be called");
  check_count(context, type.name, signature.fields.size(), arguments.size());
  std::vector<Value> values;
  for (const Field& parameter : signature.fields) {
    // The callee is unknown, so it may write to any array or struct.
    Reference argument = arguments.get(context, values.size(), parameter.type, false, true);
    const bool is_array_or_struct =
        parameter.type->is(TypeKind::array) || parameter.type->is(TypeKind::structure);
    if (is_array_or_struct && parameter.type->size != 0 && !argument.is_place && argument.value.is_known())
      argument = private_copy(context, {"argument", context.here}, argument.value);
    values.push_back(passed_value(context, argument));
  }
  if (signature.element->is_comptime_only)
    context.fail("a '{}' cannot be returned at run time", signature.element->name);
  return emit_call(context, context.emitter.operand(callee), values, signature.element);
}

// Declares the parameters in the present frame, and returns their list in IR.
std::string receive_parameters(Context& context, const Instance& instance, const ast::Function& function,
                               std::string list) {
  for (std::size_t i = 0; i < instance.arguments.size(); ++i) {
    const Type* type = instance.arguments[i].type;
    Reference parameter = temporary(instance.is_passed[i] ? zero_of(type) : instance.arguments[i]);
    if (instance.is_passed[i] && type->size != 0) {
      const Register received = context.builder->new_register();
      list += fmt::format("{}{} {}", list.empty() ? "" : ", ", Emitter::ir_type(*type), name_of(received));
      parameter = type->is_aggregate()
                      ? Reference{Value::at_run_time(context.types.address, received), type, true}
                      : temporary(Value::at_run_time(type, received));
    }
    const ast::Name& name = function.parameters[i].name;
    declare(context, name, in_memory_if_needed(context, name, std::move(parameter)), true);
  }
  describe_parameters(context);
  return list;
}

}  // namespace

Value execute_call(Context& context, const ast::Call& node) {
  return call_with(context, evaluate(context, *node.callee), {.nodes = &node.arguments});
}

Value call(Context& context, const Value& callee, const std::vector<Value>& arguments) {
  return call_with(context, callee, {.values = &arguments});
}

bool is_generic(const ast::Function& function) {
  return std::any_of(
      function.parameters.begin(), function.parameters.end(), [](const ast::Parameter& parameter) {
        const auto* type = parameter.type->get_if<ast::Identifier>();
        return parameter.is_comptime || is_anytype(parameter) || (type != nullptr && type->name == "type");
      });
}

const Type* signature_of(Context& context, const ast::Function& function) {
  const bool varies = is_generic(function);
  const auto type_of = [&](const ast::Node& node) {
    const Type* type = varies ? context.types.anytype : evaluate_type(context, node);
    const Restore at(context.here, node.span);
    if (!varies && (type->is(TypeKind::anyopaque) || type->is(TypeKind::anytype)))
      context.fail("there are no values of type '{}'", type->name);
    return type;
  };
  // A later type may be `@type_of` an earlier parameter.
  const Scope scope(context);
  std::vector<Field> parameters;
  for (const ast::Parameter& parameter : function.parameters) {
    const Type* type = parameters.emplace_back(Field{"", type_of(*parameter.type)}).type;
    if (function.is_task && (!(type->is_scalar() || type->is_address()) || type->is_comptime_only ||
                             (type->bits != 16 && type->bits != 32))) {
      context.here = parameter.type->span;
      context.fail("a task's parameter comes from a wavelet, so it must be a number of 16 or 32 bits");
    }
    declare(context, parameter.name, {Value::at_run_time(context.types.address, {}), type, true});
  }
  const Type* result = type_of(*function.result);
  if (function.is_task && !result->is(TypeKind::nothing))
    context.fail("a task returns void, not '{}'", result->name);
  return context.types.function(std::move(parameters), result, function.is_task);
}

void generate_function(Context& context, const Instance& instance) {
  const auto& function = instance.function->declaration->as<ast::Function>();
  Emitter& emitter = context.emitter;
  const Restore at(context.here, function.name.span);
  FunctionBuilder builder(context.here,
                          emitter.debug.subprogram(instance.function->object->name, context.here));
  Frame frame{.module = instance.function->module, .result = instance.result};
  const Restore in_builder(context.builder, &builder);
  const Restore in_frame(context.frame, &frame);
  const Restore origin(context.origin, instance.origin);
  const Restore phase(context.phase, Phase::run_time);
  context.renew_budget();

  const bool returns_in_memory = instance.result->is_aggregate() && instance.result->size != 0;
  const Value space = Value::at_run_time(context.types.address, builder.new_register());
  const std::string parameters =
      receive_parameters(context, instance, function, returns_in_memory ? emitter.typed(space) : "");
  const Value result = execute_body(context, function);

  const std::string result_type = returns_in_memory ? "void" : Emitter::ir_type(*instance.result);
  if (!result.type->is(TypeKind::never)) {
    if (returns_in_memory) emitter.store(space, result);
    builder.perform("ret {}", result_type == "void" ? result_type : emitter.typed(result));
  }
  emitter.define(fmt::format(
      "define {}{} {}({}) nounwind nobuiltin null_pointer_is_valid {}!dbg {} {}",
      is_visible(context, *instance.function) ? "" : "internal ", result_type, instance.symbol, parameters,
      function.inlining == ast::Inlining::never ? "noinline " : "", builder.scope, builder.body()));
}

}  // namespace tilevm::csl
