#include "tilevm/emulator/thread_pool.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <future>
#include <thread>

#include "tilevm/support/platform/process.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {
namespace {

bool visits_each_index_once(std::uint32_t count, unsigned most_threads) {
  std::vector<std::atomic<int>> visits(count);
  parallel_for(count, most_threads, [&](std::uint32_t index) { ++visits[index]; });
  return std::ranges::all_of(visits, [](const std::atomic<int>& times) { return times == 1; });
}

// Makes two calls that wait for each other, so that they must be on different threads.
void on_two_threads(const std::function<void()>& work) {
  std::atomic<int> arrived = 0;
  parallel_for(2, 0, [&](std::uint32_t) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
    work();
  });
}

}  // namespace

TEST_CASE("loops that several threads start at once each visit every index once") {
  std::vector<std::future<bool>> callers;
  for (const unsigned most_threads : {0, 0, 1, 2, 3})
    callers.push_back(std::async(std::launch::async, [=] {
      for (std::uint32_t count = 0; count < 500; ++count)
        if (!visits_each_index_once(count, most_threads)) return false;
      return true;
    }));
  for (std::future<bool>& caller : callers) CHECK(caller.get());
}

TEST_CASE("the pool's threads take each caller's rounding mode" * doctest::skip(usable_processors() < 2)) {
  for (const int mode : {FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::atomic<int> matching = 0;
    std::fesetround(mode);
    on_two_threads([&] { matching += std::fegetround() == mode ? 1 : 0; });
    CHECK(matching == 2);
  }
}

TEST_CASE("an exception on the pool's thread reaches the caller" * doctest::skip(usable_processors() < 2)) {
  const std::thread::id caller = std::this_thread::get_id();
  const auto fail_elsewhere = [&] {
    if (std::this_thread::get_id() != caller) throw std::runtime_error("from the pool");
  };
  CHECK_THROWS_WITH(on_two_threads(fail_elsewhere), "from the pool");
  CHECK(visits_each_index_once(100, 0));
}

TEST_CASE("a fork finishes its loops without the pool's threads") {
  REQUIRE(visits_each_index_once(100, 0));
  const pid_t child = fork();
  if (child == 0) _exit(visits_each_index_once(100, 0) ? 0 : 1);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}

}  // namespace tilevm::test
