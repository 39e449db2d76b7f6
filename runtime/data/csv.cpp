#include "tilevm/runtime/data/csv.hpp"

#include <algorithm>
#include <cmath>

#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

std::string_view without_quotes(std::string_view cell) {
  cell = trimmed(cell);
  const bool is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

std::optional<Number> number_in_cell(std::string_view cell) {
  cell = without_quotes(cell);
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  if (const auto whole = parse_unsigned(cell)) return Number::unsigned_whole(*whole);
  // "-0" is left to be read as a float, which keeps its sign.
  if (const auto whole = parse_number<std::int64_t>(cell); whole && *whole != 0) return Number::whole(*whole);
  if (const auto real = parse_number<double>(cell)) return Number::fraction(*real);
  return std::nullopt;
}

// What a spreadsheet, R or Python writes in place of a number. Skipping such a cell as a comment or a heading
// would move every later value.
bool stands_for_value(std::string_view cell) {
  constexpr std::string_view words[] = {"#N/A", "#N/B", "#N/D", "#NV",  "NA",
                                        "N/A",  "None", "null", "true", "false"};
  cell = without_quotes(cell);
  // Such as #DIV/0! and #NAME?, which each language spells in its own way.
  const bool is_error = cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')) &&
                        cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
  return is_error ||
         std::ranges::any_of(words, [&](std::string_view word) { return equal_ignoring_case(cell, word); });
}

bool is_comment(std::string_view line) {
  return line.starts_with('#') && !stands_for_value(line.substr(0, line.find(',')));
}

// A mistyped number is no heading: each must begin with a letter.
bool are_headings(const std::vector<std::string>& cells) {
  if (std::ranges::all_of(cells, stands_for_value)) return false;
  return std::ranges::all_of(cells, [](const std::string& cell) {
    const std::string_view text = without_quotes(cell);
    const auto first = static_cast<unsigned char>(text.empty() ? ' ' : text.front());
    const bool is_beyond_ascii = first >= 0x80;
    return (std::isalpha(first) != 0 || is_beyond_ascii) && !number_in_cell(cell);
  });
}

bool are_column_numbers(const std::vector<std::string>& cells) {
  std::size_t column = 0;
  return std::ranges::all_of(
      cells, [&](const std::string& cell) { return without_quotes(cell) == std::to_string(column++); });
}

[[noreturn]] void refuse_cell(std::string_view cell, const SourceLocation& where) {
  cell = trimmed(cell);
  if (cell.empty())
    throw Error(
        Diagnostic::error(where, "this cell is empty")
            .help("every cell needs a number. pandas leaves one empty unless it is given index=False"));
  Diagnostic error = Diagnostic::error(where, "'{}' is not a number", cell.substr(0, 40));
  if (cell.find_first_of("; \t") != std::string_view::npos)
    error.help("separate the values with commas, and write fractions with a point");
  throw Error(error);
}

// A 64-bit type that holds all the numbers. Integers stay integers if they can, since a double rounds large
// ones.
ElementType type_for(const std::vector<Number>& numbers) {
  for (const auto kind : {ElementType::Kind::signed_integer, ElementType::Kind::unsigned_integer}) {
    const auto is_held = [&](Number number) {
      const bool is_negative_zero = number.real == 0 && std::signbit(number.real);
      return fits({kind, 8}, number) && !is_negative_zero;
    };
    if (std::ranges::all_of(numbers, is_held)) return {kind, 8};
  }
  return {ElementType::Kind::floating, 8};
}

// A spreadsheet runs a cell that begins with one of these characters, unless it is a plain number.
bool would_run_as_formula(const std::string& cell) {
  return cell.find_first_of("=+-@\t\r") == 0 &&
         !(number_in_cell(cell) && std::isfinite(number_in_cell(cell)->real));
}

}  // namespace

ShapedArray read_csv(const std::string& path) {
  const std::string text = read_text(path);
  if (text.find('\0') != std::string::npos)
    fail({path}, "this is not CSV in UTF-8 or ASCII: it holds zero bytes");
  std::vector<Number> numbers;
  std::size_t columns = 0;
  bool opens_with_column_numbers = false;
  std::uint32_t line_number = 0;
  for (const std::string& line : split(text, "\n\r")) {
    ++line_number;
    if (trimmed(line).empty() || is_comment(line)) continue;
    const std::vector<std::string> cells = split(line, ",");
    const bool is_first = columns == 0;
    if (is_first) columns = cells.size();
    if (is_first && are_headings(cells)) continue;
    if (line_number == 1) opens_with_column_numbers = are_column_numbers(cells);
    std::uint32_t column = 1;
    for (const std::string& cell : cells) {
      const std::optional<Number> number = number_in_cell(cell);
      if (!number) refuse_cell(cell, {path, line_number, column, static_cast<std::uint32_t>(cell.size())});
      numbers.push_back(*number);
      column += cell.size() + 1;
    }
    if (cells.size() != columns)
      fail({path, line_number}, "this row has {}, and the first has {}", counted(cells.size(), "value"),
           columns);
  }
  if (numbers.empty()) fail({path}, "the file holds no numbers");

  const std::size_t rows = numbers.size() / columns;
  ShapedArray table{.values = {type_for(numbers), Bytes(8 * numbers.size())},
                    .shape = rows == 1 || columns == 1 ? Shape{numbers.size()} : Shape{rows, columns},
                    .is_from_text = true,
                    .has_decimals = std::ranges::any_of(numbers, &Number::is_real),
                    .opens_with_column_numbers = opens_with_column_numbers && rows > 1};
  for (std::size_t index = 0; index < numbers.size(); ++index)
    store_element(table.values.type, numbers[index], &table.values.bytes[8 * index]);
  return table;
}

void write_csv(const std::string& path, const ShapedArray& contents) {
  const Array& values = contents.values;
  const std::size_t columns = contents.shape.size() > 1 ? contents.shape.back() : 1;
  OutputFile file(path);
  for (std::size_t index = 0; index < values.size(); ++index)
    file.write(format_element(values.type, values[index]) + ((index + 1) % columns == 0 ? '\n' : ','));
  file.commit();
}

std::string csv_line(std::span<const std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) {
    const char* quote = cell.find_first_of(",;\"\t\r\n") == std::string::npos ? "" : "\"";
    line += quote;
    if (would_run_as_formula(cell)) line += '\'';
    for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
    line += quote;
    line += &cell == &cells.back() ? '\n' : ',';
  }
  return line;
}

}  // namespace tilevm
