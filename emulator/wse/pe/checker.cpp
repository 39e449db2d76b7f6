#include "tilevm/emulator/wse/pe/checker.hpp"

#include "tilevm/emulator/check/value_checker.hpp"
#include "tilevm/emulator/wse/pe/ordering.hpp"
#include "tilevm/emulator/wse/pe/state_view.hpp"
#include "tilevm/emulator/wse/state/sides.hpp"
#include "tilevm/isa/table.hpp"

namespace tilevm::wse {
namespace {

using check::Trial;
using Cause = check::Suspicion::Cause;

constexpr Word address_mask = 0xffff;
static_assert(undefined_registers == reg::count + check::undefined_mask);

// The machine on which a scalar meaning is tried.
struct TrialMachine {
  Word read(std::uint8_t number) {
    if (number >= reg::general_count) return 0;
    reads |= 1U << number;
    return trial.words[number];
  }
  void write(std::uint8_t number, Word value) {
    if (number >= reg::general_count) return;
    writes |= 1U << number;
    trial.words[number] = value;
  }

  template <class Stored>
  std::optional<Stored> load(Word address) {
    return trial.load<Stored>(address & address_mask);
  }
  template <class Stored>
  void store(Word address, Stored value) {
    trial.store(address & address_mask, value);
  }

  static Word next_address() { return 0; }
  void jump(Word address) { trial.decide(address & address_mask); }
  static SingleFormat single_format() { return {}; }
  HalfFormat half_format() const { return format; }
  bool check_divisor(Word divisor) {
    trial.decide(divisor == 0);
    return true;
  }
  void invalid_instruction() {}
  void system(const Operation&) {}

  void execute(const Operation& op) { Operations::handlers<TrialMachine>[op.opcode](*this, op); }

  Trial& trial;
  HalfFormat format = HalfFormat::numbered(0);
  Word reads = 0;
  Word writes = 0;
};

// A bit for each general register that the instruction has as an operand of this kind.
Word registers_among(const Operation& op, std::string_view kind) {
  Word registers = 0;
  for (const OperandSlot& operand : table_of(Target::wse).form_of(op).operands)
    if (operand.kind->name == kind && get(op, operand.field) < reg::general_count)
      registers |= 1U << get(op, operand.field);
  return registers;
}

check::Site survey_instruction(const Operation& op, std::uint32_t slot) {
  if (op.opcode == opcode_of<System>)
    return {.reads = registers_among(op, "r"), .writes = registers_among(op, "rd")};
  Trial first;
  TrialMachine machine{first};
  machine.execute(op);
  return check::survey({.reads = machine.reads, .writes = machine.writes, .immediate = op.imm}, slot,
                       [&](Trial& trial) { TrialMachine{trial}.execute(op); });
}

Span in_stack(const Pe& pe, Span bytes) { return {bytes.begin - pe.code->stack, bytes.end - pe.code->stack}; }

// The helpers of compiled code. Its window keeps it from the memory of the streams under way.
template <int size, bool stores>
jit::Cost check_scalar_access(void* context, const void*) noexcept {
  Tick& tick = *static_cast<Tick*>(context);
  PeChecks& checks = *tick.pe.checks;
  const auto address = static_cast<int>(tick.pe.registers[reg::count + check::passed_address]);
  if (meets_open_access(checks, {address, address + size})) [[unlikely]]
    return jit::Helper::refusal;
  const Span offsets = in_stack(tick.pe, {address, address + size});
  bool is_written = true;
  for (int offset = std::max(offsets.begin, 0); offset < offsets.end; ++offset)
    is_written &= checks.is_written(offset);
  if (is_written) [[likely]]
    return 0;
  if (!stores) return jit::Helper::refusal;
  checks.set_written(offsets, true, tick.results.arena);
  return 0;
}

jit::Helper::Function scalar_access_helper(unsigned size, bool stores) {
  constexpr jit::Helper::Function helpers[][2] = {
      {check_scalar_access<1, false>, check_scalar_access<1, true>},
      {check_scalar_access<2, false>, check_scalar_access<2, true>},
      {check_scalar_access<4, false>, check_scalar_access<4, true>}};
  return helpers[std::countr_zero(size)][stores ? 1 : 0];
}

// Checks what the thread whose turn it is does next. It keeps nothing itself, and is cheap to make.
class TickChecker final : public check::ValueChecker {
 public:
  explicit TickChecker(Tick& tick)
      : ValueChecker(facts_of(*tick.pe.code), tick.fabric.core_of(tick.pe)), tick_(tick) {
    const Word address = tick.stream != nullptr ? tick.stream->address : pe_.pc;
    present_ = {tick.now, address, address, tick.stream != nullptr ? tick.stream->thread : main_thread};
  }

