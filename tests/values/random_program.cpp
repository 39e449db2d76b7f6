#include "tilevm/tests/values/random_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>

namespace tilevm::test {
namespace {

// The interpreter's variables. A signed number is extended by its sign.
using Cells = std::map<std::string, std::uint64_t>;
using Action = std::function<void()>;

struct Integer {
  unsigned bits;
  bool is_signed;

  std::string in_c() const { return fmt::format("{}int{}_t", is_signed ? "" : "u", bits); }
  std::string in_csl() const { return fmt::format("{}{}", is_signed ? 'i' : 'u', bits); }
  std::uint64_t wrap(std::uint64_t number) const {
    number <<= 64 - bits;
    return is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number) >> (64 - bits))
                     : number >> (64 - bits);
  }
};

constexpr Integer word{32, false};
constexpr Integer half{16, false};
constexpr Integer integers[] = {{8, false}, {8, true}, {16, true},  half,      {32, true},
                                word,       word,      {64, false}, {64, true}};
constexpr std::size_t table_size = 16;

struct Term {
  std::string c;
  std::string csl;
  std::function<std::uint64_t()> value;
};

struct Cell {
  std::string name;
  Integer type;
  bool is_mutable = false;
};

struct Routine {
  std::string name;
  std::vector<Cell> parameters;
  std::function<std::uint64_t()> run;
};

// Writes both texts line for line, and makes closures that do what each line does.
class Generator {
 public:
  explicit Generator(std::uint32_t seed) : random_(seed) {}

  RandomProgram generate() {
    std::string numbers;
    for (std::uint64_t& each : table_) numbers += fmt::format("{}, ", each = random_());
    line("#include <stdint.h>", "");
    line(fmt::format("uint32_t table[] = {{{}}};", numbers),
         fmt::format("export var table = [16]u32{{{}}};", numbers));
    line("volatile uint32_t sink; struct pair { uint32_t a; int16_t b; };",
         "export var sink: u32; const pair = struct { a: u32, b: i16 };");
    line("__attribute__((noinline)) void change(uint32_t* p) { *p = *p * 3 + 1; }",
         "noinline fn change(p: *u32) void { p.* = p.* * 3 + 1; }");
    for (int count = 0; count < 4; ++count) add_routine();
    line("int main(void) {", "export fn main() void {");
    const Term call = call_of(routines_.back(), [&] { return table_element(below(table_size)); });
    line(fmt::format("sink = {}; return 0; }}", call.c), fmt::format("sink = {}; }}", call.csl));
    call.value();
    return std::move(program_);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  Integer any_type() { return integers[below(std::size(integers))]; }
  std::string new_name() { return fmt::format("v{}", names_++); }

  void line(const std::string& c, const std::string& csl) {
    // The harness puts a declaration in front of the first line of C.
    program_.c += (lines_ == 0 ? "\n" : "") + c + '\n';
    program_.csl += (lines_ == 0 ? "\n" : "") + csl + '\n';
    lines_ += lines_ == 0 ? 2 : 1;
  }

  void set(const Cell& cell, std::uint64_t value) {
    cells_[cell.name] = cell.type.wrap(value);
    program_.histories[cell.name].values.insert(cell.type.wrap(value));
  }

  // Call after the line that declares it.
  void declare(const Cell& cell, bool is_plain = true) {
    scope_.push_back(cell);
    program_.histories[cell.name] = {lines_, is_plain};
  }

  static Term as(Integer type, const Term& term) {
    return {fmt::format("({}){}", type.in_c(), term.c), fmt::format("@as({}, {})", type.in_csl(), term.csl),
            [=] { return type.wrap(term.value()); }};
  }

  Term table_element(std::size_t index) {
    const std::string text = fmt::format("table[{}]", index);
    return {text, text, [this, index] { return table_[index]; }};
  }

  Term read(const Cell& cell) {
    return {cell.name, cell.name, [this, cell] { return cells_.at(cell.name); }};
  }
  Term any_variable() { return read(scope_[below(scope_.size())]); }

  // The left operand is never a literal, so CSL computes nothing at comptime, where overflow is an error.
  Term expression(Integer type, int depth = 2) {
    if (depth == 0 || below(5) == 0) return as(type, any_variable());
    const Term left = expression(type, depth - 1);
    const std::size_t kind = below(8);
    const std::string sign = std::array{"+", "-", "*", "^", "|", "+", "<<", ">>"}[kind];
    const std::uint64_t number = kind >= 6 ? 1 + below(type.bits / 2) : 1 + below(120);
    const Term literal{std::to_string(number), std::to_string(number), [=] { return number; }};
    const Term right = kind >= 5 || below(3) == 0 ? literal : expression(type, depth - 1);
    const std::string widened = sign == ">>" ? "" : type.bits == 64 ? "(uint64_t)" : "(uint32_t)";
    return {fmt::format("({})({}{} {} {})", type.in_c(), widened, left.c, sign, right.c),
            fmt::format("({} {} {})", left.csl, sign, right.csl), [=] {
              const std::uint64_t a = left.value();
              const std::uint64_t b = right.value();
              if (sign == ">>")
                return type.is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(a) >> b)
                                      : a >> b;
              if (sign == "<<") return type.wrap(a << b);
              return type.wrap(sign == "+"   ? a + b
                               : sign == "-" ? a - b
                               : sign == "*" ? a * b
                               : sign == "^" ? a ^ b
                                             : a | b);
            }};
  }

