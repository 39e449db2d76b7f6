#include "tilevm/emulator/wse/run_ahead/lowering.hpp"

#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/run_ahead/shortcuts.hpp"
#include "tilevm/emulator/wse/run_ahead/symbolic_floats.hpp"
#include "tilevm/isa/wse/operations.hpp"

namespace tilevm::wse {
namespace {

// The machine on which meanings are recorded. Whatever would fault is left to the engine.
class SymbolicPe {
 public:
  SymbolicPe(jit::Recorder& recorder, const Code& code) : recorder_(recorder), code_(code) {}

  jit::Value read(std::uint8_t number) { return recorder_.read(number); }
  void write(std::uint8_t number, jit::Value value) { recorder_.write(number, value); }

  template <class Stored>
  std::optional<jit::Value> load(jit::Value address) {
    return recorder_.load<Stored>(address);
  }

  template <class Stored>
  void store(jit::Value address, jit::Value value) {
    recorder_.store<Stored>(address, value);
  }

  Word next_address() { return code_.base + recorder_.next_address(); }
  void jump(jit::Value address) { recorder_.jump(index_of(address)); }
  void jump_if(jit::Value truth, Word address) { recorder_.jump_if(truth, index_of(address).bits()); }

  SymbolicSingleFormat single_format() { return {recorder_}; }
  SymbolicHalfFormat half_format() { return {recorder_}; }
  void invalid_instruction() { recorder_.leave(); }
  void leave_if(jit::Value truth) { recorder_.leave_if(truth); }

  // A division by zero leaves lowered code, so that the processor reports the fault.
  bool check_divisor(jit::Value divisor) {
    recorder_.leave_if(core::is_zero(divisor));
    return true;
  }

  void system(const Operation& op) {
    const std::optional<jit::Helper> helper = shortcut_for(op);
    helper ? recorder_.call_out(*helper) : recorder_.leave();
  }

 private:
  jit::Value index_of(jit::Value address) const { return (address & 0xffffU) - code_.base; }

  jit::Recorder& recorder_;
  const Code& code_;
};

// A float instruction's meaning as a function of its sources.
template <class Meaning, unsigned format>
Word float_function(Word a, Word b, Word c) {
  struct Machine {
    Word read(std::uint8_t number) const { return sources[number]; }
    void write(std::uint8_t, Word value) { result = value; }
    static SingleFormat single_format() { return {}; }
    static HalfFormat half_format() { return HalfFormat::numbered(format); }

    std::array<Word, 3> sources;
    Word result = 0;
  } machine{{a, b, c}};
  Meaning::execute(machine, {.a = 0, .b = 1, .c = 2});
  return machine.result;
}

class InstructionLowering {
 public:
  InstructionLowering(jit::Recorder& recorder, const Code& code, Specialisation specialisation,
                      jit::Tier tier)
      : recorder_(recorder), machine_(recorder, code), specialisation_(specialisation), tier_(tier) {}

  // Calls the overload of `lower` for the operation's meaning, through a table by opcode.
  void record(const Operation& op) {
    static constexpr auto lowerings = []<class... Meanings>(OperationSet<Meanings...>) {
      return std::array{
          +[](InstructionLowering& self, const Operation& own) { self.lower(Meanings{}, own); }...};
    }(Operations{});
    if (specialisation_.checks_each_access && is_scalar_access(op))
      return recorder_.call_out(checked_access(op));
    lowerings[op.opcode](*this, op);
  }

  // The processor checks a vector operation's memory, and tells a DSR which variable it belongs to. Any other
  // System instruction is checked before its helper runs.
  void record_checked(const Operation& op, const check::Site& site) {
    const bool is_system = op.opcode == opcode_of<System>;
    if (is_system &&
        (static_cast<Service>(op.condition) == Service::vector || site.bounds[data_space].size != 0))
      return recorder_.leave();
    if (!is_system) record(op);
    check::instrument(recorder_, site, instrumentation());
    if (is_system) record(op);
  }

 private:
  template <class Meaning>
  void lower(Meaning, const Operation& op) {
    Meaning::execute(machine_, op);
  }

  template <class Function, class From, class To>
  void lower(Float<Function, From, To>, const Operation& op) {
    lower_float<Float<Function, From, To>>(op, std::is_same_v<From, Half> || std::is_same_v<To, Half>);
  }

  void lower(MultiplyAdd<Single>, const Operation& op) { lower_float<MultiplyAdd<Single>>(op, false); }
  // A host cannot round a double to a half in one step.
  void lower(MultiplyAdd<Half>, const Operation& op) { call<MultiplyAdd<Half>>(op); }

  // The interpreter calls the meaning, which is quicker than its several operations and also gives NaNs.
  template <class Meaning>
  void lower_float(const Operation& op, bool has_halves) {
    const bool host_has_format = !has_halves || HalfFormat::numbered(specialisation_.half_format).is_ieee();
    if (tier_ == jit::Tier::compiler && host_has_format)
      Meaning::execute(machine_, op);
    else
      call<Meaning>(op);
  }

  template <class Meaning>
  void call(const Operation& op) {
    constexpr std::array<jit::WordFunction, HalfFormat::count> by_format{
        float_function<Meaning, 0>, float_function<Meaning, 1>, float_function<Meaning, 2>};
    recorder_.write(op.d, jit::called(by_format[specialisation_.half_format], recorder_.read(op.a),
                                      recorder_.read(op.b), recorder_.read(op.c)));
  }

  jit::Recorder& recorder_;
  SymbolicPe machine_;
  Specialisation specialisation_;
  jit::Tier tier_;
};

// Tasks begin at functions, and so do indirect calls.
std::vector<std::uint32_t> labelled_slots(const Code& code) {
  std::vector<std::uint32_t> indices;
  for (const Symbol& symbol : code.program->symbols)
    if (code.program->lies_in(symbol, code_space) && symbol.address - code.base < code.size)
      indices.push_back(symbol.address - code.base);
  return indices;
}

jit::Guest describe_for_jit(const Code& code, Specialisation specialisation, jit::Tier tier) {
  jit::Guest guest{.conventions = {.has_window = true},
                   .instruction_count = code.size,
                   .constant_registers = {{reg::zero, 0}},
                   .entry_points = labelled_slots(code)};
  guest.never_read.set(reg::discard);
  guest.conventions.kept_in_memory.set(reg::count + check::passed_address);
  for (const Slot& slot : code.slots) guest.conventions.landing_costs.push_back(slot.landing_cycles);
  guest.record = [&code, specialisation, tier](jit::Recorder& recorder, std::uint32_t index) {
    const Slot& slot = code.slots[index];
    InstructionLowering lowering(recorder, code, specialisation, tier);
    if (specialisation.is_checked)
      lowering.record_checked(slot.operation, facts_of(code).site_at(code.base + index));
    else
      lowering.record(slot.operation);
    return jit::Recorded{jit::counter_unit + slot.cycles};
  };
  return guest;
}

bool needs_processor(const Operation& op) { return op.opcode == opcode_of<System> && !shortcut_for(op); }

}  // namespace

Lowering jit_lowering() { return {describe_for_jit, needs_processor}; }

}  // namespace tilevm::wse
