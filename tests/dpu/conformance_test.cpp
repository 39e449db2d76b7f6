// Every row of the instruction table, on every tier. Private instructions are checked against model.hpp under
// each of their conditions; the others, and the model itself, against values worked out from the manual.

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "harness.hpp"
#include "model.hpp"
#include "tilevm/emulator/observer.hpp"
#include "tilevm/isa/table.hpp"

namespace tilevm::test {
namespace {

using Forms = std::set<std::uint16_t>;

struct Example {
  const char* code;
  // r0, r1 and so on afterwards.
  Words registers;
  const char* chip = "v1A";
};

// `JUMPS(instruction)` shifts into r0 a 1 if the instruction jumps and a 0 if not.
constexpr const char* example_prelude =
    "\n#define JUMPS(...) lsl1 r0, r0, 1; __VA_ARGS__, . + 2; xor r0, r0, 1\n"
    "#define ZERO_FLAG(r) or r, zero, 0, xz\n";

const std::vector<Example>& examples() {
  static const std::vector<Example> all{
      {"move r2, -1; add r1, r2, 2; addc r0, zero, 7", {8, 1}},
      {"move r2, 1; sub r1, zero, r2; subc r0, r2, 0", {0, 0xffffffff}},
      {"move r2, 10; sub r0, 3, r2; rsub r1, one, r2", {0xfffffff9, 9}},
      {"move r2, 0xf0; andn r0, r2, 0xff; orn r1, r2, 0x10", {0x0f, 0xffffff1f}},
      {"move r4, 0x12345678; lslx r0, r4, 8; lsrx r1, r4, 8; lsl1x r2, r4, 8; lsr1x r3, r4, 8",
       {0x12, 0x78000000, 0xffffff12, 0x78ffffff}},
      {"move r4, 0x12345678; lsl1 r0, r4, 4; lsr1 r1, r4, 4; lslx r2, r4, 0; lsl1x r3, r4, 0",
       {0x2345678f, 0xf1234567, 0, 0xffffffff}},
      {"move r4, 0xff00; clz r0, r4; cao r1, r4; cls r2, r4; clo r3, lneg", {16, 8, 15, 32}},
      {"move r2, 0x11223344; move r3, 0x11003300; cmpb4 r0, r2, r3; sats r1, mneg", {0x01000100, 0x7fffffff}},
      {"move r2, 0xfe03; move r3, 0x05ff; mul_sh_uh r0, r2, r3; mul_ul_ul r1, r2, r3", {0xfffffff6, 765}},
      {"move r0, 5; move r2, 7; mul_step d0, r2, d0, 0; mul_step d0, r2, d0, 1; mul_step d0, r2, d0, 2",
       {0, 35}},
      {"move r1, 45; move r2, 7; div_step d0, r2, d0, 2; div_step d0, r2, d0, 1; div_step d0, r2, d0, 0",
       {6, 3}},
      {"move.s d0, -2; move r4, 3; lsl_add r2, r4, one, 4; lsl_sub r3, r4, one, 1",
       {0xffffffff, 0xfffffffe, 19, 1}},
      {"move r2, 1; move r3, 2; sd zero, 800, d2; lw r0, zero, 800; lw !big, r1, zero, 804", {2, 0x01000000}},
      {"move r2, 250; JUMPS(add zero, r2, 5, nc8); JUMPS(add zero, r2, 6, nc8)", {0b10}},
      {"move r2, 5; sub zero, r2, 4; subc r0, r2, 5, xgtu; sub zero, r2, 5; subc r1, r2, 5, xgtu", {1, 0}},

      {"jump 1f; move r0, 1; 1: move r1, 2f; jump r1; move r0, 2; 2: jump one, . + 1; move r0, 3", {0, 5}},
      {"call r1, 1f; move r0, 1; 1: call zero, 2f; move r0, 2; 2: nop", {0, 1}},
      {"move r1, 1f; call r1, r1; move r0, 1; 1: move r2, 2f; call zero, r2; move r0, 2; 2: nop", {0, 2}},
      {"call r1, one, . + 1; move r0, 1; call zero, lneg, . + 3; move r0, 2", {0, 1}},
      {"move r1, 2; call r1, one, r1; move r0, 1; move r2, 5; call zero, one, r2; move r0, 2", {0, 2}},

      {"move r1, -0x1000000; jump r1, 0x1000003; move r0, 1; call zero, r1, 0x1000005; move r0, 2", {0}},

      {"sd zero, 800, -5; move r2, 64; move r3, 800; sdma r3, r2, 0; move r3, 816; ldma r3, r2, 0; ld d0, "
       "r3, 0",
       {0xffffffff, 0xfffffffb}},
      // The published word of `sdma r0, r1, 0` replaces the nop, and takes the 9 to MRAM.
      {"sw zero, 800, 2; sh zero, 802, 2; sw zero, 804, 0x7000; move r3, 800; sdma r3, r2, 0; move r3, 1f;"
       "lsl r3, r3, 3; ldmai r3, r2, 0; sd zero, 808, 9; move r0, 808; move r1, 64; 1: nop;"
       "move r3, 816; ldma r3, r1, 0; lw r0, r3, 0",
       {9}},
      // The low three bits of both addresses are ignored.
      {"sw zero, 800, 9; move r2, 71; move r3, 803; sdma r3, r2, 0; move r2, 65; move r3, 823; ldma r3, r2, "
       "0;"
       "lw r0, zero, 816",
       {9}},
      // The size is the immediate plus the address's top byte, modulo 256, plus 1.
      {"sw zero, 816, 7; sw zero, 824, 8; move r3, 0x03000320; sdma r3, r2, 255; move r3, 1600; ldma r3, r2, "
       "3;"
       "lw r0, r3, 16; lw r1, r3, 24",
       {7, 0}},

      {"JUMPS(acquire zero, 9, z); JUMPS(acquire one, 8, nz); JUMPS(release zero, 9, nz); JUMPS(release "
       "zero, 9, nz);"
       "JUMPS(acquire zero, 9, nz); JUMPS(acquire zero, 9, true)",
       {0b111001}},
      {"acquire zero, 3; JUMPS(acquire zero, 0x0102, nz); release zero, 3; JUMPS(acquire zero, 3, nz)",
       {0b10}},
      {"acquire zero, 70; JUMPS(acquire zero, 6, nz)", {1}, "v1B"},

      // The zero flag: `ZERO_FLAG(r)` copies it into a register.
      {"move r4, 1; acquire zero, 5, nz, . + 1; ZERO_FLAG(r0); acquire zero, 5, nz, . + 1; ZERO_FLAG(r1);"
       "release zero, 5, nz, . + 1; ZERO_FLAG(r2); move r4, 1; release zero, 5, nz, . + 1; ZERO_FLAG(r3)",
       {1, 0, 0, 1}},
      {".rept 8; nop; .endr; move r4, 0; time r5; ZERO_FLAG(r0); move r4, 7; time_cfg r4; time r5; "
       "ZERO_FLAG(r1)",
       {1, 0}},

      {"jz id, 1f; nop; nop; clr_run id, 0, nz, . + 2; stop; sw zero, 800, 6; stop; stop;"
       "1: JUMPS(read_run id, 0, nz); JUMPS(read_run zero, 3, nz); JUMPS(clr_run zero, 3, z); boot zero, 3;"
       "JUMPS(read_run one, 2, nz); resume zero, 3, nz, .; read_run zero, 3, nz, .; lw r1, zero, 800",
       {0b1011, 6}},
      // `stop` tests the result 1.
      {"jz id, 1f; stop z, . + 2; stop nz, . + 2; stop; sw zero, 800, 4; stop; stop;"
       "1: boot one, 1; resume one, 1, nz, .; resume one, 1, nz, .; resume one, 1, nz, .; lw r0, zero, 800",
       {4}},

      // Safe pointers: the address is 800, and the bound 1024.
      {"move r6, 0x04000320; add s0, s6, 8; move r7, 4; sub s1, s6, s7; add s2, s6, s7; sub s3, s6, -2;"
       "adds r4, r6, 1; adds r4, r4, r7; subs r5, r6, 1; subs r5, r5, r7",
       {0x04000328, 0x0400031c, 0x04000324, 0x04000322, 0x04000325, 0x0400031b}},
      {"move r6, 0x04000320; move r8, 0x81828384; move r9, 0x85868788; sds r6, 0, d8; lbss r0, r6, 0;"
       "lbus r1, r6, 1; lhss r2, r6, 2; lhus r3, r6, 4; lws r4, r6, 4; lbus r5, r6, 223",
       {0xffffff88, 0x87, 0xffff8586, 0x8384, 0x81828384, 0}},
      {"move r6, 0x04000320; move r8, 0x81828384; move r9, 0x85868788; sd !big, s6, 0, d8;"
       "lbs !little, r0, s6, 0; lbu !big, r1, s6, 1; lhs !big, r2, s6, 2; lhu !little, r3, s6, 4;"
       "lw !big, r4, s6, 4",
       {0xffffff81, 0x82, 0xffff8384, 0x8685, 0x85868788}},
      {"move r6, 0x04000320; move r8, 0x11223344; sws r6, 0, r8; shs r6, 4, r8; sbs r6, 6, r8; lds d0, r6, 0;"
       "sw !big, s6, 8, r8; sh !big, s6, 12, r8; sb !big, s6, 14, r8; ld !little, d2, s6, 8",
       {0x443344, 0x11223344, 0x444433, 0x44332211}},
      {"move r6, 0x04000320; sds r6, 0, -1; sws r6, 0, 1; shs r6, 4, 2; sbs r6, 6, 3; ld d0, zero, 800;"
       "sd !little, s6, 8, -1; sw !big, s6, 8, 1; sh !big, s6, 12, 2; sb !big, s6, 14, 3; ld d2, zero, 808",
       {0xff030002, 1, 0xff030200, 0x01000000}},

      // A `resume` that retries returns once its target has stopped.
      {"jz id, 1f; sw_id zero, 800, 16; stop; sw_id zero, 804, 32; stop; stop;"
       "1: boot zero, 7; JUMPS(boot zero, 7, nz); resume zero, 7, nz, .; resume zero, 7, nz, .;"
       "lw r1, zero, 800; lw r2, zero, 804",
       {1, 23, 39}},
      {"jz id, 1f; stop true, . + 2; stop; sw zero, 800, 4; stop; stop;"
       "1: boot one, 1; nop; nop; nop; resume one, 1; resume one, 1, nz, .; lw r0, zero, 800",
       {4}},

      // One tasklet takes 11 cycles an instruction, and the counter is read in units of 16.
      {"move r4, 3; time_cfg zero, r4; .rept 15; nop; .endr; time r0; time zero; time.u d2", {11, 0, 0, 12}},
      {"move r4, 5; time_cfg r2, r4; .rept 31; nop; .endr; time.s d0", {0, 2, 0}},
      {"move r4, 6; .rept 15; nop; .endr; time_cfg.u d0, r4; .rept 15; nop; .endr; time_cfg.s d2, r4",
       {0, 11, 0, 11}},
      {"move r4, 15; time_cfg zero, r4; move r4, 12; move r5, 10; .rept 29; nop; .endr; time_cfg zero, r4;"
       "time_cfg r0, r5; nop; nop; time r1",
       {2, 22},
       "v1B"},
      {"move r4, 7; time_cfg zero, r4; move r1, 9; move r3, 9; move r5, 9; JUMPS(time r1, true);"
       "JUMPS(time zero, true); JUMPS(time.s d2, true); JUMPS(time.u d4, true)",
       {0b1111, 0, 0, 0, 0, 0}},
      {"move r6, 7; time_cfg zero, r6; move r1, 9; move r3, 9; move r5, 9; JUMPS(time_cfg r1, r6, true);"
       "JUMPS(time_cfg zero, r6, true); JUMPS(time_cfg.s d2, r6, true); JUMPS(time_cfg.u d4, r6, true)",
       {0b1111, 0, 0, 0, 0, 0}},
  };
  return all;
}

class FormCollector : public Observer {
 public:
  explicit FormCollector(Forms& forms) : forms_(forms) {}
  void instruction(const Step& step) override { forms_.insert(step.operation->form); }