  using ValueChecker::report;

  void check_instruction(const check::Site& site, bool is_system) {
    Word& undefined = pe_.registers[wse::undefined_registers];
    is_system ? require_defined(site, undefined, address_mask) : follow(site, undefined);
  }

  // Whether an operand stays within its variable, and outside the stack.
  bool stays_in_variable(const Cursor& cursor, Span bytes) const {
    const check::Object variable = variable_of(cursor);
    return bytes.end <= pe_.code->stack &&
           (variable.size == 0 || (bytes.begin >= static_cast<int>(variable.address) &&
                                   bytes.end <= static_cast<int>(variable.address + variable.size)));
  }

  // What descriptors reach is checked at once, since their data is not followed through vector operations.
  void check_elements(Elements elements, check::Object variable, bool writes, bool changes = true) {
    const Span bytes = elements.span();
    const check::MemoryAccess access{static_cast<Word>(bytes.begin),
                                     static_cast<Word>(bytes.end - bytes.begin), data_space, writes};
    if (const auto overrun = overrun_of(access, variable)) report(*overrun);
    for (const Race& race : enter_access(tick_, elements, writes))
      if (changes || !race.earlier.writes) report(suspicion_of(race, access));
    if (bytes.end <= pe_.code->stack) return;
    bool is_any_written = bytes.begin < pe_.code->stack;
    for (int index = 0; index < elements.count; ++index) {
      const int begin = elements.first + index * elements.step;
      const Span offsets = in_stack(pe_, {begin, begin + elements.size});
      if (writes) checks_.set_written(offsets, true, tick_.results.arena);
      for (int offset = offsets.begin; offset < offsets.end && !is_any_written; ++offset)
        is_any_written = checks_.is_written(offset);
    }
    if (!is_any_written) report(suspect(Cause::unwritten_memory, access));
  }

  // The variable that the compiler has named or else the one in which the operand begins.
  check::Object variable_of(const Cursor& cursor) const {
    return cursor.variable != 0 ? checks_.variables[cursor.variable - 1]
                                : object_at(data_space, cursor.descriptor.address);
  }

  std::uint8_t enter_noted_variable() {
    const check::Object noted =
        object_of(facts_.site_at(pe_.pc).bounds[data_space], pe_.registers, address_mask);
    if (noted.size == 0) return 0;
    ArenaVector<check::Object>& known = checks_.variables;
    const auto index = std::ranges::find(known, noted) - known.begin();
    if (index == UINT8_MAX) return 0;
    if (index == std::ssize(known)) known.push_back(noted, tick_.results.arena);
    return index + 1;
  }

  void check_operand(Cursor cursor, std::uint32_t length, bool writes) {
    const Span bytes = cursor.span(length);
    if (bytes.empty() || !bytes.is_in_memory(tick_.chip())) return;
    if (stays_in_variable(cursor, bytes) && pe_.streams.empty() && !meets_open_access(checks_, bytes)) return;
    const check::Object variable = variable_of(cursor);
    for (std::uint32_t count = 0; length != 0; length -= count, cursor.skip(count)) {
      count = std::min(length, cursor.run_length());
      check_elements(Elements::walk(cursor.address, cursor.size, cursor.step(), count), variable, writes);
    }
  }

