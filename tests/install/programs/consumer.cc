// A user's program, whose libstdc++ may be another than libtilevm's.

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <tilevm/tilevm.hpp>

// Blocks from this heap begin past malloc's, so freeing one in the wrong heap aborts.
void* operator new(std::size_t bytes) { return static_cast<char*>(std::malloc(bytes + 16)) + 16; }
void operator delete(void* block) noexcept { std::free(block ? static_cast<char*>(block) - 16 : nullptr); }
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

struct Enough {};

int main() {
  const tilevm::Kernel kernel({"answer.c"});
  tilevm::Device device(kernel);
  const tilevm::Cost cost = device.launch();
  int caught = 0;
  try {
    device.symbol("question");
  } catch (const std::runtime_error& error) {
    caught += dynamic_cast<const tilevm::UsageError*>(&error) != nullptr;
  }
  try {
    tilevm::Device observed(kernel);
    observed.observe([](const tilevm::Executed&) { throw Enough(); });
    observed.launch();
  } catch (const Enough&) {
    ++caught;
  }
  std::printf("%zu thread, %d caught, %d in flight\n", cost.threads.size(), caught,
              std::uncaught_exceptions());
  std::printf("%d\n", device.read<std::int32_t>("answer").at(0));
}
