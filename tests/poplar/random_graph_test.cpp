// Random graphs against a model that has one flat memory, and knows nothing of tiles.
//
// They aim at what the compiler finds hardest: edges that are misaligned, strided, aliased or share words,
// constraints between parts of one variable, and short-lived variables in branches, loops and functions on
// tiles that are too full for each to have memory of its own.

#include "model.hpp"

namespace tilevm::test {
namespace {

namespace program = poplar::program;

struct ModelState {
  std::vector<std::uint32_t> read(const Sizes& elements) const {
    std::vector<std::uint32_t> values;
    for (const std::size_t element : elements) values.push_back(memory[element]);
    return values;
  }

  std::vector<std::uint32_t> memory;
  // What has gone to the host.
  std::vector<std::uint32_t> log;
};

using Effect = std::function<void(ModelState&)>;

struct Statement {
  program::Program program;
  Effect effect;
};

class RandomGraph : TestGraph {
  static constexpr unsigned tile_count = 4;
  // Two of these do not fit on a tile at once.
  static constexpr std::size_t ballast_bytes = 400'000;

 public:
  explicit RandomGraph(std::uint32_t seed)
      : TestGraph(seed % 4 == 3 ? tile_count / 2 : tile_count, seed % 4 == 3 ? 2 : 1),
        dice_(seed),
        type_(std::array{poplar::UNSIGNED_CHAR, poplar::UNSIGNED_SHORT, poplar::UNSIGNED_INT}[seed % 3]),
        bytes_(graph.getTarget().getTypeSize(type_)),
        mask_(UINT32_MAX >> (32 - 8 * bytes_)),
        is_tight_(seed % 5 != 0) {}

  void check() {
    for (int count = 0; count < 3; ++count) give_initial_values(pool_.emplace_back(new_variable()));
    const Modelled hosts = pool_[0];
    graph.createHostRead("kept", hosts.tensor);
    const std::array programs{sequence(0, 30), sequence(0, 12)};
    poplar::Engine engine = loaded({programs[0].program, programs[1].program});
    std::vector<std::uint32_t> log;
    for (const auto& [handle, count] : streams_)
      engine.connectStreamToCallback(handle, [&, count](void* data) {
        log.resize(log.size() + count);
        poplar::convertFromDeviceType(type_, data, gccs::ArrayRef(&log[log.size() - count], count));
      });

    for (const unsigned number : {0, 1, 1, 0}) {
      engine.run(number);
      programs[number].effect(model_);
      REQUIRE(log == model_.log);
      std::vector<std::uint32_t> kept(hosts.elements.size());
      engine.readTensor("kept", kept.data());
      const std::vector<std::uint32_t> raw = kept;
      poplar::convertFromDeviceType(type_, raw.data(), gccs::ArrayRef(kept));
      REQUIRE(kept == model_.read(hosts.elements));
    }
  }

 private:
  unsigned any_tile() { return dice_.below(tile_count); }

  Modelled new_variable() {
    const Modelled made =
        whole(variable(type_, {1 + dice_.below(6), 8 + dice_.below(12)}, any_tile()), model_.memory.size());
    model_.memory.resize(made.elements.back() + 1);
    for (std::size_t count = dice_.below(3); count != 0; --count)
      graph.setTileMapping(random_step(dice_, made, {made}).tensor, any_tile());
    return made;
  }

  void give_initial_values(const Modelled& tensor) {
    for (const std::size_t element : tensor.elements)
      model_.memory[element] = dice_.below(UINT32_MAX) & mask_;
    graph.setInitialValue(tensor.tensor, model_.read(tensor.elements));
  }

  // Half are plain slices, since only those can be used in place.
  Modelled any_elements(std::size_t most = 40) {
    Modelled view = dice_.pick(pool_);
    for (std::size_t steps = dice_.one_in(2) ? 0 : dice_.below(5); steps != 0 || view.elements.empty();
         steps -= steps != 0 ? 1 : 0)
      view = random_step(dice_, view, pool_);
    const std::size_t begin = dice_.one_in(3) ? 0 : dice_.below(view.elements.size());
    return flat_part(view, begin, begin + 1 + dice_.below(std::min(most, view.elements.size() - begin)));
  }

  Modelled exactly(std::size_t count) {
    Modelled view = any_elements();
    for (; view.elements.size() < count; view.shape = {view.elements.size()}) {
      const Modelled more = any_elements();
      view.tensor = concat(view.tensor, more.tensor);
      view.elements.insert(view.elements.end(), more.elements.begin(), more.elements.end());
    }
    return flat_part(view, 0, count);
  }

  // As many elements of `view` as have not been taken, and adds them to those. The result may be empty.
  static Modelled take_from(const Modelled& view, std::set<std::size_t>& taken) {
    std::size_t count = 0;
    while (count < view.elements.size() && taken.insert(view.elements[count]).second) ++count;
    return flat_part(view, 0, count);
  }

  unsigned tile_near(const Modelled& view) {
    const auto mapping = graph.getTileMapping(view.tensor);
    const unsigned home =
        std::ranges::max_element(mapping, {}, [](const auto& each) { return each.size(); }) - mapping.begin();
    return dice_.one_in(4) ? any_tile() : home;
  }

