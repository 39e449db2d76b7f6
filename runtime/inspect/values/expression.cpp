#include "tilevm/runtime/inspect/values/expression.hpp"

#include <algorithm>

#include "tilevm/runtime/data/values.hpp"
#include "tilevm/runtime/inspect/values/arithmetic.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm::values {
namespace {

// "a.b.c" for a chain of names, and otherwise nothing.
std::string dotted_name(const Node& node) {
  if (node.kind == Node::Kind::variable) return node.name;
  const std::string outer = node.kind == Node::Kind::member ? dotted_name(node.operands[0]) : "";
  return outer.empty() ? "" : outer + '.' + node.name;
}

bool has_assignment(const Node& node) {
  return node.kind == Node::Kind::assignment || std::ranges::any_of(node.operands, has_assignment);
}

std::uint64_t stored_bits(const Value& value) {
  return std::min(bits_in(value), std::uint64_t{8} * value.type->size);
}

class Evaluator {
 public:
  explicit Evaluator(const Frame& frame) : frame_(frame), types_(frame.variables.types()) {}

  Value evaluate(const Node& node) {
    using enum Node::Kind;
    const std::vector<Node>& operands = node.operands;
    switch (node.kind) {
      case literal: return constant(type_named(node.type), node.bits);
      case variable:
      case member: return named(node);
      case machine_register: return register_named(node.name);
      case index: return indexed(node);
      case dereference: return target_of(evaluate(operands[0]), 0);
      case address_of: return value_of(pointer_to(evaluate(operands[0])));
      case unary: return value_of(apply_unary(types_, node.op, scalar(operands[0])));
      case binary: return value_of(combined(node));
      case assignment: return assigned(node);
      case conditional: return evaluate(operands[is_true(scalar(operands[0])) ? 1 : 2]);
      case convert: return value_of(values::convert(scalar(operands[0]), type_named(node.type)));
      case reinterpret: return reinterpreted(evaluate(operands[0]), type_named(node.type));
      case size_of:
        return constant(types_.integer(32, false),
                        (operands.empty() ? type_named(node.type) : evaluate(operands[0]).type)->size);
      case view: return viewed(operands[0], types_.element(element_type_named(node.name, {})));
      case repeat: break;
    }
    return repeated(node);
  }

  // The value of a whole expression, with the caveat of what it has read or assigned.
  Value result_of(const Node& node) {
    Value value = evaluate(node);
    value.caveat = std::max(value.caveat, caveat_);
    return value;
  }

  Scalar scalar(const Node& node) {
    const Value value = evaluate(node);
    if (const std::optional<Absence> absence = absence_of(value); absence && value.type->is_scalar()) {
      const std::string name = dotted_name(node);
      fail({}, "{} is {}", name.empty() ? "the value" : fmt::format("'{}'", name), describe(*absence));
    }
    return scalar_of(value);
  }

  // An array or a function gives its address.
  Scalar scalar_of(const Value& value) {
    const Type& type = *value.type;
    if (type.is(Type::Kind::function)) return pointer_to(value);
    if (type.is(Type::Kind::array)) {
      const Address address = required_address(value);
      return {types_.pointer_to(type.element, address.space, true), address.offset};
    }
    caveat_ = std::max(caveat_, value.caveat);
    const std::uint64_t bits = read_bits(frame_, value);
    const bool is_narrow_field = type.is(Type::Kind::integer) && type.bits >= 32 && stored_bits(value) < 32;
    return {is_narrow_field && types_.language() == Language::c ? types_.integer(32, true) : &type, bits};
  }

  // Returns what it stored.
  Value store(const Value& target, const Value& source) {
    const Type& type = *target.type;
    if (type.is_scalar() && type.bits <= 64) {
      const std::uint64_t bits = coerce(types_.language(), scalar_of(source), &type).bits;
      write_bits(frame_, target, bits);
      return constant(&type, wrapped(bits, stored_bits(target), type.is_signed));
    }
    if (type.kind != source.type->kind || type.size != source.type->size ||
        !have_same_parts(type, *source.type))
      fail({}, "a '{}' cannot be set to a '{}'", type.name, source.type->name);
    Value stored = snapshot(frame_, source);
    copy(frame_, target, stored);
    return stored;
  }

