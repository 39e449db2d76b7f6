// popsolver, against trying every value.

#include <gccs/popsolver/Model.hpp>

#include "model.hpp"

namespace tilevm::test {
namespace {

namespace solver = gccs::popsolver;

// A variable, and its value for each choice of the three free ones. A choice that is no solution has none.
struct Quantity {
  solver::Variable variable;
  std::vector<std::optional<std::uint64_t>> values;
};

Quantity random_operation(Dice& dice, solver::Model& model, const Quantity& left, const Quantity& right) {
  using Value = std::optional<std::uint64_t>;
  const auto with = [&](solver::Variable variable, auto compute) {
    Quantity result{variable};
    for (std::size_t choice = 0; choice < left.values.size(); ++choice)
      result.values.push_back(left.values[choice] && right.values[choice]
                                  ? Value(compute(*left.values[choice], *right.values[choice]))
                                  : Value());
    return result;
  };
  const auto only_if = [](bool is_allowed, std::uint64_t value) {
    return is_allowed ? Value(value) : Value();
  };
  const auto up = [](std::uint64_t a, std::uint64_t b) {
    return (a + b - 1) / std::max<std::uint64_t>(b, 1);
  };
  const solver::Variable x = left.variable;
  const solver::Variable y = right.variable;
  using N = std::uint64_t;
  switch (dice.below(14)) {
    case 0: return with(model.sum({x, y, x}), [](N a, N b) { return 2 * a + b; });
    case 1: return with(model.product({x, y}), [](N a, N b) { return a * b; });
    case 2: return with(model.max({x, y}), [](N a, N b) { return std::max(a, b); });
    case 3: return with(model.min({x, y}), [](N a, N b) { return std::min(a, b); });
    case 4: return with(model.sub(x, y), [&](N a, N b) { return only_if(a >= b, a - b); });
    case 5: return with(model.floordiv(x, y), [&](N a, N b) { return only_if(b != 0, b != 0 ? a / b : 0); });
    case 6: return with(model.ceildiv(x, y), [&](N a, N b) { return only_if(b != 0, up(a, b)); });
    case 7: return with(model.mod(x, y), [&](N a, N b) { return only_if(b != 0, b != 0 ? a % b : 0); });
    case 8:
      return with(model.ceildivConstrainDivisor(x, y),
                  [&](N a, N b) { return only_if(b == 1 || (b > 1 && up(a, b - 1) != up(a, b)), up(a, b)); });
    case 9: return with(model.reifiedLess(x, y), [](N a, N b) { return a < b; });
    case 10:
      return with(model.booleanOr(model.booleanNot(x), model.booleanAnd(x, y)),
                  [](N a, N b) { return a == 0 || b != 0; });
    case 11: model.less(x, y); return with(x, [&](N a, N b) { return only_if(a < b, a); });
    case 12: model.factorOf(x, y); return with(y, [&](N a, N b) { return only_if(b != 0 && a % b == 0, b); });
    default:
      return with(model.call<std::uint64_t>({x, y},
                                            [](const std::vector<N>& both) {
                                              return boost::make_optional(
                                                  both[0] != both[1],
                                                  solver::DataType((both[0] * 7 + both[1]) % 11));
                                            }),
                  [&](N a, N b) { return only_if(a != b, (a * 7 + b) % 11); });
  }
}

TEST_CASE("the solver finds the least solution of random models") {
  constexpr std::size_t range = 7;
  int solved = 0;
  for (std::uint32_t seed = 0; seed < 400; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    solver::Model model;
    std::vector<Quantity> all;
    for (const std::size_t step : {std::size_t{1}, range, range * range}) {
      const std::uint64_t least = dice.below(4) * dice.below(4);
      Quantity& free = all.emplace_back(model.addVariable(least, least + range - 1));
      for (std::size_t choice = 0; choice < range * range * range; ++choice)
        free.values.emplace_back(least + choice / step % range);
    }
    for (int count = 0; count < 5; ++count) {
      const Quantity& left = dice.pick(all);
      all.push_back(random_operation(dice, model, left, dice.pick(all)));
    }
    const Quantity& second = dice.pick(all);
    std::set<std::pair<std::uint64_t, std::uint64_t>> solutions;
    for (std::size_t choice = 0; choice < range * range * range; ++choice)
      if (std::ranges::all_of(all, [&](const Quantity& each) { return each.values[choice].has_value(); }))
        solutions.emplace(*all.back().values[choice], *second.values[choice]);

    const solver::Solution solution = model.minimize({all.back().variable, second.variable});
    REQUIRE(solution.validSolution() == !solutions.empty());
    if (solutions.empty()) continue;
    ++solved;
    CHECK(std::pair(*solution[all.back().variable], *solution[second.variable]) == *solutions.begin());
  }
  CHECK(solved > 200);
}

TEST_CASE("a variable that was never added to the model is zero") {
  solver::Model model;
  CHECK(*model.minimize(model.addVariable(3, 5))[solver::Variable()] == 0);
}

}  // namespace
}  // namespace tilevm::test
