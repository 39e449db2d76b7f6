// Transfers with one host buffer for each DPU.

#include "tilevm/runtime/sdk/dpu/library/transfer.hpp"

#include <dpu_memory.h>

#include <algorithm>

#include "tilevm/isa/dpu/encoding.hpp"
#include "tilevm/runtime/sdk/dpu/library/machine.hpp"
#include "tilevm/runtime/sdk/dpu/library/program.hpp"
#include "tilevm/runtime/sdk/dpu/library/recorder.hpp"

namespace tilevm::dpu::sdk {
namespace {

// All chips have the same names and ELF addresses for their memories.
const std::vector<AddressSpace>& address_spaces() { return chips_of(Target::dpu).front()->spaces; }

dpu_error_t access_error(Space space) {
  if (space == iram_space) return DPU_ERR_INVALID_IRAM_ACCESS;
  return space == mram_space ? DPU_ERR_INVALID_MRAM_ACCESS : DPU_ERR_INVALID_WRAM_ACCESS;
}

std::string_view memory_name(Space space) { return address_spaces()[space].name; }

std::uint32_t bytes_of(std::uint32_t size, Space space) {
  return size * (space == iram_space ? instruction_word_bytes : 1);
}

void check_bounds(Space space, std::uint64_t address, std::uint64_t length, std::size_t size) {
  if (length > size || address > size - length)
    refuse(access_error(space), because("{} bytes from address {:#x} do not fit in the {} bytes of {}",
                                        length, address, size, memory_name(space)));
}

void copy(const Window& window, dpu_t& dpu, void* buffer) {
  if (window.length == 0) return;
  const std::span bytes(static_cast<std::uint8_t*>(buffer), window.length);
  if (window.to_dpu)
    window.open_on(dpu).write(window.space, window.address, bytes);
  else
    window.open_on(dpu).read(window.space, window.address, bytes);
}

// Calls `use` for each DPU of the rank that has a buffer, and returns the time of copying them all.
RankWork for_each_buffer(std::span<dpu_t> dpus, TransferTime& time, const auto& buffer_of, const auto& use) {
  std::uint32_t count = 0;
  const void* previous = nullptr;
  bool is_broadcast = true;
  for (dpu_t& dpu : dpus) {
    void* const buffer = buffer_of(dpu);
    if (buffer == nullptr) continue;
    use(dpu, buffer);
    is_broadcast &= count++ == 0 || buffer == previous;
    previous = buffer;
  }
  return Recorder::instance().times_transfers() ? time.add_rank(count, is_broadcast && count > 1)
                                                : RankWork{};
}

// `buffer_of` gives null for a DPU that takes no part.
template <class BufferOf>
void transfer(std::string_view call, const Selection& selection, const Window& window, bool is_async,
              const BufferOf& buffer_of) {
  TransferTime time = window.timer();
  if (is_async) {
    for (dpu_rank_t* rank : selection.ranks()) {
      std::vector<std::pair<dpu_t*, void*>> copies;
      const RankWork work =
          for_each_buffer(selection.dpus_in(*rank), time, buffer_of,
                          [&](dpu_t& dpu, void* buffer) { copies.emplace_back(&dpu, buffer); });
      enqueue(*rank, call, [window, work, copies = std::move(copies)] {
        for (const auto& [dpu, buffer] : copies) copy(window, *dpu, buffer);
        return work;
      });
    }
  } else {
    const RankLock lock(selection);
    for (dpu_rank_t* rank : selection.ranks())
      lock.add_time(*rank, for_each_buffer(selection.dpus_in(*rank), time, buffer_of,
                                           [&](dpu_t& dpu, void* buffer) { copy(window, dpu, buffer); }));
  }
  Recorder::instance().record_transfer(time.seconds());
}

void transfer_one_buffer(std::string_view call, const Selection& selection, const Window& window,
                         bool is_async, const void* buffer) {
  if (buffer == nullptr && window.length != 0)
    refuse(DPU_ERR_INVALID_MEMORY_TRANSFER, because("the host's buffer is a null pointer"));
  transfer(call, selection, window, is_async, [&](const dpu_t&) { return const_cast<void*>(buffer); });
}

void*& prepared(dpu_t& dpu, bool in_callback) {
  return in_callback ? dpu.prepared_by_callback : dpu.prepared_by_host;
}

// A place in the DPU's memory as the calls give it: by name, or as a symbol.
Window window_of(const Selection& selection, dpu_xfer_t direction, const char* name, std::uint32_t offset,
                 std::size_t length) {
  return Window::within(direction, common_symbol(selection, name), name, offset, length);
}

Window window_of(const Selection&, dpu_xfer_t direction, dpu_symbol_t symbol, std::uint32_t offset,
                 std::size_t length) {
  return Window::within(direction, symbol, nullptr, offset, length);
}

dpu_error_t broadcast(std::string_view call, dpu_set_t set, auto place, std::uint32_t offset,
                      const void* from, std::size_t length, dpu_xfer_flags_t flags) {
  return guarded(call, [&] {
    const Selection selection(set);
    transfer_one_buffer(call, selection, window_of(selection, DPU_XFER_TO_DPU, place, offset, length),
                        (flags & DPU_XFER_ASYNC) != 0, from);
  });
}

dpu_error_t copy_from_dpu(std::string_view call, dpu_set_t set, auto place, std::uint32_t offset, void* to,
                          std::size_t length) {
  return guarded(call, [&] {
    const Selection selection(&Selection(set).only_dpu());
    transfer_one_buffer(call, selection, window_of(selection, DPU_XFER_FROM_DPU, place, offset, length),
                        false, to);
  });
}

dpu_error_t push(std::string_view call, dpu_set_t set, dpu_xfer_t direction, auto place, std::uint32_t offset,
                 std::size_t length, dpu_xfer_flags_t flags) {
  return guarded(call, [&] {
    const Selection selection(set);
    const bool in_callback = CallbackScope::covers(selection.ranks()[0]);
    if (flags == (DPU_XFER_NO_RESET | DPU_XFER_ASYNC))
      warn_of_sdk_quirk(call, "DPU_XFER_NO_RESET has no effect beside DPU_XFER_ASYNC");
    transfer(call, selection, window_of(selection, direction, place, offset, length),
             (flags & DPU_XFER_ASYNC) != 0, [&](dpu_t& dpu) {
               void*& buffer = prepared(dpu, in_callback);
               return flags == DPU_XFER_NO_RESET ? buffer : std::exchange(buffer, nullptr);
             });
  });
}

// The calls of dpu_memory.h, which count WRAM in words and IRAM in instructions.
Window window_by_address(dpu_xfer_t direction, Space space, std::uint64_t address, std::uint64_t length) {
  std::uint64_t unit = space == wram_space ? sizeof(dpuword_t) : 1;
  if (space == iram_space) unit = instruction_word_bytes;
  return Window::at(direction, space, address * unit, length * unit);
}

dpu_error_t copy_by_address(std::string_view call, auto* dpus, dpu_xfer_t direction, Space space,
                            std::uint32_t address, const void* buffer, std::uint32_t length) {
  return guarded(call, [&] {
    transfer_one_buffer(call, Selection(dpus), window_by_address(direction, space, address, length), false,
                        buffer);
  });
}

std::size_t matrix_index(const dpu_t& dpu) {
  return dpu.member * dpu.rank->description.hw.topology.nr_of_control_interfaces + dpu.slice;
}

dpu_error_t copy_matrix(std::string_view call, dpu_rank_t* rank, dpu_xfer_t direction, Space space,
                        const dpu_transfer_matrix* matrix) {
  return guarded(call, [&] {
    required(matrix, "the matrix");
    transfer(call, Selection(rank), window_by_address(direction, space, matrix->offset, matrix->size), false,
             [&](const dpu_t& dpu) { return matrix->ptr[matrix_index(dpu)]; });
  });
}

}  // namespace

Window Window::at(dpu_xfer_t direction, Space space, std::uint64_t address, std::uint64_t length) {
  if (direction != DPU_XFER_TO_DPU && direction != DPU_XFER_FROM_DPU)
    refuse(DPU_ERR_INVALID_MEMORY_TRANSFER,
           because("the direction must be DPU_XFER_TO_DPU or DPU_XFER_FROM_DPU"));
  const std::uint32_t unit = space == wram_space ? sizeof(dpuword_t) : dma_granule;
  if ((length & (unit - 1)) != 0)
    refuse(access_error(space),
           because("a transfer's length in {} must be a multiple of {}, but is {}", memory_name(space), unit,
                   length)
               .help("pad the buffer and the variable to {} bytes", round_up(length, unit)));
  if ((address & (unit - 1)) != 0 && length != 0)
    refuse(access_error(space), because("a transfer's address in {} must be a multiple of {}, but is {:#x}",
                                        memory_name(space), unit, address));
  check_bounds(space, address, length, bytes_of(largest_size_of(space), space));
  return {direction == DPU_XFER_TO_DPU, space, static_cast<std::uint32_t>(address),
          static_cast<std::uint32_t>(length)};
}

Window Window::within(dpu_xfer_t direction, dpu_symbol_t symbol, const char* name, std::uint32_t offset,
                      std::size_t length) {
  if (length > symbol.size || offset > symbol.size - length)
    refuse(DPU_ERR_INVALID_SYMBOL_ACCESS,
           because("{} bytes from offset {} do not fit in {}, which has {}", length, offset,
                   name != nullptr ? fmt::format("'{}'", name) : "the symbol", symbol.size));
  const std::vector<AddressSpace>& spaces = address_spaces();
  Space space = symbol.address >= spaces[mram_space].elf_base ? mram_space : wram_space;
  if (symbol.address >= spaces[iram_space].elf_base) space = iram_space;
  return at(direction, space, std::uint64_t{symbol.address} - spaces[space].elf_base + offset, length);
}

Handle& Window::open_on(dpu_t& dpu) const {
  Handle& core = core_of(dpu);
  check_bounds(space, address, length, bytes_of(core.chip().size_of(space), space));
  if (to_dpu && space != iram_space && Recorder::instance().is_checking())
    core.note_written(space, address, length);
  return core;
}

}  // namespace tilevm::dpu::sdk

