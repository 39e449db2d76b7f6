#include "tilevm/runtime/sdk/poplar/compiler/exchange_cost.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "tilevm/isa/ipu/chip.hpp"

namespace tilevm::ipu::sdk {
namespace {

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

// Moves of one message have the same source. That of a chunk that is repeated may be needed more or less
// often.
auto source_of(const Move& move) {
  return std::tuple(move.from, move.bytes, move.from_stride, move.from_stride != 0 ? move.count : 0);
}

class ExchangeModel {
 public:
  explicit ExchangeModel(const poplar::Target& target)
      : chip_(target.chip()), timing_(chip_.exchange), tiles_per_ipu_(target.getTilesPerIPU()) {}

  // Messages must come in the order of their sources.
  void add_message(std::span<const Move> moves) {
    const std::uint32_t sender = tile_of(moves[0].from);
    std::set<std::uint32_t> receivers;
    for (const Move& move : moves) receivers.insert(tile_of(move.to));
    const bool is_wide = receivers.size() >= timing_.wide_multicast_tiles;
    const std::uint32_t width = timing_.bytes_per_cycle * (is_wide ? 2 : 1);

    Leg sent{sender, true};
    std::uint64_t chunks = 0;
    for (const Move& move : moves) {
      const std::uint32_t receiver = tile_of(move.to);
      // The sender of a wide message takes its own copy from the exchange too.
      if (receiver == sender && !is_wide) {
        add_local_copy(move);
        continue;
      }
      legs_.push_back(
          {receiver, false, latency(sender, receiver), move.count * divide_up(move.bytes, width)});
      sent.latency = std::max(sent.latency, legs_.back().latency);
      chunks = std::max<std::uint64_t>(chunks, move.count);
    }
    if (chunks == 0) return;

    // Bytes that an earlier message has are sent only once.
    const Position end = moves[0].from + moves[0].bytes;
    const std::uint64_t bytes =
        chunks != 1 ? moves[0].bytes : end - std::clamp(sent_up_to_, moves[0].from, end);
    if (chunks == 1) sent_up_to_ = std::max(sent_up_to_, end);
    sent.cycles = chunks * divide_up(bytes, width);
    legs_.push_back(sent);

    if (!is_wide) receivers.erase(sender);
    const auto [known, is_first] = first_receivers_.try_emplace(sender, receivers);
    if (!is_first && known->second != receivers) scattering_tiles_.insert(sender);
    add_to_links(sender, receivers, chunks * bytes);
  }

  Cycle cycles() {
    Cycle local = 0;
    for (const auto& [tile, copies] : local_copies_)
      local = std::max(local, std::min(copies.by_supervisor, timing_.worker_copy_cycles + copies.by_workers));
    return legs_.empty()
               ? local
               : std::max<Cycle>(timing_.least_cycles,
                                 local + timing_.sync_cycles + std::max(slowest_tile(), slowest_link()));
  }

 private:
  // A message at its sender or at one receiver.
  struct Leg {
    std::uint32_t tile = 0;
    bool is_sent = false;
    Cycle latency = 0;
    Cycle cycles = 0;
  };

  struct LocalCopies {
    Cycle by_supervisor = 0;
    Cycle by_workers = 0;
  };

  // The times measured between IPUs include the sync.
  Cycle beyond_sync(double seconds) const {
    return std::max(std::llround(seconds * chip_.clock_hz) - timing_.sync_cycles, 0LL);
  }

  Cycle latency(std::uint32_t sender, std::uint32_t receiver) const {
    if (sender / tiles_per_ipu_ != receiver / tiles_per_ipu_) return beyond_sync(timing_.link_seconds);
    const std::uint32_t per_column = divide_up(chip_.max_cores, ExchangeTiming::columns);
    const auto folded = [](std::uint32_t index, std::uint32_t count) {
      return std::min(index, count - 1 - index);
    };
    const auto column_of = [&](std::uint32_t tile) -> int {
      return folded(tile % tiles_per_ipu_ / per_column, ExchangeTiming::columns);
    };
    const std::uint32_t row = folded(receiver % tiles_per_ipu_ % per_column, per_column) / 2;
    return timing_.wire_cycles + row * timing_.cycles_per_row +
           std::abs(column_of(sender) - column_of(receiver)) * timing_.cycles_per_column;
  }

