#pragma once

// What a sweep found, and the three ways to write it.

#include <optional>

#include "tilevm/tools/tilevm/sweep_points.hpp"

namespace tilevm::command {

// As in the statistics.
struct Roofline {
  double operations = 0, bytes = 0;
  double peak_operations_per_second = 0, peak_bytes_per_second = 0;
};

struct Measurement {
  std::uint64_t cycles = 0;
  std::uint64_t instructions = 0;
  double seconds = 0;
  // Shares of all threads' time, from 0 to 1.
  double issuing = 0;
  double dma = 0;
  Roofline roofline;
  double transfer_seconds = 0;
};

struct Row {
  Point point;
  // "ok", "wrong", "error", "fault", "failed" or "timeout".
  std::string status;
  std::string message;
  // Only for a point that is ok.
  std::optional<Measurement> measured;
};

// What a point is ranked by: its cycles or, since a changed machine may have another clock or host link, its
// time with that of the host's transfers.
double cost_of(const Measurement& measured, const std::vector<Dimension>& dimensions);

// From what --stats wrote. Throws Error.
Measurement read_measurement(const std::string& path);
// Whether there is such a file, and its guest faulted.
bool records_fault(const std::string& path);

// The rows are in order of rank. `format` is "table", "csv" or "json".
std::string format_rows(const std::vector<Dimension>& dimensions, const std::vector<Row>& rows,
                        std::string_view format);

}  // namespace tilevm::command
