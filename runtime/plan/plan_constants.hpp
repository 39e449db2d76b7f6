#pragma once

#include <map>

#include "tilevm/runtime/plan/run_plan.hpp"

namespace tilevm {

// A plan's defines, constants and extents: all that a formula can name before there is a machine.
class PlanConstants : public FormulaScope {
 public:
  explicit PlanConstants(const RunPlan& plan);
  virtual ~PlanConstants() = default;

  Number variable(const std::string& name, const SourceLocation& where) override;
  Number element(const std::string& buffer, std::optional<std::int64_t>, std::int64_t,
                 const SourceLocation& where) override;
  std::int64_t address(const std::string& name, const SourceLocation& where) override;
  std::int64_t count(const std::string& buffer, const SourceLocation& where) override;
  std::int64_t bytes(const std::string& buffer, const SourceLocation& where) override;

 protected:
  bool defines(const std::string& name) const { return constants_.contains(name); }
  bool has_axis(const std::string& name) const { return defines(extent_name(name)); }

  // Counts uses of names that change during a run. A constant made of them is not remembered.
  std::uint64_t varying_uses_ = 0;

 private:
  // An axis's extent is kept as a constant under this name, which no formula can spell.
  static std::string extent_name(const std::string& axis) { return "count(" + axis + ")"; }

  struct Constant {
    // A define is parsed only when used, since it need not be a number.
    std::string text;
    std::optional<Formula> formula;
    std::optional<Number> value;
    bool being_evaluated = false;
  };

  std::map<std::string, Constant> constants_;
  int depth_ = 0;
};

}  // namespace tilevm