  std::string named(std::string_view vertex, std::string_view more = "") const {
    return fmt::format("{}<{}{}>", vertex, type_.toString().cloneAsString(), more);
  }

  // Gives the values that a vertex writes, from the memory before its compute set.
  using VertexModel = std::function<std::vector<std::uint32_t>(const ModelState&)>;

  // A vertex may not read what it writes itself, except element for element.
  std::optional<VertexModel> add_vertex(poplar::ComputeSet set, const Modelled& out) {
    const std::size_t size = out.elements.size();
    const std::size_t kind = dice_.below(4);
    const bool is_in_place = kind == 0 && dice_.one_in(4);
    const Modelled in = is_in_place ? out : kind == 2 ? exactly(size) : any_elements();
    if (!is_in_place && std::ranges::find_first_of(in.elements, out.elements) != in.elements.end())
      return std::nullopt;

    const std::uint32_t salt = dice_.below(1000);
    const std::size_t in_split = dice_.below(in.elements.size() + 1);
    const std::size_t out_split = dice_.below(size + 1);
    const auto rows = [](const Modelled& view, std::size_t split) {
      return view.tensor.slices(std::vector<poplar::Interval>{{0, split}, {split, view.elements.size()}});
    };
    const poplar::VertexRef vertex =
        kind == 3
            ? graph.addVertex(set, named("Rows"), {{"in", rows(in, in_split)}, {"out", rows(out, out_split)}})
        : kind == 2 ? graph.addVertex(set, named("Accumulate"), {{"in", in.tensor}, {"sum", out.tensor}})
                    : graph.addVertex(set, named("Mix", fmt::format(", {}", kind == 0 ? bytes_ : 16)),
                                      {{"in", in.tensor}, {"out", out.tensor}, {"salt", salt}});
    graph.setTileMapping(vertex, tile_near(dice_.one_in(4) ? in : out));

    return [=, from = in.elements, to = out.elements](const ModelState& state) {
      const std::vector<std::uint32_t> inputs = state.read(from);
      std::vector<std::uint32_t> outputs = state.read(to);
      std::uint32_t hashes[2] = {};
      for (std::size_t i = 0; i < inputs.size(); ++i)
        hashes[i >= in_split] = 7 * hashes[i >= in_split] + inputs[i];
      for (std::size_t i = 0; i < size; ++i)
        outputs[i] = kind == 3   ? hashes[i >= out_split] + (i >= out_split ? i - out_split : i)
                     : kind == 2 ? 5 * outputs[i] + inputs[i]
                                 : 3 * inputs[i % inputs.size()] + salt + i;
      return outputs;
    };
  }

  // The outputs are often neighbours, which share words.
  Statement compute_set() {
    const poplar::ComputeSet set = graph.addComputeSet();
    std::vector<std::pair<Sizes, VertexModel>> vertices;
    std::set<std::size_t> taken;
    for (std::size_t count = 1 + dice_.below(4); count != 0; --count) {
      const Modelled all = take_from(any_elements(), taken);
      for (std::size_t begin = 0, end = 0; begin < all.elements.size(); begin = end) {
        end =
            dice_.one_in(3) ? all.elements.size() : std::min(begin + 1 + dice_.below(5), all.elements.size());
        const Modelled out = flat_part(all, begin, end);
        if (const auto model = add_vertex(set, out)) vertices.emplace_back(out.elements, *model);
      }
    }
    return {program::Execute(set), [vertices, mask = mask_](ModelState& state) {
              const ModelState before{state.memory};
              for (const auto& [elements, model] : vertices)
                for (std::size_t index = 0; const std::uint32_t value : model(before))
                  state.memory[elements[index++]] = value & mask;
            }};
  }

  Statement copy_to(const Modelled& to) {
    const Modelled from = exactly(to.elements.size());
    return {program::Copy(from.tensor, to.tensor),
            [source = from.elements, elements = to.elements](ModelState& state) {
              for (std::size_t index = 0; const std::uint32_t value : state.read(source))
                state.memory[elements[index++]] = value;
            }};
  }

  Statement show(const Modelled& view) {
    const auto& [handle, count] =
        streams_.emplace_back(std::to_string(streams_.size()), view.elements.size());
    return {program::Copy(view.tensor, graph.addDeviceToHostFIFO(handle, type_, count)),
            [elements = view.elements](ModelState& state) {
              std::ranges::copy(state.read(elements), std::back_inserter(state.log));
            }};
  }

  // Most new variables are written whole, in two parts, before anything can read them.
  Statement define() {
    const Modelled made = new_variable();
    const std::size_t size = made.elements.size();
    const std::size_t split = 1 + dice_.below(size - 1);
    std::vector<Statement> parts{copy_to(flat_part(made, 0, split))};
    if (!dice_.one_in(6)) parts.push_back(copy_to(flat_part(made, split, size)));
    if (parts.size() == 2 && dice_.one_in(3))
      parts.insert(parts.begin(), {program::WriteUndef(made.tensor), [](ModelState&) {}});
    pool_.push_back(made);
    if (pool_.size() > 5) {
      const auto retired = pool_.begin() + 1 + dice_.below(4);
      parts.push_back(show(*retired));
      pool_.erase(retired);
    }
    return join(parts);
  }

