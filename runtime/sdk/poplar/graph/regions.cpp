// Graph's methods that depend on the order of a tensor's elements in memory: finding it, and cloning it.

#include <algorithm>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/quarters.hpp"

namespace tilevm::ipu::sdk {
namespace {

// An interval of a variable, and the index in a flattened tensor at which it appears.
struct Appearance {
  Run interval;
  std::size_t index = 0;
};

void add_appearances(std::vector<Appearance>& found, const poplar::Tensor& flat,
                     const poplar::Interval& region) {
  for (std::size_t index = region.begin(); const Run& interval : intervals_of(flat.slice(region).view())) {
    found.push_back({interval, index});
    index += interval.count;
  }
}

void sort_by_place(std::vector<Appearance>& found) {
  std::ranges::sort(found, {},
                    [](const Appearance& each) { return std::pair(place_of(each.interval), each.index); });
}

// Cuts intervals wherever another begins or ends, so that any two are either the same or apart.
std::vector<Appearance> without_partial_overlaps(const std::vector<Appearance>& found) {
  std::vector<std::pair<std::uint32_t, std::size_t>> cuts;
  for (const auto& [interval, index] : found)
    for (const std::size_t cut : {interval.begin, interval.begin + interval.count})
      cuts.emplace_back(interval.variable->id, cut);
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  std::vector<Appearance> parts;
  for (const auto& [interval, index] : found)
    for (auto cut = std::ranges::lower_bound(cuts, place_of(interval));
         cut->second != interval.begin + interval.count; ++cut)
      parts.push_back({{interval.variable, cut->second, cut[1].second - cut->second},
                       index + cut->second - interval.begin});
  sort_by_place(parts);
  return parts;
}

// Intervals of a tensor that follow one another in memory.
struct ContiguousList {
  void add(const Appearance& part, std::size_t alias) {
    const std::size_t end = part.index + part.interval.count;
    if (!intervals.empty() && intervals.back().end() == part.index &&
        aliases.back() + intervals.back().size() == alias) {
      intervals.back() = {intervals.back().begin(), end};
    } else {
      intervals.emplace_back(part.index, end);
      aliases.push_back(alias);
    }
    next = {part.interval.variable->id, part.interval.begin + part.interval.count};
  }

