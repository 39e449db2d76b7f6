// popsolver, by branch and bound. Each variable has a range of values that are still possible. Constraints
// narrow the ranges until none can do more, and then the search tries each half of one range in turn.

#include <algorithm>
#include <deque>
#include <gccs/popsolver/Model.hpp>
#include <optional>
#include <poplar/exceptions.hpp>

namespace gccs::popsolver {
namespace {

// Sums and products of bounds cannot overflow this.
using Wide = unsigned __int128;

constexpr Wide divide_up(Wide value, Wide divisor) { return (value + divisor - 1) / divisor; }

}  // namespace

class Search {
 public:
  Search(const Model& model, const std::vector<Variable>& objectives)
      : model_(model),
        objectives_(objectives),
        users_(model.variables_.size()),
        is_queued_(model.constraints_.size()),
        ranks_(model.groups_) {
    for (const Model::Declaration& variable : model.variables_)
      ranges_.push_back({variable.min, variable.max});
    for (unsigned index = 0; const Model::Constraint& constraint : model.constraints_) {
      users_[constraint.result.id].push_back(index);
      for (const Variable operand : constraint.operands) users_[operand.id].push_back(index);
      enqueue(index++);
    }
    // A group ranks above all that it has priority over, and no chain is longer than there are groups.
    for (unsigned pass = 0; pass < model.groups_; ++pass)
      for (const auto& [first, second] : model.priorities_)
        ranks_.at(first) = std::max(ranks_.at(first), ranks_.at(second) + 1);
    if (std::ranges::all_of(ranges_, [](const Range& range) { return range.min <= range.max; })) explore();
  }

  bool has_found = false;
  std::vector<DataType> best;
  std::uint64_t evaluations = 0;

 private:
  struct Range {
    std::uint64_t min;
    std::uint64_t max;
  };

  void explore() {
    if (!settle() || !may_improve()) return;
    const std::optional<Variable> chosen = choose();
    if (!chosen) {
      has_found = true;
      best.clear();
      for (const Range& range : ranges_) best.emplace_back(range.min);
      return;
    }
    const Range whole = ranges_[chosen->id];
    const std::uint64_t middle = whole.min + (whole.max - whole.min) / 2;
    for (const Range half : {Range{whole.min, middle}, Range{middle + 1, whole.max}}) {
      const std::size_t mark = undo_log_.size();
      if (narrow(*chosen, half.min, half.max) &&
          (!has_found || objectives_.empty() || narrow(objectives_[0], 0, *best[objectives_[0].id])))
        explore();
      while (!queue_.empty()) dequeue();
      for (; undo_log_.size() > mark; undo_log_.pop_back())
        ranges_[undo_log_.back().first] = undo_log_.back().second;
    }
  }

  bool may_improve() const {
    return !has_found ||
           std::ranges::lexicographical_compare(
               objectives_, objectives_, {}, [&](Variable each) { return ranges_[each.id].min; },
               [&](Variable each) { return *best[each.id]; });
  }

  // The smallest range of a free variable in the first group, if any is still open.
  std::optional<Variable> choose() const {
    const auto order = [&](unsigned id) {
      return std::tuple(!model_.variables_[id].is_free, ~ranks_.at(model_.variables_[id].group),
                        ranges_[id].max - ranges_[id].min);
    };
    std::optional<Variable> chosen;
    for (unsigned id = 0; id < ranges_.size(); ++id)
      if (ranges_[id].min != ranges_[id].max && (!chosen || order(id) < order(chosen->id)))
        chosen = Variable(id);
    return chosen;
  }

  void enqueue(unsigned constraint) {
    if (!is_queued_[constraint]) queue_.push_back(constraint);
    is_queued_[constraint] = true;
  }

  unsigned dequeue() {
    const unsigned constraint = queue_.front();
    queue_.pop_front();
    is_queued_[constraint] = false;
    return constraint;
  }

  // The functions from here on return false if no value is left for some variable.

  bool settle() {
    for (; !queue_.empty(); ++evaluations)
      if (!apply(model_.constraints_[dequeue()])) return false;
    return true;
  }

