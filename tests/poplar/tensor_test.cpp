// Views, tile mappings and clones, against a model that lists every element.

#include <numeric>

#include "model.hpp"

namespace tilevm::test {
namespace {

using poplar::Interval;
using poplar::Tensor;

// Variables are this far apart in the model's numbering, so an element's number tells its variable.
constexpr std::size_t variable_spacing = 100'000;
constexpr unsigned view_tiles = 5;

Sizes numbers_in(const Tensor& tensor) {
  Sizes numbers;
  for (const poplar::VariableInterval& region : tensor.getVarRegions())
    for (std::size_t index = region.interval.begin(); index < region.interval.end(); ++index)
      numbers.push_back(region.var.id * variable_spacing + index);
  return numbers;
}

std::set<std::size_t> distinct(const Sizes& numbers) { return {numbers.begin(), numbers.end()}; }

struct RandomViews {
  explicit RandomViews(std::uint32_t seed) : dice(seed) {
    for (const Sizes& shape : {Sizes{4, 6, 5}, Sizes{12, 8}, Sizes{37}}) {
      pool.push_back(whole(graph.addVariable(poplar::INT, shape), pool.size() * variable_spacing));
      map(pool.back(), 0);
    }
    for (int count = 0; count < 8; ++count) map(view(), dice.below(view_tiles));
  }

  void map(const Modelled& part, unsigned tile) {
    graph.setTileMapping(part.tensor, tile);
    for (const std::size_t element : part.elements) tiles[element] = tile;
  }

  Modelled view() {
    Modelled result = dice.pick(pool);
    for (std::size_t steps = dice.below(9); steps != 0; --steps) result = random_step(dice, result, pool);
    if (!result.elements.empty()) pool.push_back(result);
    return result;
  }

  void check_mapping(const Tensor& tensor, const Sizes& elements) const {
    Sizes found(elements.size(), view_tiles);
    const auto mapping = graph.getTileMapping(tensor);
    for (unsigned tile = 0; tile < mapping.size(); ++tile)
      for (const Interval& interval : mapping[tile])
        std::fill_n(found.begin() + interval.begin(), interval.size(), tile);
    Sizes expected;
    for (const std::size_t element : elements) expected.push_back(tiles.at(element));
    REQUIRE(found == expected);
  }