 private:
  Forms& forms_;
};

void check_examples(Forms& tested) {
  for (const Example& example : examples()) {
    INFO(std::string(example.code));
    const auto image = assemble_dpu(example_prelude + std::string(example.code) +
                                        "; .irp n, 0,1,2,3,4,5; sw zero, out + 4 * \\n, r\\n; .endr; stop",
                                    example.chip);
    const Finished finished = run_everywhere(image);
    CHECK(finished.fault == "");
    for (std::size_t index = 0; index < example.registers.size(); ++index)
      CHECK(finished.out[index] == example.registers[index]);
    FormCollector collector(tested);
    loaded_dpu(image).launch({}, {.observer = &collector});
  }
  for (const auto& [code, message] : {std::pair{"fault 2", "division by zero"}, {"bkp", "breakpoint"}}) {
    const auto image = assemble_dpu(code);
    CHECK_CONTAINS(run_everywhere(image).fault, message);
    tested.insert(image->programs[0].code[0].form);
  }
}

void check_unimplemented_forms(Forms& tested) {
  for (const Form& form : table_of(Target::dpu).forms()) {
    if (form.summary != "not implemented") continue;
    Image image = *assemble_dpu("nop; stop");
    image.programs[0].code[0] = form.fixed;
    CHECK_CONTAINS(run_everywhere(std::make_shared<Image>(image)).fault, "'hash' is not implemented");
    tested.insert(form.fixed.form);
  }
}

struct Case {
  std::string mnemonic;
  std::vector<std::string> operands;

