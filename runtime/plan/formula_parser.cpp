#include "tilevm/runtime/plan/formula_parser.hpp"

#include <algorithm>
#include <charconv>

#include "tilevm/runtime/plan/formula_functions.hpp"
#include "tilevm/support/spelling.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

using NodeKind = FormulaNode::Kind;

constexpr int most_depth = 500;

template <class Entry>
const Entry* find(std::span<const Entry> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Entry::name);
  return found == table.end() ? nullptr : &*found;
}

template <class... Operands>
FormulaNode node_of(NodeKind kind, decltype(FormulaNode::apply) apply, Operands... operands) {
  FormulaNode node{.kind = kind, .apply = apply};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

FormulaNode constant(std::int64_t value) { return {NodeKind::number, Number::whole(value)}; }

// Recursive descent, with precedence climbing for the binary operators.
class Parser {
 public:
  Parser(std::string_view text, const SourceLocation& where, std::vector<std::string>& addressed)
      : rest_(text), where_(where), addressed_(addressed) {}

  FormulaNode parse() {
    FormulaNode root = choice(0);
    if (peek() != '\0' || !rest_.empty()) expected("an operator");
    return root;
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    if (rest_.empty()) fail(where_, "expected {} at the end of the formula", what);
    fail(where_, "expected {} in the formula, at '{}'", what,
         rest_.substr(0, std::min<std::size_t>(rest_.find('\n'), 20)));
  }

  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool accept(char symbol) {
    if (peek() != symbol) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void require(char symbol) {
    if (!accept(symbol)) expected(fmt::format("'{}'", symbol));
  }

  std::string name() {
    if (peek() != '_' && std::isalpha(static_cast<unsigned char>(peek())) == 0)
      expected("a name or a number");
    const auto end = std::ranges::find_if(
        rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '.'; });
    std::string word(rest_.begin(), end);
    rest_.remove_prefix(word.size());
    return word;
  }

  FormulaNode choice(int depth) {
    FormulaNode condition = binary(1, depth);
    if (!accept('?')) return condition;
    FormulaNode first = choice(depth + 1);
    require(':');
    return node_of(NodeKind::choice, nullptr, std::move(condition), std::move(first), choice(depth + 1));
  }

  FormulaNode binary(int precedence, int depth) {
    FormulaNode left = operand(depth);
    for (;; ++depth) {
      peek();
      const auto operators = formula_operators();
      const auto found =
          std::ranges::find_if(operators, [&](const auto& each) { return rest_.starts_with(each.name); });
      if (found == operators.end() || found->precedence < precedence) return left;
      rest_.remove_prefix(found->name.size());
      FormulaNode right = binary(found->precedence + 1, depth + 1);
      if (found->apply != nullptr) {
        left = node_of(NodeKind::call, found->apply, std::move(left), std::move(right));
        continue;
      }
      // && and || become choices, so that the right operand is evaluated only if it is needed.
      FormulaNode truth = node_of(NodeKind::choice, nullptr, std::move(right), constant(1), constant(0));
      left = found->name == "&&"
                 ? node_of(NodeKind::choice, nullptr, std::move(left), std::move(truth), constant(0))
                 : node_of(NodeKind::choice, nullptr, std::move(left), constant(1), std::move(truth));
    }
  }

  FormulaNode operand(int depth) {
    if (depth > most_depth) fail(where_, "the formula is nested more than {} deep", most_depth);
    for (const char* sign : {"-", "~", "!"})
      if (accept(*sign))
        return node_of(NodeKind::call, find(formula_functions(), sign)->apply, operand(depth + 1));
    if (accept('+')) return operand(depth + 1);
    if (accept('&')) return {.kind = NodeKind::address, .name = addressed_.emplace_back(name())};
    if (accept('(')) {
      FormulaNode inner = choice(depth + 1);
      require(')');
      return inner;
    }
    if (peek() == '.' || std::isdigit(static_cast<unsigned char>(peek())) != 0)
      return {NodeKind::number, number()};

    FormulaNode node{.kind = NodeKind::variable, .name = name()};
    if (accept('(')) return call(node.name, depth + 1);
    if (node.name == "inf" || node.name == "nan")
      return {NodeKind::number, Number::fraction(std::stod(node.name))};
    if (accept('[')) {
      node.kind = NodeKind::element;
      node.operands.push_back(choice(depth + 1));
      if (accept(',')) node.operands.push_back(choice(depth + 1));
      require(']');
    }
    return node;
  }

  Number number() {
    const char* end = rest_.data() + rest_.size();
    const bool hex = rest_.starts_with("0x") || rest_.starts_with("0X");
    std::uint64_t integer = 0;
    double real = 0;
    // The text is read both ways, and is a real number if that reading takes more of it.
    const auto as_integer = std::from_chars(rest_.data() + (hex ? 2 : 0), end, integer, hex ? 16 : 10);
    const auto as_real = double_from_chars(rest_.data(), end, real);
    const bool is_real = as_real.ptr > as_integer.ptr;
    if ((is_real ? as_real : as_integer).ec != std::errc()) expected("a number within 64 bits");
    rest_ = {std::max(as_integer.ptr, as_real.ptr), end};
    return is_real ? Number::fraction(real) : Number::unsigned_whole(integer);
  }

  FormulaNode call(const std::string& function, int depth) {
    FormulaNode node{.kind = NodeKind::call};
    int arguments = 0;
    if (function == "count" || function == "bytes") {
      node = {.kind = function == "count" ? NodeKind::count : NodeKind::bytes, .name = name()};
    } else if (function == "sum" || function == "largest" || function == "smallest") {
      const auto combine = function == "sum"
                               ? find(formula_operators(), "+")->apply
                               : find(formula_functions(), function == "largest" ? "max" : "min")->apply;
      node = {.kind = NodeKind::reduction, .name = name(), .apply = combine};
      require(',');
      arguments = 2;
    } else if (const FormulaFunction* known = find(formula_functions(), function)) {
      node.apply = known->apply;
      arguments = known->arguments;
    } else {
      std::vector<std::string> names{"count", "bytes", "sum", "largest", "smallest"};
      for (const FormulaFunction& each : formula_functions()) names.emplace_back(each.name);
      throw Error(Diagnostic::error(where_, "unknown function '{}'", function)
                      .help("{}", suggest_spelling(function, names)));
    }
    for (int index = 0; index < arguments; ++index) {
      if (index != 0) require(',');
      node.operands.push_back(choice(depth));
    }
    require(')');
    return node;
  }

  std::string_view rest_;
  const SourceLocation& where_;
  std::vector<std::string>& addressed_;
};

}  // namespace

FormulaNode parse_formula(std::string_view text, const SourceLocation& where,
                          std::vector<std::string>& addressed) {
  return Parser(text, where, addressed).parse();
}

}  // namespace tilevm
