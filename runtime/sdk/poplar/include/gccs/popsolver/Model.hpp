#pragma once

// The solver with which poplibs plans convolutions and other operations. A model is a set of variables, which
// are whole numbers from 0 to 2^64 - 1, and of constraints among them. The names that its methods take are
// only for reading the caller's source.

#include <boost/optional.hpp>
#include <cstdint>
#include <functional>
#include <istream>
#include <limits>
#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace gccs {
namespace popsolver {

// A variable's value.
class DataType {
 public:
  using UnderlyingType = std::uint64_t;

  DataType() = default;
  template <class T, typename std::enable_if<std::is_arithmetic<T>::value, bool>::type = true>
  explicit constexpr DataType(T number) : value_(static_cast<UnderlyingType>(number)) {}

  static constexpr DataType min() { return DataType(0); }
  static constexpr DataType max() { return DataType(UINT64_MAX); }

  constexpr UnderlyingType operator*() const { return value_; }
  explicit constexpr operator UnderlyingType() const { return value_; }
  template <class T>
  constexpr T getAs() const {
    return static_cast<T>(value_);
  }

  DataType& operator+=(DataType other) { return *this = *this + other; }
  DataType& operator*=(DataType other) { return *this = *this * other; }

  friend DataType operator+(DataType a, DataType b) { return DataType(*a + *b); }
  friend DataType operator-(DataType a, DataType b) { return DataType(*a - *b); }
  friend DataType operator*(DataType a, DataType b) { return DataType(*a * *b); }
  friend DataType operator/(DataType a, DataType b) { return DataType(*a / *b); }
  friend DataType operator%(DataType a, DataType b) { return DataType(*a % *b); }
  friend bool operator==(DataType a, DataType b) { return *a == *b; }
  friend bool operator!=(DataType a, DataType b) { return *a != *b; }
  friend bool operator<(DataType a, DataType b) { return *a < *b; }
  friend bool operator>(DataType a, DataType b) { return *a > *b; }
  friend bool operator<=(DataType a, DataType b) { return *a <= *b; }
  friend bool operator>=(DataType a, DataType b) { return *a >= *b; }
  friend std::ostream& operator<<(std::ostream& out, DataType number) { return out << *number; }
  friend std::istream& operator>>(std::istream& in, DataType& number) { return in >> number.value_; }

 private:
  UnderlyingType value_ = 0;
};

struct Variable {
  Variable() = default;
  explicit Variable(unsigned number) : id(number) {}

  bool operator==(Variable other) const { return id == other.id; }
  bool operator!=(Variable other) const { return id != other.id; }

  unsigned id = ~0U;
};

struct PriorityGroupID {
  unsigned id;
};

// How much work a solution took.
struct ConstraintEvaluationSummary {
  std::uint64_t total() const { return evaluations; }
  void operator+=(const ConstraintEvaluationSummary& other) { evaluations += other.evaluations; }
  friend std::ostream& operator<<(std::ostream& out, const ConstraintEvaluationSummary& summary) {
    return out << summary.total();
  }

  std::uint64_t evaluations = 0;
};

class Solution {
 public:
  bool validSolution() const { return is_valid_; }
  // poplin reads estimates that it never added to the model of an empty convolution. They are zero.
  DataType operator[](Variable variable) const {
    return variable.id == Variable().id ? DataType(0) : values_.at(variable.id);
  }
  ConstraintEvaluationSummary constraintsEvaluated() const { return work_; }

 private:
  friend class Model;
  bool is_valid_ = false;
  std::vector<DataType> values_;
  ConstraintEvaluationSummary work_;
};

class Model {
  using Name = const std::string&;
  using Variables = std::vector<Variable>;

 public:
  Variable addVariable(std::uint64_t min, std::uint64_t max, Name = "");
  Variable addVariable(DataType min, DataType max, Name = "") { return addVariable(*min, *max); }
  Variable addVariable(Name = "") { return addVariable(0, UINT64_MAX); }
  Variable addConstant(std::uint64_t value, Name = "");
  Variable addConstant(DataType value, Name = "") { return addConstant(*value); }
  Variable zero() { return addConstant(0); }
  Variable one() { return addConstant(1); }

  // These give a new variable. Values for which it would be negative, too large or undefined are no solution.