  std::string text() const { return fmt::format("{} {}", mnemonic, fmt::join(operands, ", ")); }
};

bool is_modelled(const Form& form) {
  for (const char* prefix : {"call", "jump", "ldma", "sdma", "acquire", "release", "boot", "resume", "stop",
                             "time", "fault", "bkp", "hash", "clr_run", "read_run"})
    if (form.mnemonic.starts_with(prefix)) return false;
  return form.summary.find("safe pointer") == std::string_view::npos;
}

class CaseMaker {
 public:
  std::vector<Case> make() {
    for (const Form& form : table_of(Target::dpu).forms()) {
      if (!is_modelled(form)) continue;
      std::set<std::uint32_t> conditions;
      for (const OperandSlot& slot : form.operands)
        for (const NamedValue& name : slot.kind->names)
          if (slot.field == Field::condition && conditions.insert(name.value).second)
            add(form, name.spelling);
      for (std::size_t count = conditions.size(); count < 6; ++count)
        add(form, conditions.empty() ? "" : cases_.back().operands[condition_position_]);
    }
    return cases_;
  }

  // r5 always points at the modelled memory.
  std::vector<ModelState> make_states() {
    constexpr std::uint32_t edges[] = {0,          0,          1,  1,  0xffffffff, 0xffffffff,
                                       0x80000000, 0x7fffffff, 32, 33, 0xff,       0x8080};
    std::vector<ModelState> states(14);
    for (std::size_t index = 0; index < states.size(); ++index) {
      ModelState& state = states[index];
      for (std::uint32_t& value : state.registers)
        value = index < 4   ? random_()
                : index < 6 ? edges[index % 2 * 4]
                            : edges[random_() % std::size(edges)];
      state.registers[5] = model_memory_address + 100;
      for (std::uint8_t& byte : state.memory) byte = random_();
      state.zero_flag = random_() % 2;
      state.carry_flag = random_() % 2;
    }
    return states;
  }