  Address required_address(const Value& value) const {
    if (const std::optional<Address> address = values::address_of(value)) return *address;
    if (const std::optional<Absence> absence = absence_of(value))
      fail({}, "the value is {}", describe(*absence));
    fail({},
         "this '{}' has no address: it is a register, a bit field or a constant, or the optimiser keeps it "
         "in one",
         value.type->name);
  }

 private:
  static Value value_of(const Scalar& number) { return constant(number.type, number.bits); }

  static bool have_same_parts(const Type& a, const Type& b) {
    if (a.is(Type::Kind::array)) return a.count == b.count && a.element->kind == b.element->kind;
    return std::ranges::equal(a.members, b.members, {}, &Member::name, &Member::name);
  }

  const Type* type_named(const TypeName& name) {
    const Type* type = frame_.variables.find_type(name.base);
    if (type == nullptr) fail({}, "the program has no type '{}'", name.base);
    const Chip& chip = *frame_.variables.outline().chip;
    for (const TypeName::Layer& layer : name.layers) {
      const auto mram = std::ranges::find(chip.spaces, "MRAM", &AddressSpace::name);
      if (layer.is_mram && mram == chip.spaces.end()) fail({}, "{} has no MRAM", chip.name);
      const auto space = static_cast<Space>(layer.is_mram ? mram - chip.spaces.begin() : 0);
      type = layer.count ? types_.array_of(type, layer.count) : types_.pointer_to(type, space, layer.is_many);
    }
    return type;
  }

  // The names of statics and of modules' variables hold dots themselves.
  std::optional<Value> find_named(const Node& node) {
    if (node.kind == Node::Kind::variable) {
      std::optional<Value> value = frame_.variables.find(frame_, node.name);
      return value ? value : find_register(frame_, node.name);
    }
    const std::string name = dotted_name(node);
    if (name.empty()) return member_named(evaluate(node.operands[0]), node.name);
    const std::optional<Value> outer = find_named(node.operands[0]);
    if (!outer || !(outer->type->is(Type::Kind::structure) || outer->type->is(Type::Kind::pointer)))
      if (std::optional<Value> whole = frame_.variables.find(frame_, name)) return whole;
    if (!outer || outer->type->is(Type::Kind::function)) return std::nullopt;
    return member_named(*outer, node.name);
  }

  Value named(const Node& node) {
    if (std::optional<Value> value = find_named(node)) return std::move(*value);
    const std::string name = dotted_name(node);
    throw Error(Diagnostic::error({}, "there is no variable '{}' here", name)
                    .help("{}", suggest_spelling(name, frame_.variables.names(frame_))));
  }

  Value member_named(const Value& outer, const std::string& name) {
    const Value structure = outer.type->is(Type::Kind::pointer) ? target_of(outer, 0) : outer;
    if (std::optional<Value> member = member_of(structure, name)) return std::move(*member);
    std::vector<std::string> names;
    for (const Member& each : structure.type->members) names.push_back(each.name);
    throw Error(Diagnostic::error({}, "a '{}' has no member '{}'", structure.type->name, name)
                    .help("{}", suggest_spelling(name, names)));
  }

  Value register_named(const std::string& name) {
    std::optional<Value> value = find_register(frame_, name);
    if (!value) fail({}, "there is no register '{}'; `info registers` lists them", name);
    return std::move(*value);
  }

  std::int64_t integer(const Node& node) {
    const Scalar number = scalar(node);
    if (!number.type->is_integral()) fail({}, "expected an integer, not a '{}'", number.type->name);
    return static_cast<std::int64_t>(number.bits);
  }

  Value indexed(const Node& node) {
    const Node& subject = node.operands[0];
    const std::int64_t index = integer(node.operands[1]);
    // The index is part of the name of a register such as the IPU's $AACC[3].
    if (subject.kind == Node::Kind::machine_register)
      return register_named(fmt::format("{}[{}]", subject.name, index));
    Value value = evaluate(subject);
    const Type& type = *value.type;
    const bool is_csl = types_.language() == Language::csl;
    if (is_csl && type.is(Type::Kind::pointer) && type.element->is(Type::Kind::array) &&
        !type.name.starts_with("[*]"))
      value = target_of(value, 0);
    if (value.type->is(Type::Kind::array)) return element_of(value, static_cast<std::uint64_t>(index));
    if (type.is(Type::Kind::pointer)) return target_of(value, index);
    if (!is_csl || !type.is(Type::Kind::structure)) fail({}, "a '{}' has no elements", type.name);
    if (index < 0 || index >= std::ssize(type.members))
      fail({}, "there is no element {}: the tuple has {}", index, type.members.size());
    return children(frame_, value, static_cast<std::uint32_t>(index), 1).front().value;
  }