  Term call_of(const Routine& routine, const std::function<Term()>& make_argument) {
    std::vector<Term> arguments;
    std::string c;
    std::string csl;
    for (const Cell& parameter : routine.parameters) {
      arguments.push_back(as(parameter.type, make_argument()));
      c += (c.empty() ? "" : ", ") + arguments.back().c;
      csl += (csl.empty() ? "" : ", ") + arguments.back().csl;
    }
    return {fmt::format("{}({})", routine.name, c), fmt::format("{}({})", routine.name, csl), [=, this] {
              for (std::size_t i = 0; i < arguments.size(); ++i)
                set(routine.parameters[i], arguments[i].value());
              const std::uint64_t result = routine.run();
              for (const Cell& parameter : routine.parameters) cells_.erase(parameter.name);
              return result;
            }};
  }

  Action define(Integer type, const Term& value, bool is_mutable, bool is_plain = true) {
    const Cell cell{new_name(), type, is_mutable};
    line(fmt::format("{} {} = {};", type.in_c(), cell.name, value.c),
         fmt::format("{} {}: {} = {};", is_mutable ? "var" : "const", cell.name, type.in_csl(), value.csl));
    declare(cell, is_plain);
    return [=, this] { set(cell, value.value()); };
  }

  Action define_aggregate() {
    const std::string name = new_name();
    const bool is_array = below(2) == 0;
    const Cell first{name + (is_array ? "[0]" : ".a"), word, true};
    const Cell second{name + (is_array ? "[1]" : ".b"), is_array ? word : Integer{16, true}, true};
    const Term a = expression(first.type);
    const Term b = expression(second.type);
    if (is_array)
      line(fmt::format("uint32_t {}[2] = {{{}, {}}};", name, a.c, b.c),
           fmt::format("var {} = [2]u32{{{}, {}}};", name, a.csl, b.csl));
    else
      line(fmt::format("struct pair {} = {{{}, {}}};", name, a.c, b.c),
           fmt::format("var {} = pair{{ .a = {}, .b = {} }};", name, a.csl, b.csl));
    declare(first, false);
    declare(second, false);
    // An index that is known only at run time keeps an array in memory.
    const Term index = as(half, any_variable());
    const bool is_indexed = is_array && below(2) == 0;
    if (is_indexed)
      line(fmt::format("sink = {}[{} & 1];", name, index.c),
           fmt::format("sink += {}[{} & 1];", name, index.csl));
    return [=, this] {
      set(first, a.value());
      set(second, b.value());
    };
  }

  Action define_escaping() {
    const Action initialise = define(word, expression(word), true, false);
    const Cell cell = scope_.back();
    line(fmt::format("change(&{});", cell.name), fmt::format("change(&{});", cell.name));
    return [=, this] {
      initialise();
      set(cell, cells_.at(cell.name) * 3 + 1);
    };
  }

  Action assignment() {
    const Cell cell = scope_[below(scope_.size())];
    if (!cell.is_mutable) return use();
    const Term value = expression(cell.type);
    line(fmt::format("{} = {};", cell.name, value.c), fmt::format("{} = {};", cell.name, value.csl));
    return [=, this] { set(cell, value.value()); };
  }

  Action use() {
    const Term value = expression(word, 1);
    line(fmt::format("sink = {};", value.c), fmt::format("sink += {};", value.csl));
    return [] {};
  }

  Action stop() {
    line("stop();", "stop();");
    return [this] { program_.stops.push_back(cells_); };
  }

  Action choice(int depth) {
    const Term tested = expression(word, 1);
    const unsigned mask = 1U << below(11);
    line(fmt::format("if ({} & {}) {{", tested.c, mask),
         fmt::format("if (({} & {}) != 0) {{", tested.csl, mask));
    const Action if_true = block(depth + 1);
    line("} else {", "} else {");
    const Action if_false = block(depth + 1);
    line("}", "}");
    return [=] { ((tested.value() & mask) != 0 ? if_true : if_false)(); };
  }