  bool narrow(Variable variable, Wide min, Wide max = UINT64_MAX) {
    Range& range = ranges_[variable.id];
    if (min <= range.min && max >= range.max) return true;
    if (min > max || min > range.max || max < range.min) return false;
    undo_log_.emplace_back(variable.id, range);
    range = {static_cast<std::uint64_t>(std::max<Wide>(min, range.min)),
             static_cast<std::uint64_t>(std::min<Wide>(max, range.max))};
    for (const unsigned user : users_[variable.id]) enqueue(user);
    return true;
  }

  Wide low(Variable variable) const { return ranges_[variable.id].min; }
  Wide high(Variable variable) const { return ranges_[variable.id].max; }

  bool apply(const Model::Constraint& constraint) {
    const auto& [relation, result, operands, function] = constraint;
    switch (relation) {
      case Model::Relation::sum: return apply_sum(result, operands);
      case Model::Relation::max:
      case Model::Relation::min: return apply_extreme(result, operands, relation == Model::Relation::max);
      case Model::Relation::product:
        return narrow(result, low(operands[0]) * low(operands[1]), high(operands[0]) * high(operands[1])) &&
               narrow_factor(operands[0], operands[1], result) &&
               narrow_factor(operands[1], operands[0], result);
      case Model::Relation::floordiv: return apply_floordiv(result, operands[0], operands[1]);
      case Model::Relation::ceildiv: return apply_ceildiv(result, operands[0], operands[1]);
      case Model::Relation::is_at_most: return apply_comparison(result, operands[0], operands[1]);
      case Model::Relation::call: return apply_call(constraint);
    }
    return false;
  }

  bool apply_sum(Variable sum, const std::vector<Variable>& terms) {
    Wide least = 0;
    Wide most = 0;
    for (const Variable term : terms) {
      least += low(term);
      most += high(term);
    }
    if (!narrow(sum, least, most)) return false;
    const Wide room_above = high(sum) - least;
    const Wide room_below = most - low(sum);
    return std::ranges::all_of(terms, [&](Variable term) {
      return narrow(term, high(term) - std::min(room_below, high(term)), low(term) + room_above);
    });
  }

  bool apply_extreme(Variable result, const std::vector<Variable>& choices, bool is_max) {
    Wide least = is_max ? 0 : UINT64_MAX;
    Wide most = least;
    for (const Variable choice : choices) {
      least = is_max ? std::max(least, low(choice)) : std::min(least, low(choice));
      most = is_max ? std::max(most, high(choice)) : std::min(most, high(choice));
    }
    return narrow(result, least, most) && std::ranges::all_of(choices, [&](Variable choice) {
             return is_max ? narrow(choice, 0, high(result)) : narrow(choice, low(result));
           });
  }

  bool narrow_factor(Variable factor, Variable other, Variable product) {
    return narrow(factor, high(other) != 0 ? divide_up(low(product), high(other)) : 0,
                  low(other) != 0 ? high(product) / low(other) : UINT64_MAX);
  }

  // quotient * divisor <= dividend < (quotient + 1) * divisor
  bool apply_floordiv(Variable quotient, Variable dividend, Variable divisor) {
    return narrow(divisor, low(dividend) / (high(quotient) + 1) + 1,
                  low(quotient) != 0 ? high(dividend) / low(quotient) : UINT64_MAX) &&
           narrow(quotient, low(dividend) / high(divisor), high(dividend) / low(divisor)) &&
           narrow(dividend, low(quotient) * low(divisor), (high(quotient) + 1) * high(divisor) - 1);
  }

  // (quotient - 1) * divisor < dividend <= quotient * divisor
  bool apply_ceildiv(Variable quotient, Variable dividend, Variable divisor) {
    return narrow(divisor, 1) &&
           narrow(quotient, divide_up(low(dividend), high(divisor)),
                  divide_up(high(dividend), low(divisor))) &&
           narrow(dividend, low(quotient) != 0 ? (low(quotient) - 1) * low(divisor) + 1 : 0,
                  high(quotient) * high(divisor)) &&
           narrow(divisor, high(quotient) != 0 ? divide_up(low(dividend), high(quotient)) : 1,
                  low(quotient) > 1 ? (high(dividend) - 1) / (low(quotient) - 1) : UINT64_MAX);
  }

