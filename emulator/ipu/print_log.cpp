#include "tilevm/emulator/ipu/print_log.hpp"

#include <cstring>
#include <map>

#include "tilevm/emulator/print_records.hpp"

namespace tilevm::ipu {
namespace {

constexpr std::size_t log_bytes = 4096;

// Both a log and a record begin with two words. A log's are its length and how many records were lost, and a
// record's are its cycle and its length.
struct LogHeader {
  Word first = 0;
  Word second = 0;
};

LogHeader take_header(std::string_view& rest) {
  LogHeader header;
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&header), sizeof header));
  return header;
}

}  // namespace

void print_logs(const Tile& tile, const EngineOptions& options, Diagnostics& warnings) {
  const Symbol* logs = tile.code.print_logs();
  if (logs == nullptr) return;
  // By the cycle within the launch.
  std::multimap<Word, std::string> texts;
  std::uint64_t lost = 0;
  for (Word offset = 0; offset + log_bytes <= logs->size; offset += log_bytes) {
    std::uint8_t* log = tile.memory.at(logs->address + offset);
    std::string_view rest = text_of({log, log_bytes});
    const auto [length, lost_here] = take_header(rest);
    lost += lost_here;
    for (rest = rest.substr(0, length); !rest.empty();) {
      const auto [cycle, bytes] = take_header(rest);
      const std::string_view record = rest.substr(0, bytes);
      texts.emplace(cycle - static_cast<Word>(tile.earlier_cycles), format_print_records(record));
      rest.remove_prefix(record.size());
    }
    std::memset(log, 0, sizeof(LogHeader));
  }
  if (!options.print) return;
  for (const auto& [cycle, text] : texts) options.print(text);
  if (lost == 0) return;
  warnings.push_back(
      Diagnostic::error({}, "tile {} printed more than its logs hold, and {} calls of printf are lost",
                        tile.number, lost)
          .help("each context can log {} bytes in one launch", log_bytes));
  warnings.back().severity = Severity::warning;
}

}  // namespace tilevm::ipu
