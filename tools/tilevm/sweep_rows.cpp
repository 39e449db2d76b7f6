#include "tilevm/tools/tilevm/sweep_rows.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tilevm/runtime/data/csv.hpp"
#include "tilevm/support/files.hpp"

namespace tilevm::command {
namespace {

using Json = nlohmann::ordered_json;
using Cells = std::vector<std::string>;

// A value becomes a JSON integer if that reads back as the same text, and otherwise a string.
Json json_of(const std::string& value) {
  const Json number = Json::parse(value, nullptr, false);
  return number.is_number_integer() && number.dump() == value ? number : Json(value);
}

std::string as_json(const std::vector<Dimension>& dimensions, const std::vector<Row>& rows) {
  Json document = Json::array();
  for (const Row& row : rows) {
    Json entry = {{"rank", nullptr}, {"values", Json::object()}, {"status", row.status}};
    for (std::size_t index = 0; index < dimensions.size(); ++index)
      entry["values"][dimensions[index].name] = json_of(row.point[index]);
    if (row.measured)
      entry.update({{"rank", document.size() + 1},
                    {"cycles", row.measured->cycles},
                    {"instructions", row.measured->instructions},
                    {"seconds", row.measured->seconds},
                    {"transfer_seconds", row.measured->transfer_seconds},
                    {"issuing", row.measured->issuing},
                    {"dma", row.measured->dma}});
    else
      entry["message"] = row.message;
    document.push_back(std::move(entry));
  }
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Cells heading(const std::vector<Dimension>& dimensions, std::initializer_list<const char*> rest) {
  Cells cells{"rank"};
  for (const Dimension& dimension : dimensions) cells.push_back(dimension.name);
  cells.insert(cells.end(), rest.begin(), rest.end());
  return cells;
}

Cells first_cells(const Row& row, std::size_t rank) {
  Cells cells{row.measured ? std::to_string(rank) : ""};
  cells.insert(cells.end(), row.point.begin(), row.point.end());
  return cells;
}

std::string as_csv(const std::vector<Dimension>& dimensions, const std::vector<Row>& rows) {
  // The columns from "cycles" to "dma".
  constexpr std::size_t measured_columns = 5;
  const bool has_transfers = std::ranges::any_of(dimensions, &Dimension::changes_machine);
  Cells names =
      heading(dimensions, {"cycles", "instructions", "seconds", "issuing", "dma", "status", "message"});
  if (has_transfers) names.emplace_back("transfer_seconds");
  std::string text = csv_line(names);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    Cells cells = first_cells(row, index + 1);
    if (const auto& found = row.measured)
      cells.insert(cells.end(), {std::to_string(found->cycles), std::to_string(found->instructions),
                                 fmt::format("{}", found->seconds), fmt::format("{:.4f}", found->issuing),
                                 fmt::format("{:.4f}", found->dma)});
    else
      cells.resize(cells.size() + measured_columns);
    cells.insert(cells.end(), {row.status, row.message});
    if (has_transfers) cells.push_back(row.measured ? fmt::format("{}", row.measured->transfer_seconds) : "");
    text += csv_line(cells);
  }
  return text;
}

std::string as_table(const std::vector<Dimension>& dimensions, const std::vector<Row>& rows) {
  std::vector<Cells> lines{
      heading(dimensions, {"cycles", "vs best", "time", "instructions", "issuing", "DMA"})};
  const bool has_transfers = std::ranges::any_of(dimensions, &Dimension::changes_machine) &&
                             std::ranges::any_of(rows, [](const Row& row) {
                               return row.measured && row.measured->transfer_seconds != 0;
                             });
  if (has_transfers) lines.front().emplace_back("transfers");
  for (const Row& row : rows) {
    Cells& cells = lines.emplace_back(first_cells(row, lines.size()));
    if (!row.measured) continue;
    const Measurement& found = *row.measured;
    const auto best = cost_of(*rows.front().measured, dimensions);
    cells.insert(cells.end(),
                 {std::to_string(found.cycles),
                  best == 0 ? "" : fmt::format("{:.2f}x", cost_of(found, dimensions) / best),
                  fmt::format("{:.2f} us", found.seconds * 1e6), std::to_string(found.instructions),
                  fmt::format("{:.0f}%", 100 * found.issuing), fmt::format("{:.0f}%", 100 * found.dma)});
    if (has_transfers) cells.push_back(fmt::format("{:.2f} us", found.transfer_seconds * 1e6));
  }
  std::vector<std::size_t> widths(lines.front().size());
  for (const Cells& cells : lines)
    for (std::size_t column = 0; column < cells.size(); ++column)
      widths[column] = std::max(widths[column], cells[column].size());

  std::string text;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (std::size_t column = 0; column < lines[line].size(); ++column)
      text += fmt::format("{:>{}}", lines[line][column], widths[column] + (column == 0 ? 0 : 2));
    if (line != 0 && !rows[line - 1].measured)
      text += fmt::format("  {}: {}", rows[line - 1].status, rows[line - 1].message);
    text += '\n';
  }
  return text;
}

// Keeps the parser from storing the long lists.
bool is_of_totals(int, Json::parse_event_t event, const Json& parsed) {
  return event != Json::parse_event_t::key || (parsed != "per_core" && parsed != "launches");
}

}  // namespace

double cost_of(const Measurement& measured, const std::vector<Dimension>& dimensions) {
  return std::ranges::any_of(dimensions, &Dimension::changes_machine)
             ? measured.seconds + measured.transfer_seconds
             : static_cast<double>(measured.cycles);
}

Measurement read_measurement(const std::string& path) {
  try {
    const Json statistics = Json::parse(read_text(path), is_of_totals);
    Measurement found{statistics.at("cycles"), statistics.at("instructions"), statistics.at("seconds")};
    if (statistics.contains("roofline")) {
      const Json& roofline = statistics["roofline"];
      found.roofline = {roofline.at("operations"), roofline.at("bytes"),
                        roofline.at("peak_operations_per_second"), roofline.at("peak_bytes_per_second")};
    }
    found.transfer_seconds = statistics.at("transfer_seconds");
    double waiting = 0;
    for (const Json& thread : statistics.at("threads")) {
      found.issuing += thread.at("issuing").get<double>();
      found.dma += thread.at("dma").get<double>();
      waiting += thread.at("waiting").get<double>();
    }
    const double whole = std::max(found.issuing + found.dma + waiting, 1.0);
    found.issuing /= whole;
    found.dma /= whole;
    return found;
  } catch (const Json::exception& error) {
    fail({}, "cannot read the run's statistics: {}", error.what());
  }
}

bool records_fault(const std::string& path) {
  const Json statistics = Json::parse(std::ifstream(path), is_of_totals, false);
  return statistics.is_object() && statistics.value("faulted", Json()) == true;
}

std::string format_rows(const std::vector<Dimension>& dimensions, const std::vector<Row>& rows,
                        std::string_view format) {
  if (format == "json") return as_json(dimensions, rows);
  return format == "csv" ? as_csv(dimensions, rows) : as_table(dimensions, rows);
}

}  // namespace tilevm::command
