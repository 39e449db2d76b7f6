#include "tilevm/emulator/wse/report/wait_finder.hpp"

#include <map>

#include "tilevm/emulator/wse/report/route_tracer.hpp"

namespace tilevm::wse {
namespace {

constexpr std::size_t most_waits_traced = 4096;

class WaitFinder {
 public:
  WaitFinder(WaferView& view, const Goal& goal)
      : view_(view), fabric_(view.fabric()), goal_(goal), tracer_(view) {}

  Waits find_waits() {
    view_.for_each_pe([&](const Pe& pe) {
      for (const auto& stream : pe.streams) examine_stream(pe, *stream);
    });
    examine_ports();
    view_.for_each_pe([&](const Pe& pe) {
      examine_stuck_wavelets(pe);
      examine_tasks(pe);
      examine_lost_wavelets(pe);
    });
    find_roots();
    // A wrong route is a mistake for certain. Otherwise the root with the most waits behind it is the
    // likeliest.
    std::ranges::stable_sort(waits_, std::greater<>(), [](const Wait& wait) {
      return std::tuple(wait.cause.blame == Blame::route, wait.weight, wait.cause.blame);
    });
    return {std::move(waits_), untraced_};
  }

  std::vector<Wait> find_waits_of(const Pe& pe) {
    for (const Stream* stream : pe.streams) examine_stream(pe, *stream);
    examine_tasks(pe);
    return std::move(waits_);
  }

  std::vector<Wait> find_stuck_wavelets() {
    view_.for_each_pe([&](const Pe& pe) { examine_stuck_wavelets(pe); });
    return std::move(waits_);
  }

 private:
  // Adds a wait, which `describe` fills in, unless enough have been traced.
  void add(std::uint32_t core, std::optional<std::uint16_t> address, auto describe) {
    if (traced_ == most_waits_traced) {
      ++untraced_;
      return;
    }
    ++traced_;
    Wait& wait = waits_.emplace_back(Wait{core, address});
    describe(wait);
    // Wavelets that queue behind others lead to the same obstacle, which is reported once.
    if (!wait.cause.text.empty())
      reported_.insert(wait.cause.text);
    else if (!reported_.insert(wait.text).second)
      waits_.pop_back();
  }

  // The first wait of a PE that is waiting, which is traced now if the limit has kept it from that so far.
  std::size_t wait_of(const Pe& pe) {
    const auto [entry, is_new] = first_waits_.try_emplace(fabric_.core_of(pe), waits_.size());
    if (is_new) {
      const Stream& stream = **std::ranges::find_if(pe.streams, should_end);
      describe_wait(waits_.emplace_back(Wait{fabric_.core_of(pe), stream.address}), pe, stream);
      --untraced_;
    }
    return entry->second;
  }

  // Stands for a PE that others wait for, and that is not waiting itself.
  std::size_t idle_entry_of(const Pe& pe) {
    const auto [entry, is_new] = first_waits_.try_emplace(fabric_.core_of(pe), waits_.size());
    if (!is_new) return entry->second;
    Wait& wait =
        waits_.emplace_back(Wait{fabric_.core_of(pe), {}, name_of(pe) + " has no program", {Blame::idle_pe}});
    if (pe.code == nullptr) return entry->second;
    wait.text = name_of(pe) + " has nothing left to run";
    if (pe.tasks.calls_taken != 0)
      wait.address = fabric_.calls[pe.tasks.calls_taken - 1].entries[pe.code->number];
    else if (pe.pc == end_of_task)
      wait.address = pe.task_entry;
    return entry->second;
  }

  // Follows each wait from PE to PE, until one waits for no other or they wait in a circle.
  void find_roots() {
    std::map<std::size_t, std::size_t> roots;
    for (std::size_t first = 0, count = waits_.size(); first < count; ++first) {
      if (!waits_[first].cause.awaited) continue;
      std::set<std::size_t> chain;
      std::size_t at = first;
      while (!roots.contains(at) && waits_[at].cause.awaited && chain.insert(at).second) {
        view_.forget_copies();
        const Pe& awaited = view_.pe(*waits_[at].cause.awaited);
        at = is_waiting(awaited) ? wait_of(awaited) : idle_entry_of(awaited);
      }
      const std::size_t root = roots.try_emplace(at, at).first->second;
      for (const std::size_t link : chain) roots[link] = root;
    }
    for (const auto& [link, root] : roots) ++waits_[root].weight;
  }

  static std::string channel(const Cursor& cursor, std::string_view direction) {
    const unsigned queue = cursor.descriptor.queue();
    return fmt::format("colour {}{}", cursor.colour,
                       queue == unstated ? "" : fmt::format(" ({} queue {})", direction, queue));
  }

  void examine_stream(const Pe& pe, const Stream& stream) {
    add(fabric_.core_of(pe), stream.address, [&](Wait& wait) {
      describe_wait(wait, pe, stream);
      if (should_end(&stream)) first_waits_.try_emplace(fabric_.core_of(pe), waits_.size() - 1);
    });
  }

