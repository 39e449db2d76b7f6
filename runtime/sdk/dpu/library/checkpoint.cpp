// Saving a stopped DPU's registers and memories, and putting them back.

#include <dpu.h>
#include <dpu_config.h>
#include <dpu_debug.h>

#include <cstdlib>
#include <cstring>

#include "tilevm/isa/dpu/encoding.hpp"
#include "tilevm/isa/dpu/registers.hpp"
#include "tilevm/runtime/sdk/dpu/library/rank.hpp"

namespace tilevm::dpu::sdk {
namespace {

constexpr std::uint8_t not_scheduled = 0xff;
constexpr std::string_view serial_heading = "tilevm DPU context 1";

// Uses calloc, since a host may free a context's arrays itself.
template <class T>
void allocate_array(T*& array, std::size_t count) {
  array = static_cast<T*>(std::calloc(std::max<std::size_t>(count, 1), sizeof(T)));
  if (array == nullptr) throw std::bad_alloc();
}

void visit_processor_arrays(dpu_context_t& context, const auto& visit) {
  const std::size_t threads = context.info.nr_threads;
  visit(context.registers, threads * context.info.nr_registers);
  visit(context.pcs, threads);
  visit(context.atomic_register, context.info.nr_atomic_bits);
  visit(context.zero_flags, threads);
  visit(context.carry_flags, threads);
  visit(context.scheduling, threads);
}

void visit_arrays(dpu_context_t& context, const auto& visit) {
  visit_processor_arrays(context, visit);
  visit(context.iram, context.info.iram_size);
  visit(context.mram, context.info.mram_size);
  visit(context.wram, context.info.wram_size);
}

void begin_context(dpu_context_t& context, const Chip& chip) {
  context = {.info = {chip.tasklets, reg::general_count, chip.size_of(atomic_space),
                      static_cast<iram_size_t>(chip.size_of(iram_space)), chip.size_of(mram_space),
                      chip.size_of(wram_space) / std::uint32_t{sizeof(dpuword_t)}}};
  visit_processor_arrays(context, [](auto*& array, std::size_t count) { allocate_array(array, count); });
  std::fill_n(context.scheduling, chip.tasklets, not_scheduled);
}

// A rank describes itself as a v1A until a program for a v1B is loaded, so a context may have room to spare.
void check_room(const dpu_context_t& context, const Chip& chip) {
  if (context.info.nr_threads < chip.tasklets || context.info.nr_registers != reg::general_count ||
      context.info.nr_atomic_bits < chip.size_of(atomic_space) || context.registers == nullptr)
    refuse(DPU_ERR_INTERNAL, because("the context is not one for a {}", chip.name)
                                 .help("dpu_context_fill_from_rank and dpu_checkpoint_save make one"));
}

void save_processor(Handle& core, dpu_context_t& context) {
  check_room(context, core.chip());
  const Snapshot dpu = core.snapshot();
  for (std::uint32_t number = 0; number < core.chip().tasklets; ++number) {
    const Tasklet& tasklet = dpu.tasklets[number];
    std::copy_n(tasklet.registers.begin(), reg::general_count,
                context.registers + number * reg::general_count);
    context.pcs[number] = tasklet.pc;
    // The emulator keeps the last result in place of the zero flag.
    context.zero_flags[number] = tasklet.registers[reg::last_result] == 0;
    context.carry_flags[number] = tasklet.registers[reg::carry] != 0;
  }
  for (std::uint32_t bit = 0; bit < core.chip().size_of(atomic_space); ++bit)
    context.atomic_register[bit] = dpu.atomic_bits[bit].is_set;
  const auto [kind, tasklet, code] = dpu.fault;
  context.bkp_fault = kind == FaultRegisters::Kind::instruction;
  context.dma_fault = kind == FaultRegisters::Kind::dma;
  context.mem_fault = kind == FaultRegisters::Kind::memory;
  context.bkp_fault_thread_index = context.dma_fault_thread_index = context.mem_fault_thread_index = tasklet;
  context.bkp_fault_id = code;
}

void restore_processor(Handle& core, const dpu_context_t& context) {
  check_room(context, core.chip());
  Snapshot dpu = core.snapshot();
  for (std::uint32_t number = 0; number < core.chip().tasklets; ++number) {
    Tasklet& tasklet = dpu.tasklets[number];
    std::copy_n(context.registers + number * reg::general_count, reg::general_count,
                tasklet.registers.begin());
    tasklet.pc = std::min<Word>(context.pcs[number], dpu.instruction_count);
    tasklet.registers[reg::last_result] = !context.zero_flags[number];
    tasklet.registers[reg::carry] = context.carry_flags[number];
  }
  for (std::uint32_t bit = 0; bit < core.chip().size_of(atomic_space); ++bit)
    dpu.atomic_bits[bit] = {context.atomic_register[bit]};
  core.restore(dpu);
}

// Calls `copy(address, page)` for each page of the DPU's memory that differs from the context's. Only those
// are written, in either direction, since untouched MRAM takes no memory of the host's.
void visit_changed_pages(Handle& core, Space space, const void* in_context, const auto& copy) {
  constexpr std::size_t page_bytes = 4096;
  constexpr std::size_t piece_bytes = 256 * page_bytes;
  const std::size_t size = core.chip().size_of(space);
  Bytes piece;
  for (std::size_t start = 0; start < size; start += piece_bytes) {
    piece.resize(std::min(piece_bytes, size - start));
    core.read(space, start, piece);
    for (std::size_t at = 0; at < piece.size(); at += page_bytes) {
      const ByteView page(&piece[at], std::min(page_bytes, piece.size() - at));
      if (std::memcmp(static_cast<const std::uint8_t*>(in_context) + start + at, page.data(), page.size()) !=
          0)
        copy(start + at, page);
    }
  }
}

void save_memory(Handle& core, Space space, void* to) {
  visit_changed_pages(core, space, to, [&](std::size_t address, ByteView page) {
    std::memcpy(static_cast<std::uint8_t*>(to) + address, page.data(), page.size());
  });
}

void restore_memory(Handle& core, Space space, const void* from) {
  visit_changed_pages(core, space, from, [&](std::size_t address, ByteView page) {
    core.write(space, address, {static_cast<const std::uint8_t*>(from) + address, page.size()});
  });
  core.note_written(space, 0, core.chip().size_of(space));
}

std::span<std::uint8_t> iram_in(const dpu_context_t& context) {
  return {reinterpret_cast<std::uint8_t*>(&required(context.iram, "the checkpoint's IRAM")),
          std::size_t{context.info.iram_size} * instruction_word_bytes};
}

void save(Handle& core, dpu_checkpoint_flags_t flags, dpu_context_t& context) {
  begin_context(context, core.chip());
  if ((flags & DPU_CHECKPOINT_INTERNAL) != 0) save_processor(core, context);
  if ((flags & DPU_CHECKPOINT_IRAM) != 0) {
    allocate_array(context.iram, context.info.iram_size);
    core.read(iram_space, 0, iram_in(context));
  }
  if ((flags & DPU_CHECKPOINT_MRAM) != 0) {
    allocate_array(context.mram, context.info.mram_size);
    save_memory(core, mram_space, context.mram);
  }
  if ((flags & DPU_CHECKPOINT_WRAM) != 0) {
    allocate_array(context.wram, context.info.wram_size);
    save_memory(core, wram_space, context.wram);
  }
}

void restore(Handle& core, dpu_checkpoint_flags_t flags, const dpu_context_t& context) {
  const Chip& chip = core.chip();
  if (context.info.iram_size != chip.size_of(iram_space) ||
      context.info.mram_size != chip.size_of(mram_space) ||
      context.info.wram_size * sizeof(dpuword_t) != chip.size_of(wram_space))
    refuse(DPU_ERR_INTERNAL, because("the checkpoint is not of a {}", chip.name));
  if ((flags & DPU_CHECKPOINT_IRAM) != 0) core.write(iram_space, 0, iram_in(context));
  if ((flags & DPU_CHECKPOINT_MRAM) != 0)
    restore_memory(core, mram_space, &required(context.mram, "the checkpoint's MRAM"));
  if ((flags & DPU_CHECKPOINT_WRAM) != 0)
    restore_memory(core, wram_space, &required(context.wram, "the checkpoint's WRAM"));
  if ((flags & DPU_CHECKPOINT_INTERNAL) != 0) restore_processor(core, context);
}

// The serial form is the heading, the structure with 1 for each pointer that is set, and those arrays.
std::vector<ByteView> arrays_of(dpu_context_t context) {
  std::vector<ByteView> arrays;
  visit_arrays(context, [&](auto* array, std::size_t count) {
    if (array != nullptr) arrays.emplace_back(reinterpret_cast<std::uint8_t*>(array), count * sizeof *array);
  });
  return arrays;
}

void serialize(const dpu_context_t& context, std::uint8_t* out) {
  dpu_context_t plain = context;
  visit_arrays(plain,
               []<class T>(T*& array, std::size_t) { array = reinterpret_cast<T*>(array != nullptr); });
  out = std::ranges::copy(serial_heading, out).out;
  out = std::copy_n(reinterpret_cast<const std::uint8_t*>(&plain), sizeof plain, out);
  for (const ByteView array : arrays_of(context)) out = std::ranges::copy(array, out).out;
}

void deserialize(ByteView bytes, dpu_context_t& context) {
  const auto check = [](bool holds) {
    if (!holds)
      refuse(DPU_ERR_INVALID_BUFFER_SIZE, because("these bytes are not a whole checkpoint of tilevm's"));
  };
  dpu_context_t read{};
  check(text_of(bytes).starts_with(serial_heading) && bytes.size() >= serial_heading.size() + sizeof read);
  std::memcpy(&read, &bytes[serial_heading.size()], sizeof read);
  bytes = bytes.subspan(serial_heading.size() + sizeof read);
  check(read.info.nr_threads <= max_tasklets && read.info.nr_registers == reg::general_count);
  visit_processor_arrays(read, [&](const auto* array, std::size_t) { check(array != nullptr); });
  std::size_t wanted = 0;
  for (const ByteView array : arrays_of(read)) wanted += array.size();
  check(wanted == bytes.size());
  visit_arrays(read, [&](auto*& array, std::size_t count) {
    if (array == nullptr) return;
    allocate_array(array, count);
    std::memcpy(array, bytes.data(), count * sizeof *array);
    bytes = bytes.subspan(count * sizeof *array);
  });
  context = read;
}

dpu_error_t with_core(std::string_view call, dpu_set_t set, dpu_context_t* context, const auto& use) {
  return guarded(call, [&] {
    const Selection selection(set);
    dpu_t& dpu = selection.only_dpu();
    const RankLock lock(selection);
    use(core_of(dpu), required(context, "the context"));
  });
}

dpu_error_t with_core(std::string_view call, dpu_t* dpu, dpu_context_t* context, const auto& use) {
  dpu_set_t set{DPU_SET_DPU};
  set.dpu = dpu;
  return with_core(call, set, context, use);
}

dpu_error_t extract(std::string_view call, dpu_t* dpu, dpu_context_t* context) {
  return with_core(call, dpu, context, save_processor);
}

dpu_error_t reset(std::string_view call, auto* dpus) {
  return guarded(call, [&] {
    const Selection selection(dpus);
    const RankLock lock(selection);
    selection.for_each([](dpu_t& dpu) {
      if (!dpu.core) return;
      Snapshot state = dpu.core->snapshot();
      for (Tasklet& tasklet : state.tasklets) std::fill_n(tasklet.registers.begin(), reg::general_count, 0);
      state.atomic_bits = {};
      state.fault = {};
      dpu.core->restore(state);
    });
  });
}

}  // namespace
}  // namespace tilevm::dpu::sdk