  // Overwrites whatever memory is not live.
  Statement ballast() {
    const poplar::Tensor junk =
        graph.addConstant(poplar::UNSIGNED_INT, {tile_count, ballast_bytes / 4}, 0xa5a5a5a5);
    const poplar::Tensor filled = graph.addVariable(poplar::UNSIGNED_INT, junk.shape());
    graph.setTileMapping(junk, 0);
    for (unsigned tile = 0; tile < tile_count; ++tile) graph.setTileMapping(filled[tile], tile);
    return {program::Copy(junk, filled), [](ModelState&) {}};
  }

  // Sets a new integer to 0, 1, 2 or 3, according to some element.
  std::tuple<program::Program, poplar::Tensor, std::function<int(const ModelState&)>> random_number() {
    const Modelled source = any_elements(1);
    const poplar::Tensor number = variable(poplar::INT, {}, any_tile());
    return {execute(named("LowBits").c_str(), any_tile(), {{"in", source.tensor[0]}, {"out", number}}),
            number, [element = source.elements[0]](const ModelState& state) {
              return (state.memory[element] ^ state.memory[element] >> 3) & 3;
            }};
  }

  Statement control(unsigned depth) {
    const auto [choose, number, value_of] = random_number();
    const Statement first = sequence(depth + 1, 4);
    const Statement second = sequence(depth + 1, 3);
    const unsigned turns = dice_.below(4);
    switch (dice_.below(5)) {
      case 0:
        return {program::Repeat(turns, program::Sequence{first.program, second.program}),
                [=](ModelState& state) {
                  for (unsigned turn = 0; turn < 2 * turns; ++turn)
                    (turn % 2 == 0 ? first : second).effect(state);
                }};
      case 1:
        return {program::Sequence{choose, program::If(number, first.program, second.program)},
                [=](ModelState& state) { (value_of(state) != 0 ? first : second).effect(state); }};
      case 2:
        return {program::Sequence{choose, program::Switch(number, {{1, first.program}, {2, second.program}})},
                [=](ModelState& state) {
                  if (const int value = value_of(state); value == 1 || value == 2)
                    (value == 1 ? first : second).effect(state);
                }};
      case 3: {
        const poplar::Tensor goes_on = variable(poplar::BOOL, {}, any_tile());
        const program::Sequence condition{
            first.program, execute("CountDown", any_tile(), {{"count", number}, {"goes_on", goes_on}})};
        return {program::Sequence{choose, program::RepeatWhileTrue(condition, goes_on, second.program)},
                [=](ModelState& state) {
                  const int count = value_of(state);
                  for (int turn = 0; turn <= 2 * count; ++turn)
                    (turn % 2 == 0 ? first : second).effect(state);
                }};
      }
      default:
        // Later statements may run these again: one as a function, and one as a shared program.
        reusable_.push_back({program::Call(graph.addFunction(first.program)), first.effect});
        reusable_.push_back(second);
        return join({reusable_.end() - 2, reusable_.end()});
    }
  }

  Statement statement(unsigned depth) {
    std::set<std::size_t> taken;
    const std::size_t kind = dice_.below(14);
    if (kind < 3) return define();
    if (kind < 5 && depth < 2) return control(depth);
    if (kind == 5) return copy_to(dice_.one_in(2) ? dice_.pick(pool_) : take_from(any_elements(), taken));
    if (kind == 6 && !reusable_.empty()) return dice_.pick(reusable_);
    if (kind == 7 && is_tight_) return ballast();
    return kind == 8 ? show(any_elements()) : compute_set();
  }

  Statement sequence(unsigned depth, std::size_t length) {
    std::vector<Statement> statements;
    while (statements.size() < length) statements.push_back(statement(depth));
    if (depth == 0) {
      if (is_tight_) statements.push_back(ballast());
      statements.push_back(show(pool_.back()));
    }
    return join(statements);
  }

  static Statement join(const std::vector<Statement>& statements) {
    program::Sequence all;
    for (const Statement& each : statements) all.add(each.program);
    return {all, [statements](ModelState& state) {
              for (const Statement& each : statements) each.effect(state);
            }};
  }

  Dice dice_;
  const poplar::Type type_;
  const std::size_t bytes_;
  const std::uint32_t mask_;
  const bool is_tight_;
  ModelState model_;
  // The variables that new statements may use.
  std::vector<Modelled> pool_;
  std::vector<Statement> reusable_;
  std::vector<std::pair<std::string, std::size_t>> streams_;
};

TEST_CASE("random graphs agree with a model of one flat memory") {
  for (std::uint32_t seed = 0; seed < case_count("TILEVM_RANDOM_GRAPHS", 16); ++seed) {
    INFO("seed ", seed);
    RandomGraph(seed).check();
  }
}

}  // namespace
}  // namespace tilevm::test
