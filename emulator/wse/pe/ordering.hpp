#pragma once

// For --check: which accesses of a PE's threads are known to have happened, and to whom. Knowledge passes
// from a thread to an *object* by a release, and on to another thread by an acquire.
//
// A plain stream (StreamState::is_plain) moves its elements unseen, perhaps in batches. Its accesses are
// entered later and together, whenever the order matters. A stream that could break a rule stops being plain,
// and is then followed element by element. All of this happens in the same ticks on every engine.

#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// The objects. Threads have the numbers below them.
namespace sync {
// A microthread releases the task that it signals.
constexpr unsigned task(unsigned id) { return thread_count + id; }
// Whatever arrives may be an answer, so it comes after everything that the PE has sent.
inline constexpr unsigned fabric = task(task_count);
// The host's next call comes after the operations that have ended.
inline constexpr unsigned host = fabric + 1;
// A colour's wavelets are taken in order, by whichever thread.
constexpr unsigned colour(unsigned number) { return host + 1 + number; }
// FIFOs may share an object, which can hide a race but never invent one.
constexpr unsigned fifo(std::uint16_t record) { return colour(colour_count) + record / 2 % 19; }
}  // namespace sync

// These two are for the thread whose turn it is, and only for a checked tick.
void acquire(Tick& tick, unsigned object);
void release(Tick& tick, unsigned object);

// Enters what the plain streams have done since the last call.
void catch_up(Tick& tick);
// The stream whose turn it is learns from its sources. After its turn it also releases to its destination.
void acquire_sources(Tick& tick);
void order_turn(Tick& tick);
// The stream whose turn it is has moved its last element.
void release_at_end(Tick& tick);

// Call before a stream joins the PE's others. Tells it what the main thread knows, and follows it element by
// element if it may race.
void order_start(Tick& tick, Stream& stream);

// Whether the main thread's access might race with one that has been made.
inline bool meets_open_access(const PeChecks& checks, Span bytes) {
  return std::ranges::any_of(checks.open_accesses, [&](const OpenAccess& open) {
    return !open.known_to[main_thread] && open.elements.span().overlaps(bytes);
  });
}

struct Race {
  OpenAccess earlier;
  int address = 0;
};

// Enters an access by the thread whose turn it is, and returns the earlier ones that it races with.
std::vector<Race> enter_access(Tick& tick, Elements elements, bool writes);

}  // namespace tilevm::wse
