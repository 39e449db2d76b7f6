#include "tilevm/emulator/spread/host/part_launch.hpp"

#include "tilevm/emulator/parallel.hpp"

namespace tilevm::spread {

std::optional<bool> EventReplayer::operator()(Unpacker& events) const {
  ReceivedStep step;
  std::uint32_t core = 0;
  Cycle at = 0;
  while (!events.at_end()) {
    switch (events.next<Event>()) {
      case Event::progress:
        events.get(core, at);
        if (options.progress) options.progress(core, at);
        break;
      case Event::print:
        events.get(cycle != nullptr ? *cycle : at);
        options.print(text_of(events.next<ByteView>()));
        break;
      case Event::finding: options.findings->add(events.next<check::Finding>()); break;
      case Event::end_core: options.findings->end_core(events.next<std::uint32_t>()); break;
      case Event::step: options.observer->instruction(step.get(events, chip)); break;
      case Event::wants_more: events.get(core, at); return options.observer->wants_more(core, at);
      case Event::is_interrupted: return interrupted && interrupted();
      case Event::is_ready: return true;
    }
  }
  return std::nullopt;
}

LaunchResult launch_parts(const Machine& machine, std::span<const Part> parts, const Launch& launch,
                          const EngineOptions& options, profile::RecordMerger& profiles) {
  const RunRequest request = request_of(options, machine.core_count());
  const Connection::EventHandler replay = EventReplayer{options, machine.chip()};
  LaunchResult whole;
  // Ranks that share a process would each use `jobs` threads if they ran at once.
  const bool takes_turns = options.jobs != 0;
  call_all(
      parts, [&](const Part& part) { part.connection->start<served::run_part>(launch, request); },
      [&](const Part& part) {
        merge(whole, local_result(part.connection->finish<served::run_part>(replay), machine.chip()));
      },
      takes_turns);

  call_all(
      parts, [&](const Part& part) { part.connection->start<served::end_part>(whole.statistics); },
      [&](const Part& part) {
        LaunchEnd end = part.connection->finish<served::end_part>(replay);
        shorten_paths(end.warnings);
        whole.warnings.insert(whole.warnings.end(), end.warnings.begin(), end.warnings.end());
        if (end.profile) profiles.add(*end.profile, part.first, machine, *options.profile);
      });
  return whole;
}

}  // namespace tilevm::spread
