#include "tilevm/assembler/wse/wafer_parser.hpp"

#include <algorithm>
#include <charconv>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm::wse {
namespace {

constexpr std::string_view blanks = " \t\r";

// One line of a wafer's text, read from left to right.
class Line {
 public:
  Line(std::string_view text, const std::string& file, std::uint32_t number)
      : text_(text.substr(0, text.find("//"))), file_(file), number_(number) {}

  bool at_end() {
    position_ = std::min(text_.find_first_not_of(blanks, position_), text_.size());
    return position_ == text_.size();
  }

  bool accept(std::string_view symbol) {
    if (at_end() || !text_.substr(position_).starts_with(symbol)) return false;
    position_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail(next_place(), "expected '{}'", symbol);
  }

  void expect_end() {
    if (!at_end()) fail(next_place(), "expected the end of the line");
  }

  std::string_view word() {
    at_end();
    token_ = position_;
    position_ = std::min(text_.find_first_of(" \t\r,=", position_), text_.size());
    return text_.substr(token_, position_ - token_);
  }

  std::uint32_t number(std::string_view what, std::int64_t min, std::int64_t max) {
    at_end();
    token_ = position_;
    const int base = accept("0x") ? 16 : 10;
    std::int64_t value = 0;
    const auto [end, problem] =
        std::from_chars(text_.data() + position_, text_.data() + text_.size(), value, base);
    position_ = end - text_.data();
    if (problem != std::errc() || value < min || value > max)
      fail(place(), "expected {} from {} to {}", what, min, max);
    return static_cast<std::uint32_t>(value);
  }

  // The place of the last word or number.
  SourceLocation place() const {
    return {file_, number_, static_cast<std::uint32_t>(token_ + 1),
            static_cast<std::uint32_t>(position_ - token_)};
  }

 private:
  SourceLocation next_place() const { return {file_, number_, static_cast<std::uint32_t>(position_ + 1)}; }

  std::string_view text_;
  const std::string& file_;
  std::uint32_t number_;
  std::size_t position_ = 0;
  std::size_t token_ = 0;
};

// Reads "first", "first..last" or "first..last/step", and the comma after it.
Range parse_range(Line& line, std::string_view what, std::uint32_t size) {
  Range range{line.number(what, 0, size - 1)};
  if (line.accept("..")) {
    range.last = line.number(what, range.first, size - 1);
    if (line.accept("/")) range.step = line.number("a step", 1, UINT16_MAX);
  }
  line.expect(",");
  return range;
}

Sides parse_sides(Line& line) {
  Sides sides = 0;
  for (const char letter : line.word()) {
    const std::size_t side = side_letters.find(letter);
    if (side == std::string_view::npos) fail(line.place(), "expected letters of {}", side_letters);
    sides |= 1U << side;
  }
  return sides;
}

template <class Choice>
Choice parse_choice(Line& line, const std::array<std::string_view, 4>& names) {
  const auto found = std::ranges::find(names, line.word());
  if (found == names.end())
    fail(line.place(), "expected {}, {}, {} or {}", names[0], names[1], names[2], names[3]);
  return static_cast<Choice>(found - names.begin());
}

// Calls `setting(name, parse)` for everything that a `.route` can set. `parse()` reads the value into the
// route.
void each_setting(Line& line, Route& route, auto setting) {
  const auto valued = [&](std::string_view name, auto parse) {
    setting(name, [&] {
      line.expect("=");
      parse();
    });
  };
  constexpr std::string_view names[4][2] = {
      {"rx", "tx"}, {"pos1.rx", "pos1.tx"}, {"pos2.rx", "pos2.tx"}, {"pos3.rx", "pos3.tx"}};
  for (std::size_t position = 0; position < route.positions.size(); ++position) {
    valued(names[position][0], [&] { route.positions[position].rx = parse_sides(line); });
    valued(names[position][1], [&] { route.positions[position].tx = parse_sides(line); });
  }
  valued("position", [&] { route.position = line.number("a position", 0, 3); });
  valued("pop", [&] { route.pop_mode = parse_choice<PopMode>(line, pop_mode_names); });
  valued("filter", [&] { route.filter.kind = parse_choice<FilterKind>(line, filter_names); });
  each_flag(route, [&](std::string_view name, bool& flag) { setting(name, [&] { flag = true; }); });
  each_filter_number(route.filter, [&](std::string_view name, std::uint16_t& number) {
    valued(name, [&] { number = line.number("a number", 0, UINT16_MAX); });
  });
}

void parse_setting(Line& line, Route& route) {
  const std::string_view word = line.word();
  bool known = false;
  each_setting(line, route, [&](std::string_view name, auto parse) {
    if (name != word) return;
    known = true;
    parse();
  });
  if (known) return;
  std::vector<std::string> names;
  each_setting(line, route, [&](std::string_view name, auto) { names.emplace_back(name); });
  throw Error(Diagnostic::error(line.place(), "unknown route setting '{}'", word)
                  .help("{}", suggest_spelling(word, names)));
}

class Parser {
 public:
  Parser(const AssemblyText& source, const Chip& chip)
      : source_(source), chip_(chip), rest_(source.text), next_line_(source.first_line) {}

