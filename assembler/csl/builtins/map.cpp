#include "tilevm/assembler/csl/builtins/map.hpp"

#include <cstddef>

#include "tilevm/assembler/codegen/abi.hpp"
#include "tilevm/assembler/csl/builtins/descriptors.hpp"
#include "tilevm/assembler/csl/builtins/dsrs.hpp"
#include "tilevm/assembler/csl/builtins/operand_rules.hpp"
#include "tilevm/assembler/csl/evaluate/calls.hpp"
#include "tilevm/assembler/csl/evaluate/control.hpp"
#include "tilevm/assembler/csl/evaluate/conversions.hpp"
#include "tilevm/assembler/csl/evaluate/memory.hpp"
#include "tilevm/assembler/csl/evaluate/operators.hpp"
#include "tilevm/isa/wse/descriptor.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::csl {
namespace {

using enum ast::BinaryOperator;
namespace flag = wse::flag;

// Emits an `if` with a value, or only the branch that a comptime condition picks.
Value emit_if(Context& context, const Value& condition, const std::function<Value()>& if_true,
              const std::function<Value()>& if_false) {
  if (condition.is_known()) return context.tape.pin(condition) != 0 ? if_true() : if_false();
  Arrivals arrivals;
  const BasicBlock otherwise = branch(context, condition);
  arrive(context, arrivals, if_true());
  context.builder->enter(otherwise);
  arrive(context, arrivals, if_false());
  return join(context, arrivals);
}

Value has_any_of(Context& context, const Value& word, std::uint16_t bits) {
  return binary(context, not_equal, binary(context, bit_and, word, {word.type, bits}), {word.type});
}

// One argument of @map. A mem1d_dsd is walked with plain loads and stores, and any other DSD by the machine.
class MapArgument {
 public:
  MapArgument(const Call& call, std::size_t index, const Type* element, bool is_output)
      : context_(call.context),
        element_(element),
        operand_(call.any(index, element)),
        flags_(call.types.u16),
        is_packed_(call.context.boolean(false)) {
    Types& types = call.types;
    const Type* type = operand_.type;
    if (type == types.fifo_dsd || type == (is_output ? types.fabin_dsd : types.fabout_dsd))
      call.fail_expecting(index, is_output ? "an output" : "an input", *type);
    const auto error_location = call.at(index);
    if (is_dsr(types, type)) {
      context_.use({"a DSR in @map", since(SdkVersion::v1_4)});
      context_.setup.dsr_uses[dsr_name(context_, operand_)].in_map = context_.here;
    }
    if (const Type* file = is_output ? types.dsr_dest : types.dsr_src1; is_dsr(types, type) && type != file)
      context_.refuse("@map takes a {} here, not a {}", file->name, type->name);
    if (!type->is(TypeKind::descriptor) && !is_dsr(types, type)) {
      operand_ =
          coerce(context_, operand_, is_output ? types.pointer(element, type->is_many, false) : element);
      return;
    }
    if (!element->is_scalar() || (element->bits != 16 && element->bits != 32))
      context_.fail("a DSD's elements have 16 or 32 bits, so they cannot be of type '{}'", element->name);
    Emitter& emitter = context_.emitter;
    if (type == types.mem1d_dsd) {
      length_ = field_value(context_, operand_, extent_field);
      return;
    }
    record_ = is_dsr(types, type) ? emitter.allocate(types.mem4d_dsd) : emitter.address_of(operand_);
    if (is_dsr(types, type))
      emitter.machine("stsr.map $0, " + dsr_name(context_, operand_), {{"*m", *record_}});
    length_ = emitter.machine("v.count $0, $1", {{"r", *record_}}, types.u16);
    flags_ = is_dsr(types, type)
                 ? emitter.load(emitter.displace(*record_, offsetof(wse::Descriptor, flags)), types.u16)
                 : field_value(context_, operand_, flags_field);
    note_read_queue(context_, temporary(operand_));
    if (element->bits == 16) note_narrow_operand(context_, temporary(operand_));
  }

  // False for a fabric operand with one element in each wavelet, which makes that the default for the others.
  Value lets_others_pack() const {
    using enum wse::DescriptorKind;
    const Value kind = binary(context_, bit_and, flags_, context_.number(flag::kind_mask));
    const auto is_not = [&](wse::DescriptorKind other) {
      return binary(context_, not_equal, kind, context_.number(static_cast<std::int64_t>(other)));
    };
    const Value is_memory = select(context_, is_not(fabin), is_not(fabout), context_.boolean(false));
    return select(context_, is_memory, is_memory, packs(context_.boolean(true)));
  }

  // Decides as the machine does for an operation whether two elements share a wavelet.
  void choose_packing(const Value& by_default) {
    is_packed_ = packs(by_default);
    if (element_->bits == 16 && record_) wavelet_ = context_.emitter.allocate(context_.types.u32);
  }

  // Nothing for an argument that is not a DSD.
  const std::optional<Value>& length() const { return length_; }

  Value read(const Value& position) const {
    if (!length_) return operand_;
    if (!record_) return context_.emitter.load(address_at(position), element_);
    return emit_if(
        context_, is_packed_, [&] { return read_half(position); }, [&] { return get(position, element_); });
  }