  Variable sum(const Variables& terms, Name = "") { return derive(Relation::sum, terms); }
  Variable product(const Variables& factors, Name = "");
  Variable max(const Variables& choices, Name = "") { return derive(Relation::max, choices); }
  Variable min(const Variables& choices, Name = "") { return derive(Relation::min, choices); }
  Variable sub(Variable left, Variable right, Name = "");
  Variable floordiv(Variable left, Variable right, Name = "") {
    return derive(Relation::floordiv, {left, right});
  }
  Variable ceildiv(Variable left, Variable right, Name = "") {
    return derive(Relation::ceildiv, {left, right});
  }
  // Also allows only the smallest divisor that gives each result.
  Variable ceildivConstrainDivisor(Variable dividend, Variable divisor, Name = "");
  Variable mod(Variable left, Variable right, Name = "") {
    return sub(left, product({right, floordiv(left, right)}));
  }

  // These give 1 for true and 0 for false.

  Variable reifiedLessOrEqual(Variable left, Variable right) {
    return derive(Relation::is_at_most, {left, right});
  }
  Variable reifiedLess(Variable left, Variable right) { return booleanNot(reifiedLessOrEqual(right, left)); }
  Variable booleanNot(Variable value) { return reifiedLessOrEqual(value, zero()); }
  Variable booleanAnd(Variable left, Variable right) { return min({left, right, one()}); }
  Variable booleanOr(Variable left, Variable right) { return min({max({left, right}), one()}); }

  // The function is called once all of its arguments are known, and may refuse them. They must fit in a T.
  template <class T>
  Variable call(const Variables& arguments,
                std::function<boost::optional<DataType>(const std::vector<T>&)> function, Name = "") {
    for (const Variable argument : arguments) lessOrEqual(argument, DataType(largest(T())));
    std::vector<T> values;
    return derive(
        Relation::call, arguments,
        [function, values](const std::vector<std::uint64_t>& numbers, std::uint64_t& result) mutable {
          values.clear();
          for (const std::uint64_t number : numbers) values.push_back(T(number));
          const boost::optional<DataType> found = function(values);
          result = found ? **found : 0;
          return found.has_value();
        });
  }

  // Either side of a constraint may be a variable or a DataType.

  template <class Left, class Right>
  void lessOrEqual(Left left, Right right) {
    constrain(Relation::is_at_most, one(), {operand(left), operand(right)});
  }
  template <class Left, class Right>
  void less(Left left, Right right) {
    constrain(Relation::is_at_most, zero(), {operand(right), operand(left)});
  }
  template <class Left, class Right>
  void equal(Left left, Right right) {
    constrain(Relation::sum, operand(left), {operand(right)});
  }
  // The right side must divide the left.
  template <class Left>
  void factorOf(Left left, Variable right) {
    equal(mod(operand(left), right), zero());
  }

  // The search tries the variables of a group before those of the groups that it has priority over.

  PriorityGroupID getDefaultPriorityGroup() const { return {0}; }
  PriorityGroupID addPriorityGroup() { return {groups_++}; }
  void setPriorityGroup(Variable variable, PriorityGroupID group) {
    variables_.at(variable.id).group = group.id;
  }
  void prioritiseOver(PriorityGroupID first, PriorityGroupID second) {
    priorities_.emplace_back(first.id, second.id);
  }

  // Finds values that make the first objective smallest, then the second, and so on.
  Solution minimize(const Variables& objectives);
  Solution minimize(Variable objective) { return minimize(Variables{objective}); }

 private:
  friend class Search;
  using Function = std::function<bool(const std::vector<std::uint64_t>&, std::uint64_t&)>;
  enum class Relation { sum, product, max, min, floordiv, ceildiv, is_at_most, call };

  struct Declaration {
    std::uint64_t min;
    std::uint64_t max;
    // Whether the caller has added it, so that it does not just follow from others.
    bool is_free;
    unsigned group;
  };

  // The result is what the relation gives for the operands.
  struct Constraint {
    Relation relation;
    Variable result;
    Variables operands;
    Function function;
  };

  template <class T>
  static T largest(T) {
    return std::numeric_limits<T>::max();
  }
  static DataType largest(DataType) { return DataType::max(); }
  static Variable operand(Variable variable) { return variable; }
  Variable operand(DataType value) { return addConstant(value); }
  Variable declare(std::uint64_t min, std::uint64_t max, bool isFree);
  Variable derive(Relation relation, const Variables& operands, Function function = nullptr);
  void constrain(Relation relation, Variable result, const Variables& operands, Function function = nullptr);

  std::vector<Declaration> variables_;
  std::map<std::uint64_t, Variable> constants_;
  std::vector<Constraint> constraints_;
  unsigned groups_ = 1;
  std::vector<std::pair<unsigned, unsigned>> priorities_;
};

}  // namespace popsolver
}  // namespace gccs

namespace std {
template <>
struct hash<gccs::popsolver::DataType> {
  size_t operator()(gccs::popsolver::DataType number) const { return hash<uint64_t>()(*number); }
};
}  // namespace std