  bool holds(Word address, ByteView data) const {
    return address + data.size() <= pe_.resident &&
           std::ranges::equal(data, ByteView(pe_.memory + address, data.size()));
  }

 private:
  void prepare(Trial& trial) const override {
    std::copy_n(pe_.registers.begin(), reg::general_count, trial.words.begin());
    trial.memory = {pe_.memory, pe_.resident};
    trial.address_mask = address_mask;
  }
  void execute(Trial& trial) const override {
    TrialMachine{trial, pe_.half_format()}.execute(pe_.code->at(pe_.pc)->operation);
  }
  // Nothing says who started a microthread.
  std::vector<Word> backtrace() const override {
    return present_.thread == main_thread ? backtrace_of(pe_, present_.address) : std::vector<Word>();
  }
  std::string register_name(unsigned number) const override { return reg::name(number); }

  Area area_of(Space, Word address) const override {
    return address >= pe_.code->stack && address < tick_.chip().memory_size ? Area::stack : Area::data;
  }
  std::string area_name(Space space, Word address) const override {
    return area_of(space, address) == Area::stack ? "the stack" : "";
  }
  bool stack_can_hold(const check::Suspicion&) const override { return false; }

  std::span<check::Taint> taints(bool creates) override {
    if (creates && checks_.taints == nullptr) {
      checks_.taints = tick_.results.arena.allocate<check::Taint>(reg::general_count);
      std::uninitialized_value_construct_n(checks_.taints, reg::general_count);
    }
    return {checks_.taints, checks_.taints != nullptr ? reg::general_count : std::size_t{0}};
  }

  check::Suspicion suspicion_of(const Race& race, check::MemoryAccess access) const {
    access.address = race.address;
    check::Suspicion suspicion = suspect(Cause::race, access);
    suspicion.other = {race.earlier.address, race.earlier.thread, race.earlier.writes};
    return suspicion;
  }

  check::UndefinedData load(const check::Site& site, unsigned index, Trial::Access access) override {
    const Span bytes{static_cast<int>(access.address), static_cast<int>(access.address + access.size)};
    check::UndefinedData data;
    if (site.accesses[index].loaded == 0 || bytes.end > static_cast<int>(tick_.chip().memory_size))
      return data;
    const std::span<std::uint8_t> bits = data.bytes().first(access.size);
    for (const Race& race : enter_access(tick_, Elements::of(bytes), false)) {
      data.suspicion = suspicion_of(race, {access.address, access.size});
      if (was_reported(data.suspicion.key())) continue;
      std::ranges::fill(bits, 0xff);
      return data;
    }
    const Span offsets = in_stack(pe_, bytes);
    for (int offset = std::max(offsets.begin, 0); offset < offsets.end; ++offset)
      if (!checks_.is_written(offset)) bits[offset - offsets.begin] = 0xff;
    if (!data.is_empty()) data.suspicion = suspect(Cause::unwritten_memory, {access.address, access.size});
    return data;
  }

  // A byte of the stack counts as written if any of its bits is defined.
  void store(const check::Site&, Word address, ByteView data,
             const check::UndefinedData& undefined) override {
    const Span bytes{static_cast<int>(address), static_cast<int>(address + data.size())};
    if (bytes.end > static_cast<int>(tick_.chip().memory_size)) return;
    check_elements(Elements::of(bytes), {}, true, !holds(address, data));
    for (int byte = bytes.begin; byte < bytes.end; ++byte)
      if (undefined.bytes()[byte - bytes.begin] == 0xff)
        checks_.set_written(in_stack(pe_, {byte, byte + 1}), false, tick_.results.arena);
  }

  bool was_reported(check::FindingKey key) const override {
    return std::ranges::count(checks_.reported, key) != 0;
  }

