#include "tilevm/assembler/csl/ir/emitter.hpp"

#include <algorithm>

namespace tilevm::csl {
namespace {

// An aggregate up to this size is stored part by part, and its numbers are left open; see ir/program.hpp.
constexpr std::uint32_t small_aggregate_bytes = 32;
// Far beyond a PE's memory, which the linker checks with a better message, but within 16-bit addresses.
constexpr std::uint32_t largest_runtime_object = 0xffff;

// Integers are limited at run time, since the code for a product grows with the square of the width.
constexpr std::uint32_t widest_runtime_integer = 8 * small_aggregate_bytes;

bool is_zero(const Value& value) {
  if (!value.is_known()) return false;
  if (value.has_elements()) return std::all_of(value.elements().begin(), value.elements().end(), is_zero);
  return value.trace() == Trace::none && value.sample() == 0 && value.identity() == nullptr;
}

std::uint32_t access_alignment(const Type& type) { return std::min(type.alignment, 2U); }

const char* volatility(const Value& address) { return address.is_volatile ? "volatile " : ""; }

}  // namespace

void Emitter::require_runtime_type(const Type& type) const {
  if (type.is_comptime_only) env_.position.fail("a value of type '{}' cannot exist at run time", type.name);
  if (type.bits > widest_runtime_integer)
    env_.position.fail("integers of more than {} bits are not implemented at run time",
                       widest_runtime_integer);
}

std::string Emitter::ir_type(const Type& type) {
  if (type.size == 0) return "void";
  if (type.is_address() || type.is_aggregate()) return "ptr";
  if (type.format == FloatFormat::f32) return "float";
  // The other 16-bit formats are integers to LLVM, so that it never folds them as IEEE halves.
  if (type.format == FloatFormat::f16) return "half";
  return 'i' + std::to_string(type.bits);
}

std::uint32_t Emitter::open_number(const Value& value) {
  numbers_.push_back({value.sample(), value.trace()});
  return static_cast<std::uint32_t>(numbers_.size() - 1);
}

Value Emitter::word_of(const Value& value, std::uint32_t byte) {
  if (byte == 0) return value;
  const Type* unbounded = env_.types.comptime_int;
  return *env_.tape.apply({.op = ast::BinaryOperator::shift_right, .from = unbounded, .to = unbounded},
                          unbounded, value, {unbounded, 8 * std::int64_t{byte}});
}

Register Emitter::emit_number(const Value& value, std::uint32_t bits) {
  Register number{};
  for (std::uint32_t bit = 0; bit < bits; bit += 32) {
    Register word =
        builder().compute("{0}{1}{0}", ProgramTemplate::number_mark, open_number(word_of(value, bit / 8)));
    if (bits != 32)
      word = builder().compute("{} i32 {} to i{}", bits < 32 ? "trunc" : "zext", name_of(word), bits);
    if (bit != 0) word = builder().compute("shl i{} {}, {}", bits, name_of(word), bit);
    number = bit == 0 ? word : builder().compute("or i{} {}, {}", bits, name_of(number), name_of(word));
  }
  return number;
}

std::string Emitter::operand(const Value& value) {
  const Type& type = *value.type;
  require_runtime_type(type);
  if (type.is_aggregate() && value.has_elements()) return operand(address_of(value));
  if (!value.is_known()) return name_of(value.where());
  if (builder().is_discarded()) return "undef";

  const std::string number = name_of(emit_number(value, type.bits));
  if (type.is_address()) {
    if (value.object() == nullptr) return name_of(builder().compute("inttoptr i16 {} to ptr", number));
    return name_of(builder().compute("getelementptr i8, ptr {}, i16 {}", symbol_of(value.object()), number));
  }
  if (!type.is(TypeKind::floating)) return number;
  return name_of(builder().compute("bitcast i{} {} to {}", type.bits, number, ir_type(type)));
}

std::string Emitter::literal(const Value& value) {
  const Type& type = *value.type;
  const std::string number = env_.tape.pin(value).wrapped(type.bits, type.bits > 1).to_string();
  if (type.is(TypeKind::floating))
    return fmt::format("bitcast (i{} {} to {})", type.bits, number, ir_type(type));
  if (!type.is_address()) return number;
  if (value.object() == nullptr) return fmt::format("inttoptr (i16 {} to ptr)", number);
  return fmt::format("getelementptr (i8, ptr {}, i16 {})", symbol_of(value.object()), number);
}

Value Emitter::address_of(const Value& value) {
  const Type* address = env_.types.address;
  if (value.form() == Value::Form::in_memory) return Value::at_run_time(address, value.where());
  if (const auto table = tables_.find(value.identity());
      table != tables_.end() && table->second->type == value.type && env_.may_share(*table->second))
    return Value::pointer(address, table->second, {});
  if (value.is_known())
    return Value::pointer(address, std::make_shared<Object>(Object{.type = value.type, .value = value}), {});
  Value place = allocate(value.type);
  store(place, value);
  return place;
}

Value Emitter::allocate(const Type* type, std::uint32_t alignment) {
  if (type->size > largest_runtime_object)
    env_.position.fail("a '{}' takes {} bytes, which is more than a PE's addresses reach", type->name,
                       type->size);
  return Value::at_run_time(env_.types.address,
                            builder().allocate(type->size, std::max(alignment, type->alignment)));
}

Value Emitter::displace(const Value& address, std::uint32_t bytes) {
  if (bytes == 0) return address;
  Value result = Value::at_run_time(env_.types.address,
                                    builder().compute("getelementptr i8, ptr {}, i16 {}", operand(address),
                                                      static_cast<std::int16_t>(bytes)));
  result.is_volatile = address.is_volatile;
  return result;
}

void Emitter::copy(const Value& to, const Value& from, const Type& type) {
  const std::string target = operand(to);
  builder().perform(
      "call void @llvm.memcpy.p0.p0.i16(ptr align {0} {1}, ptr align {0} {2}, i16 {3}, i1 false)",
      access_alignment(type), target, operand(from), static_cast<std::int16_t>(type.size));
}

void Emitter::clear(const Value& address, const Type& type) {
  // The empty instructions keep other accesses from moving across a block that LLVM cannot analyse.
  const bool needs_fences = type.size > largest_analysable_object;
  if (needs_fences) machine("");
  builder().perform("call void @llvm.memset.p0.i16(ptr align {} {}, i8 0, i16 {}, i1 false)",
                    access_alignment(type), operand(address), static_cast<std::int16_t>(type.size));
  if (needs_fences) machine("");
}

Value Emitter::load(const Value& address, const Type* type) {
  require_runtime_type(*type);
  if (type->size == 0) return zero_of(type);
  if (type->is(TypeKind::descriptor) || type->is(TypeKind::range)) {
    std::vector<Value> parts;
    for (const Field& field : type->fields)
      parts.push_back(load(displace(address, field.offset), field.type));
    return Value::aggregate(type, std::move(parts));
  }
  if (type->is_aggregate()) {
    const Value snapshot = allocate(type);
    copy(snapshot, address, *type);
    return Value::at_run_time(type, snapshot.where());
  }
  const bool is_padded = type->bits != 8 * type->size;
  const std::string stored = is_padded ? 'i' + std::to_string(8 * type->size) : ir_type(*type);
  Register result = builder().compute("load {}{}, ptr {}, align {}", volatility(address), stored,
                                      operand(address), access_alignment(*type));
  if (is_padded) result = builder().compute("trunc {} {} to {}", stored, name_of(result), ir_type(*type));
  return Value::at_run_time(type, result);
}

void Emitter::store(const Value& address, const Value& value) {
  const Type& type = *value.type;
  require_runtime_type(type);
  if (type.size == 0) return;
  if (!type.is_aggregate()) {
    std::string stored = typed(value);
    if (type.bits != 8 * type.size)
      stored = fmt::format(
          "i{} {}", 8 * type.size,
          name_of(builder().compute("{}ext {} to i{}", type.is_signed ? 's' : 'z', stored, 8 * type.size)));
    builder().perform("store {}{}, ptr {}, align {}", volatility(address), stored, operand(address),
                      access_alignment(type));
  } else if (value.form() == Value::Form::mixed || (value.is_known() && type.size <= small_aggregate_bytes)) {
    for_each_leaf(value, 0,
                  [&](const Value& leaf, std::uint32_t offset) { store(displace(address, offset), leaf); });
  } else if (is_zero(value)) {
    clear(address, type);
  } else {
    copy(address, address_of(value), type);
  }
}

std::string Emitter::assembly_argument(const MachineOperand& input) {
  if (input.constraint.ends_with("*m")) return "ptr elementtype(i16) " + operand(input.value);
  return input.constraint == "i" ? ir_type(*input.value.type) + ' ' + literal(input.value)
                                 : typed(input.value);
}

Value Emitter::machine(const std::string& text, const std::vector<MachineOperand>& inputs,
                       const Type* result) {
  std::string constraints = result == nullptr ? "" : "=r,";
  std::string arguments;
  for (const MachineOperand& input : inputs) {
    constraints += input.constraint + ',';
    arguments += (arguments.empty() ? "" : ", ") + assembly_argument(input);
  }
  const std::string call = fmt::format(R"(asm sideeffect {}, "{}~{{memory}}"({}) nounwind)", ir_string(text),
                                       constraints, arguments);
  if (result != nullptr)
    return Value::at_run_time(result, builder().compute("call {} {}", ir_type(*result), call));
  builder().perform("call void {}", call);
  return {env_.types.nothing};
}

void Emitter::trap(Trap cause) {
  machine(fmt::format("trap {}", static_cast<unsigned>(cause)));
  builder().perform("unreachable");
}

Value Emitter::pure(std::string_view mnemonic, const std::vector<Value>& inputs, const Type* result) {
  std::string text = std::string(mnemonic) + " $0";
  std::string constraints = "=r";
  std::string arguments;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    text += fmt::format(", ${}", i + 1);
    constraints += ",r";
    arguments += (i == 0 ? "" : ", ") + typed(inputs[i]);
  }
  return Value::at_run_time(
      result, builder().compute(R"(call {} asm "{}", "{}"({}) nounwind willreturn memory(none))",
                                ir_type(*result), text, constraints, arguments));
}

