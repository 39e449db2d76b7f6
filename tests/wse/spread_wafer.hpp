#pragma once

// A wafer that is spread over threads, behind the interface of a whole one. It sends each request where
// wafer.hpp says, so every test of a wafer can be run on regions too.

#include "tilevm/emulator/wse/wafer.hpp"
#include "tilevm/tests/wse/thread_peers.hpp"

namespace tilevm::wse::testing {

class SpreadWafer final : public Wafer {
 public:
  SpreadWafer(const std::shared_ptr<const Image>& image, WaferOptions options, std::uint32_t processes)
      : group(processes), parts(processes) {
    group.run([&](std::uint32_t process) {
      parts[process] =
          make_wafer(image, {options.checkpoint_period, &group.peers(process), options.memo_period});
    });
  }

  // Any process must answer these. The last one may hold no PE at all.
  std::uint32_t core_count() const override { return parts.back()->core_count(); }
  std::uint32_t width() const override { return parts.back()->width(); }
  const Layout& layout() const override { return parts.back()->layout(); }
  std::uint32_t owner_of(std::uint32_t core) const override { return parts.back()->owner_of(core); }
  std::string core_name(std::uint32_t core) const override { return parts.back()->core_name(core); }
  std::string thread_name(std::uint32_t thread) const override { return parts.back()->thread_name(thread); }
  const Program& program(std::uint32_t core) const override { return parts.back()->program(core); }
  Cycle cycle() const override { return parts.front()->cycle(); }

  std::optional<Placement> locate(std::uint32_t core, std::string_view name) const override {
    return owner(core).locate(core, name);
  }
  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override {
    owner(core).read(core, space, address, out);
  }
  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override {
    owner(core).write(core, space, address, data);
  }
  std::vector<RegisterValue> registers(std::uint32_t core, std::uint32_t thread) const override {
    return owner(core).registers(core, thread);
  }
  void set_register(std::uint32_t core, std::uint32_t thread, const RegisterValue& value) override {
    owner(core).set_register(core, thread, value);
  }
  std::vector<CallFrame> call_frames(std::uint32_t core, std::uint32_t thread,
                                     std::size_t most) const override {
    return owner(core).call_frames(core, thread, most);
  }
  void send(const Port& port, std::span<const std::uint32_t> wavelets) override {
    owner(port).send(port, wavelets);
  }
  void listen(const Port& port) override { owner(port).listen(port); }
  std::vector<std::uint32_t> take(const Port& port, std::size_t count) override {
    return owner(port).take(port, count);
  }

  // These two send no message, so they need no threads.
  void call(std::string_view function, std::span<const std::uint32_t> arguments) override {
    for (const auto& part : parts) part->call(function, arguments);
  }
  void listen(std::uint32_t colour) override {
    for (const auto& part : parts) part->listen(colour);
  }

  std::string describe(std::uint32_t core, std::string_view topic) const override {
    if (topic != "waits") return owner(core).describe(core, topic);
    return on_all<std::string>({},
                               [&](Wafer& part, const EngineOptions&) { return part.describe(core, topic); });
  }
  Diagnostics check_end_of_run() const override {
    return on_all<Diagnostics>({},
                               [&](Wafer& part, const EngineOptions&) { return part.check_end_of_run(); });
  }
  LaunchResult launch(const Launch& launch, const EngineOptions& options) override {
    return on_all<LaunchResult>(
        options, [&](Wafer& part, const EngineOptions& own) { return part.launch(launch, own); });
  }
  RunResult run(const Goal& goal, const EngineOptions& options) override {
    return on_all<RunResult>(options,
                             [&](Wafer& part, const EngineOptions& own) { return part.run(goal, own); });
  }

  mutable ThreadPeers group;
  // By process.
  std::vector<std::unique_ptr<Wafer>> parts;

 private:
  Wafer& owner(std::uint32_t core) const { return *parts[owner_of(core)]; }
  Wafer& owner(const Port& port) const { return owner(port.y * width() + port.x); }

  // Returns the result of process 0, which alone gets all of the options.
  template <class Result>
  Result on_all(const EngineOptions& options, auto act) const {
    Result result;
    group.run([&](std::uint32_t process) {
      if (process == 0)
        result = act(*parts.front(), options);
      else
        act(*parts[process], {.jobs = options.jobs, .compiles_at_once = options.compiles_at_once});
    });
    return result;
  }
};

}  // namespace tilevm::wse::testing
