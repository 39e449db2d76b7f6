#pragma once

// The host threads that run cores side by side. One pool serves the whole process, so ranks and devices that
// launch at once share the processors.

#include <cstdint>
#include <functional>

namespace tilevm {

// Calls `work` for 0 to count - 1 on the caller's thread and on idle threads of the pool, each in the
// caller's floating-point mode. At most `most_threads` take part, where 0 stands for one on each processor.
// If a call throws, the calls that have not begun are dropped, and the exception reaches the caller.
void parallel_for(std::uint32_t count, unsigned most_threads, const std::function<void(std::uint32_t)>& work);

}  // namespace tilevm
