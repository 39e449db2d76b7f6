#include "tilevm/emulator/dpu/handle.hpp"

#include <algorithm>

#include "tilevm/emulator/dpu/iram.hpp"

namespace tilevm::dpu {

const Program* LocalHandle::program() const {
  return dpu_.executable() != nullptr ? &dpu_.executable()->program() : nullptr;
}

std::uint8_t* LocalHandle::data_at(Space space, std::uint32_t address) const {
  return (space == mram_space ? dpu_.mram() : dpu_.wram()).data() + address;
}

// Instructions go through a copy, since the host's buffer need not be aligned.
void LocalHandle::read(Space space, std::uint32_t address, std::span<std::uint8_t> out) {
  if (space != iram_space) {
    std::copy_n(data_at(space, address), out.size(), out.data());
    return;
  }
  std::vector<InstructionWord> words(out.size() / instruction_word_bytes);
  read_iram(dpu_, address / instruction_word_bytes, words);
  std::copy_n(reinterpret_cast<const std::uint8_t*>(words.data()), out.size(), out.data());
}

void LocalHandle::write(Space space, std::uint32_t address, ByteView data) {
  if (space != iram_space) {
    std::copy_n(data.data(), data.size(), data_at(space, address));
    return;
  }
  std::vector<InstructionWord> words(data.size() / instruction_word_bytes);
  std::copy_n(data.data(), data.size(), reinterpret_cast<std::uint8_t*>(words.data()));
  write_iram(dpu_, address / instruction_word_bytes, words);
}

Snapshot LocalHandle::snapshot() {
  const DpuState& state = dpu_.state();
  const ProcessorState& processor = state;
  return {processor, state.fault, state.executable ? state.executable->instruction_count() : 0};
}

void LocalHandle::restore(const Snapshot& snapshot) {
  static_cast<ProcessorState&>(dpu_.state()) = static_cast<const ProcessorState&>(snapshot);
  dpu_.state().fault = snapshot.fault;
}

}  // namespace tilevm::dpu
