#pragma once

// What SdkRuntime needs from a wafer, a rectangle of PEs at a time. Bad requests throw Error.

#include <fstream>
#include <optional>
#include <string>

#include "tilevm/emulator/wse/wafer.hpp"
#include "tilevm/runtime/session/monitor.hpp"

namespace tilevm::wse {

// Throws Error unless the file is a wafer's image.
std::shared_ptr<const Image> load_image(const std::string& path);

class Host {
 public:
  // Takes its run options from the environment, and copies what the PEs print into `log_path`.
  Host(const std::string& image_path, const std::string& log_path);

  Wafer& wafer() { return *wafer_; }

  // The bytes behind a name on one PE, if it has that name.
  std::optional<std::uint32_t> size_of(std::uint32_t x, std::uint32_t y, const std::string& name) const;

  // Each PE, row by row, has an equal share of `data`. These return the size of the smallest variable
  // reached.
  std::uint32_t write(const Region& region, const std::string& name, ByteView data);
  std::uint32_t read(const Region& region, const std::string& name, std::span<std::uint8_t> data) const;

  // The size of a PE's data memory, and a read from its start.
  std::uint32_t memory_size() const { return image_->chip->spaces.front().size; }
  void read_memory(std::uint32_t x, std::uint32_t y, std::span<std::uint8_t> memory) const;

  // Runs towards the goal, and records that as a launch under `label`. The goal's duration is that of a copy.
  RunResult run(const Goal& goal, const std::string& label);

  // RunResult::stalled of the last run.
  bool is_stalled() const { return is_stalled_; }

  // Reports what the checkers have left, and completes the files that the run options ask for.
  void finish() { monitor_.finish_for_host(); }
  std::string report() const { return cycle_report(monitor_.run_record()); }

 private:
  std::uint32_t core_at(std::uint32_t x, std::uint32_t y) const;
  std::uint32_t visit_shares(const Region& region, const std::string& name, std::size_t total,
                             const auto& visit) const;

  std::shared_ptr<const Image> image_;
  std::unique_ptr<Wafer> wafer_;
  Monitor monitor_;
  std::ofstream log_;
  bool is_stalled_ = false;
};

}  // namespace tilevm::wse