  void add_local_copy(const Move& move) {
    LocalCopies& copies = local_copies_[tile_of(move.to)];
    copies.by_supervisor += move.count * divide_up(move.bytes, sizeof(Word)) * timing_.copy_cycles_per_word;
    copies.by_workers += move.count * divide_up(move.bytes, timing_.worker_copy_bytes_per_cycle);
  }

  void add_to_links(std::uint32_t sender, const std::set<std::uint32_t>& receivers, std::uint64_t bytes) {
    const std::uint32_t home = sender / tiles_per_ipu_;
    for (std::uint32_t last = home; const std::uint32_t receiver : receivers)
      if (const std::uint32_t ipu = receiver / tiles_per_ipu_; ipu != home && ipu != std::exchange(last, ipu))
        link_seconds_[{home, ipu}] += std::max(timing_.link_seconds_per_message,
                                               static_cast<double>(bytes) / timing_.link_bytes_per_second);
  }

  Cycle slowest_tile() {
    std::ranges::sort(legs_, std::greater(),
                      [](const Leg& leg) { return std::tuple(leg.tile, leg.is_sent, leg.latency); });
    Cycle slowest = 0;
    Cycle busy = 0;
    for (const Leg* last = nullptr; const Leg& leg : legs_) {
      if (last == nullptr || last->tile != leg.tile || last->is_sent != leg.is_sent) busy = 0;
      const Cycle least_latency =
          leg.is_sent && scattering_tiles_.contains(leg.tile) ? timing_.scatter_cycles : 0;
      busy += leg.cycles;
      slowest = std::max(slowest, std::max(leg.latency, least_latency) + busy);
      last = &leg;
    }
    return slowest;
  }

  Cycle slowest_link() const {
    Cycle slowest = 0;
    for (const auto& [ipus, seconds] : link_seconds_)
      slowest = std::max(slowest, beyond_sync(timing_.link_seconds + seconds));
    return slowest;
  }

  const Chip& chip_;
  const ExchangeTiming& timing_;
  const std::uint32_t tiles_per_ipu_;
  std::vector<Leg> legs_;
  Position sent_up_to_ = 0;
  // By sender, the receivers of its first message.
  std::map<std::uint32_t, std::set<std::uint32_t>> first_receivers_;
  std::set<std::uint32_t> scattering_tiles_;
  std::map<std::uint32_t, LocalCopies> local_copies_;
  // By the IPUs that a link leads from and to.
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> link_seconds_;
};

}  // namespace

Cycle exchange_cycles(std::span<const Move> moves, const poplar::Target& target) {
  std::vector<Move> sorted(moves.begin(), moves.end());
  std::ranges::sort(sorted, {}, source_of);
  ExchangeModel model(target);
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto last = std::find_if(first, sorted.end(),
                                   [&](const Move& move) { return source_of(move) != source_of(*first); });
    model.add_message({first, last});
    first = last;
  }
  return model.cycles();
}

Cycle sync_cycles(poplar::SyncType type, const poplar::Target& target) {
  return type == poplar::SyncType::INTERNAL ? target.chip().exchange.least_cycles
                                            : target.getGlobalSyncCycles();
}

double host_transfer_seconds(std::uint64_t bytes, const poplar::Target& target) {
  const ExchangeTiming& timing = target.chip().exchange;
  return timing.host_seconds + static_cast<double>(bytes) / timing.host_bytes_per_second;
}

}  // namespace tilevm::ipu::sdk