  std::vector<poplar::Interval> intervals;
  std::vector<std::size_t> aliases;
  // The place in memory of the element that would extend the list.
  std::pair<std::uint32_t, std::size_t> next;
};

// An interval of the original that lies on one tile, and where its copies lie in the clone's variable.
struct ClonedRegion {
  Run source;
  std::uint32_t tile = no_tile;
  std::size_t first_copy = 0;
  std::size_t copy_stride = 0;
};

std::vector<ClonedRegion> regions_by_tile(const std::vector<Run>& runs) {
  std::vector<ClonedRegion> regions;
  for (const Run& run : runs)
    run.variable->for_each_tile(
        run, [&](const Run& part, std::uint32_t tile) { regions.push_back({part, tile}); });
  return regions;
}

// Lays out `count` copies of the regions, and maps them to the regions' tiles. Regions for which
// `stay_together` holds are copied as one, and all their copies come before the next region's.
void place_copies(Variable& clone, std::span<ClonedRegion> regions, std::size_t count, auto stay_together) {
  for (std::size_t next = 0; !regions.empty();) {
    std::size_t members = 1;
    while (members < regions.size() && stay_together(regions[0], regions[members])) ++members;
    std::size_t size = 0;
    for (ClonedRegion& region : regions.first(members))
      region.first_copy = next + std::exchange(size, size + region.source.count);
    for (ClonedRegion& region : regions.first(members)) {
      region.copy_stride = size;
      for (std::size_t copy = 0; copy < count; ++copy) {
        const std::size_t first = region.first_copy + copy * size;
        clone.map_to_tile(first, first + region.source.count, region.tile);
      }
    }
    next += count * size;
    regions = regions.subspan(members);
  }
}

// Appends the elements of one copy that stand for a run of the original. The regions are sorted by place.
void append_copy(std::vector<Run>& runs, Variable& clone, const std::vector<ClonedRegion>& regions, Run run,
                 std::size_t copy) {
  while (run.count != 0) {
    const ClonedRegion& region = std::ranges::upper_bound(
        regions, place_of(run), {}, [](const ClonedRegion& each) { return place_of(each.source); })[-1];
    const Run& source = region.source;
    const std::size_t count =
        steps_within(run.begin, run.stride, source.begin, source.begin + source.count, run.count);
    append_run(runs, {&clone, region.first_copy + copy * region.copy_stride + run.begin - source.begin, count,
                      run.stride});
    run.begin = run.at(count);
    run.count -= count;
  }
}

void require_rearrangeable(const poplar::TensorRearranger& rearranger,
                           const std::vector<poplar::Interval>& order, const poplar::Tensor& tensor) {
  if (!rearranger.valid()) refuse("this TensorRearranger is empty: take one from getSimplifyingRearranger");
  std::size_t size = 0;
  for (const poplar::Interval& interval : order) size += interval.size();
  if (tensor.rank() != 1 || tensor.numElements() != size)
    refuse("this TensorRearranger is for tensors of shape {{{}}}, but '{}' has {}", size,
           tensor.getDebugStr(), tensor.shapeToString());
}

// The intervals of a flat tensor, one after another.
poplar::Tensor permuted(const poplar::Tensor& tensor, const std::vector<poplar::Interval>& order) {
  const View& view = tensor.view();
  std::vector<Run> runs;
  for (const poplar::Interval& interval : order) append_runs(runs, view, interval.begin(), interval.size());
  return poplar::Tensor::of(view_like(view, std::move(runs), std::array{view.size()}));
}

// The intervals of a flat tensor, by their place in memory.
std::vector<poplar::Interval> order_in_memory(const poplar::Tensor& tensor) {
  std::vector<Appearance> found;
  add_appearances(found, tensor, {0, tensor.numElements()});
  sort_by_place(found);
  std::vector<poplar::Interval> order;
  for (const auto& [interval, index] : found) order.emplace_back(index, index + interval.count);
  return order;
}

}  // namespace
}  // namespace tilevm::ipu::sdk

