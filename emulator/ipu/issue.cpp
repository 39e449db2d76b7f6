#include "tilevm/emulator/ipu/issue.hpp"

#include "tilevm/emulator/ipu/checker.hpp"
#include "tilevm/emulator/ipu/register_access.hpp"
#include "tilevm/emulator/ipu/step_recorder.hpp"
#include "tilevm/emulator/jit/tally.hpp"
#include "tilevm/emulator/ordering/speculation.hpp"
#include "tilevm/isa/ipu/operations.hpp"
#include "tilevm/support/bits.hpp"

namespace tilevm::ipu {
namespace {

using Outcome = ContextView::Outcome;

// A worker's run stops at each page that is closed (ordering/shadow.hpp). When all six stop, they lose as
// much time as it takes to open some dozens, so up to this many are opened in advance.
constexpr std::uint32_t most_pages_ahead = 32;

// The machine on which meanings run with plain values. Reads come from `sources`, which for a bundle is a
// copy of the registers from before it.
class SteppedContext : public ContextView, public RegisterAccess<SteppedContext> {
 public:
  SteppedContext(Tile& tile, Context& context, const GroupBounds& position, const RegisterFile& sources,
                 const Observer* observer, AccessCheck* check)
      : ContextView(tile, context, position),
        sources_(sources),
        check_(check),
        is_observed_(observer != nullptr),
        is_described_(is_observed_ && observer->interest.descriptions) {}

  template <class Value>
  Value read_as(std::uint32_t number) const {
    return sources_.read<Value>(number);
  }

  template <class Value>
  void write_as(std::uint32_t number, Value value) {
    context_.registers.write(number, value);
    if (is_described_) record_registers(number, sizeof value / sizeof(Word));
  }

  template <class Value>
  std::optional<Value> load(Word address) {
    if (check_ != nullptr) check_order(ordering::Access::load, address, sizeof(Value));
    const std::optional<Value> value = ContextView::load<Value>(address);
    if (is_observed_ && value) record_access<sizeof(Value)>(Effect::Kind::memory_read, address);
    return value;
  }

  template <class Value>
  void store(Word address, std::type_identity_t<Value> value) {
    if (check_ != nullptr) check_order(ordering::Access::store, address, sizeof value);
    ContextView::store(address, value);
    if (is_observed_ && !context_.fault) record_access<sizeof value>(Effect::Kind::memory_write, address);
  }

  std::optional<Word> get_control(Word index) {
    const std::optional<Word> value = tile_.get_control(context_, index);
    require(value.has_value());
    return value;
  }

  void put_control(Word index, Word value) {
    tile_.put_control(context_, index, value);
    if (require(!context_.fault)) record("control register {:#x} = {:#x}", index, value);
  }

  // The supervisor has a turn only while some worker is idle.
  void run(Word entry, Word offset) {
    if (!may_start(entry, offset)) return;
    Context& worker = *std::ranges::find_if(
        tile_.workers(), [this](const Context& each) { return each.idle_from <= context_.ready_at; });
    tile_.start_worker(worker, entry, tile_.chip.region0 + offset, context_.ready_at + 1);
    record("starts worker {}", worker.id());
  }

  void run_all(Word entry, Word vertex_base, Word stride) {
    if (tile_.any_worker_active(context_.ready_at))
      return fail(Diagnostic::error({}, "invalid instruction: 'runall' while a worker is still running")
                      .help("wait for the workers with 'sync TEXCH_SYNCZONE_LOCAL'"));
    if (!may_start(entry, vertex_base)) return;
    for (Context& worker : tile_.workers())
      tile_.start_worker(worker, entry, vertex_base + worker.id() * stride, context_.ready_at + 1);
    record("starts all workers");
  }

  // The engines hold a `sync` back until the workers have ended.
  void sync(Word zone) {
    if (zone != local_sync_zone)
      fail(Diagnostic::error({}, "sync zone {} reaches beyond this tile, and the exchange is not implemented",
                             zone)
               .help("move data between tiles with copies between launches"));
  }

  void refuse(const CustomInstruction& custom, const CustomInstruction::Inputs& inputs) {
    fail(Diagnostic::error({}, "{}", custom.explain_failure(inputs)));
  }

  void trap(Word number) { fail(Diagnostic::error({}, "breakpoint: 'trap {}' was executed", number)); }

  template <class Value>
  void load_weights(Word first) {
    constexpr Word count = sizeof(Value) / sizeof(Pair);
    const Word available = tile_.chip.weight_count();
    if (first + count > available || first % count != 0)
      return fail(Diagnostic::error(
          {}, "invalid operand: {} has weight registers 0 to {}, and a pair begins at an even one",
          tile_.chip.name, available - 1));
    const std::optional<Value> value = load<Value>(tile_.weight_pointer);
    if (!value) return;
    const auto pairs = std::bit_cast<std::array<Pair, count>>(*value);
    for (Word index = 0; index < count; ++index) {
      tile_.weights.set(first + index, pairs[index]);
      if (is_described_)
        tile_.effects.push_back(
            Effect::wrote_register(reg::weight_name(first + index), pairs[index], sizeof(Pair)));
    }
    tile_.weight_pointer += sizeof(Value);
  }

 private:
  void fail(Diagnostic diagnostic) { require(context_.fail(position_.pc, std::move(diagnostic))); }

