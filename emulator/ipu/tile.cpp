#include "tilevm/emulator/ipu/tile.hpp"

namespace tilevm::ipu {
namespace {

// Odd, so that every worker of a chip has its own seed.
constexpr Word seed_spacing = 0x9e37'79b9;

}  // namespace

Tile::Tile(const Code& shared_code, const std::vector<Symbol>& host_buffers, std::uint32_t index)
    : memory(shared_code, host_buffers), code(shared_code), chip(as_ipu(*code.program().chip)), id(index) {
  for (Word worker = 0; worker < chip.workers; ++worker) {
    contexts[worker].round = chip.workers;
    contexts[worker].registers.force(reg::worker_base, stack_of(worker + 1));
    contexts[worker].registers.force(RegisterFile::worker_id, worker);
    // Poplar seeds the generators before any vertex runs. Unseeded, they would give only zeros.
    contexts[worker].float_unit.put(FloatControl::random_seed,
                                    seed_spacing * (id * most_workers + worker + 1));
  }
}

void Tile::reset_time() {
  for (std::uint32_t thread = 0; thread < contexts.size(); ++thread) {
    Context& context = contexts[thread];
    context.statistics = {thread};
    context.ready_at = context.idle_from = 0;
    context.registers.force(RegisterFile::repeat_count, 0);
    context.given_registers = 0;
    context.fault.reset();
  }
  result_ready_at = {};
  consensus_until = never;
}

void Tile::start_worker(Context& worker, Word entry, Word vertex_base, Cycle cycle) {
  worker.pc = entry;
  worker.registers.force(reg::vertex_base, vertex_base & address_bits);
  worker.float_unit.status = 0;
  worker.float_unit.control = initial_float_control;
  worker.float_unit.quarter_formats = initial_quarter_formats;
  worker.float_unit.quarter_scale = initial_quarter_scale;
  worker.ready_at = worker.first_turn_from(cycle);
  worker.idle_from = never;
}

bool Tile::any_worker_active(Cycle cycle) const {
  return std::ranges::any_of(workers(), [cycle](const Context& worker) { return worker.idle_from > cycle; });
}

bool Tile::check_jump(Context& context, Word pc, Word target) const {
  if (code.at(target).size != 0 || target == chip.host_return_address()) return true;
  const std::string_view reason = target % instruction_bytes != 0 ? "is misaligned"
                                  : target < chip.region0 || target >= chip.region1
                                      ? "is outside executable memory"
                                      : "holds no instruction";
  return context.fail(pc, Diagnostic::error({}, "invalid program counter: the target {} {}",
                                            memory.describe(target), reason));
}

}  // namespace tilevm::ipu
