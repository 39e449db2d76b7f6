// The exchange's estimated cycles, against Jia et al.'s measurements of a Mk1.

#include <numeric>

#include "model.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::test {
namespace {

constexpr unsigned mk1_tiles = 1216;
constexpr double mk1_cycles_per_ns = 1.6;

// A message from one tile to another. Transfers with the same `message` have the same source.
struct Transfer {
  unsigned from, to, message;
};

double cycles_of(const std::vector<Transfer>& transfers, std::size_t bytes, unsigned ipus = 1) {
  const auto device = poplar::Device::createSimulatorDevice(poplar::Target::createIPUTarget(ipus, "ipu1"));
  poplar::Graph graph(device);
  const poplar::Tensor sent = graph.addVariable(poplar::INT, {transfers.size(), bytes / 4});
  const poplar::Tensor received = graph.addVariable(poplar::INT, sent.shape());
  std::vector<poplar::Tensor> sources;
  for (std::size_t index = 0; const auto [from, to, message] : transfers) {
    graph.setTileMapping(sources.emplace_back(sent[message]), from);
    graph.setTileMapping(received[index++], to);
  }
  poplar::Engine engine(graph, poplar::program::Copy(concat(sources), received));
  engine.loadAndRun(device);
  return engine.getExecutionProfile()["simulation"]["cycles"].asDouble();
}

// The paper's gathers and scatters begin with a tile's transfer to itself, so tile 0 is among their tiles.
// Its broadcasts to fewer than all tiles go to others.
std::vector<Transfer> transfers_of(const std::string& pattern, unsigned count, Dice& dice) {
  std::vector<unsigned> shuffled(mk1_tiles);
  std::iota(shuffled.begin(), shuffled.end(), 0);
  for (unsigned index = 1; index < mk1_tiles; ++index)
    std::swap(shuffled[index], shuffled[dice.below(index + 1)]);
  std::vector<Transfer> transfers;
  for (unsigned index = 0; index < (pattern == "all to all" ? count * count : count); ++index)
    transfers.push_back(pattern == "random pairs at once"
                            ? Transfer{shuffled[index], shuffled[(index + count / 2 + 1) % mk1_tiles], index}
                        : pattern == "broadcast"  ? Transfer{0, (index + 1) % mk1_tiles, 0}
                        : pattern == "all to all" ? Transfer{index / count, index % count, index}
                        : pattern == "gather"     ? Transfer{index, 0, index}
                                                  : Transfer{0, index, index});
  return transfers;
}

TEST_CASE("a word takes a cycle at its sender and at each receiver, unless many tiles want it") {
  const auto cycles_per_word = [&](const std::vector<Transfer>& transfers) {
    return (cycles_of(transfers, 8000) - cycles_of(transfers, 4000)) / 1000;
  };
  CHECK(cycles_per_word({{0, 1, 0}, {2, 3, 1}}) == 1);
  CHECK(cycles_per_word({{0, 1, 0}, {0, 2, 1}}) == 2);
  CHECK(cycles_per_word({{0, 2, 0}, {1, 2, 1}}) == 2);
  CHECK(cycles_per_word({{0, 1, 0}, {0, 2, 0}}) == 1);
  CHECK(cycles_per_word({{0, 1, 0}, {0, 2, 0}, {0, 3, 0}, {0, 4, 0}}) == 0.5);
}

// Tables 4.2 and 4.6, for two IPUs of a board.
TEST_CASE("the link between IPUs has its latency and its bandwidth") {
  std::vector<Transfer> across;
  for (unsigned tile = 0; tile < mk1_tiles; ++tile) across.push_back({tile, mk1_tiles + tile, tile});
  const auto nanoseconds = [&](const std::vector<Transfer>& transfers, std::size_t bytes) {
    return cycles_of(transfers, bytes, 2) / mk1_cycles_per_ns;
  };
  CHECK(nanoseconds({across[0]}, 4) == doctest::Approx(633).epsilon(0.02));
  CHECK(nanoseconds(across, 4) == doctest::Approx(2521).epsilon(0.02));
  CHECK(mk1_tiles * 4096 / nanoseconds(across, 4096) == doctest::Approx(55).epsilon(0.02));
}

// Prints each row's error in time, and returns the mean. A row has the pattern, the tiles, the bytes of a
// message, a figure and its unit.
double mean_error_of(std::span<const std::string> lines) {
  // The paper does not give the size of its large messages between pairs. This is that of its broadcasts.
  constexpr std::size_t large_bytes = 102'400;
  Dice dice(1);
  double mean = 0;
  for (const std::string& line : lines) {
    const std::vector<std::string> row = split(line, ",");
    const std::string& unit = row[4];
    const unsigned tiles = std::stoul(row[1]);
    const std::size_t bytes = row[2] == "large" ? large_bytes : std::stoul(row[2]);
    // The time of a few random pairs depends on which they are.
    const int tries = row[0].starts_with("random") && tiles < 76 && bytes == 4 ? 16 : 1;
    double cycles = 0;
    for (int turn = 0; turn < tries; ++turn)
      cycles += cycles_of(transfers_of(row[0], tiles, dice), bytes) / tries;
    const auto bytes_in_figure = static_cast<double>(bytes * (unit == "GB/s in all" ? tiles : 1));
    const double measured =
        mk1_cycles_per_ns * (unit == "ns" ? std::stod(row[3]) : bytes_in_figure / std::stod(row[3]));
    fmt::print("{:<22}{:>5} tiles{:>7} bytes:{:>7.0f} cycles, measured{:>7.0f} {:+6.1f}%\n", row[0], tiles,
               bytes, cycles, measured, 100 * (cycles / measured - 1));
    mean += std::abs(cycles / measured - 1) / static_cast<double>(lines.size());
  }
  fmt::print("mean error {:.1f}%\n", 100 * mean);
  return mean;
}

TEST_SUITE("reference") {
  TEST_CASE("the exchange is within 10% on average of the measurements that its constants come from") {
    const std::vector<std::string> lines = source_lines(reference_path("hardware/ipu_exchange_mk1.csv"));
    REQUIRE(lines.size() == 76);
    CHECK(mean_error_of(std::span(lines).subspan(1)) < 0.10);
  }

  TEST_CASE("the exchange is within 30% on average of tables 4.14 and 4.15, from which no constant comes") {
    std::vector<std::string> lines;
    const unsigned tiles[] = {2, 4, 8, 16, 38, 76, 152, 304, 608, 1216};
    for (std::size_t row = 0;
         const double rate : {1.728, 2.706, 3.812, 4.770, 5.592, 5.971, 6.175, 6.279, 6.332, 6.360})
      lines.push_back(fmt::format("scatter,{},160,{},GB/s in all", tiles[row++], rate));
    for (std::size_t row = 0; const int time : {131, 125, 143, 163, 182, 215, 256, 355, 552})
      lines.push_back(fmt::format("all to all,{},4,{},ns", tiles[row++], time));
    CHECK(mean_error_of(lines) < 0.30);
  }
}

}  // namespace
}  // namespace tilevm::test
