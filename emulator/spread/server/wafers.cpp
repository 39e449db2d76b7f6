// The calls of calls.hpp that concern a wafer's region.

#include "tilevm/emulator/spread/server/session.hpp"

namespace tilevm::spread {
namespace {

wse::Wafer& wafer_of(const Session& session) { return session.machine_as<wse::Wafer>(); }

// Does work that all regions do together. If it fails here, the others must not wait for this one.
auto collectively(Session& session, const auto& work) {
  session.peers->begin_call();
  try {
    return work();
  } catch (const std::exception&) {
    session.peers->leave_call();
    throw;
  }
}

// `run` gives a wse::RunResult.
WaferRun serve_run(Session& session, const RunRequest& request, const auto& run) {
  return collectively(session, [&] {
    wse::Wafer& wafer = wafer_of(session);
    ServedLaunch served(session.channel, request, wafer, 0);
    wse::RunResult result = run(wafer, served);
    served.send_remaining_events();
    const WaferRun::Outcome outcome{result.hops,        result.batched_cycles, result.memoised_ticks,
                                    result.interrupted, result.deadlocked,     result.stalled};
    return WaferRun{portable_result(std::move(static_cast<LaunchResult&>(result)), wafer.chip()), outcome,
                    wafer.cycle(), served.profile()};
  });
}

}  // namespace

LoadedWafer served::load_wafer(Session& session, const PackedImage& image, std::uint64_t group,
                               std::uint32_t regions) {
  session.peers = session.channel.join(group, regions);
  return collectively(session, [&] {
    session.machine =
        wse::make_wafer(session.unpack(image), {.peers = regions > 1 ? session.peers.get() : nullptr});
    const wse::Wafer& wafer = wafer_of(session);
    LoadedWafer loaded{.cycle = wafer.cycle()};
    for (std::uint32_t core = 0; core < wafer.core_count(); core += wafer.width())
      loaded.owners.push_back(wafer.owner_of(core));
    return loaded;
  });
}

WaferRun served::launch_wafer(Session& session, const Launch& launch, const RunRequest& request) {
  return serve_run(session, request, [&](wse::Wafer& wafer, ServedLaunch& served) {
    return wse::RunResult{wafer.launch(launch, served.options())};
  });
}

WaferRun served::run_wafer(Session& session, const WaferGoal& goal, const RunRequest& request) {
  return serve_run(session, request, [&](wse::Wafer& wafer, ServedLaunch& served) {
    wse::Goal own{goal.unblocked, goal.sent, goal.received, goal.count, goal.duration, goal.linger};
    if (goal.may_be_interrupted && session.peers->number() == 0)
      own.interrupted = [&] { return served.is_interrupted(); };
    return wafer.run(own, served.options());
  });
}

void served::call_wafer(Session& session, const std::string& function,
                        const std::vector<std::uint32_t>& arguments) {
  collectively(session, [&] { wafer_of(session).call(function, arguments); });
}

void served::listen_to_colour(Session& session, std::uint32_t colour) {
  collectively(session, [&] { wafer_of(session).listen(colour); });
}

Diagnostics served::check_end_of_run(Session& session) {
  return collectively(session, [&] { return wafer_of(session).check_end_of_run(); });
}

std::vector<std::string> served::describe_waits(Session& session, std::uint32_t first, std::uint32_t count) {
  return collectively(session, [&] { return describe_cores(session, first, count, "waits"); });
}

void served::send_wavelets(Session& session, wse::Port port, const std::vector<std::uint32_t>& wavelets) {
  wafer_of(session).send(port, wavelets);
}

void served::listen_to_port(Session& session, wse::Port port) { wafer_of(session).listen(port); }

std::vector<std::uint32_t> served::take_wavelets(Session& session, wse::Port port, std::size_t count) {
  return wafer_of(session).take(port, count);
}

}  // namespace tilevm::spread
