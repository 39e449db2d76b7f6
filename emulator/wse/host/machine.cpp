// Implements Wafer. It checks the host's requests, and sends each change through the history so that it can
// be replayed.

#include "tilevm/emulator/targets.hpp"
#include "tilevm/emulator/wse/host/exports.hpp"
#include "tilevm/emulator/wse/host/run_loop.hpp"
#include "tilevm/emulator/wse/pe/state_view.hpp"
#include "tilevm/emulator/wse/report/deadlock.hpp"
#include "tilevm/emulator/wse/run_ahead/lowering.hpp"

namespace tilevm::wse {
namespace {

class EmulatedWafer final : public Wafer {
 public:
  EmulatedWafer(std::shared_ptr<const Image> image, WaferOptions options)
      : fabric_(std::move(image), jit_lowering(), options.peers),
        simulation_(fabric_, options.memo_period),
        history_(simulation_, options) {
    no_program_.chip = &fabric_.chip;
  }

  std::uint32_t core_count() const override { return fabric_.core_count(); }
  std::uint32_t width() const override { return fabric_.layout.width; }
  std::string core_name(std::uint32_t core) const override {
    check_core(core);
    return fabric_.core_name(core);
  }
  std::string thread_name(std::uint32_t thread) const override { return name_of_thread(thread); }
  const Layout& layout() const override { return fabric_.layout; }
  std::uint32_t owner_of(std::uint32_t core) const override {
    check_core(core);
    return fabric_.owner_of(core);
  }
  std::uint64_t cycle() const override { return loop_.cycle(); }

  const Program& program(std::uint32_t core) const override {
    check_core(core);
    const Code* code = fabric_.code_of(core);
    return code != nullptr ? *code->program : no_program_;
  }

  std::optional<Placement> locate(std::uint32_t core, std::string_view name) const override {
    return locate_on_pe(*this, core, name);
  }

  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override {
    check_access(core, space, address, out.size());
    const Pe& pe = pe_of(core);
    std::ranges::fill(out, 0);
    if (address < pe.resident)
      std::copy_n(pe.memory + address, std::min<std::size_t>(out.size(), pe.resident - address), out.begin());
  }

  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override {
    check_access(core, space, address, data.size());
    const HostAction action{
        .kind = HostAction::Kind::write, .port = {core % width(), core / width()}, .address = address};
    // Only a debugger writes during a run.
    if (loop_.is_running()) {
      apply(action, data, simulation_);
      history_.note_change();
    } else {
      perform(action, data);
    }
  }

  std::vector<RegisterValue> registers(std::uint32_t core, std::uint32_t thread) const override {
    std::vector<RegisterValue> values;
    for (unsigned number = 0; thread == main_thread && number < reg::general_count; ++number)
      values.push_back({reg::name(number), pe_of(core).registers[number]});
    return values;
  }

  void set_register(std::uint32_t core, std::uint32_t thread, const RegisterValue& value) override {
    const std::vector<RegisterValue> all = registers(core, thread);
    const auto found = std::ranges::find(all, value.name, &RegisterValue::name);
    if (found == all.end()) fail({}, "{} has no register '{}'", thread_name(thread), value.name);
    fabric_.core(core).registers[found - all.begin()] = value.value;
    history_.note_change();
  }

  std::vector<DescriptorRegister> descriptor_registers(std::uint32_t core) const override {
    return dsrs_of(pe_of(core));
  }

  std::vector<CallFrame> call_frames(std::uint32_t core, std::uint32_t thread,
                                     std::size_t most) const override {
    const Pe& pe = pe_of(core);
    for (const auto& stream : pe.streams)
      if (stream->thread == thread)
        return thread == main_thread ? frames_of(pe, stream->address, most)
                                     : std::vector<CallFrame>{{.pc = stream->address}};
    if (thread != main_thread || pe.code == nullptr || pe.code->at(pe.pc) == nullptr) return {};
    return frames_of(pe, pe.pc, most);
  }

  std::span<const std::uint32_t> constants(std::uint32_t core) const override {
    check_core(core);
    const PlacedProgram* placement = fabric_.placement_of(core);
    return placement != nullptr ? placement->constants : std::span<const std::uint32_t>();
  }

  std::string describe(std::uint32_t core, std::string_view topic) const override {
    if (topic == "queues") return describe_queues(fabric_.chip, pe_of(core));
    if (topic == "waits") {
      check_core(core);
      loop_.settle();
      return describe_waits(fabric_, core);
    }
    if (topic == "routes") return describe_routes(pe_of(core));
    return topic == "tasks" ? describe_tasks(pe_of(core)) : "";
  }

  // In a wafer that is still running, wavelets are merely on their way.
  Diagnostics check_end_of_run() const override {
    return loop_.ended_quiet() ? undelivered_wavelets(fabric_) : Diagnostics();
  }

