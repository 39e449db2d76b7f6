#include "tilevm/emulator/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "tilevm/support/platform/process.hpp"

namespace tilevm {
namespace {

// One call of parallel_for. A helper is a thread of the pool that has joined it.
struct ParallelLoop {
  std::uint32_t count = 0;
  const std::function<void(std::uint32_t)>* work = nullptr;
  unsigned helpers_wanted = 0;
  std::fenv_t float_mode{};
  std::atomic<std::uint64_t> next_index = 0;
  std::atomic<unsigned> helpers = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;

  void take_part() {
    try {
      for (std::uint64_t index = 0; (index = next_index++) < count;) (*work)(index);
    } catch (...) {
      next_index = count;
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }
};

// The wafer's loops follow one another within microseconds, which is less than it takes to wake a thread. So
// a thread polls for a moment before it sleeps.
void poll_briefly(const auto& is_ready) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!is_ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

// A fork has none of the pool's threads, and may find its mutex locked for ever.
bool is_fork_of_pool_owner = false;

class ThreadPool {
 public:
  ThreadPool() {
    pthread_atfork(nullptr, nullptr, [] { is_fork_of_pool_owner = true; });
  }

  void run(ParallelLoop& loop) {
    open(loop);
    loop.take_part();
    std::unique_lock lock(mutex_);
    close(loop);
    lock.unlock();
    const auto is_done = [&] { return loop.helpers == 0; };
    poll_briefly(is_done);
    lock.lock();
    helper_left_.wait(lock, is_done);
  }

 private:
  void open(ParallelLoop& loop) {
    const std::scoped_lock lock(mutex_);
    open_loops_.push_back(&loop);
    has_open_loops_ = true;
    helpers_in_demand_ += loop.helpers_wanted;
    try {
      for (; threads_ < std::min(helpers_in_demand_, most_threads_); ++threads_)
        std::thread(&ThreadPool::help, this).detach();
    } catch (const std::system_error&) {
      // The account may start no more threads, as on a cluster's login node.
      most_threads_ = threads_;
    }
    for (unsigned woken = 0; woken < loop.helpers_wanted; ++woken) loop_opened_.notify_one();
  }

  // Lets no more helpers join. The mutex must be held.
  void close(ParallelLoop& loop) {
    helpers_in_demand_ -= loop.helpers_wanted;
    loop.helpers_wanted = 0;
    std::erase(open_loops_, &loop);
    has_open_loops_ = !open_loops_.empty();
  }

  [[noreturn]] void help() {
    const auto has_work = [this] { return has_open_loops_.load(); };
    for (;;) {
      poll_briefly(has_work);
      std::unique_lock lock(mutex_);
      loop_opened_.wait(lock, has_work);
      ParallelLoop& loop = *open_loops_.front();
      ++loop.helpers;
      if (--loop.helpers_wanted == 0) close(loop);
      lock.unlock();

      std::fesetenv(&loop.float_mode);
      loop.take_part();

      lock.lock();
      close(loop);
      --helpers_in_demand_;
      if (--loop.helpers == 0) helper_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable loop_opened_;
  std::condition_variable helper_left_;
  std::vector<ParallelLoop*> open_loops_;
  std::atomic<bool> has_open_loops_ = false;
  // Those at work, and those that the open loops still want.
  unsigned helpers_in_demand_ = 0;
  unsigned threads_ = 0;
  unsigned most_threads_ = usable_processors() - 1;
};

}  // namespace

void parallel_for(std::uint32_t count, unsigned most_threads,
                  const std::function<void(std::uint32_t)>& work) {
  const unsigned threads = std::min({count, usable_processors(), most_threads == 0 ? count : most_threads});
  if (threads <= 1 || is_fork_of_pool_owner) {
    for (std::uint32_t index = 0; index < count; ++index) work(index);
    return;
  }
  // Never destroyed, since its threads last until the process ends.
  static ThreadPool& pool = *new ThreadPool;
  ParallelLoop loop{.count = count, .work = &work, .helpers_wanted = threads - 1};
  std::fegetenv(&loop.float_mode);
  pool.run(loop);
  if (loop.failure) std::rethrow_exception(loop.failure);
}

}  // namespace tilevm
