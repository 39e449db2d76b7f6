#pragma once

// What the checker knows of one memory of a tile or a DPU: which bits are undefined, who wrote each byte
// last, and who has read it since. Races are found with vector clocks, as in FastTrack.
//
// Threads run ahead of each other, so reads of one byte arrive in any order. Each thread's last read is
// therefore kept apart, which makes the record the same on every engine.

#include <bit>
#include <climits>
#include <memory>

#include "tilevm/emulator/check/trial.hpp"
#include "tilevm/emulator/machine.hpp"

namespace tilevm::check {

// One access. From the top it holds its thread's *epoch*, which counts the times that the thread has let
// others know of its work, then the thread, and then the instruction's slot. 0 stands for no access.
using Stamp = std::uint64_t;
inline constexpr int slot_bits = 19;
inline constexpr Stamp one_epoch = Stamp{most_threads} << slot_bits;
constexpr unsigned thread_of(Stamp stamp) { return stamp >> slot_bits & (most_threads - 1); }
constexpr std::uint32_t slot_of(Stamp stamp) { return stamp & ((1U << slot_bits) - 1); }

// For each thread, the last of its stamps that is known to have happened.
struct VectorClock {
  bool covers(Stamp stamp) const { return stamp <= latest[thread_of(stamp)]; }
  void absorb(const VectorClock& other) {
    for (unsigned thread = 0; thread < most_threads; ++thread)
      latest[thread] = std::max(latest[thread], other.latest[thread]);
  }

  std::array<Stamp, most_threads> latest{};
};

// An earlier access to some bytes that nothing orders before the present one.
struct Conflict {
  Stamp earlier = 0;
  bool earlier_wrote = false;
  Word address = 0;
  Word size = 0;
};

class ShadowMemory {
 public:
  // Within the `uninitialised` areas of this space, what is not `written` starts out undefined.
  ShadowMemory(const Chip& chip, Space space, std::span<const FreeArea> uninitialised, ByteRanges& written);

  bool holds(Word address, Word size) const {
    return address - origin_ < size_ && size <= size_ - (address - origin_);
  }

  // For compiled code, whose accesses are aligned and within the memory. These record an access, or return
  // false if it meets undefined bits or a conflict. Recording one twice does no harm.
  template <Word size>
  bool try_read(Word address, Stamp now, const VectorClock& clock);
  template <Word size>
  bool try_write(Word address, Stamp now, const VectorClock& clock);

  // These record any access. A write does not conflict with another of the same value, and compares `unit`
  // bytes at a time.
  std::vector<Conflict> read(Word address, Word size, Stamp now, const VectorClock& clock);
  std::vector<Conflict> write(Word address, ByteView data, ByteView old, Word unit, Stamp now,
                              const VectorClock& clock);
  // Takes a read back, where it is still its thread's last.
  void forget_read(Word address, Word size, Stamp read);
  // Whether all accesses to the bytes are known to have happened.
  bool is_covered(Word address, Word size, const VectorClock& clock);
  // The runs of bytes that nobody has read or written since `write`, in whole units.
  std::vector<ByteRanges::Run> untouched_since(Word address, Word size, Word unit, Stamp write);

  // Returns whether any bit is undefined.
  bool get_undefined(Word address, std::span<std::uint8_t> bits);
  void set_undefined(Word address, ByteView bits);
  void fill_undefined(Word address, Word size, std::uint8_t bits);

  // From `begin_interval` until `end_interval`, pages are saved before they change.
  void begin_interval();
  void end_interval(bool rolls_back);
  // Brings `written` up to date for the next launch.
  void end_launch();

 private:
  struct Cell {
    Stamp write = 0;
    // A bit for each thread with a read since the write.
    std::uint32_t readers = 0;
    // A bit for each of those whose entry is really an unordered write of the same value.
    std::uint32_t equal_writers = 0;
  };

  struct Page {
    static constexpr std::uint16_t no_row = UINT16_MAX;

