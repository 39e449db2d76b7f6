#include "tilevm/runtime/plan/plan_constants.hpp"

#include <utility>

#include "tilevm/support/spelling.hpp"

namespace tilevm {
namespace {

constexpr int most_constant_depth = 32;

[[noreturn]] void refuse_non_constant(const std::string& name, const SourceLocation& where) {
  fail(where, "only defines and constants can be used here, and '{}' is neither", name);
}

}  // namespace

PlanConstants::PlanConstants(const RunPlan& plan) {
  for (const auto& [name, formula] : plan.constants) constants_[name].formula = formula;
  for (const auto& [name, text] : plan.build.definitions) constants_[name] = {text};
  for (const auto& [axis, extent] : plan.domain) constants_[extent_name(axis)].formula = extent;
}

Number PlanConstants::variable(const std::string& name, const SourceLocation& where) {
  const auto found = constants_.find(name);
  if (found == constants_.end() && has_axis(name))
    throw Error(Diagnostic::error(where, "the axis '{}' has a value only in a spread buffer's formulas", name)
                    .help("its extent is count({})", name));
  if (found == constants_.end()) {
    std::vector<std::string> known{"i", "core", "cores", "x", "y", "width", "height", "round"};
    for (const auto& each : constants_) known.push_back(each.first);
    throw Error(Diagnostic::error(where, "unknown name '{}' in the formula", name)
                    .help("{}", suggest_spelling(name, known)));
  }
  Constant& constant = found->second;
  if (constant.value) return *constant.value;
  if (std::exchange(constant.being_evaluated, true)) fail(where, "'{}' is defined in terms of itself", name);
  if (++depth_ > most_constant_depth)
    fail(where, "constants refer to one another more than {} deep", most_constant_depth);
  if (!constant.formula) constant.formula.emplace(constant.text, where);
  const std::uint64_t uses_before = varying_uses_;
  const Number value = constant.formula->evaluate(*this);
  if (varying_uses_ == uses_before) constant.value = value;
  constant.being_evaluated = false;
  --depth_;
  return value;
}

Number PlanConstants::element(const std::string& buffer, std::optional<std::int64_t>, std::int64_t,
                              const SourceLocation& where) {
  refuse_non_constant(buffer, where);
}

std::int64_t PlanConstants::address(const std::string& name, const SourceLocation& where) {
  refuse_non_constant(name, where);
}

std::int64_t PlanConstants::count(const std::string& buffer, const SourceLocation& where) {
  if (!has_axis(buffer)) refuse_non_constant(buffer, where);
  return Formula(PlanConstants::variable(extent_name(buffer), where), where)
      .evaluate_whole(*this, 0, INT64_MAX);
}

std::int64_t PlanConstants::bytes(const std::string& buffer, const SourceLocation& where) {
  refuse_non_constant(buffer, where);
}

}  // namespace tilevm
