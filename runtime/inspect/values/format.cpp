#include "tilevm/runtime/inspect/values/format.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tilevm/runtime/inspect/values/variables.hpp"

namespace tilevm::values {
namespace {

constexpr std::uint32_t longest_string = 200;

bool is_printable(std::uint64_t character) { return character >= ' ' && character <= '~'; }

bool is_character(const Type& type) { return type.style == Type::Style::character; }

class Formatter {
 public:
  Formatter(const Frame& frame, const Format& format) : frame_(frame), format_(format) {}

  std::string text_of(const Value& value) && {
    add(value);
    if (value.caveat != Caveat::none) text_ += fmt::format(" <{}>", describe(value.caveat));
    return std::move(text_);
  }

 private:
  void add(const Value& value) {
    const Type& type = *value.type;
    const auto is_absent = [](const Piece& piece) { return piece.kind == Piece::Kind::absent; };
    const std::optional<Absence> absence = absence_of(value);
    try {
      if (absence && (type.is_scalar() || std::ranges::all_of(value.pieces, is_absent)))
        text_ += fmt::format("<{}>", describe(*absence));
      else if (type.is(Type::Kind::array) || type.is(Type::Kind::structure))
        add_parts(value);
      else
        text_ += type.is_scalar() ? scalar(value) : without_bits(value);
    } catch (const Error& error) {
      text_ += fmt::format("<error: {}>", error.reason());
    }
  }

  void add_parts(const Value& value) {
    const Type& type = *value.type;
    const bool is_array = type.is(Type::Kind::array);
    if (is_array && type.count.value_or(0) == 0) {
      text_ += without_bits(value);
      return;
    }
    if (const std::optional<std::string> string = is_array ? as_string(value) : std::nullopt) {
      text_ += *string;
      return;
    }
    // One error says it all for a value at a bad address.
    if (const std::optional<Address> address = address_of(value); address && type.size != 0) {
      std::uint8_t first = 0;
      frame_.thread.read(address->space, address->offset, {&first, 1});
    }
    const std::uint32_t count = child_count(frame_, value);
    text_ += '{';
    for (std::uint32_t index = 0; index < count; ++index) {
      if (index != 0) text_ += ", ";
      if (index >= format_.most_parts || text_.size() >= format_.most_characters) {
        text_ += fmt::format("... {} more", count - index);
        break;
      }
      if (!is_array && !type.members[index].name.empty()) text_ += type.members[index].name + " = ";
      add(children(frame_, value, index, 1).front().value);
    }
    text_ += '}';
  }

  // A function, an array of unknown length, or a value of unknown layout.
  std::string without_bits(const Value& value) const {
    const std::optional<Address> address = address_of(value);
    if (!address) return fmt::format("<{}>", value.type->name);
    return fmt::format("<{} at {}{:#x}>", value.type->name, memory_name(address->space), address->offset);
  }

  std::string scalar(const Value& value) const {
    const Type& type = *value.type;
    if (type.bits > 64) return wide_integer(value);
    const std::uint64_t bits = read_bits(frame_, value);
    if (type.is(Type::Kind::pointer)) return pointer(value, static_cast<std::uint32_t>(bits));
    if (format_.hex || type.style == Type::Style::hex)
      return fmt::format("{:#0{}x}", wrapped(bits, type.bits, false),
                         type.is_comptime ? 1 : 2 + 2 * type.size);
    if (type.is(Type::Kind::boolean)) return bits != 0 ? "true" : "false";
    if (type.is(Type::Kind::floating)) {
      const double real = decode_float(type, bits);
      return type.bits == 64 ? fmt::format("{}", real) : fmt::format("{}", static_cast<float>(real));
    }
    for (const Enumerator& each : type.enumerators)
      if (each.value == bits) return each.name;
    if (is_character(type) && is_printable(bits))
      return fmt::format("{} '{}'", bits, static_cast<char>(bits));
    return type.is_signed ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
  }

  std::string wide_integer(const Value& value) const {
    const Type* byte = frame_.variables.types().integer(8, false);
    const std::uint64_t bits = value.type->bits;
    std::string digits;
    for (std::uint64_t bit = 0; bit < bits && digits.size() < format_.most_characters; bit += 8)
      digits.insert(
          0, fmt::format("{:02x}",
                         read_bits(frame_, slice(value, byte, bit, std::min<std::uint64_t>(8, bits - bit)))));
    return "0x" + digits;
  }

  // Empty for the usual memory, and for code.
  std::string memory_name(Space space) const {
    const Chip& chip = *frame_.variables.outline().chip;
    return space == 0 || space == chip.code_space ? "" : fmt::format("{} ", chip.spaces.at(space).name);
  }

  std::string pointer(const Value& value, std::uint32_t address) const {
    const Type& type = *value.type;
    const Program& program = frame_.variables.outline();
    std::string text = fmt::format("{}{:#0{}x}", memory_name(type.space), address, 2 + 2 * type.size);
    const bool may_be_null = frame_.variables.language() == Language::c && memory_name(type.space).empty();
    if (address == 0 && may_be_null) return text;
    if (program.symbol_at(type.space, address) != nullptr)
      text += fmt::format(" <{}>", program.describe(type.space, address));
    if (!is_character(*type.element) || format_.hex) return text;
    const std::optional<std::string> string =
        leading_string(in_memory(type.element, {type.space, address}), longest_string);
    return string ? fmt::format("{} {}", text, quoted(*string)) : text;
  }

  // The characters before the first zero, if there is a zero and all before it is readable text.
  std::optional<std::string> leading_string(const Value& characters, std::uint32_t most) const {
    const Type* byte = frame_.variables.types().integer(8, false);
    std::string text;
    try {
      for (std::uint64_t index = 0; index < most; ++index) {
        const std::uint64_t character = read_bits(frame_, slice(characters, byte, 8 * index, 8));
        if (character == 0) return text;
        if (!is_printable(character) && character != '\n' && character != '\t') break;
        text += static_cast<char>(character);
      }
    } catch (const Error&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  // An array of `char` that holds some text and then only zeros.
  std::optional<std::string> as_string(const Value& array) const {
    const std::uint32_t size = array.type->size;
    if (!is_character(*array.type->element) || format_.hex || size > format_.most_characters ||
        absence_of(array))
      return std::nullopt;
    const Value copied = snapshot(frame_, array);
    const std::optional<std::string> text = leading_string(copied, size);
    if (!text || text->empty()) return std::nullopt;
    for (std::size_t index = text->size(); index < size; ++index)
      if (read_bits(frame_, element_of(copied, index)) != 0) return std::nullopt;
    return quoted(*text);
  }

  static std::string quoted(std::string_view text) { return fmt::format("{:?}", text); }

  const Frame& frame_;
  const Format& format_;
  std::string text_;
};

}  // namespace

std::string format_value(const Frame& frame, const Value& value, const Format& format) {
  return Formatter(frame, format).text_of(value);
}

}  // namespace tilevm::values
