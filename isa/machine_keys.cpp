// Makes chips from their keys: the shipped ones of chip.hpp, and those of changed_chip.hpp.

#include "tilevm/isa/machine_keys.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <mutex>

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/support/spelling.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

using KeyValues = std::map<std::string, double, std::less<>>;

const MachineKey& mnemonic_energy_key() {
  static const MachineKey& key = *new MachineKey{.unit = "pJ", .range = real(0, 1e9)};
  return key;
}

const MachineModel& model_of(Target target) { return traits_of(target).machine_model(); }

std::size_t position_of(const MachineModel& model, std::string_view chip) {
  return std::ranges::find(model.chip_names, chip) - model.chip_names.begin();
}

// Values may be written as in TOML, with underscores between digits or in hexadecimal.
std::optional<double> parse_value(const KeyRange& range, std::string text) {
  if (range.type == KeyRange::Type::flag) {
    if (text == "true" || text == "1") return 1;
    return text == "false" || text == "0" ? std::optional(0.0) : std::nullopt;
  }
  std::erase(text, '_');
  const std::optional<std::uint64_t> integer = parse_unsigned(text);
  return integer ? static_cast<double>(*integer) : parse_number<double>(text);
}

bool allows(const KeyRange& range, double value) {
  if (std::isnan(value) || value < range.least || value > range.most) return false;
  if (range.type == KeyRange::Type::real) return true;
  const auto integer = static_cast<std::uint64_t>(value);
  return value == std::floor(value) && integer % range.multiple == 0 &&
         (range.type != KeyRange::Type::power_of_two || std::has_single_bit(integer));
}

double checked_value(const MachineKey& key, const Setting& setting) {
  const std::optional<double> value = parse_value(key.range, setting.value);
  if (value && allows(key.range, *value)) return *value;
  Diagnostic error = Diagnostic::error(setting.where, "{} cannot be '{}': it must be {}", setting.key,
                                       setting.value, key.range.text());
  if (value > key.range.most) error.advice = key.range.reason;
  throw Error(error);
}

// The user may have left out a key's table, or given the key of another target.
[[noreturn]] void refuse_key(const Chip& chip, const Setting& setting) {
  std::vector<std::string> names{"chip", "plugin"};
  for (const MachineKey& key : model_of(chip.target).keys) names.push_back(key.name);
  std::string advice = suggest_spelling(setting.key, names);
  for (const std::string& name : names)
    if (advice.empty() && !setting.key.empty() && name.find(setting.key) != std::string::npos)
      advice = fmt::format("did you mean '{}'?", name);
  for (const Target other : all_targets)
    if (model_of(other).find(setting.key) != nullptr)
      advice = fmt::format("that is a key of the {} target.", name_of(other));
  throw Error(
      Diagnostic::error(setting.where, "{} has no key '{}'", chip.name, setting.key)
          .help("{}{}`tilevm chips {}` lists the keys", advice, advice.empty() ? "" : " ", chip.name));
}

// `custom` are the chip's instructions.
const MachineKey& key_of(const Chip& chip, const Setting& setting,
                         std::span<const CustomInstruction* const> custom) {
  if (const MachineKey* key = model_of(chip.target).find(setting.key)) return *key;
  if (!setting.key.starts_with(mnemonic_energy_prefix)) refuse_key(chip, setting);
  const std::string mnemonic = setting.key.substr(mnemonic_energy_prefix.size());
  std::vector<std::string> known = table_of(chip.target).mnemonics();
  for (const CustomInstruction* instruction : custom) known.push_back(instruction->form.mnemonic);
  // A stored chip has been checked before, and comes without its plug-ins.
  if (!setting.where.file.empty() && std::ranges::count(known, mnemonic) == 0)
    throw Error(Diagnostic::error(setting.where, "{} has no instruction '{}'", chip.name, mnemonic)
                    .help("{}", suggest_spelling(mnemonic, known)));
  return mnemonic_energy_key();
}

KeyValues shipped_values(const MachineModel& model, std::size_t position) {
  KeyValues values;
  for (const MachineKey& key : model.keys)
    if (const std::optional<double> value = key.shipped_value(position)) values[key.name] = *value;
  return values;
}

KeyValues values_of(const Chip& chip) {
  const MachineModel& model = model_of(chip.target);
  KeyValues values = shipped_values(model, position_of(model, chip.name));
  for (const Change& change : chip.changes) {
    const MachineKey* key = model.find(change.key);
    values[change.key] = parse_value(key != nullptr ? key->range : KeyRange{}, change.value).value_or(0);
  }
  return values;
}

std::shared_ptr<Chip> make_chip(const MachineModel& model, std::size_t position, const KeyValues& values) {
  const std::shared_ptr<Chip> chip = model.make_blank(position);
  chip->name = model.chip_names[position];
  for (const MachineKey& key : model.keys) {
    const auto value = values.find(key.name);
    if (value == values.end()) continue;
    key.store(*chip, value->second);
    if (const std::optional<double> shipped = key.shipped_value(position); shipped != value->second)
      chip->changes.push_back({key.name, key.text_of(value->second), shipped ? key.text_of(*shipped) : ""});
  }
  for (const auto& [name, value] : values) {
    if (!name.starts_with(mnemonic_energy_prefix)) continue;
    chip->energy.mnemonic_pj.emplace_back(name.substr(mnemonic_energy_prefix.size()), value);
    chip->changes.push_back({name, mnemonic_energy_key().text_of(value)});
  }
  model.complete(*chip);
  return chip;
}