using namespace tilevm::dpu::sdk;
using tilevm::dpu::Handle;

dpu_error_t dpu_checkpoint_save(dpu_set_t dpu, dpu_checkpoint_flags_t flags, dpu_context_t* context) {
  return with_core(__func__, dpu, context, [&](Handle& core, dpu_context_t& to) { save(core, flags, to); });
}

dpu_error_t dpu_checkpoint_restore(dpu_set_t dpu, dpu_checkpoint_flags_t flags, dpu_context_t* context) {
  return with_core(__func__, dpu, context,
                   [&](Handle& core, dpu_context_t& from) { restore(core, flags, from); });
}

uint32_t dpu_checkpoint_get_serialized_context_size(dpu_context_t* context) {
  if (context == nullptr) return 0;
  std::size_t size = serial_heading.size() + sizeof *context;
  for (const tilevm::ByteView array : arrays_of(*context)) size += array.size();
  return size;
}

dpu_error_t dpu_checkpoint_serialize(dpu_context_t* context, uint8_t** bytes, uint32_t* size) {
  return guarded(__func__, [&] {
    const uint32_t wanted = dpu_checkpoint_get_serialized_context_size(&required(context, "the context"));
    uint32_t& room = required(size, "the size");
    if (required(bytes, "the buffer's address") == nullptr)
      allocate_array(*bytes, wanted);
    else if (room != wanted)
      refuse(DPU_ERR_INVALID_BUFFER_SIZE, because("the checkpoint needs {} bytes, not {}", wanted, room));
    room = wanted;
    serialize(*context, *bytes);
  });
}

