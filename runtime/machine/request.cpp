#include "tilevm/runtime/machine/request.hpp"

#include <algorithm>
#include <filesystem>

#include "tilevm/runtime/machine/plugins.hpp"
#include "tilevm/runtime/machine/toml_file.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

bool is_cpp(const std::string& path) { return has_ending(path, ".cpp") || has_ending(path, ".cc"); }
bool is_plugin(const std::string& path) { return has_ending(path, ".so") || has_ending(path, ".py"); }

std::string text_of_value(const toml::node& node, const std::string& key) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  fail(place_of(node), "{} takes a single value", key);
}

// The keys of inner tables are joined to their tables' with dots.
void flatten(const toml::table& table, const std::string& prefix, std::vector<Setting>& settings) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table())
      flatten(*node.as_table(), key + '.', settings);
    else if (key == "plugin" && node.is_array())
      for (const toml::node& each : *node.as_array())
        settings.push_back({key, text_of_value(each, key), place_of(each)});
    else
      settings.push_back({key, text_of_value(node, key), place_of(name.source())});
  }
}

}  // namespace

void MachineRequest::add(const std::string& argument) {
  const SourceLocation where{"--machine"};
  const std::size_t equals = argument.find('=');
  if (!argument.starts_with("plugin=")) {
    if (has_ending(argument, ".toml")) return add_description(argument);
    if (is_plugin(argument) || is_cpp(argument)) return add_plugin(argument, where);
  }
  if (equals == std::string::npos)
    throw Error(Diagnostic::error(where, "'{}' is neither KEY=VALUE nor a .toml, .so or .py file", argument)
                    .help("`tilevm chips` lists the chips and their keys"));
  add_setting({std::string(trimmed(argument.substr(0, equals))),
               std::string(trimmed(argument.substr(equals + 1))), where});
}

void MachineRequest::add(const MachineRequest& later) {
  if (later.chip_ != nullptr) std::tie(chip_, chip_place_) = std::tie(later.chip_, later.chip_place_);
  if (later.drops_plugins_) plugins_.clear();
  settings_.insert(settings_.end(), later.settings_.begin(), later.settings_.end());
  plugins_.insert(plugins_.end(), later.plugins_.begin(), later.plugins_.end());
  files_.insert(files_.end(), later.files_.begin(), later.files_.end());
}

void MachineRequest::add_setting(Setting setting) {
  if (setting.key == "plugin") return add_plugin(setting.value, setting.where);
  if (setting.key != "chip") return settings_.push_back({std::move(setting)});
  try {
    chip_ = &chip_named(setting.value);
  } catch (const Error& error) {
    fail(setting.where, "{}", error.reason());
  }
  chip_place_ = setting.where;
}

void MachineRequest::add_plugin(const std::string& path, const SourceLocation& where) {
  if (path == "none") {
    plugins_.clear();
    drops_plugins_ = true;
    return;
  }
  if (is_cpp(path))
    throw Error(Diagnostic::error(where, "'{}' must be compiled before it can be a plug-in", path)
                    .help("{}", how_to_compile_plugin(path)));
  if (!is_plugin(path)) fail(where, "a plug-in is a .so or a .py file, and '{}' is neither", path);
  // A host may change its folder before it loads a program.
  plugins_.push_back(std::filesystem::absolute(path).lexically_normal());
  files_.push_back(plugins_.back());
}

void MachineRequest::add_description(const std::string& path) {
  std::vector<Setting> settings;
  flatten(read_toml(path), "", settings);
  files_.push_back(path);
  for (Setting& setting : settings) {
    if (setting.key == "plugin" && setting.value != "none")
      setting.value = std::filesystem::path(path).parent_path() / setting.value;
    add_setting(std::move(setting));
  }
}

MachineRequest MachineRequest::for_compilers() const {
  MachineRequest part = *this;
  for (Entry& setting : part.settings_) setting.is_only_for_code = true;
  return part;
}

void MachineRequest::check_chip(const Chip& chip) const {
  if (chip_ != nullptr && chip_->name != chip.name)
    fail(chip_place_, "this machine is a {}, and the program is for a {}", chip_->name, chip.name);
}

const Chip& MachineRequest::applied_to(const Chip& chip) const {
  check_chip(chip);
  std::vector<Setting> settings;
  for (const Entry& setting : settings_)
    if (!setting.is_only_for_code || shapes_code(chip.target, setting.key)) settings.push_back(setting);
  std::vector<const CustomInstruction*> instructions;
  for (const std::string& path : plugins_)
    std::ranges::copy(load_plugin(chip.target, path), std::back_inserter(instructions));
  return changed_chip(chip, settings, instructions);
}

}  // namespace tilevm
