#pragma once

// A chip as data. Each target lists its *keys*, which are the numbers that --machine can change, with their
// values on the shipped chips. A shipped chip and a changed one are made from such values in the same way.

#include <functional>
#include <memory>

#include "tilevm/isa/chip.hpp"

namespace tilevm {

// What a key may be set to.
struct KeyRange {
  enum class Type : std::uint8_t { whole, power_of_two, real, flag };

  Type type = Type::whole;
  double least = 0;
  double most = 1;
  std::uint32_t multiple = 1;
  // Why it can go no higher, if there is more to say than that no chip comes near.
  std::string_view reason;

  // "a whole number from 1 to 24".
  std::string text() const;
};

constexpr KeyRange whole(double least, double most, std::string_view reason = {}) {
  return {KeyRange::Type::whole, least, most, 1, reason};
}
constexpr KeyRange multiples(std::uint32_t of, double least, double most, std::string_view reason = {}) {
  return {KeyRange::Type::whole, least, most, of, reason};
}
constexpr KeyRange powers_of_two(double least, double most) {
  return {KeyRange::Type::power_of_two, least, most};
}
constexpr KeyRange real(double least, double most) { return {KeyRange::Type::real, least, most}; }
inline constexpr KeyRange true_or_false{KeyRange::Type::flag};

struct MachineKey {
  // Empty if the chip has no value for the key. `chip` is its position among the target's.
  std::optional<double> shipped_value(std::size_t chip) const;
  // A value as TOML writes it.
  std::string text_of(double value) const;

  // A dot separates a TOML table from the key within it.
  std::string name;
  std::string_view unit;
  std::string meaning;
  KeyRange range;
  // A value for each shipped chip, or one for all, or none.
  std::vector<std::optional<double>> values;
  // Where those values come from.
  std::string_view source;
  // Whether the compilers or the linker use it, so that a program must be built again when it changes.
  bool shapes_code = false;
  std::function<void(Chip&, double)> store;
};

// The keys of one target, and how to make its chips from them.
struct MachineModel {
  const MachineKey* find(std::string_view name) const;

  // The default chip comes first.
  std::vector<std::string_view> chip_names;
  std::vector<MachineKey> keys;
  // The shipped chip at a position in `chip_names`, with only what no key describes.
  std::shared_ptr<Chip> (*make_blank)(std::size_t chip) = nullptr;
  // Works out what follows from the keys. Throws Error if they do not make a machine together.
  void (*complete)(Chip&) = nullptr;
};

// Writes down the keys of a target whose own chip is an OwnChip.
template <class OwnChip>
class KeyWriter {
 public:
  using Values = std::vector<std::optional<double>>;

  explicit KeyWriter(MachineModel& model) : model_(model) {}

  // Gives the source of the keys that follow.
  void from(std::string_view source) { source_ = source; }

  // The value goes to the member that a chain of member pointers leads to.
  template <class... Members>
    requires(std::is_member_pointer_v<Members> && ...)
  MachineKey& add(std::string name, std::string_view unit, std::string meaning, KeyRange range, Values values,
                  Members... path) {
    return add_stored_by(std::move(name), unit, std::move(meaning), range, std::move(values),
                         [=](OwnChip& chip, double value) {
                           auto& member = (chip.*....*path);
                           member = static_cast<std::remove_reference_t<decltype(member)>>(value);
                         });
  }

  MachineKey& add_stored_by(std::string name, std::string_view unit, std::string meaning, KeyRange range,
                            Values values, auto store) {
    return model_.keys.emplace_back(
        MachineKey{std::move(name), unit, std::move(meaning), range, std::move(values), source_, false,
                   [store](Chip& chip, double value) { store(static_cast<OwnChip&>(chip), value); }});
  }

  void add_clock(Values megahertz) {
    add_stored_by("clock_mhz", "MHz", "The cores' clock", real(0.001, 4000), std::move(megahertz),
                  [](Chip& chip, double value) { chip.clock_hz = value * 1e6; });
  }

  void add_energy(std::string name, std::string meaning, std::optional<double> EnergyCosts::* cost) {
    add("energy." + name, "pJ", std::move(meaning), real(0, 1e9), {}, &Chip::energy, cost);
  }

  // The costs that every target has. `milliwatts` are from the present source, and no other cost has one.
  void add_common_energy(Values milliwatts = {}) {
    add("energy.core_mw", "mW", "What a core draws throughout a launch, whatever it does", real(0, 1e9),
        std::move(milliwatts), &Chip::energy, &EnergyCosts::core_mw);
    add_energy("instruction_pj", "One instruction", &EnergyCosts::instruction_pj);
    add_energy("read_byte_pj", "A byte that an instruction reads from memory", &EnergyCosts::read_byte_pj);
    add_energy("written_byte_pj", "A byte that an instruction writes", &EnergyCosts::written_byte_pj);
  }

 private:
  MachineModel& model_;
  std::string_view source_;
};

// Keys that begin with this give the energy of one mnemonic, whose name follows.
inline constexpr std::string_view mnemonic_energy_prefix = "energy.mnemonic_pj.";

}  // namespace tilevm
