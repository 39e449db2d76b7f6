#include "tilevm/runtime/sdk/poplar/compiler/allocator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <numeric>

#include "tilevm/runtime/inspect/formatting.hpp"

namespace tilevm::ipu::sdk {
namespace {

using Addresses = ByteRanges::Run;
// A bit for each bank that an address can reach. Both banks of an interleaved pair are always set together.
using Banks = std::bitset<128>;

// Vertices' loops load a little past their data, and those loads can conflict too.
constexpr std::uint32_t overread_bytes = 32;
constexpr std::size_t most_listed = 10;

// Blocks take whole words, since stores do.
Addresses words_of(const Block& block) {
  return {block.address / 4 * 4,
          static_cast<std::uint32_t>(round_up(block.address + block.bytes(), sizeof(Word)))};
}

bool live_together(const std::vector<TimeSpan>& first, const std::vector<TimeSpan>& second) {
  for (auto a = first.begin(), b = second.begin(); a != first.end() && b != second.end();
       ++(a->last < b->last ? a : b))
    if (a->first <= b->last && b->first <= a->last) return true;
  return false;
}

// Removes addresses from one free run, and forgets crumbs that nothing is likely to fit.
void take(FreeMemory& free, FreeMemory::iterator run, Addresses taken) {
  const Addresses before{run->begin, taken.begin};
  run->begin = taken.end;
  if (run->begin == run->end) run = free.erase(run);
  if (before.end - before.begin > sizeof(Pair)) free.insert(run, before);
}

std::uint32_t bytes_in(const FreeMemory& memory) {
  std::uint32_t bytes = 0;
  for (const Addresses& run : memory) bytes += run.end - run.begin;
  return bytes;
}

class Allocator {
 public:
  Allocator(TilePlan& plan, const Chip& chip) : plan_(plan), chip_(chip), sides_of_(plan.blocks.size()) {
    for (std::size_t side = 0; side < 2 * plan.separations.size(); ++side)
      for (const Position position : plan.separations[side / 2].sides[side % 2])
        sides_of_[plan.block_at(position)].push_back(side);
  }

  // Blocks that always live come first, then other variables, and then the temporaries of each compute set.
  // Among those, large blocks need long runs and demanding ones need empty banks, so either may go first.
  const Block* allocate(const FreeMemory& memory, bool demanding_first) {
    const auto stage_of = [&](std::size_t index) -> std::uint64_t {
      const Block& block = plan_.blocks[index];
      return block.use == Block::Use::temporary ? 2 + block.set : block.lives ? 1 : 0;
    };
    std::vector<std::size_t> order(plan_.blocks.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) {
      const Block& block = plan_.blocks[index];
      return std::tuple(stage_of(index), demanding_first && !block.is_interleaved && sides_of_[index].empty(),
                        ~block.bytes());
    });

    side_banks_.assign(2 * plan_.separations.size(), 0);
    FreeMemory lasting = memory;
    FreeMemory for_now;
    std::vector<const Block*> sharing;
    for (std::uint64_t last_stage = 0; const std::size_t index : order) {
      Block& block = plan_.blocks[index];
      const std::uint64_t stage = stage_of(index);
      if (stage == 1 || stage != last_stage) for_now = free_during(block, lasting, sharing);
      if (!place(index, stage == 0 ? lasting : for_now)) return &block;
      if (stage == 1)
        sharing.insert(std::ranges::upper_bound(sharing, block.address, {}, &Block::address), &block);
      last_stage = stage;
    }
    return nullptr;
  }

 private:
  // `sharing` is sorted by address, and each of its blocks lies within one run of `lasting`.
  static FreeMemory free_during(const Block& block, const FreeMemory& lasting,
                                const std::vector<const Block*>& sharing) {
    FreeMemory free;
    auto other = sharing.begin();
    for (auto [begin, end] : lasting) {
      for (; other != sharing.end() && (*other)->address < end; ++other) {
        if (!live_together(*block.lives, *(*other)->lives)) continue;
        const Addresses taken = words_of(**other);
        if (taken.begin > begin) free.push_back({begin, taken.begin});
        begin = std::max(begin, taken.end);
      }
      if (begin < end) free.push_back({begin, end});
    }
    return free;
  }