 private:
  std::int64_t number_in(const NumberRange& range) {
    const std::int64_t choices[] = {
        range.min,
        range.max,
        0,
        1,
        range.min < 0 ? -1 : 8,
        range.min + static_cast<std::int64_t>(random_() % (range.max - range.min))};
    return choices[random_() % std::size(choices)];
  }

  // Registers come from a small pool, so that destinations often overlap sources.
  std::string operand(const OperandKind& kind) {
    if (kind.name == "pc") return "taken";
    if (kind.numbers) return std::to_string(number_in(*kind.numbers));
    if (kind.name == "ra" && random_() % 4 == 0) return kind.names[24 + random_() % 8].spelling;
    return kind.names[random_() % std::min<std::size_t>(kind.names.size(), kind.name == "d" ? 2 : 4)]
        .spelling;
  }

  void add(const Form& form, const std::string& condition) {
    Case made{form.mnemonic};
    for (const OperandSlot& slot : form.operands) {
      if (slot.field == Field::condition) condition_position_ = made.operands.size();
      const bool is_offset = slot.field == Field::imm && is_access(form.mnemonic);
      if (is_offset) {
        const bool is_absolute = random_() % 3 == 0;
        const int size = 1 << std::string_view("bhwd").find(form.mnemonic[1]);
        made.operands.back() = is_absolute ? "zero" : "r5";
        made.operands.push_back(std::to_string((is_absolute ? static_cast<int>(model_memory_address) : -100) +
                                               size * static_cast<int>(random_() % (8 / size))));
      } else {
        made.operands.push_back(slot.field == Field::condition ? condition : operand(*slot.kind));
      }
    }
    cases_.push_back(made);
  }

