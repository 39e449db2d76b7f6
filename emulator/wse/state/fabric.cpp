#include "tilevm/emulator/wse/state/fabric.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace tilevm::wse {

namespace {

// A packed memory has this many bytes of stack, and at most this many in all.
constexpr std::uint32_t packed_stack = 384;
constexpr std::uint32_t most_packed = 8192;
// Memories, packed or not, lie an odd number of cache lines apart, so that the same variable of many PEs does
// not fall in one cache set.
constexpr std::uint32_t cache_line = 64;
std::size_t memory_spacing(const Chip& chip) { return chip.memory_size + std::size_t{5} * cache_line; }

// A checkpoint leaves out the pieces of an unpacked memory that hold only zeros.
constexpr std::size_t piece_size = 2048;

std::span<std::uint8_t> piece_of(const Pe& pe, std::size_t number) {
  return {pe.memory + number * piece_size, piece_size};
}

void save_memory(const Pe& pe, Spool& spool) {
  static constexpr std::array<std::uint8_t, piece_size> zeros{};
  std::uint32_t used = 0;
  for (std::size_t number = 0; number < pe.resident / piece_size; ++number)
    if (std::memcmp(piece_of(pe, number).data(), zeros.data(), piece_size) != 0) used |= 1U << number;
  spool.append_value(used);
  each_bit(used, [&](unsigned number) { spool.append(piece_of(pe, number)); });
}

std::string name_of_pe_at(std::uint32_t x, std::uint32_t y) { return fmt::format("PE ({}, {})", x, y); }

}  // namespace

Fabric::Fabric(std::shared_ptr<const Image> source, Lowering lowering, Peers* peers)
    : image(std::move(source)),
      chip(as_wse(*image->chip)),
      layout(layout_of(*image)),
      regions(peers, layout.height),
      neighbour_offsets_{-1, 1, layout.width, -std::ptrdiff_t{layout.width}},
      first_core_(regions.own_rows().first * layout.width),
      placements_(core_count()),
      memory_(memory_spacing(chip) * regions.own_rows().count() * layout.width) {
  for (const Program& program : image->programs) codes.emplace_back(program, codes.size(), lowering);
  place();
}

void Fabric::place() {
  const Rows rows = regions.own_rows();
  const Rows with_ghosts{std::max(rows.first, 1U) - 1, std::min(rows.end + 1, layout.height)};
  const std::size_t width = layout.width;
  const std::span all(arena_.allocate<Pe>(with_ghosts.count() * width), with_ghosts.count() * width);
  for (std::size_t index = 0; index < all.size(); ++index) {
    Pe& pe = *new (&all[index]) Pe;
    pe.x = static_cast<std::uint16_t>(index % width);
    pe.y = static_cast<std::uint16_t>(with_ghosts.first + index / width);
  }
  pes_ = all.subspan((rows.first - with_ghosts.first) * width, rows.count() * width);

  for (const PlacedProgram& entry : layout.programs) {
    const Code& code = codes[entry.program];
    const std::uint32_t packed = round_up(code.stack + packed_stack, cache_line) | cache_line;
    entry.region.for_each([&](std::uint32_t x, std::uint32_t y) {
      placements_[y * width + x] = &entry;
      if (!rows.contains(y)) return;
      Pe& pe = at(x, y);
      pe.code = &code;
      pe.state = Pe::State::idle;
      pe.constants = entry.constants;
      if (packed <= most_packed && packed < chip.memory_size) {
        pe.memory = arena_.allocate(packed, cache_line);
        pe.resident = static_cast<std::uint16_t>(packed);
      }
      make_resident(pe, code.stack);
      for (const Section& section : code.program->sections)
        if (section.space == data_space) std::ranges::copy(section.contents, pe.memory + section.address);
    });
  }
  for (const PlacedRoute& entry : layout.routes)
    entry.region.for_each([&](std::uint32_t x, std::uint32_t y) {
      if (!rows.contains(y)) return;
      lane(at(x, y), entry.colour).set_route(entry.route);
      at(x, y).router.has_swaps |= entry.route.swap_x || entry.route.swap_y;
    });
}

