#include "tilevm/emulator/spread/host/wafer.hpp"

#include "tilevm/emulator/spread/host/part_launch.hpp"
#include "tilevm/emulator/wse/host/exports.hpp"

namespace tilevm::spread {
namespace {

class WaferProxy final : public Proxy<wse::Wafer> {
 public:
  explicit WaferProxy(std::shared_ptr<const Image> image)
      : image_(std::move(image)),
        layout_(wse::layout_of(*image_)),
        no_program_{.chip = image_->chip},
        programs_(std::size_t{layout_.width} * layout_.height, &no_program_) {
    for (const wse::PlacedProgram& placed : layout_.programs)
      placed.region.for_each([&](std::uint32_t x, std::uint32_t y) {
        programs_[y * layout_.width + x] = &image_->programs[placed.program];
      });

    const std::uint32_t regions = std::min(process_count(), layout_.height);
    for (std::uint32_t process = 0; process < regions; ++process)
      parts_.push_back({std::make_shared<Connection>(process)});
    const LoadedWafer loaded =
        call_regions<served::load_wafer>(pack_image(*image_), parts_.front().connection->number(), regions);
    cycle_ = loaded.cycle;
    for (const std::uint32_t owner : loaded.owners) parts_.at(owner).count += layout_.width;
    for (std::size_t index = 1; index < parts_.size(); ++index) parts_[index].first = parts_[index - 1].end();
  }

  std::uint32_t core_count() const override { return programs_.size(); }
  std::uint32_t width() const override { return layout_.width; }
  std::string core_name(std::uint32_t core) const override {
    return fmt::format("PE ({}, {})", checked(core) % width(), core / width());
  }
  std::string thread_name(std::uint32_t thread) const override { return wse::name_of_thread(thread); }
  const Program& program(std::uint32_t core) const override { return *programs_[checked(core)]; }
  const wse::Layout& layout() const override { return layout_; }
  Cycle cycle() const override { return cycle_; }
  std::uint32_t owner_of(std::uint32_t core) const override { return part_of(core).connection->process(); }

  // This reads an exported pointer through `read`, which fetches those of many PEs at once.
  std::optional<Placement> locate(std::uint32_t core, std::string_view name) const override {
    return wse::locate_on_pe(*this, core, name);
  }

  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override {
    check_access(core, space, address, out.size());
    read_core(core, space, address, out);
  }

  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override {
    check_access(core, space, address, data.size());
    write_core(core, space, address, data);
  }

  void call(std::string_view function, std::span<const std::uint32_t> arguments) override {
    call_regions<served::call_wafer>(std::string(function), std::vector(arguments.begin(), arguments.end()));
  }

  void listen(std::uint32_t colour) override { call_regions<served::listen_to_colour>(colour); }

  void send(const wse::Port& port, std::span<const std::uint32_t> wavelets) override {
    change([&] {
      connection_to(port).post<served::send_wavelets>(port, std::vector(wavelets.begin(), wavelets.end()));
    });
  }

  void listen(const wse::Port& port) override {
    change([&] { connection_to(port).post<served::listen_to_port>(port); });
  }

  std::vector<std::uint32_t> take(const wse::Port& port, std::size_t count) override {
    return change([&] { return connection_to(port).call<served::take_wavelets>(port, count); });
  }

  LaunchResult launch(const Launch& launch, const EngineOptions& options) override {
    return run_regions<served::launch_wafer>(launch, options, {}).result;
  }

  wse::RunResult run(const wse::Goal& goal, const EngineOptions& options) override {
    const auto& [unblocked, sent, received, count, duration, linger, interrupted] = goal;
    WaferRun run = run_regions<served::run_wafer>(
        WaferGoal{unblocked, sent, received, count, duration, linger, interrupted != nullptr}, options,
        interrupted);
    const WaferRun::Outcome& outcome = run.outcome;
    return {std::move(run.result), outcome.hops,       outcome.batched_cycles, outcome.memoised_ticks,
            outcome.interrupted,   outcome.deadlocked, outcome.stalled};
  }