std::string Emitter::unique_symbol(const std::string& name) {
  std::string unique = name;
  for (std::size_t copy = used_names_.size(); !used_names_.insert(unique).second; ++copy)
    unique = fmt::format("{}.{}", name, copy);
  return '@' + ir_string(unique);
}

// A known value as initial data. Numbers are left open in a small value, in an array that repeats one number,
// and wherever they may differ between PEs. All others become fixed bytes.
DataTemplate Emitter::serialise(const Value& value) {
  const std::uint32_t size = value.type->size;
  DataTemplate data{.size = size};
  if (size > small_aggregate_bytes && is_zero(value)) return data;
  const Type& type = *value.type;
  if (size > small_aggregate_bytes && type.is(TypeKind::array) && type.element->is_scalar() &&
      type.element->size <= 4 && value.elements().size() == 1) {
    data.patches.push_back(
        {.size = type.element->size, .number = open_number(value.element(0)), .count = type.count});
    return data;
  }
  data.bytes.resize(size);
  for_each_leaf(value, 0, [&](const Value& leaf, std::uint32_t offset) {
    const std::uint32_t width = leaf.type->size;
    const bool is_open =
        width <= small_aggregate_bytes && (size <= small_aggregate_bytes || leaf.trace() != Trace::none);
    const std::string symbol = leaf.type->is_address() && leaf.object() ? symbol_of(leaf.object()) : "";
    if (is_open) {
      for (std::uint32_t byte = 0; byte < width; byte += 4)
        data.patches.push_back(
            {offset + byte, std::min(width, 4U), symbol, open_number(word_of(leaf, byte))});
    } else if (!symbol.empty()) {
      data.patches.push_back({offset, width, symbol, std::nullopt, leaf.sample().low()});
    } else {
      const Integer number = env_.tape.pin(leaf);
      for (std::uint32_t i = 0; i < width; ++i)
        data.bytes[offset + i] = static_cast<char>((number >> 8 * i).low());
    }
  });
  return data;
}

