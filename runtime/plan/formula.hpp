#pragma once

// The expressions of run.toml, with which a kernel's inputs and its expected results are computed on the
// host. docs/run-toml.md has the language.

#include <optional>
#include <string>
#include <vector>

#include "tilevm/runtime/data/values.hpp"

namespace tilevm {

// What a formula's names stand for. Each of these throws Error at `where` for a name it lacks.
class FormulaScope {
 public:
  virtual Number variable(const std::string& name, const SourceLocation& where) = 0;
  // Without a core, the one that the formula is being evaluated for.
  virtual Number element(const std::string& buffer, std::optional<std::int64_t> core, std::int64_t index,
                         const SourceLocation& where) = 0;
  virtual std::int64_t address(const std::string& name, const SourceLocation& where) = 0;
  virtual std::int64_t count(const std::string& buffer, const SourceLocation& where) = 0;
  virtual std::int64_t bytes(const std::string& buffer, const SourceLocation& where) = 0;

 protected:
  ~FormulaScope() = default;
};

struct FormulaNode {
  // An `element` is a[i] or a[core, i], an `address` is &a, a `count` is count(a) and `bytes` is bytes(a). A
  // `call` is a function or an operator, a `reduction` is such as sum(k, n, term), and a `choice` is c ? a :
  // b.
  enum class Kind : std::uint8_t {
    number,
    variable,
    element,
    address,
    count,
    bytes,
    call,
    reduction,
    choice
  };

  Kind kind = Kind::number;
  Number number;
  // A variable, a buffer, or the index of a reduction.
  std::string name;
  // For a call, a reduction or a binary operator.
  Number (*apply)(std::span<const Number> arguments, const SourceLocation& where) = nullptr;
  std::vector<FormulaNode> operands;
};

class Formula {
 public:
  // Throws Error.
  Formula(std::string_view text, SourceLocation where);
  Formula(Number constant, SourceLocation where);

  // Both throw Error.
  Number evaluate(FormulaScope& scope) const;
  std::int64_t evaluate_whole(FormulaScope& scope, std::int64_t min, std::int64_t max) const;

  const SourceLocation& where() const { return where_; }
  // The names that follow '&'.
  const std::vector<std::string>& addressed() const { return addressed_; }

 private:
  FormulaNode root_;
  SourceLocation where_;
  std::vector<std::string> addressed_;
};

}  // namespace tilevm