  Diagnostics check_end_of_run() const override {
    Diagnostics findings = call_regions<served::check_end_of_run>();
    shorten_paths(findings);
    return findings;
  }

 private:
  // What a PE waits for may lie in any region.
  std::vector<std::string> fetch_descriptions(std::uint32_t first, std::uint32_t count,
                                              const std::string& topic) const override {
    if (topic != "waits") return Parts::fetch_descriptions(first, count, topic);
    return ask_regions<served::describe_waits>(
        {}, [&](const Part& part) { part.connection->start<served::describe_waits>(first, count); });
  }

  // Starts a call on every region with `start`, and returns process 0's result.
  template <auto served_call>
  typename Signature<decltype(served_call)>::Result ask_regions(const Connection::EventHandler& handle_events,
                                                                const PartAction& start) const {
    // A region whose session had failed would never join the call, and the others would wait for ever.
    for (const Part& part : parts_) part.connection->flush();
    for (const Part& part : parts_) part.connection->settle();

    using Result = typename Signature<decltype(served_call)>::Result;
    if constexpr (std::is_void_v<Result>) {
      call_all(parts_, start, [](const Part& part) { part.connection->finish<served_call>(); });
    } else {
      Result result;
      const Connection::EventHandler ignore_progress = [](Unpacker&) { return std::optional<bool>(); };
      call_all(parts_, start, [&](const Part& part) {
        if (&part == &parts_.front())
          result = part.connection->finish<served_call>(handle_events);
        else
          part.connection->finish<served_call>(ignore_progress);
      });
      return result;
    }
  }

  template <auto served_call>
  typename Signature<decltype(served_call)>::Result call_regions(const auto&... arguments) const {
    return change([&] {
      return ask_regions<served_call>(
          {}, [&](const Part& part) { part.connection->start<served_call>(arguments...); });
    });
  }

  template <auto served_call>
  WaferRun run_regions(const auto& what, const EngineOptions& options,
                       const std::function<bool()>& interrupted) {
    // Process 0's request rules the whole wafer.
    const RunRequest request = request_of(options, core_count());
    const RunRequest followers_request{{.jobs = options.jobs}};
    WaferRun run = change([&] {
      return ask_regions<served_call>(
          EventReplayer{options, chip(), interrupted, &cycle_}, [&](const Part& part) {
            part.connection->start<served_call>(what, &part == &parts_.front() ? request : followers_request);
          });
    });
    cycle_ = run.cycle;
    run.result = local_result(std::move(run.result), chip());
    if (run.profile) profiles_.add(*run.profile, 0, *this, *options.profile);
    return run;
  }

  // What is posted is not waited for, so it must be checked here.

  std::uint32_t checked(std::uint32_t core) const {
    if (core >= core_count()) fail({}, "there is no PE number {} among {}", core, core_count());
    return core;
  }

  void check_access(std::uint32_t core, Space space, std::uint32_t address, std::size_t size) const {
    if (space != wse::data_space) fail({}, "the host cannot reach a PE's code");
    check_host_access(chip(), space, address, size);
    checked(core);
  }

  Connection& connection_to(const wse::Port& port) const {
    wse::check_port(layout_, port);
    return *part_of(port.y * width() + port.x).connection;
  }

  std::shared_ptr<const Image> image_;
  wse::Layout layout_;
  // What `program` gives for a PE that only routes.
  Program no_program_;
  std::vector<const Program*> programs_;
  Cycle cycle_ = 0;
  profile::RecordMerger profiles_;
};

}  // namespace

std::unique_ptr<wse::Wafer> make_wafer_proxy(std::shared_ptr<const Image> image) {
  return std::make_unique<WaferProxy>(std::move(image));
}

}  // namespace tilevm::spread