  Dice dice;
  poplar::Graph graph{poplar::Target::createIPUTarget(1, view_tiles, "ipu2")};
  std::vector<Modelled> pool;
  std::map<std::size_t, unsigned> tiles;
};

void for_random_views(const std::function<void(RandomViews&, const Modelled&)>& check) {
  for (std::uint32_t seed = 0; seed < case_count("TILEVM_RANDOM_GRAPHS", 16) * 3; ++seed) {
    INFO("seed ", seed);
    RandomViews views(seed);
    for (int count = 0; count < 12; ++count) check(views, views.view());
  }
}

TEST_CASE("a view has the model's shape, elements and tiles") {
  for_random_views([](RandomViews& views, const Modelled& view) {
    REQUIRE(view.tensor.shape() == view.shape);
    REQUIRE(numbers_in(view.tensor) == view.elements);
    views.check_mapping(view.tensor, view.elements);
    const std::set<std::size_t> own = distinct(view.elements);
    CHECK(view.tensor.containsAliases() == (own.size() != view.elements.size()));
    const auto is_break = [](std::size_t a, std::size_t b) { return b != a + 1; };
    CHECK(view.tensor.isContiguous() ==
          (std::ranges::adjacent_find(view.elements, is_break) == view.elements.end()));
    const Modelled other = views.view();
    CHECK(view.tensor.intersectsWith(other.tensor) ==
          std::ranges::any_of(other.elements, [&](std::size_t each) { return own.contains(each); }));
  });
}

TEST_CASE("sorted regions are contiguous, cover the tensor once, and name their aliases") {
  for_random_views([](RandomViews& views, const Modelled& view) {
    const bool removes_aliases = views.dice.one_in(2);
    Sizes aliases;
    const auto lists = views.graph.getSortedContiguousRegions(view.tensor, {{0, view.elements.size()}},
                                                              removes_aliases, &aliases);
    Sizes covered;
    auto alias = aliases.begin();
    for (const std::vector<Interval>& list : lists) {
      std::size_t expected = view.elements[list.at(0).begin()];
      for (const Interval& interval : list) {
        for (std::size_t step = 0; step < interval.size(); ++step) {
          REQUIRE(view.elements[covered.emplace_back(interval.begin() + step)] == expected);
          REQUIRE(std::ranges::find(view.elements, expected++) == view.elements.begin() + *alias + step);
        }
        ++alias;
      }
    }
    const std::set<std::size_t> own = distinct(view.elements);
    CHECK(distinct(covered).size() == covered.size());
    CHECK(covered.size() == (removes_aliases ? own.size() : view.elements.size()));
    if (removes_aliases)
      CHECK(lists.size() ==
            std::ranges::count_if(own, [&](std::size_t each) { return !own.contains(each + 1); }));
  });
}

TEST_CASE("reorderToSimplify sorts a tensor, and moves others alike") {
  for_random_views([](RandomViews& views, const Modelled& view) {
    Tensor flat = view.tensor.flatten();
    Tensor indices = views.graph.addVariable(poplar::INT, flat.shape());
    views.graph.reorderToSimplify(&flat, {&indices});
    Sizes moved;
    for (const std::size_t number : numbers_in(indices))
      moved.push_back(view.elements[number % variable_spacing]);
    CHECK(distinct(numbers_in(indices)).size() == view.elements.size());
    CHECK(numbers_in(flat) == moved);
    if (!flat.containsAliases()) CHECK(std::ranges::is_sorted(moved));
  });
}

TEST_CASE("a rearranger sorts a tensor, and can put it back") {
  for_random_views([](RandomViews& views, const Modelled& view) {
    const poplar::TensorRearranger rearranger = views.graph.getSimplifyingRearranger(view.tensor);
    const Tensor sorted = rearranger.rearrange(view.tensor.flatten());
    if (!sorted.containsAliases()) CHECK(std::ranges::is_sorted(numbers_in(sorted)));
    CHECK(numbers_in(rearranger.undoRearrangement(sorted)) == view.elements);
    CHECK_THROWS_AS(rearranger.rearrange(sorted.expand({0})), poplar::poplar_error);
  });
}

TEST_CASE("clones have the original's tiles, and its order and aliases if they are asked to") {
  using Method = poplar::TensorCloneMethod;
  for_random_views([](RandomViews& views, const Modelled& view) {
    const auto method = static_cast<Method>(views.dice.below(4));
    const bool is_new =
        method == Method::CREATE_NEW_ORDER || (method == Method::PRESERVE_ORDER_UNLESS_ALIASES &&
                                               distinct(view.elements).size() != view.elements.size());
    const auto duplication =
        static_cast<poplar::TensorCloneDuplicationMethod>(is_new ? 0 : views.dice.below(2));
    const Tensor clones = views.graph.cloneN(poplar::HALF, view.tensor, 2, {}, method, duplication);
    REQUIRE(clones[1].shape() == view.shape);
    CHECK_FALSE(clones[0].intersectsWith(clones[1]));
    views.check_mapping(clones[1], view.elements);
    if (is_new) {
      CHECK(clones.isContiguous());
      return;
    }
    // Going through the original's elements in their order, on each tile, the clone's must be in order too.
    const Sizes cloned = numbers_in(clones[1]);
    std::map<std::pair<unsigned, std::size_t>, std::size_t> clone_of;
    for (std::size_t index = 0; index < cloned.size(); ++index) {
      const std::size_t original = view.elements[index];
      const unsigned tile =
          method == Method::GATHER_AND_PRESERVE_TILE_ORDER_AND_ALIASES ? views.tiles[original] : 0;
      REQUIRE(clone_of.try_emplace({tile, original}, cloned[index]).first->second == cloned[index]);
    }
    CHECK(std::ranges::adjacent_find(
              clone_of, [](const auto& a, const auto& b) { return a.second >= b.second; }) == clone_of.end());
  });
}

TEST_CASE("views of huge tensors are never listed by element") {
  poplar::Graph graph(poplar::Target::createIPUTarget("ipu2"));
  constexpr std::size_t side = 1 << 20;
  const Tensor matrix = graph.addVariable(poplar::CHAR, {side, side});
  graph.setTileMapping(matrix.transpose().reverse(0), 3);
  CHECK(graph.getTileMapping(matrix)[3] == std::vector<Interval>{{0, side * side}});
  CHECK(matrix.transpose().flatten().slice(side, 2 * side) == matrix.slice(1, 2, 1).flatten());
  const Tensor zeros = graph.addConstant(poplar::CHAR, {side, side}, 0);
  CHECK(zeros.containsAliases());
  CHECK(graph.findUnbroadcastTensor(zeros).shape() == Sizes{1, 1});
}

TEST_CASE("a tensor can be added to any number of times") {
  poplar::Graph graph(poplar::Target::createIPUTarget("ipu2"));
  const Tensor line = graph.addVariable(poplar::INT, {50'000});
  Tensor copy = line.slice(0, 0);
  for (std::size_t index = 0; index < line.numElements(); ++index) copy = append(copy, line[index]);
  CHECK(copy == line);
}

TEST_CASE("dimensions are added, removed and merged as Poplar's reference says") {
  poplar::Graph graph(poplar::Target::createIPUTarget("ipu2"));
  const Tensor block = graph.addVariable(poplar::INT, {2, 3, 4}, "block");
  CHECK(block.expand({0, 1, 1, 3}).shape() == Sizes{1, 2, 1, 1, 3, 4, 1});
  CHECK(block.expand({0, 3}).squeeze({0, 4}) == block);
  CHECK(block.flatten(1, 3).shape() == Sizes{2, 12});
  CHECK(block.reshapePartial(2, 3, {2, 2}).shape() == Sizes{2, 3, 2, 2});
  CHECK(block.dimShufflePartial({2, 0}, {0, 1}) == block.dimShuffle({2, 0, 1}));
  CHECK(block.slice({1, 0, 2}, {2, 1, 4}).flatten() == block[1][0].slice(2, 4));

  CHECK_CONTAINS(message_of<poplar::index_error>([&] { block.slice(2, 5, 1); }),
                 "cannot take [2, 5) from dimension 1 of the tensor 'block' of shape {2,3,4}");
  CHECK_THROWS_AS(block[2], poplar::index_error);
  CHECK_THROWS_AS(block.squeeze({0}), poplar::index_error);
  CHECK_THROWS_AS(block.reshape({5, 5}), poplar::tensor_creation_error);
  CHECK_THROWS_AS(block.dimShuffle({0, 0, 1}), poplar::tensor_creation_error);
  CHECK_THROWS_AS(concat(block, block[0]), poplar::tensor_creation_error);
  CHECK_THROWS_AS(block.reinterpret(poplar::HALF), poplar::type_error);
  CHECK_THROWS_AS(graph.addVariable(poplar::INT, {SIZE_MAX, 2}), poplar::tensor_creation_error);
  CHECK_THROWS_AS(Tensor().rank(), poplar::poplar_error);
}

TEST_CASE("a virtual graph numbers its own tiles") {
  poplar::Graph graph(poplar::Target::createIPUTarget(2, 8, "ipu2"));
  poplar::Graph second = graph.createVirtualGraph(8, 16);
  poplar::Graph corner = second.createVirtualGraph({5, 2});
  const Tensor tensor = corner.addVariable(poplar::INT, {1});
  corner.setTileMapping(tensor, 0);
  CHECK(graph.getTileMapping(tensor)[13].size() == 1);
  CHECK(second.getTileMapping(tensor)[5].size() == 1);
  CHECK(corner.convertVirtualTileToPhysicalTile(1) == 2);
  CHECK(graph.createVirtualGraph(3).convertTileToTopLevelGraphTile(4) == 9);
  CHECK_THROWS_AS(corner.setTileMapping(tensor, 2), poplar::invalid_tile_mapping);
  CHECK_THROWS_AS(graph.createVirtualGraph(0, 8).getTileMapping(tensor), poplar::invalid_tile_mapping);
  CHECK_THROWS_AS(graph.createVirtualGraph(6, 10), poplar::invalid_tile_mapping);
}

TEST_CASE("each copy of a gathered clone is in one piece on each tile, and next to the others") {
  TestGraph test;
  const poplar::Tensor grid = test.variable(poplar::INT, {3, 2}, 0);
  test.graph.setTileMapping(grid.slice(1, 2, 1), 1);
  const poplar::Tensor copies =
      test.graph.cloneN(grid, 2, {}, poplar::TensorCloneMethod::GATHER_AND_PRESERVE_TILE_ORDER_AND_ALIASES,
                        poplar::TensorCloneDuplicationMethod::DUPLICATE_BY_TILE_CONTIGUOUS_REGION);
  for (const std::size_t column : {0, 1}) CHECK(copies.slice(column, column + 1, 2).isContiguous());
}

}  // namespace
}  // namespace tilevm::test
