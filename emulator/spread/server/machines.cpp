// The calls of calls.hpp that any machine answers, and the launch of a part.

#include "tilevm/emulator/spread/server/session.hpp"

namespace tilevm::spread {

void served::load_part(Session& session, const PackedImage& image, std::uint32_t first, std::uint32_t count) {
  session.machine = make_part(session.unpack(image), first, count);
  session.first_core = first;
}

Bytes served::read_cores(Session& session, std::uint32_t first, std::uint32_t count, Extent extent) {
  Bytes bytes(std::size_t{count} * extent.size);
  for (std::uint32_t index = 0; index < count; ++index)
    session.machine->read(first + index - session.first_core, extent.space, extent.address,
                          std::span(bytes).subspan(std::size_t{index} * extent.size, extent.size));
  return bytes;
}

void served::write_core(Session& session, std::uint32_t core, Space space, std::uint32_t address,
                        ByteView data) {
  session.machine->write(core - session.first_core, space, address, data);
}

void served::name_memory(Session& session, const std::string& name, Extent extent) {
  session.machine->name_memory(name, extent.space, extent.address, extent.size);
}

std::vector<std::string> served::describe_cores(Session& session, std::uint32_t first, std::uint32_t count,
                                                const std::string& topic) {
  std::vector<std::string> texts;
  for (std::uint32_t index = 0; index < count; ++index)
    texts.push_back(session.machine->describe(first + index - session.first_core, topic));
  return texts;
}

LaunchResult served::run_part(Session& session, const Launch& launch, const RunRequest& request) {
  MachinePart& part = session.machine_as<MachinePart>();
  ServedLaunch& served = session.launch.emplace(session.channel, request, part, session.first_core);
  LaunchResult result = part.run_cores(launch, served.options());
  served.send_remaining_events();
  if (result.fault_origin) result.fault_origin->core += session.first_core;
  return portable_result(std::move(result), part.chip());
}

LaunchEnd served::end_part(Session& session, const Statistics& whole) {
  LaunchResult result{whole};
  ServedLaunch& served = session.launch.value();
  session.machine_as<MachinePart>().end_launch(result, served.options());
  served.send_remaining_events();
  LaunchEnd end{std::move(result.warnings), served.profile()};
  session.launch.reset();
  return end;
}

}  // namespace tilevm::spread
