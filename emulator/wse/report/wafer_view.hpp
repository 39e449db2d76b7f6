#pragma once

// Lets a report read every PE of a wafer that stands still. If the wafer is spread, the host's process makes
// the report, and asks the others for copies of their PEs as it comes to them. It keeps only a few at a time,
// so a report knows a PE by its core's number, and not by its address.

#include <unordered_map>

#include "tilevm/emulator/wse/state/fabric.hpp"
#include "tilevm/emulator/wse/wafer.hpp"

namespace tilevm::wse {

class WaferView {
 public:
  // Collective. The host's process calls `look`, and the others answer its requests meanwhile.
  static void inspect(const Fabric& fabric, const std::function<void(WaferView&)>& look);

  const Fabric& fabric() const { return fabric_; }

  // These references last until the next `forget_copies`.
  const Pe& pe(std::uint32_t core);
  const Pe& neighbour(const Pe& own, unsigned side);
  // Frees the copies if there are many.
  void forget_copies();

  // Visits the PEs in the order of their cores, but may skip those with nothing left over: no stream,
  // wavelet, blocked task or call. It calls `forget_copies` between visits.
  void for_each_pe(const std::function<void(const Pe&)>& visit);

  // How many wavelets the host has yet to send at a port, and how many it has received there.
  std::size_t unsent_at(const Port& port) { return backlog({Request::Kind::unsent, port}); }
  std::size_t received_at(const Port& port) { return backlog({Request::Kind::received, port}); }

 private:
  struct Request {
    enum class Kind : std::uint8_t { end, pe, row, unsent, received };

    Kind kind = Kind::end;
    // The PE or the row that is meant.
    Port port;
  };

  explicit WaferView(const Fabric& fabric) : fabric_(fabric) {}

  Bytes ask(const Request& request) const;
  void answer(const Request& request, Packer& message) const;
  void serve() const;
  std::size_t backlog(const Request& request) const;

  const Fabric& fabric_;
  Arena arena_;
  // By core.
  std::unordered_map<std::uint32_t, const Pe*> copies_;
};

}  // namespace tilevm::wse