  // `count` is how many elements the whole @map has.
  void write(const Value& position, const Value& count, const Value& value) const {
    if (!record_) return context_.emitter.store(length_ ? address_at(position) : operand_, value);
    emit_if(
        context_, is_packed_, [&] { return write_half(position, count, value); },
        [&] { return put(position, value); });
  }

 private:
  // Whether two 16-bit elements share a wavelet. The DSD's SIMD mode decides, unless the DSD follows the
  // default.
  Value packs(const Value& by_default) const {
    if (element_->bits != 16) return context_.boolean(false);
    const Value has_simd_mode = has_any_of(context_, flags_, 3U << flag::simd_shift);
    return select(context_, has_any_of(context_, flags_, flag::packs_by_default), by_default, has_simd_mode);
  }

  Value get(const Value& position, const Type* type) const {
    return context_.emitter.machine(fmt::format("v.get{} $0, $1, $2", type->bits),
                                    {{"r", *record_}, {"r", convert(context_, position, context_.types.u32)}},
                                    type);
  }

  Value put(const Value& position, const Value& value) const {
    return context_.emitter.machine(
        fmt::format("v.put{} $0, $1, $2", value.type->bits),
        {{"r", *record_}, {"r", convert(context_, position, context_.types.u32)}, {"r", value}});
  }

  // A packed wavelet is received at an even position, and its high half is kept for the next.
  Value read_half(const Value& position) const {
    Emitter& emitter = context_.emitter;
    const Type* u32 = context_.types.u32;
    return emit_if(
        context_, has_any_of(context_, position, 1),
        [&] { return bits_of(context_, emitter.load(wavelet_, u32), 16, element_); },
        [&] {
          const Value wavelet = get(position, u32);
          emitter.store(wavelet_, wavelet);
          return bits_of(context_, wavelet, 0, element_);
        });
  }

  // A packed wavelet is sent once it has both its halves, or holds the last element.
  Value write_half(const Value& position, const Value& count, const Value& value) const {
    Emitter& emitter = context_.emitter;
    const Type* u32 = context_.types.u32;
    return emit_if(
        context_, has_any_of(context_, position, 1),
        [&] { return put(position, with_bits(context_, emitter.load(wavelet_, u32), 16, value)); },
        [&] {
          const Value wavelet = with_bits(context_, {u32}, 0, value);
          emitter.store(wavelet_, wavelet);
          const Value is_last =
              binary(context_, equal, binary(context_, add, position, context_.number(1)), count);
          return emit_if(
              context_, is_last, [&] { return put(position, wavelet); }, [&] { return context_.nothing(); });
        });
  }

  Value address_at(const Value& position) const {
    const Value stride = convert(context_, field_value(context_, operand_, stride_field), context_.types.u16);
    const Value index = binary(context_, multiply, position, stride);
    return advance(context_, field_value(context_, operand_, address_field), index, element_->size);
  }

  Context& context_;
  const Type* element_;
  Value operand_;
  std::optional<Value> length_;
  // The address of the descriptor's record, if the machine walks it.
  std::optional<Value> record_;
  // The record's flags, or 0 without a record.
  Value flags_;
  Value is_packed_;
  // The address of a packed wavelet that is half read or half written.
  Value wavelet_;
};

}  // namespace

Value evaluate_map(const Call& call) {
  Context& context = call.context;
  const Value callback = call.any(0);
  const Type& signature = callback.type->is(TypeKind::pointer) ? *callback.type->element : *callback.type;
  if (!signature.is(TypeKind::function)) call.fail_expecting(0, "a function", *callback.type);
  if (signature.element->is(TypeKind::anytype))
    context.fail("@map needs a function that is not generic, to know its elements' types");
  const std::size_t input_count = signature.fields.size();
  const bool has_output = !signature.element->is(TypeKind::nothing);
  if (call.count() != 1 + input_count + (has_output ? 1 : 0))
    context.fail("with this function @map takes {} and {} output", counted(input_count, "input"),
                 has_output ? "an" : "no");

  std::vector<MapArgument> operands;
  std::optional<Value> shortest;
  for (std::size_t i = 0; i + 1 < call.count(); ++i) {
    const bool is_output = i == input_count;
    const std::optional<Value>& length =
        operands
            .emplace_back(call, i + 1, is_output ? signature.element : signature.fields[i].type, is_output)
            .length();
    if (length && shortest)
      shortest = select(context, binary(context, less, *length, *shortest), *length, *shortest);
    else if (length)
      shortest = length;
  }
  if (!shortest) context.fail("@map needs at least one DSD or DSR");
  Value packs_by_default = context.boolean(true);
  for (const MapArgument& operand : operands)
    packs_by_default = select(context, packs_by_default, operand.lets_others_pack(), context.boolean(false));
  for (MapArgument& operand : operands) operand.choose_packing(packs_by_default);

  const Type* u16 = call.types.u16;
  JumpTarget loop{.loop_property = codegen::repeated_loop_property};
  return emit_range_loop(context, make_range(context, {u16}, *shortest, {u16, 1}), loop,
                         [&](const Value& position) {
                           std::vector<Value> arguments;
                           for (std::size_t i = 0; i < input_count; ++i)
                             arguments.push_back(operands[i].read(position));
                           Value result = csl::call(context, callback, arguments);
                           if (has_output && !result.type->is(TypeKind::never))
                             operands.back().write(position, *shortest, result);
                           return result;
                         });
}

}  // namespace tilevm::csl