namespace poplar {

std::vector<std::vector<Interval>> Graph::getSortedContiguousRegions(
    const Tensor& tensor, ArrayRef<Interval> regions, bool removeAliasedIntervals,
    std::vector<std::size_t>* aliases) const {
  const Tensor flat = tensor.flatten();
  std::vector<core::Appearance> found;
  for (const Interval& region : regions) add_appearances(found, flat, region);
  found = without_partial_overlaps(found);

  // The n-th appearance of an interval may extend the list that has the n-th appearance of the one before.
  std::vector<core::ContiguousList> lists;
  std::vector<std::size_t> open_lists;
  for (std::size_t index = 0, first = 0; index < found.size(); ++index) {
    const auto place = place_of(found[index].interval);
    if (place != place_of(found[first].interval)) first = index;
    const std::size_t repeat = index - first;
    if (repeat != 0 && removeAliasedIntervals) continue;
    if (repeat == open_lists.size()) open_lists.push_back(lists.size());
    if (open_lists[repeat] == lists.size() || lists[open_lists[repeat]].next != place) {
      open_lists[repeat] = lists.size();
      lists.emplace_back();
    }
    lists[open_lists[repeat]].add(found[index], found[first].index);
  }

  std::vector<std::vector<Interval>> result;
  if (aliases != nullptr) aliases->clear();
  for (core::ContiguousList& list : lists) {
    result.push_back(std::move(list.intervals));
    if (aliases != nullptr) aliases->insert(aliases->end(), list.aliases.begin(), list.aliases.end());
  }
  return result;
}

void Graph::reorderToSimplify(Tensor* tensor, ArrayRef<Tensor*> others, bool) const {
  const std::size_t size = tensor->numElements();
  std::vector<Tensor*> all = others.cloneAsVector();
  all.push_back(tensor);
  for (const Tensor* each : all)
    if (each->rank() != 1 || each->numElements() != size)
      core::refuse("reorderToSimplify needs tensors of shape {{{}}}, but '{}' has {}", size,
                   each->getDebugStr(), each->shapeToString());
  const std::vector<Interval> order = core::order_in_memory(*tensor);
  if (std::ranges::is_sorted(order)) return;
  // The same tensor may be listed twice.
  for (Tensor* each : std::set(all.begin(), all.end())) *each = core::permuted(*each, order);
}

TensorRearranger Graph::getSimplifyingRearranger(const Tensor& tensor) const {
  return TensorRearranger(core::order_in_memory(tensor.flatten()));
}

Tensor TensorRearranger::rearrange(const Tensor& tensor) const {
  core::require_rearrangeable(*this, order_, tensor);
  return core::permuted(tensor, order_);
}

Tensor TensorRearranger::undoRearrangement(const Tensor& tensor) const {
  core::require_rearrangeable(*this, order_, tensor);
  // Where each interval of the original has gone, by its beginning.
  std::map<std::size_t, Interval> moved;
  for (std::size_t next = 0; const Interval& interval : order_) {
    moved[interval.begin()] = {next, next + interval.size()};
    next += interval.size();
  }
  std::vector<Interval> order;
  order.reserve(moved.size());
  for (const auto& [begin, interval] : moved) order.push_back(interval);
  return core::permuted(tensor, order);
}

Tensor Graph::findUnbroadcastTensor(const Tensor& tensor) const {
  Tensor result = tensor;
  for (unsigned dimension = 0; dimension < result.rank() && result.numElements() != 0; ++dimension) {
    const std::size_t size = result.dim(dimension);
    if (result.view().axes[dimension].stride == 0 ||
        result.slice(0, size - 1, dimension) == result.slice(1, size, dimension))
      result = result.slice(0, 1, dimension);
  }
  return result;
}

Tensor Graph::cloneN(const Type& type, const Tensor& metadata, const Tensor& tensor, std::size_t count,
                     const DebugContext& context, TensorCloneMethod method,
                     TensorCloneDuplicationMethod duplication) {
  core::GraphState& graph = *scope().state;
  const core::View& view = graph.own_view(tensor);
  const bool by_region = duplication == TensorCloneDuplicationMethod::DUPLICATE_BY_TILE_CONTIGUOUS_REGION;
  const bool has_new_order =
      method == TensorCloneMethod::CREATE_NEW_ORDER ||
      (method == TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES && tensor.containsAliases());
  if (has_new_order && by_region)
    core::refuse<tensor_creation_error>(
        "cannot duplicate '{}' by contiguous region, since its clone has a new order", tensor.getDebugStr());

  std::vector<core::ClonedRegion> regions =
      core::regions_by_tile(has_new_order ? runs_of(view) : footprint_of(view));
  const bool gathers = method == TensorCloneMethod::GATHER_AND_PRESERVE_TILE_ORDER_AND_ALIASES;
  if (gathers) std::ranges::stable_sort(regions, {}, &core::ClonedRegion::tile);
  std::size_t total = 0;
  for (const core::ClonedRegion& region : regions) total += region.source.count;
  const std::string name = context.getPathName();
  core::Variable& clone =
      graph.add_variable(type, std::array{count, total}, name.empty() ? tensor.getDebugStr() : name);
  place_copies(clone, regions, count, [&](const core::ClonedRegion& first, const core::ClonedRegion& other) {
    return !by_region || (gathers && first.tile == other.tile);
  });

  std::vector<std::size_t> shape = tensor.shape();
  shape.insert(shape.begin(), count);
  if (has_new_order)
    return core::with_metadata(*this, getVariable(VariableRef(clone.id)).reshape(shape), metadata);
  std::ranges::sort(regions, {}, [](const core::ClonedRegion& region) { return place_of(region.source); });
  const std::vector<core::Run> original = runs_of(view);
  std::vector<core::Run> runs;
  for (std::size_t copy = 0; copy < count; ++copy)
    for (const core::Run& run : original) append_copy(runs, clone, regions, run, copy);
  return core::with_metadata(*this, Tensor::of(view_of(graph.variables, std::move(runs), type, shape)),
                             metadata);
}

}  // namespace poplar
