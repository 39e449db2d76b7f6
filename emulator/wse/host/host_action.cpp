#include "tilevm/emulator/wse/host/host_action.hpp"

namespace tilevm::wse {

std::span<const std::uint32_t> apply(const HostAction& action, ByteView data, Simulation& simulation) {
  using enum HostAction::Kind;
  Fabric& fabric = simulation.fabric();
  const Port& port = action.port;
  // An action that concerns all PEs has no port, so it must not look for one in this region.
  const auto pe = [&]() -> Pe& { return fabric.at(port.x, port.y); };
  const auto side = static_cast<std::size_t>(port.side);
  const auto link = [&]() -> HostLink& { return fabric.host_link(fabric.lane(pe(), port.colour)); };
  switch (action.kind) {
    case write: fabric.write(pe(), action.address, data); break;
    case call: {
      const HostCall& queued = fabric.calls[fabric.queued_calls++];
      fabric.for_each_pe([&](Pe& each) {
        if (each.code != nullptr && queued.entries[each.code->number] != end_of_task) simulation.wake(each);
      });
      break;
    }
    case connect: link(); break;
    case send:
      link().incoming[side].append(
          {reinterpret_cast<const std::uint32_t*>(data.data()), data.size() / sizeof(std::uint32_t)});
      pe().router.busy |= 1U << port.colour;
      simulation.wake(pe());
      break;
    case take: return link().outgoing[side].take(action.count);
    case listen_to_port:
      if ((link().listening & bit_of(port.side)) != 0) break;
      link().listening |= bit_of(port.side);
      simulation.wake(pe());
      break;
    case listen_to_colour:
      if ((fabric.streaming_colours >> port.colour & 1) != 0) break;
      fabric.streaming_colours |= 1U << port.colour;
      fabric.for_each_pe([&](Pe& each) {
        if ((each.router.busy >> port.colour & 1) != 0) simulation.wake(each);
      });
      break;
    case run:
    case run_until_quiet: break;
  }
  return {};
}

}  // namespace tilevm::wse