  bool apply_comparison(Variable is_at_most, Variable left, Variable right) {
    if (!narrow(is_at_most, high(left) <= low(right) ? 1 : 0, low(left) <= high(right) ? 1 : 0)) return false;
    if (low(is_at_most) == 1) return narrow(left, 0, high(right)) && narrow(right, low(left));
    return high(is_at_most) == 1 || (narrow(left, low(right) + 1) && narrow(right, 0, high(left) - 1));
  }

  bool apply_call(const Model::Constraint& call) {
    arguments_.clear();
    for (const Variable operand : call.operands) {
      if (low(operand) != high(operand)) return true;
      arguments_.push_back(ranges_[operand.id].min);
    }
    std::uint64_t value = 0;
    // Narrowing the result must not bring another call, which may be slow.
    const std::size_t own = &call - model_.constraints_.data();
    is_queued_[own] = true;
    const bool is_possible = call.function(arguments_, value) && narrow(call.result, value, value);
    is_queued_[own] = false;
    return is_possible;
  }

  const Model& model_;
  const std::vector<Variable>& objectives_;
  std::vector<Range> ranges_;
  // By variable, the constraints that mention it.
  std::vector<std::vector<unsigned>> users_;
  std::deque<unsigned> queue_;
  std::vector<bool> is_queued_;
  std::vector<std::pair<unsigned, Range>> undo_log_;
  // By priority group.
  std::vector<unsigned> ranks_;
  std::vector<std::uint64_t> arguments_;
};

Variable Model::declare(std::uint64_t min, std::uint64_t max, bool isFree) {
  variables_.push_back({min, max, isFree, 0});
  return Variable(variables_.size() - 1);
}

Variable Model::addVariable(std::uint64_t min, std::uint64_t max, Name) { return declare(min, max, true); }

Variable Model::addConstant(std::uint64_t value, Name) {
  const auto [known, is_new] = constants_.try_emplace(value);
  if (is_new) known->second = declare(value, value, false);
  return known->second;
}

void Model::constrain(Relation relation, Variable result, const Variables& operands, Function function) {
  const auto is_foreign = [this](Variable variable) { return variable.id >= variables_.size(); };
  if (is_foreign(result) || std::ranges::any_of(operands, is_foreign))
    throw poplar::poplar_error("popsolver: a constraint has a variable that is not the model's");
  constraints_.push_back({relation, result, operands, std::move(function)});
}

Variable Model::derive(Relation relation, const Variables& operands, Function function) {
  const Variable result = declare(0, UINT64_MAX, false);
  constrain(relation, result, operands, std::move(function));
  return result;
}

Variable Model::product(const Variables& factors, Name) {
  Variable result = factors.empty() ? one() : factors[0];
  for (std::size_t index = 1; index < factors.size(); ++index)
    result = derive(Relation::product, {result, factors[index]});
  return result;
}

Variable Model::sub(Variable left, Variable right, Name) {
  const Variable difference = declare(0, UINT64_MAX, false);
  constrain(Relation::sum, left, {difference, right});
  return difference;
}

// A dividend of 0 gives 0, for which the smallest divisor is 1.
Variable Model::ceildivConstrainDivisor(Variable dividend, Variable divisor, Name) {
  const Variable quotient = ceildiv(dividend, divisor);
  equal(divisor, ceildiv(max({dividend, one()}), max({quotient, one()})));
  return quotient;
}

Solution Model::minimize(const Variables& objectives) {
  // This only checks that they are the model's.
  for (const Variable objective : objectives) lessOrEqual(zero(), objective);
  Search search(*this, objectives);
  Solution solution;
  solution.is_valid_ = search.has_found;
  solution.values_ = std::move(search.best);
  solution.work_.evaluations = search.evaluations;
  return solution;
}

}  // namespace gccs::popsolver