  // An exported function ends when every PE has unblocked the command stream, and anything else when the
  // wafer is quiet.
  LaunchResult launch(const Launch& launch, const EngineOptions& options) override {
    if (!launch.registers.empty()) fail({}, "a wafer's launch sets no registers: pass arguments instead");
    check_observer(options);
    const bool exported = queue_call(launch.entry, launch.arguments, false);
    Goal goal{.unblocked = true};
    if (!exported) goal.linger = never;
    RunResult result = loop_.run(goal, options);
    if (!exported && !result.fault && has_unfinished_work(fabric_))
      result.fault = loop_.deadlock_report(goal);
    if (launch.entry.empty() && !result.fault && result.statistics.instructions == 0)
      result.warnings.push_back(
          Diagnostic::warning({}, "nothing ran: no PE has a function 'main' or an active task")
              .help("name the function to start with --entry"));
    return {std::move(result.statistics), std::move(result.fault), std::move(result.warnings),
            result.fault_origin, std::move(result.counts)};
  }

  void call(std::string_view function, std::span<const std::uint32_t> arguments) override {
    if (function.empty()) fail({}, "a call needs the name of a function");
    queue_call(function, arguments, true);
  }

  void send(const Port& port, std::span<const std::uint32_t> wavelets) override {
    perform({HostAction::Kind::send, owned(port)},
            {reinterpret_cast<const std::uint8_t*>(wavelets.data()), wavelets.size_bytes()});
  }

  void listen(std::uint32_t colour) override {
    perform({HostAction::Kind::listen_to_colour, checked({.colour = colour})});
  }

  void listen(const Port& port) override { perform({HostAction::Kind::listen_to_port, owned(port)}); }

  std::vector<std::uint32_t> take(const Port& port, std::size_t count) override {
    const auto taken = perform({.kind = HostAction::Kind::take, .port = owned(port), .count = count});
    return {taken.begin(), taken.end()};
  }

  RunResult run(const Goal& goal, const EngineOptions& options) override {
    check_observer(options);
    const Rows rows = fabric_.regions.own_rows();
    for (const Port& port : goal.sent)
      if (rows.contains(checked(port).y)) perform({HostAction::Kind::connect, port});
    for (const Port& port : goal.received)
      if (rows.contains(checked(port).y)) listen(port);
    return loop_.run(goal, options);
  }

 private:
  std::span<const std::uint32_t> perform(const HostAction& action, ByteView data = {}) {
    loop_.settle();
    return history_.perform(action, data);
  }

  void check_core(std::uint32_t core) const {
    if (core >= core_count()) fail({}, "there is no PE number {} among {}", core, core_count());
  }

  void check_owner(std::uint32_t core) const {
    check_core(core);
    if (!fabric_.owns(core))
      fail({}, "{} is held by process {}, and not by this one", core_name(core), owner_of(core));
  }

  // A debugger is shown each step as it happens, and may then look at any PE.
  void check_observer(const EngineOptions& options) const {
    if (fabric_.regions.is_spread() && fabric_.regions.any(is_debugger(options.observer)))
      fail({}, "a wafer that is spread over processes cannot be debugged");
  }

  const Pe& pe_of(std::uint32_t core) const {
    check_owner(core);
    loop_.settle();
    return fabric_.core(core);
  }

  void check_access(std::uint32_t core, Space space, std::uint32_t address, std::size_t size) const {
    if (space != data_space) fail({}, "the host cannot reach a PE's code");
    check_host_access(fabric_.chip, space, address, size);
    check_owner(core);
  }

  Port checked(const Port& port) const {
    check_port(layout(), port);
    return port;
  }

  Port owned(const Port& port) const {
    check_owner(checked(port).y * width() + port.x);
    return port;
  }

  // Returns whether the function is an exported one.
  bool queue_call(std::string_view function, std::span<const std::uint32_t> arguments, bool through_memcpy) {
    std::optional<HostCall> call = resolve_call(fabric_, function, arguments, through_memcpy);
    if (!call) return false;
    const bool exported = !call->return_unblocks;
    fabric_.calls.push_back(std::move(*call));
    perform({HostAction::Kind::call});
    return exported;
  }

  Fabric fabric_;
  Simulation simulation_;
  History history_;
  // Mutable because even a read must first take back the PEs that an interrupted run left ahead.
  mutable RunLoop loop_{simulation_, history_};
  // What `program` gives for a PE that only routes.
  Program no_program_;
};

}  // namespace

std::unique_ptr<Wafer> make_wafer(std::shared_ptr<const Image> image, WaferOptions options) {
  if (image->chip->target != Target::wse) fail({}, "the image is for {}, not for a wafer", image->chip->name);
  return std::make_unique<EmulatedWafer>(std::move(image), options);
}

std::unique_ptr<tilevm::Machine> make_machine(std::shared_ptr<const Image> image, std::uint32_t) {
  return make_wafer(std::move(image));
}

}  // namespace tilevm::wse