  // Notes whether the access conflicts with one made ahead of it. An access outside memory is about to fault,
  // and needs no check.
  [[gnu::noinline]] void check_order(ordering::Access access, Word address, Word size) {
    const Word offset = address - tile_.chip.region0;
    if (offset > tile_.memory.bytes().size() - size) return;
    if (!context_.is_supervisor()) check_->speculation.open_ahead(offset, most_pages_ahead);
    if (!check_->speculation.admit(access, offset, size, check_->now)) check_->has_conflict = true;
  }

  bool may_start(Word entry, Word vertex_base) {
    if (tile_.code.at(entry).size == 0)
      fail(Diagnostic::error({}, "invalid operand: workers cannot start at {}, which holds no instruction",
                             tile_.memory.describe(entry)));
    else if (vertex_base % sizeof(Word) != 0)
      fail(Diagnostic::error({}, "invalid operand: the vertex base {:#x} is not a multiple of 4",
                             vertex_base));
    return !context_.fault;
  }

  template <class... Args>
  void record(fmt::format_string<Args...> text, Args&&... args) {
    if (is_described_) tile_.effects.push_back(Effect::other(fmt::format(text, std::forward<Args>(args)...)));
  }

  [[gnu::noinline]] void record_registers(std::uint32_t first, std::uint32_t count) {
    for (std::uint32_t number = first; number < first + count; ++number)
      if (reg::is_writable(number))
        tile_.effects.push_back(
            Effect::wrote_register(reg::name(number), context_.registers.read<Word>(number)));
  }

  template <Word size>
  [[gnu::noinline]] void record_access(Effect::Kind kind, Word address) {
    std::uint64_t value = 0;
    if constexpr (size <= sizeof value) std::memcpy(&value, tile_.memory.at(address), size);
    add_access(tile_.effects, kind, address, size, value);
  }

  const RegisterFile& sources_;
  AccessCheck* check_;
  bool is_observed_;
  bool is_described_;
};

void execute(SteppedContext& machine, const Operation& op) {
  Operations::handlers<SteppedContext>[op.opcode](machine, op);
}

bool may_issue(const Context& context, const Group& group) {
  if (context.is_supervisor()) return group.in_supervisor;
  return context.repeat_count() == 0 ? group.in_worker : group.in_repeat && context.pc % bundle_bytes == 0;
}

// Results and changes of flow hold up the supervisor alone: a worker's turns are too far apart.
void spend_supervisor_cycles(Tile& tile, const Group& group, bool jumped, Word next) {
  Context& supervisor = tile.supervisor();
  const Cycle cycle = supervisor.ready_at;
  each_bit(group.footprint.writes & reg::writable, [&](unsigned number) {
    tile.result_ready_at[number] = cycle + tile.chip.supervisor_result_cycles;
  });
  supervisor.ready_at += jumped || group.flushes ? tile.chip.supervisor_flush_cycles : 1;
  each_bit(tile.code.at(next).footprint.reads, [&](unsigned number) {
    supervisor.ready_at = std::max(supervisor.ready_at, tile.result_ready_at[number]);
  });
  supervisor.statistics.issuing += supervisor.ready_at - cycle;
}

void execute_observed(SteppedContext& machine, Tile& tile, const Context& context, Step&& step,
                      unsigned slots, Observer& observer) {
  StepRecorder recorder(tile, context, step, slots, observer);
  execute(machine, *step.operation);
  recorder.finish();
}

}  // namespace

unsigned issue(Tile& tile, Context& context, Cycle cycle, Observer* observer, AccessCheck* check) {
  context.statistics.waiting += cycle - context.ready_at;
  context.ready_at = cycle;
  const Group& group = tile.code.at(context.pc);
  if (!may_issue(context, group)) {
    context.fail(group.size == 0 ? context.pc - instruction_bytes : context.pc,
                 explain_refusal(tile, context, group));
    return 0;
  }

  if (tile.checker != nullptr) [[unlikely]]
    tile.checker->inspect(context);
  const GroupBounds position{context.pc, context.pc + group.bytes()};
  if (observer != nullptr && observer->interest.pauses)
    observer->before({cycle, tile.id, context.id(), position.pc, group.operations});
  const std::optional<RegisterFile> before =
      group.size == 2 ? std::optional(context.registers) : std::nullopt;
  SteppedContext machine(tile, context, position, before ? *before : context.registers, observer, check);
  for (Word index = 0; index < group.size; ++index) {
    const Operation& op = group.operations[index];
    if (observer != nullptr)
      execute_observed(machine, tile, context,
                       {cycle, tile.id, context.id(), position.pc + index * instruction_bytes, &op},
                       group.slots, *observer);
    else
      execute(machine, op);
    if (index == 0 && machine.outcome() == Outcome::jump)
      tile.check_jump(context, position.pc, machine.target());
    if (context.fault) return index + 1;
  }

  const bool jumped = machine.outcome() == Outcome::jump;
  Word next = jumped ? machine.target() : position.next;
  if (next == context.repeat_end() && context.count_repeat()) next = context.repeat_first();
  context.statistics.instructions += group.size;
  if (tile.tally != nullptr) [[unlikely]]
    ++(*tile.tally)[tile.code.index_of(position.pc)];
  if (context.is_supervisor())
    spend_supervisor_cycles(tile, group, jumped, next);
  else
    context.spend_slots(group.slots, jumped ? tile.code.at(next).landing_slots : 0);
  retire(tile, context, machine.outcome(), next);
  return group.size;
}

}  // namespace tilevm::ipu