    Stamp& read_of(unsigned thread, std::size_t cell) { return reads[rows[thread] + cell]; }

    // A cell stands for 2^shift bytes: as many as every access to the page so far has taken whole.
    unsigned shift = 0;
    // The page may change without being saved.
    bool is_open = true;
    std::vector<Cell> cells;
    // Empty while all bits are defined.
    std::vector<std::uint8_t> undefined;
    // For each thread that has read the page, a *row* with a stamp for each cell. `rows` says where it
    // begins.
    std::vector<Stamp> reads;
    std::array<std::uint16_t, most_threads> rows;
  };

  // The first space has small pages, so that bytes and words seldom share one.
  static constexpr unsigned small_page_shift = 8;
  static constexpr unsigned large_page_shift = 11;

  Word page_bytes() const { return 1U << page_shift_; }
  // Opens the page, and splits its cells until they have at most 2^shift bytes.
  Page& open(Word offset, unsigned shift = UINT_MAX);
  std::unique_ptr<Page> make_page(Word offset) const;
  static void add_row(Page& page, unsigned thread);
  static bool are_reads_covered(Page& page, std::size_t cell, const VectorClock& clock);
  static bool is_value_known(Page& page, std::size_t cell, const VectorClock& clock);
  void for_each_part(Word address, Word size, auto visit);
  void for_each_cell(Word address, Word size, auto visit);

  template <Word size>
  Page& page_for(Word offset) {
    constexpr unsigned shift = std::countr_zero(size);
    Page* page = pages_[offset >> small_page_shift].get();
    return page != nullptr && page->is_open && page->shift <= shift ? *page : open(offset, shift);
  }

  Word origin_;
  Word size_;
  unsigned page_shift_;
  std::vector<ByteRanges::Run> uninitialised_;
  ByteRanges& written_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<std::uint32_t> open_pages_;
  bool saves_pages_ = false;
  // What the open pages were when the interval began, in the same order.
  std::vector<std::unique_ptr<Page>> saved_;
};

template <Word size>
[[gnu::always_inline]] inline bool ShadowMemory::try_read(Word address, Stamp now, const VectorClock& clock) {
  Page& page = page_for<size>(address - origin_);
  const Word within = (address - origin_) % (1U << small_page_shift);
  if (constexpr std::array<std::uint8_t, size> defined{};
      !page.undefined.empty() && std::memcmp(&page.undefined[within], defined.data(), size) != 0)
    return false;
  const unsigned thread = thread_of(now);
  if (page.rows[thread] == Page::no_row) [[unlikely]]
    add_row(page, thread);
  Cell* cell = &page.cells[within >> page.shift];
  Stamp* read = &page.read_of(thread, within >> page.shift);
  const Cell* const end = cell + (size >> page.shift);
#pragma nounroll
  do {
    if (!clock.covers(cell->write)) [[unlikely]]
      return false;
    cell->readers |= 1U << thread;
    if ((cell->equal_writers >> thread & 1) == 0) [[likely]]
      *read = now;
  } while (++read, ++cell != end);
  return true;
}

template <Word size>
[[gnu::always_inline]] inline bool ShadowMemory::try_write(Word address, Stamp now,
                                                           const VectorClock& clock) {
  Page& page = page_for<size>(address - origin_);
  const Word within = (address - origin_) % (1U << small_page_shift);
  const std::uint32_t others = ~(1U << thread_of(now));
  Cell* cell = &page.cells[within >> page.shift];
  const Cell* const end = cell + (size >> page.shift);
#pragma nounroll
  do {
    if (!clock.covers(cell->write) ||
        ((cell->readers & others) != 0 && !are_reads_covered(page, cell - page.cells.data(), clock)))
        [[unlikely]]
      return false;
    *cell = {now};
  } while (++cell != end);
  if (!page.undefined.empty()) std::memset(&page.undefined[within], 0, size);
  return true;
}

}  // namespace tilevm::check
