// Transfers with a list of host blocks for each DPU.

#include <algorithm>
#include <cstring>

#include "tilevm/runtime/sdk/dpu/library/program.hpp"
#include "tilevm/runtime/sdk/dpu/library/recorder.hpp"
#include "tilevm/runtime/sdk/dpu/library/transfer.hpp"

namespace tilevm::dpu::sdk {
namespace {

struct Request {
  Window window;
  get_block_func_t next_block = nullptr;
  Bytes arguments;
  bool checks_length = true;
};

void copy_blocks(Request& request, dpu_t& dpu) {
  const std::uint32_t number = dpu.rank->first_number + dpu.index;
  const Window& window = request.window;
  Handle& core = window.open_on(dpu);
  // The DPU may be in another process, so its bytes move all at once and not block by block.
  Bytes staged(window.length);
  if (!window.to_dpu) core.read(window.space, window.address, staged);
  std::span<std::uint8_t> rest = staged;
  std::uint64_t total = 0;
  sg_block_info block{};
  for (std::uint32_t index = 0; request.next_block(&block, number, index, request.arguments.data());
       ++index) {
    if (index == dpu.rank->max_blocks)
      refuse(DPU_ERR_SG_TOO_MANY_BLOCKS, because("DPU {} has more than {} blocks", number, index)
                                             .help("raise sgXferMaxBlocksPerDpu in the profile"));
    total += block.length;
    const std::size_t bytes = std::min<std::size_t>(block.length, rest.size());
    if (bytes == 0) continue;
    required(block.addr, "a block's address");
    std::memcpy(window.to_dpu ? rest.data() : block.addr, window.to_dpu ? block.addr : rest.data(), bytes);
    rest = rest.subspan(bytes);
  }
  if (request.checks_length && total != window.length)
    refuse(DPU_ERR_SG_LENGTH_MISMATCH,
           because("the blocks of DPU {} add up to {} bytes, not {}", number, total, window.length)
               .help("DPU_SG_XFER_DISABLE_LENGTH_CHECK allows that"));
  // What the blocks leave of the window is zeroed, unless this DPU was given no bytes at all.
  if (window.to_dpu && total != 0) core.write(window.space, window.address, staged);
}

// The SDK checks a scatter-gather transfer against the end of MRAM, and not against the end of the symbol.
Window mram_window(std::string_view call, const dpu_set_t& set, dpu_xfer_t direction, dpu_symbol_t symbol,
                   std::uint32_t offset, std::size_t length) {
  if (set.kind == DPU_SET_DPU)
    refuse(DPU_ERR_INTERNAL, because("a scatter-gather transfer takes a set of ranks, not one DPU"));
  const Window start = Window::within(direction, symbol, nullptr, 0, 0);
  if (start.space != mram_space)
    refuse(DPU_ERR_SG_NOT_MRAM_SYMBOL, because("scatter-gather transfers reach only MRAM"));
  const Window window = Window::at(direction, mram_space, std::uint64_t{start.address} + offset, length);
  if (offset + length > symbol.size)
    warn_of_sdk_quirk(call, "a scatter-gather transfer may pass the end of its symbol");
  return window;
}

void push(std::string_view call, const Selection& selection, const Window& window, const get_block_t& blocks,
          dpu_sg_xfer_flags_t flags) {
  if (selection.ranks()[0]->max_blocks == 0)
    refuse(DPU_ERR_SG_NOT_ACTIVATED, because("these DPUs were allocated without scatter-gather transfers")
                                         .help("add sgXferEnable=true to the profile"));
  const auto* const arguments = static_cast<const std::uint8_t*>(blocks.args);
  const auto request = std::make_shared<Request>(Request{window, &required(blocks.f, "the block function"),
                                                         Bytes(arguments, arguments + blocks.args_size),
                                                         (flags & DPU_SG_XFER_DISABLE_LENGTH_CHECK) == 0});
  std::optional<RankLock> lock;
  if ((flags & DPU_SG_XFER_ASYNC) == 0) lock.emplace(selection);
  TransferTime time = window.timer();
  for (dpu_rank_t* rank : selection.ranks()) {
    const auto work = [request, dpus = selection.dpus_in(*rank),
                       taken = time.add_rank(rank->enabled, false)] {
      for (dpu_t& dpu : dpus) copy_blocks(*request, dpu);
      return taken;
    };
    if (lock)
      lock->add_time(*rank, work());
    else
      enqueue(*rank, call, work);
  }
  Recorder::instance().record_transfer(time.seconds());
}

}  // namespace
}  // namespace tilevm::dpu::sdk

using namespace tilevm::dpu::sdk;

dpu_error_t dpu_push_sg_xfer(dpu_set_t set, dpu_xfer_t direction, const char* name, uint32_t offset,
                             size_t length, get_block_t* blocks, dpu_sg_xfer_flags_t flags) {
  const std::string_view call = __func__;
  return guarded(call, [&] {
    const Selection selection(set);
    push(call, selection, mram_window(call, set, direction, common_symbol(selection, name), offset, length),
         required(blocks, "the block list"), flags);
  });
}

dpu_error_t dpu_push_sg_xfer_symbol(dpu_set_t set, dpu_xfer_t direction, dpu_symbol_t symbol, uint32_t offset,
                                    size_t length, get_block_t* blocks, dpu_sg_xfer_flags_t flags) {
  const std::string_view call = __func__;
  return guarded(call, [&] {
    push(call, Selection(set), mram_window(call, set, direction, symbol, offset, length),
         required(blocks, "the block list"), flags);
  });
}
