#include "tilevm/runtime/data/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/output_file.hpp"

namespace tilevm {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
// The magic is followed by a major and a minor version, and by the header's length: 2 bytes in version 1, and
// 4 in later ones.
constexpr std::size_t major_version_offset = 6;
constexpr std::size_t length_offset = 8;

// The header is a Python dictionary. This gives the text from a key's value on.
std::string_view value_of(std::string_view header, std::string_view key, const std::string& path) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = header.find_first_not_of(": ", colon);
  if (start == std::string_view::npos) fail({path}, "the .npy header has no '{}'", key);
  return header.substr(start);
}

Shape shape_in(std::string_view text) {
  text = text.substr(0, text.find(')'));
  Shape shape;
  for (std::size_t at = 0; (at = text.find_first_of("0123456789", at)) != std::string_view::npos;) {
    // An extent that overflows stays SIZE_MAX, and is refused as too large for the file.
    std::size_t& extent = shape.emplace_back(SIZE_MAX);
    at = std::from_chars(&text[at], text.data() + text.size(), extent).ptr - text.data();
  }
  return shape;
}

// Reorders the elements, of `element` bytes each, from Fortran's order, in which the first axis is the
// fastest.
Bytes to_row_major(const Bytes& columns, const Shape& shape, std::size_t element) {
  Bytes rows(columns.size());
  for (std::size_t source = 0; source * element < columns.size(); ++source) {
    std::size_t rest = source;
    std::size_t target = 0;
    for (const std::size_t extent : shape) {
      target = target * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&rows[target * element], &columns[source * element], element);
  }
  return rows;
}

}  // namespace

ShapedArray read_npy(const std::string& path) {
  const Bytes file = read_file(path);
  const std::string_view text = text_of(file);
  if (!text.starts_with(magic) || file.size() < length_offset + 4)
    fail({path}, "this is not a .npy file; numpy.save writes one");
  const ElementType length_type{ElementType::Kind::unsigned_integer,
                                file[major_version_offset] == 1 ? 2U : 4U};
  const std::size_t header_start = length_offset + length_type.bytes;
  const std::size_t data_start = header_start + load_element(length_type, &file[length_offset]).integer;
  if (data_start > file.size()) fail({path}, "the .npy header is cut short");
  const std::string_view header = text.substr(header_start, data_start - header_start);

  // Such as <f4: the byte order, the kind and the size.
  std::string_view code = value_of(header, "descr", path);
  if (code.starts_with('['))
    fail({path}, "the array holds records, and only integers, floats and booleans can be loaded");
  code.remove_prefix(1);
  code = code.substr(0, code.find_first_of("'\""));
  std::optional<ElementType> type;
  if (code.size() == 3 && std::string_view("biuf").find(code[1]) != std::string_view::npos)
    type = ElementType::named(fmt::format("{}{}", code[1] == 'b' ? 'u' : code[1], (code[2] - '0') * 8));
  if (!type) fail({path}, "the array holds '{}', and only integers, floats and booleans can be loaded", code);

  const Shape shape = shape_in(value_of(header, "shape", path));
  std::size_t size = type->bytes;
  for (const std::size_t extent : shape)
    if (__builtin_mul_overflow(size, extent, &size)) size = SIZE_MAX;
  if (size > file.size() - data_start)
    fail({path}, "the file is cut short: shape ({}) needs more than its {} bytes of data",
         fmt::join(shape, ", "), file.size() - data_start);

  Array array{*type, Bytes(file.data() + data_start, file.data() + data_start + size)};
  if (code[0] == '>')
    for (auto element = array.bytes.begin(); element != array.bytes.end(); element += type->bytes)
      std::reverse(element, element + type->bytes);
  if (value_of(header, "fortran_order", path).starts_with("True"))
    array.bytes = to_row_major(array.bytes, shape, type->bytes);
  return {std::move(array), shape};
}

void write_npy(const std::string& path, const ShapedArray& contents) {
  const Array& array = contents.values;
  const char kind = array.type.kind == ElementType::Kind::hex ? 'u' : static_cast<char>(array.type.kind);
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}", kind,
                                   array.type.bytes, fmt::join(contents.shape, ", "));
  constexpr std::size_t preamble = length_offset + 2;
  // The data begins at a multiple of 64 bytes.
  header.resize(round_up(preamble + header.size() + 1, 64) - preamble, ' ');
  header.back() = '\n';
  OutputFile file(path);
  file.write(magic);
  // Version 1.0, and the header's length, low byte first.
  file.write(std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)});
  file.write(header);
  file.write(text_of(array.bytes));
  file.commit();
}

}  // namespace tilevm
