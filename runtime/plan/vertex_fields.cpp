#include "tilevm/runtime/plan/vertex_fields.hpp"

#include <algorithm>
#include <bit>

namespace tilevm {
namespace {

// Where a Mk1 tile's memory begins, which is what its 16-bit word pointers count from.
constexpr std::uint32_t scaled_pointer_origin = 0x40000;
// The widths of the fields that hold addresses and offsets. A count takes the rest of each word.
constexpr int address_bits = 21;
constexpr int short_address_bits = 20;
constexpr int delta_list_address_bits = 24;
constexpr int delta_n_offset_bits = 18;

void add(BufferSpec& owner, std::uint32_t bytes, const std::string& formula, const SourceLocation& where) {
  owner.fields.push_back({{ElementType::Kind::unsigned_integer, bytes}, {formula, where}});
}

// The formula of a 32-bit word with `low` / `unit` in its low bits, and `high` in the rest.
std::string pack(const std::string& low, std::uint32_t unit, int low_bits, const std::string& high) {
  return fmt::format("packed({}, {}, {}) | packed({}, 1, {}) << {}", low, unit, low_bits, high, 32 - low_bits,
                     low_bits);
}

// The formula of the lowest address among the rows. Halving keeps it within the limit on a formula's depth.
std::string lowest_address(std::span<const std::string> rows) {
  if (rows.size() <= 1) return rows.empty() ? "0" : '&' + rows[0];
  return fmt::format("min({}, {})", lowest_address(rows.first(rows.size() / 2)),
                     lowest_address(rows.subspan(rows.size() / 2)));
}

// The formula of how many whole elements a buffer has from `offset` on. An offset past its end is an error.
std::string elements_from(const std::string& buffer, const std::optional<std::string>& offset) {
  if (!offset) return fmt::format("count({})", buffer);
  return fmt::format("packed(bytes({0}) - ({1}), 1, 32) * count({0}) / max(bytes({0}), 1)", buffer, *offset);
}

// `address` and `count` are formulas.
void add_pointer(BufferSpec& owner, std::string_view kind, const std::string& address,
                 const std::string& count, const SourceLocation& where) {
  if (kind == "short_span") return add(owner, 4, pack(address, 1, short_address_bits, count), where);
  if (kind == "scaled_ptr32")
    return add(owner, 2, fmt::format("packed(({}) - {}, 4, 16)", address, scaled_pointer_origin), where);
  if (kind == "scaled_ptr64") return add(owner, 2, fmt::format("packed({}, 8, 16)", address), where);
  if (kind == "scaled_ptr128") return add(owner, 2, fmt::format("packed({}, 16, 16)", address), where);
  add(owner, 4, address, where);
  if (kind == "span") add(owner, 4, count, where);
}

// Returns the list's table, a buffer called `table_name`. `alignment` is that of the rows' elements.
BufferSpec add_list(BufferSpec& owner, std::string_view kind, const std::vector<std::string>& rows,
                    std::uint32_t alignment, const std::string& table_name, const SourceLocation& where) {
  const bool counts_elements = kind == "delta_list";
  const std::string base = lowest_address(rows);
  BufferSpec table{{table_name, where}};
  table.entries = rows.size();
  for (const std::string& row : rows)
    add(table, 4,
        pack(fmt::format("&{} - {}", row, base), counts_elements ? alignment : 1,
             counts_elements ? address_bits - std::countr_zero(alignment) : delta_n_offset_bits,
             fmt::format("count({})", row)),
        where);
  if (counts_elements) {
    // The number of rows is split between the two words, a byte in each.
    add(owner, 4, pack(base, 1, delta_list_address_bits, std::to_string(rows.size() >> 8)), where);
    add(owner, 4, pack('&' + table_name, 1, delta_list_address_bits, std::to_string(rows.size() & 0xff)),
        where);
  } else {
    add(owner, 4, pack(base, 1, short_address_bits, std::to_string(rows.size())), where);
    add_pointer(owner, "scaled_ptr32", '&' + table_name, "", where);
  }
  return table;
}

void check_parts(const FieldSpec& field) {
  const bool is_pointer = is_pointer_kind(field.kind);
  const bool is_list = !is_pointer && points_to_buffers(field.kind);
  if (!is_pointer && !is_list && !ElementType::named(field.kind))
    throw Error(Diagnostic::error(field.where, "{}",
                                  field.kind.empty() ? "this field has no kind"
                                                     : fmt::format("'{}' is not a kind of field", field.kind))
                    .help("use a type such as u32, or ptr, span, short_span, scaled_ptr32, scaled_ptr64, "
                          "scaled_ptr128, delta_list or delta_n"));
  if (!is_pointer && (field.offset || field.count || !field.fields.empty()))
    fail(field.where, "only a pointer or a span has an offset, a count or fields of its own");
  if (!is_list && field.alignment) fail(field.where, "only a delta_list or a delta_n has 'align'");
  if ((is_pointer || is_list) && field.values.empty() && field.fields.empty())
    fail(field.where, "this list is empty");
  if (is_pointer && field.values.size() != (field.fields.empty() ? 1 : 0))
    fail(field.where, "a {} points to one buffer, or to a list of fields", field.kind);
  const std::uint32_t alignment = field.alignment.value_or(0);
  if (field.kind == "delta_list" && (!std::has_single_bit(alignment) || alignment > 16))
    fail(field.where, "a delta_list needs 'align', the alignment that the vertex declares: 1, 2, 4, 8 or 16");
}

void add_field(BufferSpec& owner, const FieldSpec& field, std::vector<BufferSpec>& inner) {
  check_parts(field);
  const std::string inner_name = fmt::format("{}.{}", owner.name, owner.entries);
  if (const auto type = ElementType::named(field.kind)) {
    for (const auto& [text, where] : field.values) owner.fields.push_back({*type, {text, where}});
  } else if (is_pointer_kind(field.kind)) {
    if (!field.fields.empty()) {
      BufferSpec structure{{inner_name, field.where}};
      add_fields(structure, field.fields, inner);
      inner.push_back(std::move(structure));
    }
    const std::string& target = field.fields.empty() ? field.values.front().text : inner_name;
    add_pointer(owner, field.kind, fmt::format("&{} + ({})", target, field.offset.value_or("0")),
                field.count.value_or(elements_from(target, field.offset)), field.where);
  } else {
    std::vector<std::string> rows;
    for (const FieldSpec::Value& row : field.values) rows.push_back(row.text);
    inner.push_back(add_list(owner, field.kind, rows, field.alignment.value_or(0), inner_name, field.where));
  }
  ++owner.entries;
}

}  // namespace

bool is_pointer_kind(std::string_view kind) { return std::ranges::count(pointer_kinds, kind) != 0; }

bool points_to_buffers(std::string_view kind) {
  return is_pointer_kind(kind) || std::ranges::count(list_kinds, kind) != 0;
}

void add_fields(BufferSpec& owner, const std::vector<FieldSpec>& fields, std::vector<BufferSpec>& inner) {
  for (const FieldSpec& field : fields) add_field(owner, field, inner);
}

}  // namespace tilevm
