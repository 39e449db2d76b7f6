#include "tilevm/emulator/check/shadow_memory.hpp"

#include <algorithm>

#include "tilevm/support/bits.hpp"

namespace tilevm::check {
namespace {

void add_conflict(std::vector<Conflict>& conflicts, Conflict next) {
  for (Conflict& known : conflicts)
    if (known.earlier == next.earlier && known.earlier_wrote == next.earlier_wrote &&
        known.address + known.size == next.address) {
      known.size += next.size;
      return;
    }
  conflicts.push_back(next);
}

template <class Element>
void repeat_each(std::vector<Element>& elements, unsigned shift) {
  std::vector<Element> repeated(elements.size() << shift);
  for (std::size_t index = 0; index < repeated.size(); ++index) repeated[index] = elements[index >> shift];
  elements = std::move(repeated);
}

// Unlike `any_of`, this is vectorised.
bool has_bits(ByteView bytes) {
  std::uint8_t any = 0;
  for (const std::uint8_t bits : bytes) any |= bits;
  return any != 0;
}

}  // namespace

ShadowMemory::ShadowMemory(const Chip& chip, Space space, std::span<const FreeArea> uninitialised,
                           ByteRanges& written)
    : origin_(chip.spaces[space].origin),
      size_(chip.spaces[space].size),
      page_shift_(space == 0 ? small_page_shift : large_page_shift),
      written_(written),
      pages_(space == 0 ? round_up(size_, page_bytes()) >> page_shift_ : 0) {
  for (const FreeArea& area : uninitialised)
    if (area.space == space) uninitialised_.push_back({area.begin, area.end});
}

// Pages.

std::unique_ptr<ShadowMemory::Page> ShadowMemory::make_page(Word offset) const {
  auto page = std::make_unique<Page>(Page{.shift = page_shift_, .cells = {{}}});
  page->rows.fill(Page::no_row);
  const Word first = origin_ + offset / page_bytes() * page_bytes();
  for (const ByteRanges::Run area : uninitialised_) {
    const Word begin = std::max(area.begin, first);
    const Word end = std::min(area.end, first + page_bytes());
    if (begin >= end) continue;
    for (const ByteRanges::Run gap : written_.gaps(begin, end - begin)) {
      page->undefined.resize(page_bytes());
      std::fill_n(&page->undefined[gap.begin - first], gap.end - gap.begin, 0xff);
    }
  }
  return page;
}

ShadowMemory::Page& ShadowMemory::open(Word offset, unsigned shift) {
  const std::uint32_t number = offset >> page_shift_;
  if (number >= pages_.size()) pages_.resize(number + 1);
  std::unique_ptr<Page>& page = pages_[number];
  if (!page || !page->is_open) {
    open_pages_.push_back(number);
    if (saves_pages_) saved_.push_back(page ? std::make_unique<Page>(*page) : nullptr);
    if (!page) page = make_page(offset);
    page->is_open = true;
  }
  if (page->shift <= shift) return *page;
  const unsigned finer_by = std::exchange(page->shift, shift) - shift;
  repeat_each(page->cells, finer_by);
  repeat_each(page->reads, finer_by);
  for (std::uint16_t& row : page->rows)
    if (row != Page::no_row) row <<= finer_by;
  return *page;
}

void ShadowMemory::add_row(Page& page, unsigned thread) {
  page.rows[thread] = static_cast<std::uint16_t>(page.reads.size());
  page.reads.resize(page.reads.size() + page.cells.size());
}

void ShadowMemory::begin_interval() {
  for (const std::uint32_t number : open_pages_) pages_[number]->is_open = false;
  open_pages_.clear();
  saves_pages_ = true;
}

void ShadowMemory::end_interval(bool rolls_back) {
  if (rolls_back) {
    for (std::size_t index = 0; index < saved_.size(); ++index)
      pages_[open_pages_[index]] = std::move(saved_[index]);
    open_pages_.clear();
  }
  saved_.clear();
  saves_pages_ = false;
}

// Visits each page of a range with the address and the size of its part, and the part's place in the page.
void ShadowMemory::for_each_part(Word address, Word size, auto visit) {
  for (const Word end = address + size; address != end;) {
    const Word within = (address - origin_) % page_bytes();
    const Word bytes = std::min(end - address, page_bytes() - within);
    visit(address, bytes, within);
    address += bytes;
  }
}

// Visits the cells that make up exactly a range, each with its page, its index there and its address.
void ShadowMemory::for_each_cell(Word address, Word size, auto visit) {
  for_each_part(address, size, [&](Word begin, Word bytes, Word within) {
    Page& page = open(begin - origin_, std::countr_zero(within | bytes));
    const unsigned shift = page.shift;
    for (Word done = 0; done < bytes; done += 1U << shift)
      visit(page, (within + done) >> shift, begin + done);
  });
}

// Accesses.

bool ShadowMemory::are_reads_covered(Page& page, std::size_t cell, const VectorClock& clock) {
  bool are_covered = true;
  each_bit(page.cells[cell].readers,
           [&](unsigned thread) { are_covered &= clock.covers(page.read_of(thread, cell)); });
  return are_covered;
}

// After several unordered writes of one value, a read need only come after one of them.
bool ShadowMemory::is_value_known(Page& page, std::size_t cell, const VectorClock& clock) {
  bool is_known = clock.covers(page.cells[cell].write);
  each_bit(page.cells[cell].equal_writers,
           [&](unsigned thread) { is_known |= clock.covers(page.read_of(thread, cell)); });
  return is_known;
}

std::vector<Conflict> ShadowMemory::read(Word address, Word size, Stamp now, const VectorClock& clock) {
  std::vector<Conflict> conflicts;
  const unsigned thread = thread_of(now);
  for_each_cell(address, size, [&](Page& page, std::size_t index, Word at) {
    Cell& cell = page.cells[index];
    if (!is_value_known(page, index, clock))
      add_conflict(conflicts, {cell.write, true, at, 1U << page.shift});
    if (page.rows[thread] == Page::no_row) add_row(page, thread);
    cell.readers |= 1U << thread;
    if ((cell.equal_writers >> thread & 1) == 0) page.read_of(thread, index) = now;
  });
  return conflicts;
}

std::vector<Conflict> ShadowMemory::write(Word address, ByteView data, ByteView old, Word unit, Stamp now,
                                          const VectorClock& clock) {
  std::vector<Conflict> conflicts;
  if (is_covered(address, data.size(), clock)) {
    for_each_cell(address, data.size(),
                  [&](Page& page, std::size_t index, Word) { page.cells[index] = {now}; });
    return conflicts;
  }
  // Comparing small units splits the cells for good, so it is done only where it can tell them apart.
  bool meets_write = false;
  for_each_cell(address, data.size(), [&](Page& page, std::size_t index, Word) {
    meets_write |= !clock.covers(page.cells[index].write) || page.cells[index].equal_writers != 0;
  });
  if (!meets_write || std::ranges::equal(data, old)) unit = data.size();
  for (Word offset = 0; offset < data.size(); offset += unit) {
    const bool is_same = std::ranges::equal(data.subspan(offset, unit), old.subspan(offset, unit));
    for_each_cell(address + offset, unit, [&](Page& page, std::size_t index, Word at) {
      Cell& cell = page.cells[index];
      const Cell before = std::exchange(cell, {now});
      // Those who have read another thread's write of this value would have read the same after this one.
      const bool repeats_write = is_same && (!clock.covers(before.write) || before.equal_writers != 0);
      const auto meet = [&](Stamp earlier, bool wrote) {
        if (clock.covers(earlier)) return;
        if (!repeats_write) return add_conflict(conflicts, {earlier, wrote, at, 1U << page.shift});
        const unsigned thread = thread_of(earlier);
        if (page.rows[thread] == Page::no_row) add_row(page, thread);
        page.read_of(thread, index) = earlier;
        cell.readers |= 1U << thread;
        if (wrote) cell.equal_writers |= 1U << thread;
      };
      each_bit(before.readers, [&](unsigned thread) {
        meet(page.read_of(thread, index), (before.equal_writers >> thread & 1) != 0);
      });
      meet(before.write, true);
    });
  }
  return conflicts;
}

// The reader's bit stays, since whether it has been cleared yet would depend on how far the reader has run.
void ShadowMemory::forget_read(Word address, Word size, Stamp read) {
  const unsigned thread = thread_of(read);
  for_each_cell(address, size, [&](Page& page, std::size_t index, Word) {
    const Cell& cell = page.cells[index];
    const bool has_read = ((cell.readers & ~cell.equal_writers) >> thread & 1) != 0;
    if (has_read && page.read_of(thread, index) == read) page.read_of(thread, index) = 0;
  });
}

bool ShadowMemory::is_covered(Word address, Word size, const VectorClock& clock) {
  bool covers = true;
  for_each_cell(address, size, [&](Page& page, std::size_t index, Word) {
    covers &= clock.covers(page.cells[index].write) && are_reads_covered(page, index, clock);
  });
  return covers;
}

std::vector<ByteRanges::Run> ShadowMemory::untouched_since(Word address, Word size, Word unit, Stamp write) {
  std::vector<ByteRanges::Run> runs;
  Word begin = address;
  const auto end_run = [&](Word end) {
    const ByteRanges::Run run{static_cast<Word>(round_up(begin, unit)), end / unit * unit};
    if (run.begin < run.end) runs.push_back(run);
  };
  for_each_cell(address, size, [&](Page& page, std::size_t index, Word at) {
    if (page.cells[index].write == write && page.cells[index].readers == 0) return;
    if (begin != at) end_run(at);
    begin = at + (1U << page.shift);
  });
  end_run(address + size);
  return runs;
}

// Undefined bits.

bool ShadowMemory::get_undefined(Word address, std::span<std::uint8_t> bits) {
  std::ranges::fill(bits, 0);
  for_each_part(address, bits.size(), [&](Word begin, Word bytes, Word within) {
    if (const Page& page = open(begin - origin_); !page.undefined.empty())
      std::copy_n(&page.undefined[within], bytes, &bits[begin - address]);
  });
  return has_bits(bits);
}

void ShadowMemory::set_undefined(Word address, ByteView bits) {
  for_each_part(address, bits.size(), [&](Word begin, Word bytes, Word within) {
    Page& page = open(begin - origin_);
    page.undefined.resize(page_bytes());
    std::copy_n(&bits[begin - address], bytes, &page.undefined[within]);
  });
}

void ShadowMemory::fill_undefined(Word address, Word size, std::uint8_t bits) {
  for_each_part(address, size, [&](Word begin, Word bytes, Word within) {
    Page& page = open(begin - origin_);
    if (bits == 0 && page.undefined.empty()) return;
    page.undefined.resize(page_bytes());
    std::fill_n(&page.undefined[within], bytes, bits);
    // A DMA's destination is filled from the front, and MRAM is too large to keep bits for all of it.
    if (within + bytes == page_bytes() && !has_bits(page.undefined)) page.undefined = Bytes();
  });
}

// A byte counts as written if any of its bits is defined.
void ShadowMemory::end_launch() {
  for (const ByteRanges::Run area : uninitialised_) {
    const std::uint64_t end = std::min<std::uint64_t>(area.end, origin_ + (pages_.size() << page_shift_));
    if (area.begin >= end) continue;
    for_each_part(area.begin, end - area.begin, [&](Word begin, Word bytes, Word within) {
      const Page* page = pages_[(begin - origin_) >> page_shift_].get();
      if (page == nullptr) return;
      written_.add(begin, bytes);
      if (page->undefined.empty()) return;
      const ByteView bits = ByteView(page->undefined).subspan(within, bytes);
      for (auto hole = bits.begin(); (hole = std::find(hole, bits.end(), 0xff)) != bits.end();) {
        const auto after = std::find_if(hole, bits.end(), [](std::uint8_t each) { return each != 0xff; });
        written_.remove(begin + (hole - bits.begin()), after - hole);
        hole = after;
      }
    });
  }
}

}  // namespace tilevm::check
