#pragma once

// A worker whose registers hold symbolic values: the machine on which the JIT runs the meanings of isa/ipu.
// Whatever would be a fault on the stepper's machine leaves the instruction to the engine.

#include "tilevm/emulator/ipu/worker_code.hpp"
#include "tilevm/emulator/jit/ir/recorder.hpp"
#include "tilevm/isa/ipu/float_lanes.hpp"
#include "tilevm/isa/ipu/memory_operations.hpp"

namespace tilevm::ipu {

using jit::Value;
using jit::VectorValue;

// FloatUnit on symbolic values, with only the functions that compiled code needs.
class RecordedFloatUnit {
 public:
  RecordedFloatUnit(jit::Recorder& recorder, bool is_stochastic)
      : recorder_(recorder), is_stochastic_(is_stochastic) {}

  bool rounds_stochastically() const { return is_stochastic_; }

  VectorValue accumulators(Chain chain, unsigned first, unsigned count) {
    return recorder_.read_lanes(register_of(chain) + first, count);
  }
  void set_accumulators(Chain chain, unsigned first, unsigned count, const VectorValue& values) {
    recorder_.write_lanes(register_of(chain) + first, count, values);
  }

  Value scale_register() { return recorder_.read(scale); }
  void set_scale_register(Value value) { recorder_.write(scale, value); }
  std::array<Value, 4> random_words();
  void set_random_words(const std::array<Value, 4>& words);

  // These two give the usual result. Where `rare` is set, the interpreter takes the instruction over.
  VectorValue unless(const VectorValue& rare, const VectorValue& usual, const auto&...) {
    recorder_.give_up_if_any(rare);
    return usual;
  }
  Value unless(Value rare, Value usual, const auto&...) {
    recorder_.give_up_if(rare);
    return usual;
  }
  void raise_if(const VectorValue& bits, Word) { recorder_.give_up_if_any(bits); }

  Value look_up(const std::uint16_t* table, Value index) { return recorder_.look_up(table, index); }

  // Code is lowered for one way of rounding.
  void leave_if_rounding_changes(Value control) {
    recorder_.leave_if((control & fp::stochastic_rounding) ^ (is_stochastic_ ? fp::stochastic_rounding : 0));
  }

 private:
  static constexpr std::uint8_t scale = float_register_at(offsetof(FloatUnit, scale));
  static constexpr std::uint8_t random_state = float_register_at(offsetof(FloatUnit, random_state));

  static std::uint8_t register_of(Chain chain) {
    return float_register_at(chain == Chain::even ? offsetof(FloatUnit, even) : offsetof(FloatUnit, odd));
  }

  jit::Recorder& recorder_;
  bool is_stochastic_;
};

struct RecordedWeights {
  VectorValue lanes_at(Word offset) const { return recorder.read_shared(offset); }

  jit::Recorder& recorder;
};

// The machine for one issue group. Each group is recorded with a new one.
class RecordedContext {
 public:
  // `next` is the address after the group.
  RecordedContext(jit::Recorder& recorder, const WorkerCode& code, bool is_stochastic, Word next)
      : recorder_(recorder), code_(code), unit_(recorder, is_stochastic), next_(next) {}

  // Registers. A Word is a value, and a Pair or a Quad is lanes.

  Value read(std::uint32_t number) { return recorder_.read(number); }
  void write(std::uint32_t number, Value value) { recorder_.write(number, value); }
  void write_if(Value truth, std::uint32_t number, Value value) {
    write(number, core::select(truth, value, read(number)));
  }

  template <class Register>
  VectorValue read_lanes(std::uint32_t number) {
    return lanes_from(number, lanes_in<Register>);
  }
  template <class Register>
  void write_lanes(std::uint32_t number, const VectorValue& value) {
    recorder_.write_lanes(number, lanes_in<Register>, value);
  }

  template <class Register>
  auto read_as(std::uint32_t number) {
    if constexpr (lanes_in<Register> == 1)
      return read(number);
    else
      return read_lanes<Register>(number);
  }
  template <class Register>
  void write_as(std::uint32_t number, const auto& value) {
    if constexpr (lanes_in<Register> == 1)
      write(number, value);
    else
      write_lanes<Register>(number, value);
  }

  Addresses<Value> read_addresses(std::uint32_t number);
  void write_addresses(std::uint32_t number, const Addresses<Value>& at);
  std::optional<Value> get_control(Word index);

  RecordedFloatUnit& float_unit() { return unit_; }
  const RecordedWeights& weights() const { return weights_; }
  const Chip& chip() const { return as_ipu(*code_.code().program().chip); }
  // Compiled code raises no exceptions.
  void check_float_traps() {}

  // Memory.

  template <class Stored>
  auto load(Value address) {
    if constexpr (sizeof(Stored) <= sizeof(Word)) {
      return recorder_.load<Stored>(offset_of(address));
    } else {
      if (sizeof(Stored) > sizeof(Pair)) is_interleaved(address);
      return std::optional(recorder_.load_lanes(offset_of(address), lanes_in<Stored>));
    }
  }

  template <class Stored>
  void store(Value address, const auto& value) {
    if constexpr (sizeof(Stored) <= sizeof(Word))
      recorder_.store<Stored>(offset_of(address), value);
    else
      recorder_.store_lanes(offset_of(address), lanes_in<Stored>, value);
  }

  // For addresses that the instruction accesses.
  bool in_separate_banks(Value first, Value second);
  bool is_interleaved(Value address);

  // Control, by the guest's addresses.

  Word next_address();
  void jump(Value target);
  void jump_if(Value truth, Word target);
  void repeat(Value count, Word bundles);
  // Call before recording the last bundle of a `rpt` body.
  void count_repeat(Word first);
  void exit(Value) { recorder_.leave(); }
  void invalid_instruction() { recorder_.leave(); }
  void leave_if(Value truth) { recorder_.leave_if(truth); }

 private:
  Value offset_of(Value address) const { return address - code_.first_plain_address(); }
  VectorValue lanes_from(std::uint32_t number, unsigned count);
  void give_up_if_bank_changes(Value checked, std::int32_t distance);

  jit::Recorder& recorder_;
  const WorkerCode& code_;
  RecordedFloatUnit unit_;
  RecordedWeights weights_{recorder_};
  Word next_;
};

}  // namespace tilevm::ipu