  WaferSource parse() {
    while (!rest_.empty()) {
      Line line = take_line();
      if (line.at_end() || line.accept("#")) continue;
      const std::string_view directive = line.word();
      if (!started_ && directive != ".wafer") return {std::nullopt, {source_}};
      parse_directive(directive, line);
      line.expect_end();
    }
    if (!started_) return {std::nullopt, {source_}};
    if (highest_program_ && highest_program_->first >= programs_.size())
      fail(highest_program_->second, "there is no program {}", highest_program_->first);
    return {std::move(layout_), std::move(programs_)};
  }

 private:
  static constexpr std::uint32_t has_program = 1U << colour_count;

  Line take_line() {
    const std::string_view text = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
    return {text, source_.name, next_line_++};
  }

  void parse_directive(std::string_view directive, Line& line) {
    if (directive == ".wafer") return parse_rectangle(line);
    if (directive == ".fabric") return parse_fabric(line);
    if (directive == ".program") return parse_program(line);
    if (directive == ".place") return parse_place(line);
    if (directive == ".route") return parse_route(line);
    throw Error(Diagnostic::error(line.place(), "expected .fabric, .program, .place or .route")
                    .help("a PE's code and data go between .program and .end_program"));
  }

  void parse_rectangle(Line& line) {
    if (std::exchange(started_, true)) fail(line.place(), "the wafer's size is already given");
    layout_.width = line.number("a width", 1, chip_.fabric_width);
    line.expect(",");
    layout_.height = line.number("a height", 1, chip_.fabric_height);
    configured_.resize(std::size_t{layout_.width} * layout_.height);
  }

  void parse_fabric(Line& line) {
    layout_.fabric_width = line.number("a width", 0, UINT16_MAX);
    line.expect(",");
    layout_.fabric_height = line.number("a height", 0, UINT16_MAX);
    line.expect(",");
    layout_.offset_x = line.number("an offset", 0, UINT16_MAX);
    line.expect(",");
    layout_.offset_y = line.number("an offset", 0, UINT16_MAX);
  }

  void parse_program(Line& line) {
    if (line.number("a program's number", 0, UINT32_MAX) != programs_.size())
      fail(line.place(), "programs are numbered in order, and the next is {}", programs_.size());
    const std::string_view body = rest_;
    const std::uint32_t first_line = next_line_;
    while (!rest_.empty()) {
      const std::size_t length = body.size() - rest_.size();
      if (take_line().word() != ".end_program") continue;
      programs_.push_back({source_.name, std::string(body.substr(0, length)), first_line});
      return;
    }
    fail(line.place(), "this program has no .end_program");
  }

  Region parse_region(Line& line) const {
    const Range x = parse_range(line, "a column", layout_.width);
    return {x, parse_range(line, "a row", layout_.height)};
  }

  // Marks a program or a colour as given for the region's PEs, and reports one that has it already.
  void claim(const Region& region, std::uint32_t bit, auto report) {
    region.for_each([&](std::uint32_t x, std::uint32_t y) {
      std::uint32_t& bits = configured_[std::size_t{y} * layout_.width + x];
      if ((bits & bit) != 0) report(x, y);
      bits |= bit;
    });
  }

  void parse_place(Line& line) {
    PlacedProgram entry{parse_region(line), line.number("a program's number", 0, UINT32_MAX)};
    if (!highest_program_ || entry.program > highest_program_->first)
      highest_program_ = {entry.program, line.place()};
    claim(entry.region, has_program,
          [&](auto x, auto y) { fail(line.place(), "PE ({}, {}) already has a program", x, y); });
    while (line.accept(",")) entry.constants.push_back(line.number("a constant", INT32_MIN, UINT32_MAX));
    layout_.programs.push_back(std::move(entry));
  }

  void parse_route(Line& line) {
    PlacedRoute entry{parse_region(line), line.number("a colour", 0, colour_count - 1)};
    claim(entry.region, 1U << entry.colour, [&](auto x, auto y) {
      fail(line.place(), "colour {} of PE ({}, {}) already has a route", entry.colour, x, y);
    });
    if (line.accept(","))
      while (!line.at_end()) parse_setting(line, entry.route);
    layout_.routes.push_back(entry);
  }

  const AssemblyText& source_;
  const Chip& chip_;
  std::string_view rest_;
  std::uint32_t next_line_;
  bool started_ = false;
  Layout layout_;
  std::vector<AssemblyText> programs_;
  // For each PE, a bit for each colour that has a route, and `has_program`.
  std::vector<std::uint32_t> configured_;
  // The highest program number that a `.place` names, and where.
  std::optional<std::pair<std::uint32_t, SourceLocation>> highest_program_;
};

}  // namespace

WaferSource parse_wafer(const AssemblyText& source, const Chip& chip) { return Parser(source, chip).parse(); }

}  // namespace tilevm::wse