  // The index is used only to read the table, so that strength reduction may remove it.
  Action loop(int depth) {
    const Term limit = as(half, any_variable());
    const Cell count{new_name(), half};
    const unsigned mask = below(3) == 0 ? 0 : 3;
    line(fmt::format("uint16_t {} = ({} & {}) + 2;", count.name, limit.c, mask),
         fmt::format("const {}: u16 = ({} & {}) + 2;", count.name, limit.csl, mask));
    declare(count);
    const Cell index{new_name(), half};
    line(fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {{", index.name, count.name),
         fmt::format("for (@range(u16, {1})) |{0}| {{", index.name, count.name));
    declare(index);
    scope_.pop_back();
    const std::size_t outer = scope_.size();
    const std::string text = fmt::format("table[{}]", index.name);
    const Action fetch =
        define(word, {text, text, [=, this] { return table_[cells_.at(index.name)]; }}, false);
    const Cell element = scope_.back();
    line(fmt::format("sink = {};", element.name), fmt::format("sink ^= {};", element.name));
    const Action body = block(depth + 1);
    scope_.resize(outer);
    line("}", "}");
    return [=, this] {
      set(count, (limit.value() & mask) + 2);
      for (set(index, 0); cells_.at(index.name) < cells_.at(count.name);
           set(index, cells_.at(index.name) + 1)) {
        fetch();
        body();
      }
      cells_.erase(index.name);
      cells_.erase(element.name);
    };
  }

  Action statement(int depth) {
    const std::size_t kind = below(depth < 2 ? 20 : 16);
    const Integer type = any_type();
    if (kind < 4) return define(type, expression(type), below(3) != 0);
    if (kind < 8) return assignment();
    if (kind < 10) return use();
    if (kind < 13) return stop();
    if (kind == 13) return below(3) == 0 ? define_escaping() : define_aggregate();
    if (kind < 16 && (depth != 0 || routines_.empty())) return assignment();
    if (kind < 16) {
      // The result is in scope while the callee runs, and has no value yet.
      const Term call =
          call_of(routines_[below(routines_.size())], [&] { return expression(any_type(), 1); });
      return define(word, call, true);
    }
    return kind < 18 ? choice(depth) : loop(depth);
  }

  Action statements(int depth) {
    std::vector<Action> actions(depth == 0 ? 8 + below(10) : 1 + below(5));
    for (Action& action : actions) action = statement(depth);
    return [=] {
      for (const Action& action : actions) action();
    };
  }

  // Ends the scope of the variables from `first` on.
  Action leave(std::size_t first) {
    const std::vector<Cell> ended(scope_.begin() + static_cast<std::ptrdiff_t>(first), scope_.end());
    scope_.resize(first);
    return [=, this] {
      for (const Cell& cell : ended) cells_.erase(cell.name);
    };
  }

  Action block(int depth) {
    const std::size_t outer = scope_.size();
    const Action body = statements(depth);
    const Action end = leave(outer);
    return [=] {
      body();
      end();
    };
  }

  void add_routine() {
    Routine routine{fmt::format("f{}", routines_.size())};
    std::string c;
    std::string csl;
    // Some have more than the registers can carry.
    for (std::size_t count = below(4) == 0 ? 10 : 1 + below(3); count > 0; --count) {
      const Cell& parameter = routine.parameters.emplace_back(Cell{new_name(), any_type()});
      c += fmt::format("{}{} {}", c.empty() ? "" : ", ", parameter.type.in_c(), parameter.name);
      csl += fmt::format("{}{}: {}", csl.empty() ? "" : ", ", parameter.name, parameter.type.in_csl());
    }
    const std::size_t inlining = below(4);
    const char* in_c = inlining == 0   ? "static inline __attribute__((always_inline))"
                       : inlining == 1 ? "static"
                                       : "__attribute__((noinline))";
    const char* in_csl = inlining == 0 ? "inline" : inlining == 1 ? "" : "noinline";
    line(fmt::format("{} uint32_t {}({}) {{", in_c, routine.name, c),
         fmt::format("{} fn {}({}) u32 {{", in_csl, routine.name, csl));
    for (const Cell& parameter : routine.parameters) declare(parameter);
    // An argument is never in memory before it has its value.
    for (const Cell& parameter : routine.parameters) program_.histories[parameter.name].line = 0;
    const Action body = statements(0);
    const Action last_stop = stop();
    // A result that needs many variables makes the register allocator spill.
    Term result = expression(word);
    for (std::size_t count = below(2) * scope_.size(); count > 0; --count) {
      const Term other = as(word, read(scope_[count - 1]));
      result = {fmt::format("{} ^ {}", result.c, other.c), fmt::format("{} ^ {}", result.csl, other.csl),
                [=] { return result.value() ^ other.value(); }};
    }
    line(fmt::format("return {}; }}", result.c), fmt::format("return {}; }}", result.csl));
    const Action end = leave(0);
    routine.run = [=] {
      body();
      last_stop();
      const std::uint64_t value = result.value();
      end();
      return value;
    };
    routines_.push_back(std::move(routine));
  }

  std::mt19937 random_;
  RandomProgram program_;
  std::uint32_t lines_ = 0;
  unsigned names_ = 0;
  std::array<std::uint64_t, table_size> table_{};
  std::vector<Cell> scope_;
  std::vector<Routine> routines_;
  Cells cells_;
};

}  // namespace

RandomProgram make_random_program(std::uint32_t seed) { return Generator(seed).generate(); }

}  // namespace tilevm::test