std::string Fabric::core_name(std::uint32_t core) const {
  return name_of_pe_at(core % layout.width, core / layout.width);
}

const Code* Fabric::code_of(std::uint32_t core) const {
  return placements_[core] != nullptr ? &codes[placements_[core]->program] : nullptr;
}

// Moves a packed memory to the PE's full-sized place in `memory_`.
void Fabric::unpack(Pe& pe) {
  if (pe.resident == chip.memory_size) return;
  std::uint8_t* whole = memory_.data() + index_of(pe) * memory_spacing(chip);
  std::copy_n(pe.memory, pe.resident, whole);
  pe.memory = whole;
  pe.resident = chip.memory_size;
}

// The first checked run may be still to come, so the stack's bytes are noted in any case.
void Fabric::write(Pe& pe, std::uint32_t address, ByteView data) {
  const auto end = static_cast<int>(address + data.size());
  make_resident(pe, end);
  std::ranges::copy(data, pe.memory + address);
  if (pe.code == nullptr || end <= pe.code->stack) return;
  checks_of(pe, arena_)
      .set_written({static_cast<int>(address) - pe.code->stack, end - pe.code->stack}, true, arena_);
}

HostLink& Fabric::host_link(Lane& lane) {
  if (lane.host == nullptr) {
    const std::lock_guard lock(host_links_mutex_);
    lane.host = &host_links_.emplace_back();
    lane.refresh();
  }
  return *lane.host;
}

const HostCall* Fabric::next_call(const Pe& pe) const {
  if (pe.code == nullptr) return nullptr;
  for (const HostCall& call : std::span(calls).first(queued_calls).subspan(pe.tasks.calls_taken))
    if (call.entries[pe.code->number] != end_of_task) return &call;
  return nullptr;
}

std::uint64_t Fabric::state_size() const {
  std::uint64_t size = arena_.size();
  for_each_pe([&](const Pe& pe) { size += pe.resident == chip.memory_size ? chip.memory_size : 0; });
  for (const HostLink& link : host_links_)
    for (unsigned side = 0; side < side_count; ++side)
      size += sizeof(Word) * (link.incoming[side].size() + link.outgoing[side].size());
  return size;
}

void Fabric::save(Spool& spool) const {
  spool.append_value(queued_calls);
  spool.append_value(streaming_colours);
  arena_.save(spool);
  for_each_pe([&](const Pe& pe) {
    if (pe.resident == chip.memory_size) save_memory(pe, spool);
  });
  spool.append_value(host_links_.size());
  for (const HostLink& link : host_links_) {
    spool.append_value(link.listening);
    for (const Backlog& backlog : link.incoming) backlog.save(spool);
    for (const Backlog& backlog : link.outgoing) backlog.save(spool);
  }
}

void Fabric::restore(Spool::Reader& reader) {
  reader.read(bytes_in(queued_calls));
  reader.read(bytes_in(streaming_colours));
  arena_.restore(reader);
  memory_.clear(0, memory_.size());
  for_each_pe([&](const Pe& pe) {
    if (pe.resident == chip.memory_size)
      each_bit(reader.read<std::uint32_t>(), [&](unsigned number) { reader.read(piece_of(pe, number)); });
  });
  host_links_.resize(reader.read<std::size_t>());
  for (HostLink& link : host_links_) {
    reader.read(bytes_in(link.listening));
    for (Backlog& backlog : link.incoming) backlog.restore(reader);
    for (Backlog& backlog : link.outgoing) backlog.restore(reader);
  }
}

void Fabric::reload() {
  queued_calls = 0;
  streaming_colours = 0;
  arena_ = {};
  memory_.clear(0, memory_.size());
  host_links_.clear();
  place();
}

std::string name_of(const Pe& pe) { return name_of_pe_at(pe.x, pe.y); }

std::string name_of_thread(std::uint32_t thread) {
  return thread == main_thread ? "main thread" : fmt::format("microthread {}", thread - 1);
}

}  // namespace tilevm::wse