// Returns the first chip that was made with the same name, changes and instructions. None is ever destroyed,
// since a host's reports are written as it exits.
const Chip& kept(std::shared_ptr<Chip> chip) {
  static std::mutex mutex;
  static auto& chips = *new std::multimap<std::string, std::shared_ptr<Chip>>;
  std::string identity(chip->name);
  for (const Change& change : chip->changes) identity += ' ' + change.key + '=' + change.value;
  const std::lock_guard lock(mutex);
  for (auto [known, end] = chips.equal_range(identity); known != end; ++known)
    if (known->second->instructions == chip->instructions) return *known->second;
  return *chips.emplace(std::move(identity), std::move(chip))->second;
}

}  // namespace

std::string KeyRange::text() const {
  if (type == Type::flag) return "true or false";
  const std::string kind = type == Type::real           ? "a number"
                           : type == Type::power_of_two ? "a power of two"
                           : multiple == 1              ? "a whole number"
                                                        : fmt::format("a multiple of {}", multiple);
  return fmt::format("{} from {:.12g} to {:.12g}", kind, least, most);
}

std::optional<double> MachineKey::shipped_value(std::size_t chip) const {
  return values.empty() ? std::nullopt : values[values.size() == 1 ? 0 : chip];
}

std::string MachineKey::text_of(double value) const {
  if (range.type == KeyRange::Type::flag) return value != 0 ? "true" : "false";
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
}

const MachineKey* MachineModel::find(std::string_view name) const {
  const auto found = std::ranges::find(keys, name, &MachineKey::name);
  return found != keys.end() ? &*found : nullptr;
}

std::span<const Chip* const> chips_of(Target target) {
  static const auto& by_target = *[] {
    auto* all = new std::map<Target, std::vector<const Chip*>>;
    for (const Target each : all_targets) {
      const MachineModel& model = model_of(each);
      for (std::size_t position = 0; position < model.chip_names.size(); ++position)
        (*all)[each].push_back(&kept(make_chip(model, position, shipped_values(model, position))));
    }
    return all;
  }();
  return by_target.at(target);
}

const Chip& changed_chip(const Chip& chip, std::span<const Setting> settings,
                         std::span<const CustomInstruction* const> instructions) {
  if (settings.empty() && instructions.empty()) return chip;
  std::vector<const CustomInstruction*> custom = chip.instructions;
  for (const CustomInstruction* added : instructions) {
    std::erase_if(custom, [&](const auto* each) { return each->form.mnemonic == added->form.mnemonic; });
    custom.push_back(added);
  }
  KeyValues values = values_of(chip);
  for (const Setting& setting : settings)
    values[setting.key] = checked_value(key_of(chip, setting, custom), setting);

  const MachineModel& model = model_of(chip.target);
  std::shared_ptr<Chip> changed = make_chip(model, position_of(model, chip.name), values);
  changed->instructions = std::move(custom);
  return kept(std::move(changed));
}

bool shapes_code(Target target, std::string_view key) {
  const MachineKey* known = model_of(target).find(key);
  return known != nullptr ? known->shapes_code : !key.starts_with(mnemonic_energy_prefix);
}

void check_same_sizes(const Chip& built_for, const Chip& chip, const SourceLocation& where) {
  for (const Chip* changed : {&built_for, &chip}) {
    for (const Change& change : changed->changes) {
      if (!shapes_code(chip.target, change.key)) continue;
      const MachineKey& key = *model_of(chip.target).find(change.key);
      const double before = *value_of(built_for, key.name);
      if (const double now = *value_of(chip, key.name); now != before)
        throw Error(Diagnostic::error(where, "the code was built for {} = {}, and the machine has {}",
                                      key.name, key.text_of(before), key.text_of(now))
                        .help("build it again with the same --machine. The SDKs' compilers take that from "
                              "TILEVM_OPTIONS"));
    }
  }
}

std::optional<double> value_of(const Chip& chip, std::string_view key) {
  const KeyValues values = values_of(chip);
  const auto found = values.find(key);
  return found != values.end() ? std::optional(found->second) : std::nullopt;
}

std::string title_of(const Chip& chip) {
  return fmt::format("{}{}", chip.is_changed() ? "a changed " : "", chip.name);
}

std::vector<std::string> describe_changes(const Chip& chip) {
  std::vector<std::string> phrases;
  for (const auto& [key, value, shipped] : chip.changes)
    phrases.push_back(key + " = " + value + (shipped.empty() ? "" : " (was " + shipped + ")"));
  for (const CustomInstruction* instruction : chip.instructions) phrases.push_back(instruction->describe());
  return phrases;
}

}  // namespace tilevm