std::string Emitter::anonymous_constant(const Value& value) {
  const std::string key = env_.tape.key_of(value);
  if (const auto found = constants_.find(key); found != constants_.end()) return found->second;
  DataTemplate data = serialise(value);
  data.symbol = unique_symbol("__constant");
  data.is_anonymous = true;
  data.attributes = fmt::format(", align {}", std::max(value.type->alignment, 2U));
  return constants_[key] = program_.data.emplace_back(std::move(data)).symbol;
}

// The linker puts a section called NAME@ADDRESS at that address.
std::string Emitter::section_of(const Object& object) {
  const auto& addresses = env_.section_addresses;
  const auto placed = addresses.find(object.section);
  if (placed == addresses.end()) return ".data." + object.section;
  if (const std::uint32_t alignment = std::max(object.alignment, 2U); placed->second % alignment != 0) {
    env_.position.here = object.declared;
    env_.position.fail("'{}' must be aligned to {} bytes, but its section '{}' is to start at {}",
                       object.name, alignment, object.section, placed->second);
  }
  return fmt::format("{}@{:#x}", object.section, placed->second);
}

std::string Emitter::symbol_of(const std::shared_ptr<Object>& object) {
  if (builder().is_discarded()) return "undef";
  if (const auto found = objects_.find(object); found != objects_.end()) return found->second;
  const Type& type = *object->type;
  if (object->storage == Object::Storage::function) {
    Instance instance{.function = &object->value.as_function(), .result = type.element};
    for (const Field& parameter : type.fields) {
      instance.arguments.emplace_back(parameter.type);
      instance.is_passed.push_back(true);
    }
    return symbol_of(std::move(instance), "");
  }
  if (object->storage == Object::Storage::comptime_variable)
    env_.position.fail(
        env_.position.error("'{}' is a comptime variable, so it has no address at run time", object->name)
            .note(ast::locate(object->declared), "declared here"));
  require_runtime_type(type);
  if (type.size > largest_runtime_object) {
    if (!object->name.empty()) env_.position.here = object->declared;
    env_.position.fail("this '{}' takes {} bytes, which is more than a PE's addresses reach", type.name,
                       type.size);
  }
  if (object->name.empty()) return objects_[object] = anonymous_constant(object->value);

  const std::string symbol = objects_[object] = unique_symbol(object->name);
  DataTemplate data = serialise(object->value);
  data.symbol = symbol;
  if (!object->section.empty()) data.attributes = ", section " + ir_string(section_of(*object));
  data.attributes += fmt::format(", align {}, !dbg {}", std::max({object->alignment, type.alignment, 2U}),
                                 debug.global_variable(*object));
  program_.data.push_back(std::move(data));
  return symbol;
}

