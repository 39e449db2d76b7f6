#pragma once

// What the user has asked for with --machine (docs/machines.md). Everything here throws Error.

#include "tilevm/isa/changed_chip.hpp"

namespace tilevm {

class MachineRequest {
 public:
  // Lays one argument of --machine over the rest: KEY=VALUE, a description in TOML, or a plug-in.
  void add(const std::string& argument);
  void add(const MachineRequest& later);

  // The part that a compiler needs, so that the rest is not stored in what it writes. That is the chip, the
  // plug-ins, and the keys that shape code.
  MachineRequest for_compilers() const;

  bool is_empty() const { return chip_ == nullptr && settings_.empty() && plugins_.empty(); }
  // The shipped chip that is named, or null.
  const Chip* named_chip() const { return chip_; }
  // Refuses a chip of another name than that.
  void check_chip(const Chip& chip) const;
  // The chip with these changes, and with the instructions of the plug-ins, which this loads.
  const Chip& applied_to(const Chip& chip) const;

  // The descriptions and plug-ins, which no output may replace.
  const std::vector<std::string>& files() const { return files_; }

 private:
  struct Entry : Setting {
    bool is_only_for_code = false;
  };

  void add_setting(Setting setting);
  void add_plugin(const std::string& path, const SourceLocation& where);
  void add_description(const std::string& path);

  const Chip* chip_ = nullptr;
  SourceLocation chip_place_;
  std::vector<Entry> settings_;
  std::vector<std::string> plugins_;
  // Whether `plugin = none` has dropped all earlier plug-ins.
  bool drops_plugins_ = false;
  std::vector<std::string> files_;
};

}  // namespace tilevm