  void publish(check::FindingKey key, check::Finding finding) override {
    checks_.reported.push_back(key, tick_.results.arena);
    tick_.results.warnings.push_back({.cycle = tick_.now,
                                      .core = core_,
                                      .thread = present_.thread,
                                      .address = present_.address,
                                      .finding = std::move(finding)});
  }

  Tick& tick_;
  Pe& pe_ = tick_.pe;
  PeChecks& checks_ = tick_.checks();
};

}  // namespace

void try_meaning(const Operation& op, Trial& trial) { TrialMachine{trial}.execute(op); }

const check::ProgramFacts& facts_of(const Code& code) {
  return code.facts.get(*code.program, [&](std::uint32_t slot) {
    return survey_instruction(code.slots[slot].operation, slot);
  });
}

check::Instrumentation instrumentation() {
  return {.first_register = reg::count, .address_mask = address_mask, .helper_for = scalar_access_helper};
}

void check_instruction(Tick& tick, const Operation& op) {
  TickChecker checker(tick);
  checker.check_instruction(facts_of(*tick.pe.code).site_at(tick.pe.pc), op.opcode == opcode_of<System>);
}

std::uint8_t enter_noted_variable(Tick& tick) { return TickChecker(tick).enter_noted_variable(); }

void check_vector_operation(Tick& tick, const VectorOperation& operation) {
  TickChecker checker(tick);
  checker.check_operand(operation.first, operation.length, false);
  checker.check_operand(operation.second, operation.length, false);
  checker.check_operand(operation.dest, operation.length, true);
  if (operation.writes_at_end) check_other_store(tick, operation.dest.address, operation.dest.size);
}

void check_stream_start(Tick& tick, Stream& stream) {
  order_start(tick, stream);
  const TickChecker checker(tick);
  for (const Cursor* cursor : {&stream.dest, &stream.first, &stream.second})
    if (cursor->in_memory() && !checker.stays_in_variable(*cursor, cursor->span(stream.length)))
      stream.is_plain = false;
}

void check_element(Tick& tick, const Cursor& cursor, std::optional<Word> stored) {
  const Span bytes{cursor.address, cursor.address + cursor.size};
  if (!bytes.is_in_memory(tick.chip()) || (tick.stream != nullptr && tick.stream->is_plain)) return;
  if (tick.stream != nullptr) acquire_sources(tick);
  TickChecker checker(tick);
  const bool changes = !stored || !checker.holds(cursor.address, bytes_in(*stored).first(cursor.size));
  checker.check_elements(Elements::of(bytes), checker.variable_of(cursor), stored.has_value(), changes);
}

void check_other_store(Tick& tick, std::uint16_t address, int size) {
  const Span bytes{address, address + size};
  if (!bytes.is_in_memory(tick.chip())) return;
  if (tick.stream != nullptr) acquire_sources(tick);
  TickChecker(tick).check_elements(Elements::of(bytes), {}, true);
}

// A wavelet that the old route did not take may well be waiting for the new one.
void check_route_change(Tick& tick, unsigned colour, SwitchPosition before) {
  const Lane& lane = tick.lane(colour);
  const Sides diverted = lane.current.tx != before.tx ? before.rx : before.rx & ~lane.current.rx;
  if (before.tx == 0) return;
  each_bit(static_cast<Sides>(lane.waiting & diverted), [&](unsigned side) {
    // Whether a neighbour has had its tick of this cycle depends on the engine.
    if (side != ramp && lane.inputs[side]->delay(tick.now) >= tick.chip().hop_cycles) return;
    report_finding(tick, check::Kind::route,
                   fmt::format("the route of colour {} changes while wavelets from {} are still on it",
                               colour, side_names[side]));
  });
}

void report_finding(Tick& tick, check::Kind kind, std::string text) {
  TickChecker(tick).report(kind, Severity::error, std::move(text));
}

}  // namespace tilevm::wse