  Value target_of(const Value& value, std::int64_t index) {
    if (value.type->is(Type::Kind::array)) return element_of(value, 0);
    const Scalar pointer = scalar_of(value);
    if (pointer.type->is(Type::Kind::pointer)) return pointee(frame_, value_of(pointer), index);
    if (!pointer.type->is_integral()) fail({}, "a '{}' is not a pointer", pointer.type->name);
    return in_memory(types_.integer(32, true), {0, static_cast<std::uint32_t>(pointer.bits)});
  }

  Scalar pointer_to(const Value& value) {
    const Address address = required_address(value);
    return {types_.pointer_to(value.type, address.space), address.offset};
  }

  Scalar combined(const Node& node) {
    const Scalar left = scalar(node.operands[0]);
    if (node.op != Operator::logical_and && node.op != Operator::logical_or)
      return apply_binary(types_, node.op, left, scalar(node.operands[1]));
    const bool is_decided = is_true(left) == (node.op == Operator::logical_or);
    return truth_value(types_, is_true(is_decided ? left : scalar(node.operands[1])));
  }

  Value assigned(const Node& node) {
    const Value target = evaluate(node.operands[0]);
    if (node.operands[0].kind != Node::Kind::machine_register)
      caveat_ = std::max(caveat_, frame_.variables.caveat_of_setting(frame_, target));
    // A register takes any 32 bits, with or without a sign.
    if (node.op == Operator::none && node.operands[0].kind == Node::Kind::machine_register)
      return store(target, value_of(convert(scalar(node.operands[1]), target.type)));
    if (node.op == Operator::none) return store(target, evaluate(node.operands[1]));
    const Scalar before = scalar_of(target);
    return store(target, value_of(apply_binary(types_, node.op, before, scalar(node.operands[1]))));
  }

  static Value reinterpreted(const Value& value, const Type* type) {
    if (value.type->size != type->size || value.type->is_comptime)
      fail({}, "a '{}' and a '{}' differ in size", value.type->name, type->name);
    return slice(value, type, 0, stored_bits(value));
  }

  Value viewed(const Node& node, const Type* element) {
    const Value value = evaluate(node);
    const bool is_bare_address =
        node.kind == Node::Kind::dereference && node.operands[0].kind == Node::Kind::literal;
    const std::uint32_t count = is_bare_address ? 1 : value.type->size / element->size;
    if (count == 0 && !values::address_of(value))
      fail({}, "a '{}' is smaller than a '{}'", value.type->name, element->name);
    const Type* type = count > 1 ? types_.array_of(element, count) : element;
    return slice(value, type, 0, std::uint64_t{8} * type->size);
  }

  Value repeated(const Node& node) {
    const Value first = evaluate(node.operands[0]);
    const std::int64_t count = integer(node.operands[1]);
    const std::int64_t most = INT32_MAX / std::max(first.type->size, 1U);
    if (count < 1 || count > most) fail({}, "the count after '@' must be from 1 to {}", most);
    caveat_ = std::max(caveat_, first.caveat);
    return in_memory(types_.array_of(first.type, static_cast<std::uint32_t>(count)), required_address(first));
  }

  const Frame& frame_;
  TypeTable& types_;
  Caveat caveat_ = Caveat::none;
};

}  // namespace

Expression::Expression(std::string_view text, const Variables& variables)
    : root_(std::make_shared<const Node>(parse_expression(text, variables))) {}

bool Expression::assigns() const { return has_assignment(*root_); }

Value Expression::evaluate(const Frame& frame) const { return Evaluator(frame).result_of(*root_); }

bool Expression::holds(const Frame& frame) const { return is_true(Evaluator(frame).scalar(*root_)); }

Address Expression::address(const Frame& frame) const {
  Evaluator evaluator(frame);
  const Value value = evaluator.evaluate(*root_);
  const bool is_number =
      value.type->is_integral() && (!address_of(value) || root_->kind == Node::Kind::machine_register);
  if (!value.type->is(Type::Kind::pointer) && !is_number) return evaluator.required_address(value);
  return {value.type->space, static_cast<std::uint32_t>(read_bits(frame, value))};
}

void assign(const Frame& frame, const Value& target, const Value& source) {
  Evaluator(frame).store(target, source);
}

}  // namespace tilevm::values