  void describe_wait(Wait& wait, const Pe& pe, const Stream& stream) {
    const std::string who = fmt::format("{}, {},", name_of(pe), name_of_thread(stream.thread));
    const Cursor* starved = nullptr;
    for (const Cursor* source : {&stream.second, &stream.first})
      if (source->kind == Cursor::Kind::fabric && source->pipe->empty()) starved = source;
    const Cursor& dest = stream.dest;
    if (pe.is_blocked(stream)) {
      wait.text = fmt::format("{} is blocked after {}", who, progress_of(stream));
      wait.cause.blame = Blame::idle_pe;
    } else if (starved != nullptr) {
      wait.text =
          fmt::format("{} waits for {}: {} have come", who, channel(*starved, "input"), progress_of(stream));
      wait.cause = tracer_.why_missing(pe, starved->colour, ramp);
    } else if (dest.kind == Cursor::Kind::fabric && dest.pipe->full()) {
      wait.text = fmt::format("{} waits to send on {}: {} have gone", who, channel(dest, "output"),
                              progress_of(stream));
      wait.cause = tracer_.why_stuck(&pe, dest.colour, ramp);
    } else {
      const bool reads = stream.first.kind == Cursor::Kind::fifo || stream.second.kind == Cursor::Kind::fifo;
      wait.text = fmt::format("{} waits at {} FIFO after {}", who, reads ? "an empty" : "a full",
                              progress_of(stream));
    }
    if (stream.length == endless) wait.cause.blame = Blame::other_wait;
    if (!should_end(&stream)) wait.cause.awaited.reset();
  }

  void examine_ports() {
    for (const Port& port : goal_.received) {
      const auto side = static_cast<unsigned>(port.side);
      const std::size_t count = view_.received_at(port);
      if (count >= goal_.count) continue;
      add(port.y * fabric_.layout.width + port.x, {}, [&](Wait& wait) {
        view_.forget_copies();
        const Pe& pe = view_.pe(wait.core);
        wait.text = fmt::format("the host waits for colour {} from {}: {} of {} wavelets have come",
                                port.colour, name_of(pe), count, goal_.count);
        wait.cause = side == ramp ? tracer_.why_not_sending(pe, port.colour)
                                  : tracer_.why_missing(pe, port.colour, side);
      });
    }
    for (const Port& port : goal_.sent) {
      const auto side = static_cast<unsigned>(port.side);
      const std::size_t count = view_.unsent_at(port);
      if (count == 0) continue;
      add(port.y * fabric_.layout.width + port.x, {}, [&](Wait& wait) {
        view_.forget_copies();
        const Pe& pe = view_.pe(wait.core);
        wait.text = fmt::format("the host has {} of colour {} left to send to {}", wavelets(count),
                                port.colour, name_of(pe));
        wait.cause =
            side == ramp ? tracer_.why_unread(pe, port.colour) : tracer_.why_stuck(&pe, port.colour, side);
      });
    }
  }

  // Adds the wavelets that no wait has led to.
  void examine_stuck_wavelets(const Pe& pe) {
    const auto report = [&](unsigned colour, unsigned side, auto find_cause) {
      if (!tracer_.has_explained(pe, colour, side))
        add(fabric_.core_of(pe), {}, [&](Wait& wait) {
          const Cause cause = find_cause();
          wait.text = cause.text;
          wait.cause.blame = std::min(cause.blame, Blame::leftover);
        });
    };
    each_bit(pe.router.busy, [&](unsigned colour) {
      each_bit(pe.router.lanes[colour]->waiting, [&](unsigned side) {
        report(colour, side, [&] { return tracer_.why_stuck(&pe, colour, side); });
      });
    });
    each_bit(pe.router.delivered, [&](unsigned colour) {
      report(colour, RouteTracer::delivery, [&] { return tracer_.why_unread(pe, colour); });
    });
  }

  // Adds the wavelets that have left the rectangle. Programs that work lose some too, so these rank after the
  // waits.
  void examine_lost_wavelets(const Pe& pe) {
    for (unsigned colour = 0; colour < colour_count && fabric_.outward_sides(pe) != 0; ++colour) {
      const Lane* lane = pe.router.lanes[colour];
      if (lane == nullptr || lane->lost == 0) continue;
      add(fabric_.core_of(pe), {}, [&](Wait& wait) {
        wait.text = fmt::format("{} has sent {} of colour {} off the edge of the rectangle ({})", name_of(pe),
                                wavelets(lane->lost), colour, route_of(*lane));
      });
    }
  }

  void examine_tasks(const Pe& pe) {
    if (is_waiting(pe)) return;
    const Tasks& tasks = pe.tasks;
    each_bit(tasks.activated & tasks.blocked & tasks.bound, [&](unsigned id) {
      add(fabric_.core_of(pe), tasks.entries[id], [&](Wait& wait) {
        wait.text = fmt::format("task {} (id {}) of {} is activated but blocked",
                                entry_name(pe, tasks.entries[id]), id, name_of(pe));
        wait.cause.blame = Blame::missing_input;
      });
    });
    if (!goal_.unblocked || !tasks.in_host_call) return;
    const HostCall& call = fabric_.calls[tasks.calls_taken - 1];
    add(fabric_.core_of(pe), call.entries[pe.code->number], [&](Wait& wait) {
      wait.text = fmt::format(
          "{} has nothing left to run, and has not called unblock_cmd_stream() since the host called {}",
          name_of(pe), call.name);
      wait.cause.blame = Blame::leftover;
    });
  }

  WaferView& view_;
  const Fabric& fabric_;
  const Goal& goal_;
  RouteTracer tracer_;
  std::vector<Wait> waits_;
  // The index in `waits_` of each core's first wait. Sorting `waits_` makes these stale.
  std::map<std::uint32_t, std::size_t> first_waits_;
  std::size_t traced_ = 0;
  std::size_t untraced_ = 0;
  std::set<std::string> reported_;
};

}  // namespace

Waits find_waits(WaferView& view, const Goal& goal) { return WaitFinder(view, goal).find_waits(); }

std::vector<Wait> find_waits_of(WaferView& view, std::uint32_t core) {
  const Goal unblocked{.unblocked = true};
  return WaitFinder(view, unblocked).find_waits_of(view.pe(core));
}

std::vector<Wait> find_stuck_wavelets(WaferView& view) {
  const Goal none;
  return WaitFinder(view, none).find_stuck_wavelets();
}

}  // namespace tilevm::wse