  std::uint32_t bank_at(std::uint32_t address) const { return (address - chip_.region0) / bank_bytes; }

  Banks banks_of(Addresses range, MemoryConstraint::Unit unit) const {
    const bool is_region = unit == MemoryConstraint::Unit::region;
    const std::uint32_t unit_bytes = 2 * bank_bytes;
    if (range.begin >= chip_.region1)
      range.begin = is_region ? chip_.region1 : range.begin / unit_bytes * unit_bytes;
    else if (is_region)
      range.begin = chip_.region0;
    if (range.end > chip_.region1)
      range.end = is_region ? chip_.memory_end : round_up(range.end, unit_bytes);
    else if (is_region)
      range.end = chip_.region1;
    const Banks all = ~Banks();
    return all << bank_at(range.begin) & ~(all << (bank_at(range.end - 1) + 1));
  }

  // The runs of banks that a block may use.
  FreeMemory allowed_for(std::size_t index) const {
    const std::uint32_t first = plan_.blocks[index].is_interleaved ? chip_.region1 : chip_.region0;
    if (sides_of_[index].empty()) return {{first, chip_.memory_end}};
    Banks forbidden;
    bool needs_one_region = false;
    for (const std::size_t side : sides_of_[index]) {
      forbidden |= side_banks_[side ^ 1];
      needs_one_region |= plan_.separations[side / 2].unit == MemoryConstraint::Unit::region;
    }
    FreeMemory allowed;
    for (std::uint32_t bank = first; bank < chip_.memory_end; bank += bank_bytes) {
      if (forbidden.test(bank_at(bank))) continue;
      if (allowed.empty() || allowed.back().end != bank - overread_bytes ||
          (needs_one_region && bank == chip_.region1))
        allowed.push_back({bank});
      allowed.back().end = bank + bank_bytes - overread_bytes;
    }
    return allowed;
  }

  // The lowest address for the block within the range or, if it is interleaved, the highest.
  static std::optional<std::uint32_t> fit(const Block& block, Addresses range) {
    if (range.end < range.begin + block.bytes()) return std::nullopt;
    const std::uint64_t remainder = block.begin - block.shift;
    const std::uint64_t highest = range.end - block.bytes();
    const std::uint64_t address = block.is_interleaved
                                      ? highest - (highest - remainder) % block.alignment
                                      : range.begin + (remainder - range.begin) % block.alignment;
    return address >= range.begin && address <= highest ? std::optional<std::uint32_t>(address)
                                                        : std::nullopt;
  }

  bool place(std::size_t index, FreeMemory& free) {
    Block& block = plan_.blocks[index];
    const FreeMemory allowed = allowed_for(index);
    const auto nth = [&](auto& runs, std::size_t n) {
      return runs.begin() + (block.is_interleaved ? runs.size() - 1 - n : n);
    };
    for (std::size_t tried = 0; tried < free.size(); ++tried)
      for (std::size_t choice = 0; choice < allowed.size(); ++choice) {
        const auto run = nth(free, tried);
        const auto banks = nth(allowed, choice);
        const auto address = fit(block, {std::max(run->begin, banks->begin), std::min(run->end, banks->end)});
        if (!address) continue;
        block.address = *address;
        const Addresses words = words_of(block);
        take(free, run, words);
        for (const std::size_t side : sides_of_[index])
          side_banks_[side] |=
              banks_of({words.begin, words.end + overread_bytes}, plan_.separations[side / 2].unit);
        return true;
      }
    return false;
  }

