#include "tilevm/tests/values/harness.hpp"

#include "tilevm/emulator/observer.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/inspect/values/expression.hpp"
#include "tilevm/runtime/inspect/values/format.hpp"

namespace tilevm::test {
namespace {

class Pauser : public Observer {
 public:
  Pauser(Machine& machine, const Visit& visit) : machine_(machine), visit_(visit) { interest.pauses = true; }

  void instruction(const Step&) override {}
  void before(const Step& step) override {
    const Program& program = machine_.program(step.core);
    Pause pause(machine_, variables_.try_emplace(&program, program).first->second, step.core, step.thread);
    visit_(pause, step.address);
  }

 private:
  Machine& machine_;
  const Visit& visit_;
  std::map<const Program*, values::Variables> variables_;
};

}  // namespace

Pause::Pause(Machine& owner, const values::Variables& known, std::uint32_t core_number, std::uint32_t thread)
    : machine(owner), variables(known), core(core_number), thread_(thread) {}

const std::vector<values::Frame>& Pause::frames() {
  if (!frames_.empty()) return frames_;
  std::optional<DebugInfo> own;
  const DebugInfo& debug = debug_info != nullptr ? *debug_info : own.emplace(machine.program(core));
  for (const CallFrame& call : call_frames())
    for (std::size_t depth = debug.inlined_calls(call.pc).size() + 1; depth-- > 0;)
      frames_.push_back({variables, *this, call, depth});
  return frames_;
}

std::string Pause::print(std::string_view expression, std::size_t frame, bool hex) {
  const values::Frame& chosen = frames().at(frame);
  try {
    return format_value(chosen, values::Expression(expression, variables).evaluate(chosen), {.hex = hex});
  } catch (const Error& error) {
    return "error: " + error.reason();
  }
}

std::string Pause::list(values::Scope scope, std::size_t frame) {
  const values::Frame& chosen = frames().at(frame);
  std::string text;
  for (const values::NamedValue& each : variables.in_scope(chosen, scope))
    text += fmt::format("{}{} = {}", text.empty() ? "" : "; ", each.name, format_value(chosen, each.value));
  return text;
}

std::string Pause::type_of(std::string_view expression, std::size_t frame) {
  return values::Expression(expression, variables).evaluate(frames().at(frame)).type->name;
}

void Pause::read(Space space, std::uint32_t address, std::span<std::uint8_t> out) const {
  machine.read(core, space, address, out);
}

void Pause::write(Space space, std::uint32_t address, ByteView data) {
  machine.write(core, space, address, data);
}

std::optional<Placement> Pause::locate(std::string_view name) const { return machine.locate(core, name); }

std::span<const std::uint32_t> Pause::constants() const { return machine.constants(core); }

std::vector<RegisterValue> Pause::registers() const {
  std::vector<RegisterValue> registers = machine.registers(core, thread_);
  for (const auto& [index, value] : changed_) registers.at(index).value = value;
  return registers;
}

void at_each_instruction(const std::shared_ptr<const Image>& image, const Visit& visit) {
  const auto machine = make_machine(image);
  Pauser pauser(*machine, visit);
  const Launch launch{traits_of(*image->chip).has_layout() ? "main" : ""};
  const LaunchResult result = machine->launch(launch, {.max_cycles = 10'000'000, .observer = &pauser});
  CHECK((result.fault ? render(*result.fault) : "") == "");
}

int at_each_stop(const std::shared_ptr<const Image>& image, const std::function<void(Pause&)>& visit) {
  int stops = 0;
  at_each_instruction(image, [&](Pause& pause, std::uint32_t address) {
    if (address != pause.machine.program(pause.core).find_symbol("stop")->address) return;
    ++stops;
    visit(pause);
  });
  return stops;
}

std::shared_ptr<const Image> build_c(const std::string& text, const std::string& level) {
  return build_text("program.c",
                    "void stop(void); " + text +
                        "\nvolatile int stops; __attribute__((noinline)) void stop(void) { ++stops; }",
                    {.chip = &chip_named("v1A"), .c_flags = {level, "-w", "-DSTACK_SIZE_DEFAULT=4096"}});
}

std::shared_ptr<const Image> build_csl(const std::string& text) {
  const bool has_layout = text.find("layout {") != std::string::npos;
  return build_text(
      "program.csl",
      text + "\nexport var stops: u16;\nnoinline fn stop() void { stops += 1; }\n" +
          (has_layout ? "" : "layout { @set_rectangle(1, 1); @set_tile_code(0, 0, \"program.csl\", .{}); }"),
      {.chip = &chip_named("wse2")});
}

}  // namespace tilevm::test