  static bool is_access(const std::string& mnemonic) {
    return (mnemonic[0] == 'l' || mnemonic[0] == 's') &&
           std::string_view("bhwd").find(mnemonic[1]) != std::string::npos;
  }

  std::mt19937 random_{1};
  std::vector<Case> cases_;
  std::size_t condition_position_ = 0;
};

// Runs each case on each state, which it finds in WRAM, and streams the new states to MRAM.
constexpr std::uint32_t states_address = 2048;
constexpr const char* driver = R"(
  jeq id, {tasklet}, 1f; boot zero, {tasklet}; stop
1: move r20, cases
next_case: move r21, {states}
next_state:
  lw r0, r21, 0; lw r1, r21, 4; lw r2, r21, 8; lw r3, r21, 12; lw r4, r21, 16; lw r5, r21, 20
  ld d6, r21, 24; sd zero, {memory}, d6
  lw r6, r21, 36; add zero, r6, -1; lw r6, r21, 32; xor zero, r6, 1
  sw zero, out + 40, 0
  jump r20
taken: sw zero, out + 40, 1
not_taken:
  or r6, zero, 0, xz; sw zero, out + 32, r6; addc r6, zero, 0; sw zero, out + 36, r6
  .irp n, 0,1,2,3,4,5; sw zero, out + 4 * \n, r\n; .endr
  ld d6, zero, {memory}; sd zero, out + 24, d6
  move r6, out; sdma r6, r19, 5; add r19, r19, 48
  add r21, r21, 48; move r6, {states_end}; jneq r21, r6, next_state
  add r20, r20, 2; move r6, cases_end; jneq r20, r6, next_case
  stop
cases:
{cases}
cases_end: stop
)";

std::string describe(const ModelState& state) {
  return fmt::format("r0-r5 {:#x}, memory {:02x}, zero {}, carry {}, jumped {}",
                     fmt::join(state.registers, " "), fmt::join(state.memory, ""), state.zero_flag,
                     state.carry_flag, state.jumped);
}

void check_cases(std::span<const Case> cases, const std::vector<ModelState>& states, const char* chip,
                 Forms& tested) {
  std::string text;
  std::vector<ModelState> expected;
  for (const Case& each : cases) {
    text += each.text() + "; jump not_taken\n";
    for (const ModelState& state : states) expected.push_back(modelled(each.mnemonic, each.operands, state));
  }
  const auto image =
      assemble_dpu(fmt::format(driver, fmt::arg("tasklet", model_tasklet), fmt::arg("states", states_address),
                               fmt::arg("states_end", states_address + sizeof(ModelState) * states.size()),
                               fmt::arg("memory", model_memory_address), fmt::arg("cases", text)),
                   chip);
  check_round_trip(*image);
  const Program& program = image->programs[0];
  for (std::size_t index = 0; index < cases.size(); ++index)
    tested.insert(program.operation_at(program.find_symbol("cases")->address + 2 * index)->form);

  for (const Tier& tier : all_tiers) {
    dpu::Dpu dpu = loaded_dpu(image);
    std::memcpy(&dpu.wram()[states_address], states.data(), sizeof(ModelState) * states.size());
    REQUIRE(!dpu.launch({}, {tier.engine}).fault);
    std::vector<ModelState> actual(expected.size());
    std::memcpy(actual.data(), dpu.mram().data(), sizeof(ModelState) * actual.size());
    const std::size_t wrong = std::ranges::mismatch(actual, expected).in1 - actual.begin();
    CHECK_MESSAGE(
        wrong == actual.size(),
        fmt::format("{} on the {}\n  before   {}\n  expected {}\n  actual   {}",
                    cases[wrong / states.size()].text(), tier.name, describe(states[wrong % states.size()]),
                    describe(expected[wrong]), describe(actual[wrong])));
  }
}

TEST_CASE("every form of every DPU instruction does what the manual says") {
  Forms tested;
  check_examples(tested);
  check_unimplemented_forms(tested);
  CaseMaker maker;
  const std::vector<Case> cases = maker.make();
  constexpr std::size_t batch = 1900;
  for (std::size_t first = 0; first < cases.size(); first += batch)
    check_cases(std::span(cases).subspan(first, std::min(batch, cases.size() - first)), maker.make_states(),
                first / batch % 2 == 0 ? "v1A" : "v1B", tested);
  check_every_form_tested(Target::dpu, tested);
}

TEST_CASE("a safe pointer faults at its bound") {
  const auto fault_of = [](const std::string& code) {
    return run_dpu("move r6, 0x04000320; " + code + "; stop").fault;
  };
  for (const char* inside :
       {"lbus r0, r6, 223", "lws r0, r6, 216", "sds r6, 208, 0", "adds r0, r6, 64735", "subs r0, r6, 800"})
    CHECK(fault_of(inside) == "");
  for (const char* outside :
       {"lbus r0, r6, 224", "lws r0, r6, 220", "sds r6, 216, 0", "adds r0, r6, 64736", "subs r0, r6, 801"})
    CHECK_CONTAINS(fault_of(outside), "memory fault: a safe pointer");
}

TEST_CASE("clr_run stops another tasklet, which resume continues and boot restarts") {
  // Tasklet 1 counts its starts in word 0, and then the passes of its loop in word 1.
  const auto run_with = [](const std::string& pass, const std::string& control) {
    const Finished finished = run_dpu(fmt::format(
        R"(jz id, 2f; lw r0, zero, out; add r0, r0, 1; sw zero, out, r0; move r2, 2048
        1: {}; lw r0, zero, out + 4; add r0, r0, 1; sw zero, out + 4, r0; jump 1b
        pause: move r1, 400; add r1, r1, -1, nz, .; lw r1, zero, out + 4; jump r23
        2: boot one, 0; call r23, pause; {}; sw zero, out + 8, r1
        call r23, pause; sw zero, out + 12, r1; clr_run one, 0, false, 0; stop)",
        pass, control));
    CHECK(finished.fault == "");
    return finished.out;
  };
  const std::string stop = "clr_run one, 0, nz, . + 2; fault 9; ";
  const std::string wait = "call r23, pause; ";
  for (const char* pass : {"nop", "ldma r2, r3, 127"}) {
    CAPTURE(pass);
    const Words stopped = run_with(pass, stop + "read_run one, 0, z, . + 2; fault 9; lw r1, zero, out + 4");
    CHECK(stopped[2] != 0);
    CHECK(stopped[3] == stopped[2]);
    // With no pause, the tasklet is started again before it has left the revolver.
    for (const std::string& pause : {wait, std::string("lw r1, zero, out + 4; ")}) {
      const Words resumed = run_with(pass, stop + pause + "resume one, 0");
      CHECK((resumed[0] == 1 && resumed[3] > resumed[2]));
      CHECK(run_with(pass, stop + pause + "boot one, 0")[0] == 2);
    }
  }
}

TEST_CASE("a tasklet that clr_run stops while it spins is no deadlock") {
  CHECK(run_dpu("acquire zero, 3, nz, .; boot id, 1; .rept 9; nop; .endr; clr_run id, 1, z, .; stop").fault ==
        "");
}

TEST_CASE("hash is an error only in a run that reaches it") {
  CHECK(run_dpu("stop; hash r0, r1, r2").fault == "");
  CHECK_CONTAINS(run_dpu("hash r0, r1, r2; stop").fault, "'hash' is not implemented");
}

}  // namespace
}  // namespace tilevm::test
