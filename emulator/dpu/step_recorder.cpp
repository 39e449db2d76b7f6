#include "tilevm/emulator/dpu/step_recorder.hpp"

#include <fmt/format.h>

#include <cstring>

namespace tilevm::dpu {

void StepRecorder::begin(std::uint32_t tasklet, Cycle cycle, const Operation& op) {
  effects_.clear();
  step_ = {.cycle = cycle,
           .core = run_.core,
           .thread = tasklet,
           .address = run_.dpu.tasklets[tasklet].pc,
           .operation = &op};
  if (observer_.interest.pauses && op.form != no_form) observer_.before(step_);
}

void StepRecorder::end() {
  step_.effects = effects_;
  observer_.instruction(step_);
}

void StepRecorder::writes_register(std::uint8_t number, Word value) {
  if (number < reg::general_count && observer_.interest.descriptions)
    effects_.push_back(Effect::wrote_register(reg::name(number), value));
}

void StepRecorder::loads(Word address, Word size, std::uint64_t value) {
  add_access(effects_, Effect::Kind::memory_read, address, size, value);
}

void StepRecorder::stores(Word address, Word size, std::uint64_t value) {
  add_access(effects_, Effect::Kind::memory_write, address, size, value);
}

void StepRecorder::transfers(const Transfer& transfer) {
  const bool reads = transfer.direction == Direction::to_wram;
  const auto add_side = [&](Effect::Kind kind, Space space) {
    const Word address = space == wram_space ? transfer.wram_address : transfer.mram_address;
    effects_.push_back(Effect::block_access(kind, space, address, transfer.size));
  };
  add_side(Effect::Kind::memory_read, reads ? mram_space : wram_space);
  add_side(Effect::Kind::memory_write, reads ? wram_space : mram_space);
  effects_.push_back(Effect::transferred(transfer.begin, transfer.end));
}

void StepRecorder::changes_lock(bool sets, Word index) {
  if (observer_.interest.descriptions)
    effects_.push_back(Effect::other(fmt::format("{} atomic bit {}", sets ? "sets" : "clears", index)));
}

void StepRecorder::wakes(std::uint32_t tasklet) {
  if (observer_.interest.descriptions)
    effects_.push_back(Effect::other(fmt::format("wakes tasklet {}", tasklet)));
}

}  // namespace tilevm::dpu