using namespace tilevm::dpu::sdk;
using tilevm::dpu::iram_space;
using tilevm::dpu::mram_space;
using tilevm::dpu::wram_space;

dpu_error_t dpu_copy_to(dpu_set_t set, const char* name, uint32_t offset, const void* from, size_t length) {
  return broadcast(__func__, set, name, offset, from, length, DPU_XFER_DEFAULT);
}

dpu_error_t dpu_copy_to_symbol(dpu_set_t set, dpu_symbol_t symbol, uint32_t offset, const void* from,
                               size_t length) {
  return broadcast(__func__, set, symbol, offset, from, length, DPU_XFER_DEFAULT);
}

dpu_error_t dpu_broadcast_to(dpu_set_t set, const char* name, uint32_t offset, const void* from,
                             size_t length, dpu_xfer_flags_t flags) {
  return broadcast(__func__, set, name, offset, from, length, flags);
}

dpu_error_t dpu_broadcast_to_symbol(dpu_set_t set, dpu_symbol_t symbol, uint32_t offset, const void* from,
                                    size_t length, dpu_xfer_flags_t flags) {
  return broadcast(__func__, set, symbol, offset, from, length, flags);
}

dpu_error_t dpu_copy_from(dpu_set_t dpu, const char* name, uint32_t offset, void* to, size_t length) {
  return copy_from_dpu(__func__, dpu, name, offset, to, length);
}

