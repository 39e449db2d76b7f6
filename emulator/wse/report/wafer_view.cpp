#include "tilevm/emulator/wse/report/wafer_view.hpp"

#include "tilevm/emulator/wse/report/pe_copy.hpp"

namespace tilevm::wse {
namespace {

// A copy takes a few kilobytes.
constexpr std::size_t most_copies = 8192;

bool has_leftovers(const Pe& pe) {
  const auto has_lost = [](const Lane* lane) { return lane != nullptr && lane->lost != 0; };
  return !pe.streams.empty() || (pe.router.busy | pe.router.delivered) != 0 || pe.tasks.in_host_call ||
         (pe.tasks.activated & pe.tasks.blocked) != 0 || std::ranges::any_of(pe.router.lanes, has_lost);
}

}  // namespace

void WaferView::inspect(const Fabric& fabric, const std::function<void(WaferView&)>& look) {
  WaferView view(fabric);
  if (!fabric.regions.has_host()) return view.serve();
  look(view);
  for (std::uint32_t process = 1; process < fabric.regions.count(); ++process)
    fabric.regions.send(process, pack(Request{}));
}

void WaferView::serve() const {
  while (true) {
    const auto request = fabric_.regions.receive<Request>(Regions::host);
    if (request.kind == Request::Kind::end) return;
    Packer message;
    answer(request, message);
    fabric_.regions.send(Regions::host, message.take());
  }
}

void WaferView::answer(const Request& request, Packer& message) const {
  const Port& port = request.port;
  if (request.kind == Request::Kind::pe) return put_pe(message, fabric_.at(port.x, port.y));
  if (request.kind != Request::Kind::row) return message.put(backlog(request));
  for (const Pe& own : std::span(&fabric_.at(0, port.y), fabric_.layout.width))
    if (has_leftovers(own)) put_pe(message, own);
}

Bytes WaferView::ask(const Request& request) const {
  const std::uint32_t owner = fabric_.regions.owner_of_row(request.port.y);
  fabric_.regions.send(owner, pack(request));
  return fabric_.regions.receive(owner);
}

const Pe& WaferView::pe(std::uint32_t core) {
  if (fabric_.owns(core)) return fabric_.core(core);
  const Pe*& copy = copies_[core];
  if (copy == nullptr) {
    const Bytes answer = ask({Request::Kind::pe, {core % fabric_.layout.width, core / fabric_.layout.width}});
    Unpacker message(answer);
    copy = &get_pe(message, fabric_, arena_);
  }
  return *copy;
}

const Pe& WaferView::neighbour(const Pe& own, unsigned side) {
  return pe(fabric_.neighbour_of(fabric_.core_of(own), side));
}

void WaferView::forget_copies() {
  if (copies_.size() < most_copies) return;
  copies_.clear();
  arena_ = {};
}

// The host's region is the first.
void WaferView::for_each_pe(const std::function<void(const Pe&)>& visit) {
  const auto visit_and_forget = [&](const Pe& each) {
    visit(each);
    forget_copies();
  };
  fabric_.for_each_pe(visit_and_forget);
  for (std::uint32_t y = fabric_.regions.own_rows().end; y < fabric_.layout.height; ++y) {
    Arena row;
    const Bytes answer = ask({Request::Kind::row, {.y = y}});
    for (Unpacker message(answer); !message.at_end();) visit_and_forget(get_pe(message, fabric_, row));
  }
}

std::size_t WaferView::backlog(const Request& request) const {
  const Port& port = request.port;
  if (!fabric_.regions.own_rows().contains(port.y)) return unpack<std::size_t>(ask(request));
  const HostLink& link = *fabric_.at(port.x, port.y).router.lanes[port.colour]->host;
  const auto& backlogs = request.kind == Request::Kind::unsent ? link.incoming : link.outgoing;
  return backlogs[static_cast<std::size_t>(port.side)].size();
}

}  // namespace tilevm::wse
