#pragma once

#include "tilevm/isa/ipu/operations.hpp"

namespace tilevm::ipu {

// The ways in which a meaning reads and writes registers as plain values. `Machine` supplies `read_as` and
// `write_as`, which all of them come down to.
template <class Machine>
class RegisterAccess {
 public:
  Word read(std::uint32_t number) const { return machine().template read_as<Word>(number); }
  void write(std::uint32_t number, Word value) { machine().write_as(number, value); }

  void write_if(Word truth, std::uint32_t number, Word value) {
    if (truth != 0) write(number, value);
  }

  template <class Register>
  Vector read_lanes(std::uint32_t number) const {
    return to_lanes(machine().template read_as<Register>(number));
  }

  template <class Register>
  void write_lanes(std::uint32_t number, const Vector& value) {
    machine().write_as(number, from_lanes<Register>(value));
  }

  Addresses<Word> read_addresses(std::uint32_t number) const {
    return Addresses<Word>::unpack(read(number), read(number + 1));
  }

  void write_addresses(std::uint32_t number, const Addresses<Word>& at) {
    machine().write_as(number, pair_of(at.low(), at.high()));
  }

 private:
  friend Machine;
  RegisterAccess() = default;

  Machine& machine() { return static_cast<Machine&>(*this); }
  const Machine& machine() const { return static_cast<const Machine&>(*this); }
};

}  // namespace tilevm::ipu
