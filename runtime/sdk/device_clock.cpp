#include "tilevm/runtime/sdk/device_clock.hpp"

#include <pthread.h>
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <mutex>

#include "tilevm/support/platform/host_clock.hpp"

namespace tilevm::device_clock {
namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
// A thread's own CPU time stays real. The process's follows the wall clock, as the SDK polls while it waits.
constexpr auto modelled_clocks = [] {
  std::array<clockid_t, std::size(wall_clocks) + 1> clocks{CLOCK_PROCESS_CPUTIME_ID};
  std::ranges::copy(wall_clocks, clocks.begin() + 1);
  return clocks;
}();

std::int64_t real_nanoseconds(clockid_t clock) {
  timespec time{};
  read_host_clock(clock, &time);
  return time.tv_sec * nanoseconds_per_second + time.tv_nsec;
}

// The host may ask the time before any constructor has run, and libc++'s recursive_mutex needs one.
struct RecursiveMutex {
  pthread_mutex_t handle = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  void lock() { pthread_mutex_lock(&handle); }
  void unlock() { pthread_mutex_unlock(&handle); }
};

struct State {
  std::atomic<bool> enabled = false;
  // What each of the modelled clocks showed at `enable`.
  std::int64_t origins[std::size(modelled_clocks)] = {};
  // A signal handler may ask the time of a thread that is doing so.
  RecursiveMutex mutex;
  unsigned waiting_threads = 0;
  // Nanoseconds since `enable`, as of the real time `marked_at`.
  std::int64_t mark = 0;
  std::int64_t marked_at = 0;

  std::int64_t update() {
    const std::lock_guard lock(mutex);
    const std::int64_t real = real_nanoseconds(CLOCK_MONOTONIC);
    if (waiting_threads == 0) mark += real - marked_at;
    marked_at = real;
    return mark;
  }
};

constinit State state;

int read(clockid_t clock, timespec* time) {
  const auto* const modelled = std::ranges::find(modelled_clocks, clock);
  if (!is_enabled() || modelled == std::end(modelled_clocks)) return read_host_clock(clock, time);
  const std::int64_t shown = state.origins[modelled - modelled_clocks.begin()] + state.update();
  *time = {shown / nanoseconds_per_second, shown % nanoseconds_per_second};
  return 0;
}

std::int64_t microseconds(clockid_t clock) {
  timespec time{};
  read(clock, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

}  // namespace

void enable() {
  std::ranges::transform(modelled_clocks, state.origins, real_nanoseconds);
  state.marked_at = real_nanoseconds(CLOCK_MONOTONIC);
  state.enabled = true;
}

bool is_enabled() { return state.enabled; }

double now() { return is_enabled() ? static_cast<double>(state.update()) / nanoseconds_per_second : 0; }

void pause() {
  const std::lock_guard lock(state.mutex);
  state.update();
  ++state.waiting_threads;
}

void resume_at(double time) {
  const std::lock_guard lock(state.mutex);
  state.mark = std::max<std::int64_t>(state.update(), std::llround(time * nanoseconds_per_second));
  --state.waiting_threads;
}

}  // namespace tilevm::device_clock

namespace device_clock = tilevm::device_clock;

int clock_gettime(clockid_t clock, timespec* time) noexcept { return device_clock::read(clock, time); }

// glibc 2.31 changed the type of `zone`, so this definition has another name in C++.
extern "C" int device_time_of_day(timeval* time, struct timezone* zone) noexcept asm("gettimeofday");

int device_time_of_day(timeval* time, struct timezone* zone) noexcept {
  const std::int64_t shown = device_clock::microseconds(CLOCK_REALTIME);
  *time = {shown / 1'000'000, shown % 1'000'000};
  if (zone != nullptr) *zone = {};
  return 0;
}

clock_t clock() noexcept {
  static_assert(CLOCKS_PER_SEC == 1'000'000);
  return device_clock::microseconds(CLOCK_PROCESS_CPUTIME_ID);
}
