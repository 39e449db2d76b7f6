#include "tilevm/assembler/csl/evaluate/locals.hpp"

#include <bit>

#include "tilevm/assembler/csl/evaluate/constants.hpp"
#include "tilevm/assembler/csl/evaluate/conversions.hpp"
#include "tilevm/assembler/csl/evaluate/expressions.hpp"
#include "tilevm/assembler/csl/evaluate/memory.hpp"

namespace tilevm::csl {
namespace {

constexpr std::int64_t max_alignment = 1 << 15;

// The debugger does not stop in our libraries, and their many constants would double the debug information.
bool is_described(const Context& context, const ast::Name& name) {
  return !context.is_comptime() && !context.builder->is_discarded() &&
         !context.emitter.debug.variables.is_full() && !context.build.sources.is_library(name.span.file);
}

void describe(Context& context, const Local& local, std::uint32_t argument) {
  const Reference& reference = local.reference;
  const Restore at(context.here, local.name.span);
  context.emitter.debug.variables.add_local(
      *context.builder, {local.name, reference.type, reference.value, reference.is_place, argument});
}

}  // namespace

void declare(Context& context, const ast::Name& name, Reference reference, bool is_constant) {
  if (name.text.empty() || name.text == "_") return;
  std::vector<Local>& locals = context.frame->locals;
  context.charge(work::node + work::searching_names(locals.size() - context.frame->scope_start));
  for (std::size_t i = context.frame->scope_start; i < locals.size(); ++i) {
    if (locals[i].name.text != name.text) continue;
    context.here = name.span;
    context.fail(context.error("'{}' is declared twice", name.text)
                     .note(ast::locate(locals[i].name.span), "first here"));
  }
  locals.push_back({name, std::move(reference), is_constant});
}

void describe_local(Context& context, const ast::Name& name) {
  Frame& frame = *context.frame;
  if (name.text.empty() || name.text == "_" || !is_described(context, name)) return;
  if (!std::exchange(frame.is_scope_described, true))
    context.emitter.debug.variables.begin_block(*context.builder, name.span);
  describe(context, frame.locals.back(), 0);
}

void describe_parameters(Context& context) {
  std::uint32_t position = 0;
  for (const Local& parameter : context.frame->locals)
    if (is_described(context, parameter.name)) describe(context, parameter, ++position);
}

Value initial_value(Context& context, const Type* type) {
  context.charge(work::node);
  if (type->is(TypeKind::comptime_struct)) return anonymous_struct(context, {});
  if (type->is(TypeKind::string)) return Value::string(type, "");
  if (type->is(TypeKind::array)) return Value::aggregate(type, {initial_value(context, type->element)});
  if (type->is(TypeKind::untagged_union))
    return Value::variant(type, 0, initial_value(context, type->fields[0].type));
  if (type->kind >= TypeKind::function) context.fail("a '{}' has no default value", type->name);
  if (!type->is_aggregate()) return {type};
  std::vector<Value> members;
  for (const Field& field : type->fields) members.push_back(initial_value(context, field.type));
  return Value::aggregate(type, std::move(members));
}

std::uint32_t evaluate_alignment(Context& context, const ast::Attributes& attributes) {
  if (attributes.alignment == nullptr) return 1;
  const Restore at(context.here, attributes.alignment->span);
  const std::int64_t bytes =
      context.tape.pin(coerce(context, evaluate_known(context, *attributes.alignment), context.types.u32))
          .low();
  if (bytes > max_alignment || !std::has_single_bit(static_cast<std::uint64_t>(bytes)))
    context.fail("an alignment must be a power of two up to {}, not {}", max_alignment, bytes);
  return static_cast<std::uint32_t>(bytes);
}

Value declare_local(Context& context, const ast::Variable& node) {
  const bool is_variable = node.mutability == ast::Mutability::variable;
  if (node.mutability == ast::Mutability::parameter)
    context.fail("a 'param' belongs at the top level of a file");
  if (node.value == nullptr && (!is_variable || node.type == nullptr))
    context.fail("'{}' needs {}", node.name.text, is_variable ? "a type or a value" : "a value");
  const Phase outer_phase = context.phase;
  const Restore phase(context.phase, node.is_comptime ? comptime_phase(context) : context.phase);
  const Type* type = node.type == nullptr ? nullptr : evaluate_type(context, *node.type);
  const std::uint32_t alignment = evaluate_alignment(context, node.attributes);
  const Value value = node.value == nullptr ? initial_value(context, type)
                      : type == nullptr     ? evaluate(context, *node.value)
                                            : evaluate_as(context, *node.value, type);
  if (type == nullptr) type = value.type;

  // The four cases below are a stale constant (see constants.hpp) with static memory, a constant that is only
  // a value, a comptime variable, and a place on the stack.
  const bool is_in_memory = !is_variable && !context.is_comptime() && !type->is_comptime_only &&
                            belongs_in_memory(context, node.name);
  if (is_in_memory && value.is_known()) {
    declare(context, node.name, static_constant(context, node.name, value, alignment));
  } else if (!is_variable && !is_in_memory && (alignment == 1 || context.is_comptime())) {
    declare(context, node.name, temporary(value), !context.is_comptime());
  } else if (context.is_comptime()) {
    declare(
        context, node.name,
        place_of(context, std::make_shared<Object>(Object{.storage = Object::Storage::comptime_variable,
                                                          .type = type,
                                                          .value = require_known(context, value, "its value"),
                                                          .name = std::string(node.name.text),
                                                          .declared = node.name.span,
                                                          .branch_depth = context.branch_depth})));
  } else {
    if (type->is_comptime_only)
      context.fail(context.error("a variable of type '{}' cannot exist at run time", type->name)
                       .help("give '{}' another type, or make it 'const' or 'comptime var'", node.name.text));
    const Value address = context.emitter.allocate(type, alignment);
    // Clearing a whole array would cost cycles that the vendor's compiler does not spend.
    if (node.value != nullptr || !type->is_aggregate()) context.emitter.store(address, value);
    declare(context, node.name, {address, type, true, !is_variable});
  }
  context.phase = outer_phase;
  describe_local(context, node.name);
  return context.nothing();
}

}  // namespace tilevm::csl
