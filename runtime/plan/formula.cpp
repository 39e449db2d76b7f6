#include "tilevm/runtime/plan/formula.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "tilevm/runtime/plan/formula_functions.hpp"
#include "tilevm/runtime/plan/formula_parser.hpp"

namespace tilevm {
namespace {

using NodeKind = FormulaNode::Kind;

constexpr std::int64_t most_terms = 100'000'000;

class Evaluation {
 public:
  Evaluation(FormulaScope& scope, const SourceLocation& where) : scope_(scope), where_(where) {}

  Number value_of(const FormulaNode& node) {
    switch (node.kind) {
      case NodeKind::number: return node.number;
      case NodeKind::variable: return variable(node.name);
      case NodeKind::address: return Number::whole(scope_.address(node.name, where_));
      case NodeKind::count: return Number::whole(scope_.count(node.name, where_));
      case NodeKind::bytes: return Number::whole(scope_.bytes(node.name, where_));
      case NodeKind::choice: return value_of(node.operands[value_of(node.operands[0]).real != 0 ? 1 : 2]);
      case NodeKind::reduction: return reduce(node);
      case NodeKind::element:
        return scope_.element(
            node.name, node.operands.size() == 2 ? std::optional(whole(node.operands[0])) : std::nullopt,
            whole(node.operands.back()), where_);
      case NodeKind::call: break;
    }
    std::array<Number, 3> arguments;
    std::ranges::transform(node.operands, arguments.begin(),
                           [this](const FormulaNode& each) { return value_of(each); });
    return node.apply(arguments, where_);
  }

 private:
  std::int64_t whole(const FormulaNode& node) { return whole_number(value_of(node), where_); }

  Number variable(const std::string& name) {
    for (const auto& [index, value] : std::views::reverse(indices_))
      if (index == name) return Number::whole(value);
    return scope_.variable(name, where_);
  }

  Number reduce(const FormulaNode& node) {
    const std::int64_t count = std::max<std::int64_t>(whole(node.operands[0]), 0);
    if (count > terms_left_) fail(where_, "one value takes more than {} terms", most_terms);
    terms_left_ -= count;
    Number total;
    for (indices_.emplace_back(node.name, 0); indices_.back().second < count; ++indices_.back().second) {
      const Number term = value_of(node.operands[1]);
      total = indices_.back().second == 0 ? term : node.apply(std::array{total, term}, where_);
    }
    indices_.pop_back();
    return total;
  }

  FormulaScope& scope_;
  const SourceLocation& where_;
  // The index variables of the enclosing reductions, the innermost last.
  std::vector<std::pair<std::string_view, std::int64_t>> indices_;
  std::int64_t terms_left_ = most_terms;
};

}  // namespace

Formula::Formula(std::string_view text, SourceLocation where) : where_(std::move(where)) {
  root_ = parse_formula(text, where_, addressed_);
}

Formula::Formula(Number constant, SourceLocation where)
    : root_{NodeKind::number, constant}, where_(std::move(where)) {}

Number Formula::evaluate(FormulaScope& scope) const { return Evaluation(scope, where_).value_of(root_); }

std::int64_t Formula::evaluate_whole(FormulaScope& scope, std::int64_t min, std::int64_t max) const {
  const std::int64_t value = whole_number(evaluate(scope), where_);
  if (value < min || value > max)
    fail(where_, "this comes to {}, and must be from {} to {}", value, min, max);
  return value;
}

}  // namespace tilevm