dpu_error_t dpu_copy_from_symbol(dpu_set_t dpu, dpu_symbol_t symbol, uint32_t offset, void* to,
                                 size_t length) {
  return copy_from_dpu(__func__, dpu, symbol, offset, to, length);
}

dpu_error_t dpu_prepare_xfer(dpu_set_t set, void* buffer) {
  return guarded(__func__, [&] {
    const Selection selection(set);
    const bool in_callback = CallbackScope::covers(selection.ranks()[0]);
    selection.for_each([&](dpu_t& dpu) { prepared(dpu, in_callback) = buffer; });
  });
}

dpu_error_t dpu_push_xfer(dpu_set_t set, dpu_xfer_t direction, const char* name, uint32_t offset,
                          size_t length, dpu_xfer_flags_t flags) {
  return push(__func__, set, direction, name, offset, length, flags);
}

dpu_error_t dpu_push_xfer_symbol(dpu_set_t set, dpu_xfer_t direction, dpu_symbol_t symbol, uint32_t offset,
                                 size_t length, dpu_xfer_flags_t flags) {
  return push(__func__, set, direction, symbol, offset, length, flags);
}

dpu_error_t dpu_copy_to_mram(dpu_t* dpu, mram_addr_t address, const uint8_t* from, mram_size_t bytes) {
  return copy_by_address(__func__, dpu, DPU_XFER_TO_DPU, mram_space, address, from, bytes);
}

