#include "simulated_arm64.hpp"

#include <aarch64/simulator-aarch64.h>

#include "tilevm/emulator/jit/arm64/emitter.hpp"
#include "tilevm/emulator/jit/driver/driver.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {
namespace {

namespace a64 = vixl::aarch64;

// A core that holds compiled code to the calling convention, both as a caller and as a callee.
class SimulatedCore {
 public:
  jit::Stop run(const jit::MachineCode& code, const jit::Entrance& entrance, core::Word* registers,
                jit::Environment& environment, jit::Cost clock, std::uint32_t limit) {
    for (unsigned number = 19; number <= 29; ++number) simulator_.WriteXRegister(number, junk + number);
    for (unsigned number = 8; number <= 15; ++number) simulator_.WriteDRegisterBits(number, junk + number);
    spoil_what_a_call_may();
    const std::int64_t stack = stack_pointer();
    simulator_.WriteRegister(0, registers);
    simulator_.WriteRegister(1, &environment);
    simulator_.WriteXRegister(2, clock - entrance.owed);
    // The upper half of a 32-bit argument is unspecified.
    simulator_.WriteXRegister(3, junk << 32 | limit);
    simulator_.WriteRegister(4, entrance.code);
    simulator_.WriteLr(a64::Simulator::kEndOfSimAddress);
    simulator_.WritePc(std::bit_cast<const a64::Instruction*>(entrance.prologue));
    while (simulator_.ReadPc() != a64::Simulator::kEndOfSimAddress) {
      const auto offset = std::bit_cast<std::uintptr_t>(simulator_.ReadPc()) -
                          std::bit_cast<std::uintptr_t>(code.pages.data());
      offset < code.pages.size() ? step() : call_host();
    }

    bool is_preserved = stack_pointer() == stack;
    for (unsigned number = 19; number <= 29; ++number)
      is_preserved &= simulator_.ReadXRegister(number) == junk + number;
    for (unsigned number = 8; number <= 15; ++number)
      is_preserved &= simulator_.ReadDRegisterBits(number) == std::uint64_t{junk} + number;
    REQUIRE(is_preserved);
    return std::bit_cast<jit::Stop>(std::array{simulator_.ReadXRegister(0), simulator_.ReadXRegister(1)});
  }

 private:
  static constexpr std::int64_t junk = 0x7ead'beef'0bad'f00d;

  std::int64_t stack_pointer() const { return simulator_.ReadXRegister(31, a64::Reg31IsStackPointer); }

  // `fcvtn` clears the upper half of its destination, which the simulator of VIXL 5.1 forgets.
  void step() {
    const a64::Instruction& instruction = *simulator_.ReadPc();
    simulator_.ExecuteInstruction();
    const bool is_fcvtn = instruction.Mask(0xffbf'fc00) == 0x0e21'6800;
    if (is_fcvtn) simulator_.ReadVRegister(instruction.GetRd()).Insert(1, std::uint64_t{0});
  }

  // Helpers and functions of words both take their arguments, and give their result, in general registers.
  [[clang::no_sanitize("function")]] void call_host() {
    using Register = std::int64_t;
    const auto function =
        std::bit_cast<Register (*)(Register, Register, Register, Register)>(simulator_.ReadPc());
    const Register result = function(simulator_.ReadXRegister(0), simulator_.ReadXRegister(1),
                                     simulator_.ReadXRegister(2), simulator_.ReadXRegister(3));
    spoil_what_a_call_may();
    simulator_.WriteXRegister(0, result);
    simulator_.WritePc(simulator_.ReadRegister<const a64::Instruction*>(a64::kLinkRegCode));
  }

  // Of v8 to v15, only the low 64 bits survive.
  void spoil_what_a_call_may() {
    for (unsigned number = 0; number <= 18; ++number) simulator_.WriteXRegister(number, junk);
    for (unsigned number = 0; number < a64::kNumberOfVRegisters; ++number) {
      if (number < 8 || number > 15) simulator_.ReadVRegister(number).Insert(0, junk);
      simulator_.ReadVRegister(number).Insert(1, junk);
    }
  }

  a64::Decoder decoder_;
  a64::Simulator simulator_{&decoder_};
};

}  // namespace

SimulatedArm64::SimulatedArm64(const jit::Program& program, jit::Guest guest, std::uint32_t overrun,
                               bool logs_jumps)
    : interpreter_(program, {.engine = Engine::interpreter}, logs_jumps) {
  guest.conventions.logs_jumps = logs_jumps;
  guest.longest_block = overrun - guest.conventions.longest_landing();
  code_ = jit::compile(jit::lower(guest), overrun, jit::arm64::make_emitter);
  REQUIRE(code_ != nullptr);
}

jit::Progress SimulatedArm64::interpret(core::Word* registers, jit::Progress from, std::uint32_t limit) {
  interpreter_.environment = environment;
  const jit::Progress end = interpreter_.run_exactly(registers, from.address, from.clock, limit);
  environment = interpreter_.environment;
  return end;
}

jit::Progress SimulatedArm64::run(core::Word* registers, std::uint32_t address, jit::Cost clock,
                                  std::uint32_t limit) {
  // Making a simulator takes far longer than a run.
  static SimulatedCore simulated;
  jit::Progress now{address, clock};
  while (jit::time_of(now.clock) < limit &&
         (environment.log == nullptr || environment.log != environment.log_end)) {
    if (const jit::Entrance& entrance = code_->entrances[now.address]; entrance.prologue != nullptr) {
      const jit::Stop stop = simulated.run(*code_, entrance, registers, environment, now.clock, limit);
      now = {stop.address, stop.clock};
      if (stop.gave_up == 0) break;
    }
    const jit::Cost before = now.clock;
    now = interpret(registers, now, std::min(limit, jit::time_of(before) + 1));
    if (now.clock == before) break;
  }
  return now;
}

jit::Progress SimulatedArm64::run_exactly(core::Word* registers, std::uint32_t address, jit::Cost clock,
                                          std::uint32_t limit) {
  return interpret(registers, run(registers, address, clock, limit - std::min(limit, interpreter_.overrun())),
                   limit);
}

}  // namespace tilevm::test
