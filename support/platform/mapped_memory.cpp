#include "tilevm/support/platform/mapped_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "tilevm/support/bytes.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

MappedMemory::MappedMemory(std::size_t size) {
  if (size == 0) return;
  void* pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) fail({}, "cannot map {} bytes of guest memory: {}", size, std::strerror(errno));
  // A huge page would turn one touched byte into two megabytes on each of thousands of cores.
  madvise(pages, size, MADV_NOHUGEPAGE);
  bytes_ = {static_cast<std::uint8_t*>(pages), size};
}

MappedMemory::~MappedMemory() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

void MappedMemory::clear(std::size_t begin, std::size_t end) {
  if (begin == end) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t first_page = std::min<std::size_t>(round_up(begin, page), end);
  const std::size_t last_page = std::max(end / page * page, first_page);
  std::memset(data() + begin, 0, first_page - begin);
  std::memset(data() + last_page, 0, end - last_page);
  if (last_page > first_page) madvise(data() + first_page, last_page - first_page, MADV_DONTNEED);
}

void MappedMemory::prefer_huge_pages() { madvise(data(), size(), MADV_HUGEPAGE); }

bool MappedMemory::make_executable() { return mprotect(data(), size(), PROT_READ | PROT_EXEC) == 0; }

}  // namespace tilevm