dpu_error_t dpu_copy_from_mram(dpu_t* dpu, uint8_t* to, mram_addr_t address, mram_size_t bytes) {
  return copy_by_address(__func__, dpu, DPU_XFER_FROM_DPU, mram_space, address, to, bytes);
}

dpu_error_t dpu_copy_to_wram_for_dpu(dpu_t* dpu, wram_addr_t word, const dpuword_t* from, wram_size_t words) {
  return copy_by_address(__func__, dpu, DPU_XFER_TO_DPU, wram_space, word, from, words);
}

dpu_error_t dpu_copy_from_wram_for_dpu(dpu_t* dpu, dpuword_t* to, wram_addr_t word, wram_size_t words) {
  return copy_by_address(__func__, dpu, DPU_XFER_FROM_DPU, wram_space, word, to, words);
}

dpu_error_t dpu_copy_to_wram_for_rank(dpu_rank_t* rank, wram_addr_t word, const dpuword_t* from,
                                      wram_size_t words) {
  return copy_by_address(__func__, rank, DPU_XFER_TO_DPU, wram_space, word, from, words);
}

dpu_error_t dpu_copy_to_iram_for_dpu(dpu_t* dpu, iram_addr_t at, const dpuinstruction_t* from,
                                     iram_size_t count) {
  return copy_by_address(__func__, dpu, DPU_XFER_TO_DPU, iram_space, at, from, count);
}

dpu_error_t dpu_copy_from_iram_for_dpu(dpu_t* dpu, dpuinstruction_t* to, iram_addr_t at, iram_size_t count) {
  return copy_by_address(__func__, dpu, DPU_XFER_FROM_DPU, iram_space, at, to, count);
}

dpu_error_t dpu_copy_to_iram_for_rank(dpu_rank_t* rank, iram_addr_t at, const dpuinstruction_t* from,
                                      iram_size_t count) {
  return copy_by_address(__func__, rank, DPU_XFER_TO_DPU, iram_space, at, from, count);
}

dpu_error_t dpu_copy_to_iram_for_matrix(dpu_rank_t* rank, dpu_transfer_matrix* matrix) {
  return copy_matrix(__func__, rank, DPU_XFER_TO_DPU, iram_space, matrix);
}

dpu_error_t dpu_copy_from_iram_for_matrix(dpu_rank_t* rank, dpu_transfer_matrix* matrix) {
  return copy_matrix(__func__, rank, DPU_XFER_FROM_DPU, iram_space, matrix);
}

dpu_error_t dpu_copy_to_mrams(dpu_rank_t* rank, dpu_transfer_matrix* matrix) {
  return copy_matrix(__func__, rank, DPU_XFER_TO_DPU, mram_space, matrix);
}

dpu_error_t dpu_copy_from_mrams(dpu_rank_t* rank, dpu_transfer_matrix* matrix) {
  return copy_matrix(__func__, rank, DPU_XFER_FROM_DPU, mram_space, matrix);
}

dpu_error_t dpu_copy_to_wram_for_matrix(dpu_rank_t* rank, dpu_transfer_matrix* matrix) {
  return copy_matrix(__func__, rank, DPU_XFER_TO_DPU, wram_space, matrix);
}

dpu_error_t dpu_copy_from_wram_for_matrix(dpu_rank_t* rank, dpu_transfer_matrix* matrix) {
  return copy_matrix(__func__, rank, DPU_XFER_FROM_DPU, wram_space, matrix);
}

void dpu_transfer_matrix_add_dpu(dpu_t* dpu, dpu_transfer_matrix* matrix, void* buffer) {
  matrix->ptr[matrix_index(*dpu)] = buffer;
}
void dpu_transfer_matrix_set_all(dpu_rank_t*, dpu_transfer_matrix* matrix, void* buffer) {
  std::ranges::fill(matrix->ptr, buffer);
}
void dpu_transfer_matrix_clear_dpu(dpu_t* dpu, dpu_transfer_matrix* matrix) {
  matrix->ptr[matrix_index(*dpu)] = nullptr;
}
void dpu_transfer_matrix_clear_all(dpu_rank_t*, dpu_transfer_matrix* matrix) { *matrix = {}; }
void dpu_transfer_matrix_copy(dpu_transfer_matrix* to, dpu_transfer_matrix* from) { *to = *from; }
void* dpu_transfer_matrix_get_ptr(dpu_t* dpu, dpu_transfer_matrix* matrix) {
  return matrix->ptr[matrix_index(*dpu)];
}