std::string Emitter::symbol_of(Instance instance, const std::string& key) {
  if (builder().is_discarded()) return "undef";
  const Global& function = *instance.function;
  std::string& symbol = functions_[{&function, key}];
  if (symbol.empty()) {
    instance.symbol = symbol = unique_symbol(function.object->name);
    // Only a specialised function can be wrong because of its caller.
    instance.origin =
        key.empty() ? function.module->origin : env_.position.link(Origin::Kind::call, function.name.text);
    instances_.push_back(std::move(instance));
  }
  return symbol;
}

void Emitter::alias(const std::string& name, const std::string& symbol) {
  define(fmt::format("@{} = alias i8, ptr {}\n", ir_string(name), symbol));
}

// The symbol without its '@' and quotation marks. Empty if the program does not have the object.
std::string Emitter::existing_symbol_of(const std::shared_ptr<Object>& object) const {
  const auto bare = [](const std::string& symbol) { return symbol.substr(2, symbol.size() - 3); };
  if (object->storage == Object::Storage::function) {
    const auto found = functions_.find({&object->value.as_function(), ""});
    return found == functions_.end() ? "" : bare(found->second);
  }
  const auto found = objects_.find(object);
  return found == objects_.end() ? "" : bare(found->second);
}

std::pair<ProgramTemplate, DebugNotes> Emitter::finish() {
  define("declare void @llvm.memcpy.p0.p0.i16(ptr, ptr, i16, i1)\n");
  define("declare void @llvm.memset.p0.i16(ptr, i8, i16, i1)\n");
  define(debug.text());
  std::string code = std::exchange(program_.code, without_notes(program_.code));
  return {std::move(program_), debug.variables.finish(std::move(code), [&](const auto& object) {
            return existing_symbol_of(object);
          })};
}

}  // namespace tilevm::csl
