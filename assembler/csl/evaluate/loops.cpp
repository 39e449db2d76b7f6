// `while` and `for`. A comptime or inline loop is repeated by the evaluator; any other is emitted once, with
// a branch back.

#include "tilevm/assembler/csl/evaluate/constants.hpp"
#include "tilevm/assembler/csl/evaluate/control.hpp"
#include "tilevm/assembler/csl/evaluate/conversions.hpp"
#include "tilevm/assembler/csl/evaluate/expressions.hpp"
#include "tilevm/assembler/csl/evaluate/locals.hpp"
#include "tilevm/assembler/csl/evaluate/memory.hpp"
#include "tilevm/assembler/csl/evaluate/operators.hpp"
#include "tilevm/assembler/csl/evaluate/polling.hpp"

namespace tilevm::csl {
namespace {

using enum ast::BinaryOperator;

// An unrolled iteration leaves code behind, so it uses more of the budget than one that is only run.
constexpr std::uint64_t unrolled_iteration_cost = 200;

// Joins the end of the body with its `continue`s. Returns whether control can go on to the next iteration.
bool end_iteration(Context& context, JumpTarget& target, const Value& body) {
  if (target.continues.empty()) return !body.type->is(TypeKind::never);
  if (!body.type->is(TypeKind::never)) arrive(context, target.continues, context.nothing());
  join(context, target.continues);
  return true;
}

// Runs or unrolls a loop. `iterate` gives the body's result, or nothing when the loop is over.
template <class Iterate>
Value repeat(Context& context, JumpTarget& target, Iterate iterate) {
  for (;;) {
    context.spend(context.is_comptime() ? 1 : unrolled_iteration_cost);
    const std::optional<Value> body = iterate();
    if (!body) {
      arrive(context, target.breaks, context.nothing());
      break;
    }
    if (!end_iteration(context, target, *body)) break;
  }
  return join(context, target.breaks);
}

// Leaves the loop unless the condition holds. Returns whether it may hold.
bool leave_unless(Context& context, JumpTarget& target, const Value& condition) {
  if (!condition.is_known()) {
    target.breaks.push_back({branch(context, condition), context.nothing(), context.here});
    return true;
  }
  if (context.tape.pin(condition) != 0) return true;
  arrive(context, target.breaks, context.nothing());
  return false;
}

BasicBlock begin_loop(Context& context) {
  const BasicBlock head = context.builder->new_block();
  context.builder->jump(head);
  context.builder->enter(head);
  return head;
}

Value emit_while(Context& context, const ast::WhileLoop& node, JumpTarget& target) {
  const Restore depth(context.branch_depth, context.branch_depth + 1);
  const BasicBlock head = begin_loop(context);
  const std::uint64_t jumps_before = context.frame->jumps;
  // The condition or the step may themselves jump away, and the loop's other ways out must still be joined.
  const Value condition = execute(context, *node.condition);
  if (!condition.type->is(TypeKind::never)) {
    const Restore at(context.here, node.condition->span);
    if (leave_unless(context, target, coerce(context, condition, context.types.boolean)) &&
        end_iteration(context, target, execute(context, *node.body)) &&
        (node.step == nullptr || !execute(context, *node.step).type->is(TypeKind::never))) {
      if (!is_counting_loop(node) || context.frame->jumps != jumps_before) emit_polling_fence(context);
      context.builder->jump(head);
    }
  }
  if (!target.continues.empty()) context.fail("'continue' belongs in the loop's body");
  return join(context, target.breaks);
}

Value execute_body(Context& context, const ast::ForLoop& node, const Value& element, const Value& index) {
  const Scope scope(context);
  const auto capture = [&](const ast::Name& name, const Value& value) {
    declare(context, name, in_memory_if_needed(context, name, temporary(value)), !context.is_comptime());
    describe_local(context, name);
  };
  capture(node.element, element);
  capture(node.index, index);
  return execute(context, *node.body);
}

Value known_index(const Context& context, std::int64_t index) {
  return {index <= 0xffff ? context.types.u16 : context.types.u32, index};
}

Value repeat_over_range(Context& context, const ast::ForLoop& node, const Value& range, JumpTarget& target) {
  require_known(context, range, "the range of this loop");
  const Value step = convert(context, range.element(2), context.types.comptime_int);
  const ast::BinaryOperator goes_on = holds(context, step, greater, context.number(0)) ? less : greater;
  Value next = convert(context, range.element(0), context.types.comptime_int);
  std::int64_t index = 0;
  return repeat(context, target, [&]() -> std::optional<Value> {
    if (!holds(context, next, goes_on, range.element(1))) return std::nullopt;
    const Value element = std::exchange(next, binary(context, add, next, step)).retyped(range.type->element);
    // The index wraps at 16 bits, as it would if the PE ran this loop.
    if (!range.type->is_comptime_only) index &= 0xffff;
    return execute_body(context, node, element, known_index(context, index++));
  });
}

Value repeat_over_elements(Context& context, const ast::ForLoop& node, const Reference& sequence,
                           JumpTarget& target) {
  const bool is_array = sequence.type->is(TypeKind::array);
  const auto count =
      static_cast<std::int64_t>(is_array ? sequence.type->count : sequence.type->fields.size());
  std::int64_t index = 0;
  return repeat(context, target, [&]() -> std::optional<Value> {
    if (index == count) return std::nullopt;
    const Value element = load(context, is_array ? element_of(context, sequence, context.number(index))
                                                 : field_of(context, sequence, index));
    return execute_body(context, node, element, known_index(context, index++));
  });
}

Value emit_for_range(Context& context, const ast::ForLoop& node, const Value& range, JumpTarget& target) {
  const Type* u16 = context.types.u16;
  const Value counter = context.emitter.allocate(u16);
  context.emitter.store(counter, {u16});
  return emit_range_loop(context, range, target, [&](const Value& element) {
    const Value index = context.emitter.load(counter, u16);
    context.emitter.store(counter, binary(context, add, index, {u16, 1}));
    return execute_body(context, node, element, index);
  });
}

Value emit_for_array(Context& context, const ast::ForLoop& node, const Reference& sequence,
                     JumpTarget& target) {
  const Type* u16 = context.types.u16;
  const Reference array = materialise(context, sequence);
  const Value count = coerce(context, context.number(array.type->count), u16);
  return emit_range_loop(
      context, make_range(context, {u16}, count, {u16, 1}), target, [&](const Value& index) {
        return execute_body(context, node, load(context, element_of(context, array, index)), index);
      });
}

}  // namespace

Value make_range(Context& context, const Value& start, const Value& stop, const Value& step) {
  return Value::aggregate(context.types.range(start.type, step.type), {start, stop, step});
}

Value emit_range_loop(Context& context, const Value& range, JumpTarget& target,
                      const std::function<Value(const Value& element)>& body) {
  Emitter& emitter = context.emitter;
  const Type* type = range.type->element;
  const Type* distance_type = context.types.integer(type->bits, false);
  const auto distance = [&](const Value& from, const Value& to) {
    return convert(context, binary(context, subtract, to, from), distance_type);
  };
  const Value start = field_value(context, range, 0);
  const Value stop = field_value(context, range, 1);
  const Value signed_step = field_value(context, range, 2);
  const Value step = convert(context, signed_step, type);
  const Value rises = binary(context, greater, signed_step, context.number(0));
  const Value is_below = binary(context, less, start, stop);
  const Value is_entered = select(context, rises, is_below, binary(context, greater, start, stop));
  const Value stride_up = distance({type}, step);
  const Value stride = select(context, rises, stride_up, distance(step, {type}));

  // The body of a loop that is known to be empty is not looked at, like that of `while (false)`.
  if (!leave_unless(context, target, is_entered)) return join(context, target.breaks);
  const Restore depth(context.branch_depth, context.branch_depth + 1);
  const Value variable = emitter.allocate(type);
  emitter.store(variable, start);
  const BasicBlock head = begin_loop(context);
  const Value element = emitter.load(variable, type);
  const std::uint64_t jumps_before = context.frame->jumps;
  if (end_iteration(context, target, body(element))) {
    // A loop that can be left early may be a wait with a time limit.
    if (context.frame->jumps != jumps_before) emit_polling_fence(context);
    const Value next = binary(context, add, element, step);
    emitter.store(variable, next);
    // A longer step could pass the stop and wrap round, so it is compared with the distance that is left.
    if (stride.is_known() && is_within(context, stride, 1, 1)) {
      leave_unless(context, target, binary(context, not_equal, next, stop));
    } else {
      const Value left_up = distance(element, stop);
      leave_unless(
          context, target,
          binary(context, greater, select(context, rises, left_up, distance(stop, element)), stride));
    }
    if (target.loop_property.empty())
      context.builder->jump(head);
    else
      context.builder->jump_back(head, emitter.debug.loop(target.loop_property));
  }
  return join(context, target.breaks);
}

Value execute_while(Context& context, const ast::WhileLoop& node) {
  TargetScope target(context, node.label, true);
  if (!context.is_comptime() && !node.is_inline) return emit_while(context, node, target);
  bool is_first = true;
  return repeat(context, target, [&]() -> std::optional<Value> {
    if (!std::exchange(is_first, false) && node.step != nullptr &&
        execute(context, *node.step).type->is(TypeKind::never))
      return context.never();
    const Value condition = execute(context, *node.condition);
    if (condition.type->is(TypeKind::never)) return condition;
    const Restore at(context.here, node.condition->span);
    require_known(context, coerce(context, condition, context.types.boolean), "this condition");
    return context.tape.pin(condition) == 0 ? std::nullopt : std::optional(execute(context, *node.body));
  });
}

Value execute_for(Context& context, const ast::ForLoop& node) {
  Reference sequence = reference_to(context, *node.sequence);
  if (sequence.type->points_to(TypeKind::array) && !sequence.type->is_many)
    sequence = pointee(load(context, sequence));
  if (!may_change_here(context, sequence) || sequence.type->is_comptime_only)
    sequence = temporary(load(context, sequence));
  const Type& type = *sequence.type;
  if (node.is_inline) context.use({"'inline for'", since(SdkVersion::v1_2)});
  TargetScope target(context, node.label, true);
  const bool is_unrolled =
      context.is_comptime() || node.is_inline || type.is_comptime_only || type.is_tuple();
  if (type.is(TypeKind::range)) {
    const Value range = load(context, sequence);
    return is_unrolled ? repeat_over_range(context, node, range, target)
                       : emit_for_range(context, node, range, target);
  }
  if (!type.is(TypeKind::array) && !type.is_tuple()) {
    context.here = node.sequence->span;
    context.fail("a for loop needs an array, a tuple or a range, not a '{}'", type.name);
  }
  return is_unrolled ? repeat_over_elements(context, node, sequence, target)
                     : emit_for_array(context, node, sequence, target);
}

}  // namespace tilevm::csl
