#include "tilevm/tests/ipu/cases.hpp"

namespace tilevm::ipu::test {
namespace {

constexpr std::string_view helper_for_supervisors = R"(
.worker
.globl store_vertex_base
store_vertex_base:
  get $m0, $WSR
  setzi $m1, 0x80000
  stm32 $mvertex_base, $m1, $m0
  exitz $mzero
)";

// All the cases for a chip in one program. A jump to `target` is told by the two more slots that it takes.
std::string program_for(const std::vector<Case>& cases, const std::string& chip) {
  std::string text(helper_for_supervisors);
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const Case& each = cases[index];
    if (each.chip != chip) continue;
    text += fmt::format(
        "#define target target{0}\n.align 8\n{1}\ncase{0}: {2}\nend{0}: {3}\ntarget: nop; nop; {3}\n#undef "
        "target\n",
        index, each.supervisor ? ".supervisor" : ".worker", each.text,
        each.supervisor ? fmt::format("bri {}", as_ipu(chip_named(chip)).host_return_address())
                        : "exitz $mzero");
  }
  return text;
}

void check_trial(Bench& bench, std::size_t index, const Case& each, const Trial& trial, const Tier& tier) {
  const State before = state_with(trial.before);
  State expected = state_with(trial.after, before);
  for (const auto& [position, label] : trial.labels)
    expected[position] = bench.address_of(label + std::to_string(index));
  const State after =
      bench.run(bench.address_of(fmt::format("case{}", index)), each.supervisor, before, tier);
  const Context& context = bench.tile().contexts[each.supervisor ? supervisor_id : 0];

  INFO(each.text, "on ", std::string(tier.name), " from ", differences(before, state_with({})));
  const std::string fault = context.fault ? context.fault->diagnostic.message : "";
  if (!trial.fault.empty()) {
    CHECK_CONTAINS(fault, trial.fault);
    return;
  }
  CHECK(fault == "");
  CHECK(differences(after, expected) == "");
  CHECK((bench.tile().consensus_until != never) == trial.false_status);
  if (!each.supervisor)
    CHECK(context.ready_at / most_workers == trial.slots + (trial.taken ? 2 : 0) + (trial.ends ? 0 : 1));
}

// Returns the forms that the cases use.
std::set<std::uint16_t> check_cases(const std::vector<Case>& cases) {
  std::set<std::uint16_t> forms;
  for (const std::string chip : {"mk1", "mk2", "mk21"}) {
    const auto image = build(program_for(cases, chip), chip);
    check_round_trip(*image);
    Bench bench(image);
    for (std::size_t index = 0; index < cases.size(); ++index) {
      if (cases[index].chip != chip) continue;
      for (const Trial& trial : cases[index].trials)
        for (const Tier& tier : all_tiers) check_trial(bench, index, cases[index], trial, tier);
      const Word end = bench.address_of(fmt::format("end{}", index));
      for (Word address = bench.address_of(fmt::format("case{}", index)); address < end;
           address += instruction_bytes)
        forms.insert(image->programs[0].operation_at(address)->form);
    }
  }
  return forms;
}

TEST_CASE("every form of every instruction does what the manual says, on both engines") {
  std::set<std::uint16_t> forms = check_cases(written_cases());
  forms.merge(check_cases(access_cases()));
  forms.merge(check_cases(lane_cases()));
  check_every_form_tested(Target::ipu, forms);
}

TEST_CASE("no two rows of the table share a signature") {
  std::set<std::string> signatures;
  for (const Form& form : instruction_table().forms())
    CHECK_MESSAGE(signatures.insert(form.signature()).second, form.signature());
}

}  // namespace
}  // namespace tilevm::ipu::test
