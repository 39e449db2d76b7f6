#pragma once

// How a wafer's rows are shared among processes, and how those come to agree. Each process has a band of
// rows, its region, and the bands lie in the order of the processes from north to south. If there are more
// processes than rows, the last ones have none.
//
// A wafer in one process is a single region. Agreeing then costs nothing, so the rest of the emulator need
// not treat it apart.

#include "tilevm/emulator/peers.hpp"
#include "tilevm/support/packing.hpp"

namespace tilevm::wse {

struct Rows {
  std::uint32_t count() const { return end - first; }
  bool contains(std::uint32_t y) const { return y - first < count(); }

  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

class Regions {
 public:
  // The process that has the host.
  static constexpr std::uint32_t host = 0;

  // `peers` may be null.
  Regions(Peers* peers, std::uint32_t height);

  bool is_spread() const { return count_ > 1; }
  std::uint32_t count() const { return count_; }
  bool has_host() const { return number_ == host; }

  Rows rows_of(std::uint32_t process) const;
  Rows own_rows() const { return own_rows_; }
  std::uint32_t owner_of_row(std::uint32_t y) const;

  void send(std::uint32_t process, Bytes message) const { peers_->send(process, std::move(message)); }
  Bytes receive(std::uint32_t process) const { return peers_->receive(process); }
  // For a message of just one value.
  template <class Value>
  Value receive(std::uint32_t process) const {
    return unpack<Value>(receive(process));
  }

  // The rest is collective: every process must make the same call.

  // Joins all processes' values, in their order, with `join(so_far, next)`.
  template <class Value>
  Value combine(const Value& own, auto join) const {
    if (!is_spread()) return own;
    const std::vector<Bytes> all = peers_->all_gather(pack(own));
    auto whole = unpack<Value>(all.front());
    for (const Bytes& next : std::span(all).subspan(1)) join(whole, unpack<Value>(next));
    return whole;
  }

  bool any(bool own) const {
    return combine(own, [](bool& whole, bool next) { whole = whole || next; });
  }
  bool all(bool own) const { return !any(!own); }
  std::uint64_t least(std::uint64_t own) const {
    return combine(own, [](std::uint64_t& whole, std::uint64_t next) { whole = std::min(whole, next); });
  }
  template <class Value>
  Value value_at_host(const Value& own) const {
    return combine(own, [](Value&, const Value&) {});
  }

  // Each process without the host calls `write(Packer&)`. The host's then calls `read(Unpacker&)`
  // for each of those messages, in the order of the processes.
  void collect_at_host(auto write, auto read) const {
    if (!has_host()) {
      Packer message;
      write(message);
      return send(host, message.take());
    }
    for (std::uint32_t process = 1; process < count_; ++process) {
      const Bytes bytes = receive(process);
      Unpacker message(bytes);
      read(message);
    }
  }

 private:
  Peers* peers_;
  std::uint32_t number_;
  std::uint32_t count_;
  std::uint32_t height_;
  // How many processes have rows.
  std::uint32_t bands_;
  Rows own_rows_;
};

}  // namespace tilevm::wse