  TilePlan& plan_;
  const Chip& chip_;
  // Sides are numbered in pairs, by separation. These are the sides that each block is on, and the banks that
  // the blocks of each side have taken so far.
  std::vector<std::vector<std::size_t>> sides_of_;
  std::vector<Banks> side_banks_;
};

std::string name_of(const Block& block, const GraphState& graph) {
  switch (block.use) {
    case Block::Use::variable: return fmt::format("'{}'", block.variable->name);
    case Block::Use::vertex_state: return "vertex state";
    case Block::Use::temporary:
      return fmt::format("copies of edges for the compute set '{}'", graph.compute_sets[block.set].name);
  }
  return {};
}

}  // namespace

const Block* allocate(TilePlan& plan, const FreeMemory& memory, const Chip& chip) {
  Allocator allocator(plan, chip);
  return allocator.allocate(memory, true) == nullptr ? nullptr : allocator.allocate(memory, false);
}

TileMemoryRecord memory_use_of(const TilePlan& plan, const FreeMemory& memory, const Chip& chip) {
  std::vector<const Block*> blocks;
  for (const Block& block : plan.blocks) blocks.push_back(&block);
  std::ranges::sort(blocks, {}, &Block::address);
  const auto bytes_of_use = [&](std::optional<Block::Use> use) {
    std::uint32_t bytes = 0;
    for (std::uint32_t end = 0; const Block* block : blocks) {
      const Addresses words = words_of(*block);
      if ((use && block->use != use) || words.end <= end) continue;
      bytes += words.end - std::max(words.begin, end);
      end = words.end;
    }
    return bytes;
  };
  const std::uint32_t reserved = chip.memory_end - chip.region0 - bytes_in(memory);
  return {plan.tile,
          reserved,
          bytes_of_use(Block::Use::vertex_state),
          bytes_of_use(Block::Use::variable),
          bytes_of_use(Block::Use::temporary),
          reserved + bytes_of_use(std::nullopt)};
}

std::string explain_overflow(const TilePlan& plan, const Block& unplaced, const FreeMemory& memory,
                             const GraphState& graph) {
  struct Total {
    std::uint64_t bytes = 0;
    std::string name;
    bool always_lives = false;
  };
  std::map<std::tuple<Block::Use, std::uint32_t>, Total> by_owner;
  for (const Block& block : plan.blocks) {
    Total& total = by_owner[{block.use, block.variable != nullptr ? block.variable->id : block.set}];
    if (total.bytes == 0) total.name = name_of(block, graph);
    total.bytes += block.bytes();
    total.always_lives |= !block.lives;
  }
  std::vector<Total> totals;
  for (const auto& [owner, total] : by_owner) totals.push_back(total);
  std::ranges::stable_sort(totals, std::greater(), &Total::bytes);
  totals.resize(std::min(totals.size(), most_listed));

  const bool is_separated = std::ranges::any_of(plan.separations, [&](const Separation& each) {
    const auto is_within = [&](Position position) {
      return position >= unplaced.begin && position < unplaced.end;
    };
    return std::ranges::any_of(each.sides[0], is_within) || std::ranges::any_of(each.sides[1], is_within);
  });
  std::string text = fmt::format(
      "tile {} is out of memory: there is no room for {} bytes of {}{}{}.\nCode and stacks leave {} of the "
      "tile's {} bytes. The largest users are:",
      plan.tile, with_commas(unplaced.bytes()), name_of(unplaced, graph),
      unplaced.is_interleaved ? " in interleaved memory" : "",
      is_separated ? " where a vertex's constraints allow" : "", with_commas(bytes_in(memory)),
      with_commas(graph.target.getBytesPerTile()));
  for (const Total& total : totals)
    text += fmt::format("\n{:>14}  {}{}", with_commas(total.bytes), total.name,
                        total.always_lives ? ", always live" : "");
  return text;
}

}  // namespace tilevm::ipu::sdk
