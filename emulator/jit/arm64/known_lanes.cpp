#include "tilevm/emulator/jit/arm64/known_lanes.hpp"

namespace tilevm::jit::arm64 {
namespace {

using Sources = std::array<KnownLanes, 3>;

LaneSet lanes_where(auto holds_for) {
  LaneSet set = 0;
  for (unsigned lane = 0; lane < core::vector_lanes; ++lane)
    if (holds_for(lane)) set |= 1U << lane;
  return set;
}

bool has_lane(const KnownLanes& vector, unsigned lane) { return vector.has(1U << lane); }
bool has_pair(const KnownLanes& vector, unsigned pair) { return vector.has(3U << 2 * pair); }

// The lanes of a result that depend on nothing unknown.
LaneSet determined_lanes(Function applied, std::size_t arity, const Sources& sources) {
  using namespace lanes;
  const auto& [a, b, c] = sources;
  const LaneSet in_all = a.lanes & (arity > 1 ? b.lanes : every_lane) & (arity > 2 ? c.lanes : every_lane);
  if (is<And>(applied)) return in_all | a.equal_to(0) | b.equal_to(0);
  if (is<AndNot>(applied)) return in_all | a.equal_to(0) | b.equal_to(UINT32_MAX);
  if (is<DoubleAdd, DoubleMultiply>(applied))
    return lanes_where([&](unsigned lane) { return has_pair(a, lane / 2) && has_pair(b, lane / 2); });
  if (is<SinglesToDoubles, HalvesToSingles>(applied))
    return lanes_where([&](unsigned lane) { return has_lane(a, lane / 2); });
  if (is<DoublesToSingles, SinglesToHalves>(applied))
    return lanes_where([&](unsigned lane) { return lane >= 4 || has_pair(a, lane); });
  if (is<PackIntegers>(applied))
    return lanes_where([&](unsigned lane) { return lane >= 2 || has_pair(a, lane); });
  if (is<Concatenate>(applied)) return (a.lanes & lanes_of(low)) | b.lanes << lanes_in_half;
  if (is<Permute>(applied))
    return b.lanes &
           lanes_where([&](unsigned lane) { return has_lane(a, b.values[lane] % core::vector_lanes); });
  if (is<Select>(applied))
    return a.lanes & lanes_where([&](unsigned lane) {
             return has_lane(core::as_signed(a.values[lane]) < 0 ? b : c, lane);
           });
  // The other functions work lane by lane.
  return in_all;
}

template <class F>
KnownLanes result_of(const Sources& sources) {
  if constexpr (std::is_same_v<F, lanes::FromWord>) {
    return KnownLanes::zero_from(1);
  } else if constexpr (std::is_same_v<ResultOf<F>, Vector>) {
    const Vector values = [&]<std::size_t... index>(std::index_sequence<index...>) {
      return F::of(sources[index].values...);
    }(std::make_index_sequence<arity_of<F>>{});
    return {values, determined_lanes(function<F>, arity_of<F>, sources)};
  } else {
    return {};
  }
}

}  // namespace

LaneSet KnownLanes::equal_to(Word value) const {
  return lanes & lanes_where([&](unsigned lane) { return values[lane] == value; });
}

KnownLanes known_result(Function applied, const Sources& sources) {
  static constexpr auto finders = for_each_function([]<class F>(F) { return &result_of<F>; });
  return finders[position_of(applied)](sources);
}

}  // namespace tilevm::jit::arm64