dpu_error_t dpu_checkpoint_deserialize(const uint8_t* bytes, uint32_t size, dpu_context_t* context) {
  return guarded(__func__, [&] {
    deserialize({&required(bytes, "the buffer"), size}, required(context, "the context"));
  });
}

dpu_error_t dpu_checkpoint_free(dpu_context_t* context) {
  dpu_free_dpu_context(context);
  return DPU_OK;
}

void dpu_free_dpu_context(dpu_context_t* context) {
  if (context != nullptr)
    visit_arrays(*context, [](auto*& array, std::size_t) { std::free(std::exchange(array, nullptr)); });
}

dpu_error_t dpu_context_fill_from_rank(dpu_context_t* context, dpu_rank_t* rank) {
  return guarded(__func__,
                 [&] { begin_context(required(context, "the context"), *Selection(rank).ranks()[0]->chip); });
}

dpu_error_t dpu_extract_pcs_for_dpu(dpu_t* dpu, dpu_context_t* context) {
  return extract(__func__, dpu, context);
}
dpu_error_t dpu_extract_context_for_dpu(dpu_t* dpu, dpu_context_t* context) {
  return extract(__func__, dpu, context);
}

dpu_error_t dpu_initialize_fault_process_for_dpu(dpu_t* dpu, dpu_context_t* context, mram_addr_t) {
  return extract(__func__, dpu, context);
}

dpu_error_t dpu_restore_context_for_dpu(dpu_t* dpu, dpu_context_t* context) {
  return with_core(__func__, dpu, context, restore_processor);
}

dpu_error_t dpu_reset_rank(dpu_rank_t* rank) { return reset(__func__, rank); }
dpu_error_t dpu_reset_dpu(dpu_t* dpu) { return reset(__func__, dpu); }
