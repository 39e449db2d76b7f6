#include "random_guest.hpp"

#include <cstring>

namespace tilevm::test {
namespace {

using core::compute;
using core::Vector;
using jit::compute;
namespace lanes = core::lanes;

// The first registers are for addresses, and those from `first_lane` on can be lanes too.
constexpr unsigned pointers = 3;
constexpr std::uint8_t counter = 3;
// Every load is added in here, since a load whose value is not used leaves no stamp.
constexpr std::uint8_t checksum = 15;
constexpr unsigned first_lane = 16;

// The bounds of the memory window; see jit::Environment.
constexpr Word low_end = 96;
constexpr Word high_begin = 128;
constexpr Word high_end = 250;

enum Kind : std::uint8_t {
  words,
  vectors,
  load,
  store,
  move_pointer,
  count_down,
  branch,
  call,
  jump_indirect,
  guard,
  rare_case,
  helper,
  varying_helper,
  leave,
  many_values,
};

constexpr auto squares = [] {
  std::array<std::uint16_t, 16> table{};
  for (unsigned index = 0; index < table.size(); ++index) table[index] = index * index * 257;
  return table;
}();

struct Remainder {
  static Word of(Word a, Word b) { return a % (b | 1); }
};

Word edge_value(auto& random) {
  // Among them are the limits of hosts' immediates, of denormal singles and halves, and NaNs of each kind.
  constexpr Word edges[] = {0,          1,          2,          31,         32,         0xff,
                            0xfff,      0x1001,     0x8000,     0x7fffff,   0x800000,   0x1000001,
                            0x33000000, 0x387fe000, 0x3c003c00, 0x3f800000, 0x477ff000, 0x7d0103ff,
                            0x7f800000, 0x7fa00000, 0x7fffffff, 0x80000000, 0xff000001, 0xffc00000,
                            0xfffff000, 0xffffffff};
  return random() % 3 == 0 ? random() * 2654435761U : edges[random() % std::size(edges)];
}

// An arbitrary helper that reads and writes registers, and sometimes refuses. Unless `varies` is null, its
// cost varies.
jit::Cost helper_function(void* context, const void* varies) noexcept {
  auto& registers = static_cast<GuestState*>(context)->registers;
  if (registers[4] % 32 == 5) return jit::Helper::refusal;
  if (registers[4] % 2 == 0) registers[5] = registers[4] * 3 + registers[first_lane];
  registers[first_lane + 1] ^= registers[5];
  return varies != nullptr ? registers[5] % RandomGuest::helper_cost : 0;
}

// The made-up machine on plain values. It changes a copy of the state.
struct PlainMachine {
  Word read(unsigned number) const { return before.registers[number]; }
  void write(unsigned number, Word value) { after.registers[number] = value; }

  Vector read_lanes(unsigned first, unsigned count) const {
    Vector::Lanes values{};
    std::copy_n(&before.registers[first], count, values.begin());
    return Vector::of(values);
  }
  void write_lanes(unsigned first, unsigned count, const Vector& value) {
    std::copy_n(value.lanes().begin(), count, &after.registers[first]);
  }
  Vector read_shared(Word offset) const { return shared[offset / sizeof(Vector)]; }
  static Word look_up(const std::uint16_t* table, Word index) { return table[index]; }

  // Checks and stamps an access, and returns its bytes. A refused access gets those at address 0.
  std::uint8_t* access(Word address, Word bytes, bool stores) {
    if (conventions.has_window) {
      address &= 0xffff;
      const bool is_inside =
          address + bytes <= low_end || (address >= high_begin && address + bytes <= high_end);
      leave_if(!is_inside || (bytes > 1 && address % 2 != 0));
    } else {
      leave_if(address % bytes != 0 || std::uint64_t{address} + bytes > conventions.memory_size);
    }
    const Word now = jit::time_of(before.clock);
    for (Word byte = address; conventions.has_stamps && !leaves && byte < address + bytes; ++byte) {
      Word& touched = after.stamps[byte / 4 * 2];
      Word& written = after.stamps[byte / 4 * 2 + 1];
      leave_if((stores ? touched : written) > now);
      touched = std::max(touched, now);
      if (stores) written = now;
    }
    return &after.memory[leaves ? 0 : address];
  }

  template <class Stored>
  std::optional<Word> load(Word address) {
    Stored value{};
    std::memcpy(&value, access(address, sizeof value, false), sizeof value);
    return static_cast<Word>(value);
  }
  template <class Stored>
  void store(Word address, Word value) {
    std::memcpy(access(address, sizeof(Stored), true), &value, sizeof(Stored));
  }
  Vector load_lanes(Word address, unsigned count) {
    Vector::Lanes values{};
    std::memcpy(values.data(), access(address, count * 4, false), count * sizeof(Word));
    return Vector::of(values);
  }
  void store_lanes(Word address, unsigned count, const Vector& value) {
    std::memcpy(access(address, count * 4, true), value.lanes().data(), count * sizeof(Word));
  }

  Word next_address() const { return before.address + 1; }
  void jump(Word address) { target = address; }
  void leave_if(Word truth) { leaves |= truth != 0; }
  void give_up_if(Word) {}
  void give_up_if_any(const Vector&) {}
  void call_out(const jit::Helper& called) {
    const jit::Cost cost = called.function(&after, called.argument);
    leave_if(cost == jit::Helper::refusal);
    after.clock += cost;
  }

  const jit::Conventions& conventions;
  const Vector* shared;
  const GuestState& before;
  GuestState after = before;
  std::optional<Word> target;
  bool leaves = false;
};

// One instruction. It draws its operands from its seed, in the same order on every machine.
template <class Machine>
class Meaning {
 public:
  Meaning(Machine& machine, const RandomGuest::Instruction& instruction, bool may_give_up)
      : machine_(machine), instruction_(instruction), may_give_up_(may_give_up), random_(instruction.seed) {}

  void execute() {
    switch (instruction_.kind) {
      case words: return write(word(2));
      case vectors: return write(vector(3));
      case load: return load_something();
      case store: return store_something();
      case move_pointer: return step_pointer();
      case count_down:
        machine_.write(counter, machine_.read(counter) - 1U);
        return core::jump_if(machine_, machine_.read(counter) & 31U, instruction_.target);
      case branch: return core::jump_if(machine_, truth(), instruction_.target);
      case call: write(Value(machine_.next_address())); return machine_.jump(instruction_.target);
      case jump_indirect: return machine_.jump(word(0) & 15U);
      case guard: return machine_.leave_if(compute<core::Equal>(word(1) & 63U, 9U));
      case rare_case:
        if (may_give_up_) machine_.give_up_if(compute<core::Below>(machine_.read(counter) & 15U, below(4)));
        if (may_give_up_)
          machine_.give_up_if_any(compute<lanes::And>(machine_.read_lanes(first_lane, 2), one_));
        return machine_.write(counter, machine_.read(counter) + 1U);
      case helper:
      case varying_helper: return call_helper();
      case many_values: return hold_many_values();
      default: return machine_.leave_if(1U);
    }
  }

 private:
  using Value = core::ValueOf<Machine>;
  using VectorValue = decltype(std::declval<Machine&>().read_shared(0));

  Word below(Word limit) { return random_() % limit; }
  // Few registers, so that results are used again.
  std::uint8_t any_register() { return below(4) == 0 ? first_lane + below(8) : pointers + 1 + below(11); }

  std::pair<std::uint8_t, std::uint8_t> any_lanes() {
    const unsigned count = 1U << below(4);
    return {first_lane + below(below(4) == 0 ? 24 : 4), count};
  }

  void write(const Value& value) { machine_.write(any_register(), value); }

  void write(const VectorValue& value) {
    const auto [first, count] = any_lanes();
    machine_.write_lanes(first, count, value);
  }

  Value word(int depth) {
    if (depth == 0 || below(5) == 0)
      return below(4) == 0 ? Value(edge_value(random_)) : machine_.read(below(20));
    if (below(20) == 0) return machine_.look_up(squares.data(), word(depth - 1) & 15U);
    if (below(20) == 0) return apply<Remainder>(depth);
    return any_function<Word>(depth);
  }

  VectorValue vector(int depth) {
    if (depth > 0 && below(5) != 0) return any_function<Vector>(depth);
    if (below(8) == 0) return machine_.read_shared(below(2) * sizeof(Vector));
    if (below(4) != 0)
      return std::apply([this](auto... place) { return machine_.read_lanes(place...); }, any_lanes());
    Vector::Lanes values{};
    const bool is_order = below(2) == 0;
    for (Word& lane : std::span(values).first(1U << below(4)))
      lane = is_order ? below(8) : edge_value(random_);
    return Vector::of(values);
  }

  Value truth() {
    const Value a = word(1);
    return below(4) == 0 ? a : below(2) == 0 ? compute<core::Less>(a, word(0)) : core::is_zero(a & word(0));
  }

  // Which NaN a function gives depends on the host, so none may come out of one.
  VectorValue without_nans(const VectorValue& x) {
    return compute<lanes::Select>(compute<lanes::Unordered>(x, x), one_, x);
  }

  template <class F, class Source>
  auto source_for(int depth) {
    if constexpr (std::is_same_v<Source, Word>)
      return word(depth);
    else if constexpr (std::is_same_v<F, lanes::SinglesToHalves>)
      return without_nans(vector(depth));
    else
      return vector(depth);
  }

  template <class F>
  auto apply(int depth) {
    return [&]<class... Sources>(std::tuple<Sources...>) {
      // Braces evaluate in order.
      const std::tuple sources{source_for<F, Sources>(depth - 1)...};
      return std::apply([](const auto&... each) { return compute<F>(each...); }, sources);
    }(jit::SourcesOf<F>{});
  }

  template <class F>
  auto apply_portably(int depth) {
    using namespace lanes;
    constexpr jit::Function applied = jit::function<F>;
    const auto result = apply<F>(depth);
    if constexpr (jit::is<core::FloatAdd, core::FloatSubtract, core::FloatMultiply>(applied))
      return core::select(compute<core::Below>(0x7f80'0000U, result & 0x7fff'ffffU), 1U, result);
    else if constexpr (jit::is<DoubleAdd, DoubleMultiply, SinglesToDoubles>(applied))
      return without_nans(compute<DoublesToSingles>(result));
    else if constexpr (jit::is<FloatAdd, FloatSubtract, FloatMultiply, FloatDivide, FloatMultiplyAdd,
                               FloatSquareRoot, HalvesToSingles, DoublesToSingles>(applied))
      return without_nans(result);
    else
      return result;
  }

  template <class Result>
  auto any_function(int depth) {
    using Wanted = std::conditional_t<std::is_same_v<Result, Word>, Value, VectorValue>;
    static constexpr auto appliers = jit::for_each_function([]<class F>(F) -> Wanted (*)(Meaning&, int) {
      if constexpr (std::is_same_v<jit::ResultOf<F>, Result>)
        return [](Meaning& self, int levels) -> Wanted { return self.apply_portably<F>(levels); };
      return nullptr;
    });
    for (;;)
      if (const auto applier = appliers[below(appliers.size())]) return applier(*this, depth);
  }

  // Mostly inside memory and aligned. One pointer is negative, so that its sums wrap.
  Value address(Word bytes) {
    const Word offset = (below(5) - 2) * bytes + (below(200) == 0 ? 1 : 0);
    const Word pointer = below(pointers + 1);
    if (pointer == pointers) return offset + 64;
    return machine_.read(pointer) + (offset + (pointer == 0 ? instruction_.far_offset : 0));
  }

  void step_pointer() {
    const Word pointer = below(pointers);
    const Value moved = machine_.read(pointer) + (below(2) == 0 ? 16U : 0U - 16);
    machine_.write(pointer, pointer == 2 ? (moved & 0x30U) + 32U : moved);
  }

  template <class Stored>
  void load_word() {
    const Value value = machine_.template load<Stored>(address(sizeof(Stored))).value_or(0U);
    write(value);
    machine_.write(checksum, machine_.read(checksum) + value);
  }

  void load_something() {
    const Word choice = below(7);
    if (choice == 0) return load_word<std::int8_t>();
    if (choice == 1) return load_word<std::uint8_t>();
    if (choice == 2) return load_word<std::int16_t>();
    if (choice == 3) return load_word<std::uint16_t>();
    if (choice == 4) return load_word<Word>();
    const unsigned count = choice == 5 ? 2 : 4;
    const VectorValue value = machine_.load_lanes(address(count * 4), count);
    write(value);
    machine_.write(checksum, machine_.read(checksum) + compute<lanes::Lane<0>>(value));
  }

  void store_something() {
    const Word bytes = 1U << below(5);
    const Value where = address(bytes);
    if (bytes == 1) return machine_.template store<std::uint8_t>(where, word(1));
    if (bytes == 2) return machine_.template store<std::uint16_t>(where, word(1));
    if (bytes == 4) return machine_.template store<Word>(where, word(1));
    machine_.store_lanes(where, bytes / 4, vector(1));
  }

  // The other result is worked out before the call, and must survive it.
  void call_helper() {
    const bool varies = instruction_.kind == varying_helper;
    jit::Helper called{helper_function, varies ? &squares : nullptr, {}, {}, varies};
    called.read.set(4).set(5).set(first_lane).set(first_lane + 1);
    called.written.set(5).set(first_lane + 1);
    if (below(2) == 0) machine_.write(6 + below(4), word(1));
    if (below(2) == 0) machine_.write_lanes(first_lane + 4, 4, vector(1));
    machine_.call_out(called);
  }

  // Keeps more values alive than a host has registers, past a call and an exit.
  void hold_many_values() {
    std::vector<std::pair<Value, VectorValue>> held;
    for (Word count = 10 + below(20); count > 0; --count) held.push_back({word(1), vector(1)});
    machine_.leave_if(compute<core::Equal>(apply<Remainder>(1) & 63U, 9U));
    auto [words_mixed, vectors_mixed] = held.front();
    for (const auto& [each_word, each_vector] : held) {
      words_mixed = words_mixed * 3U + each_word;
      vectors_mixed = compute<lanes::Add>(vectors_mixed, compute<lanes::Xor>(each_vector, vector(2)));
    }
    write(words_mixed);
    machine_.write_lanes(first_lane + 8, 8, vectors_mixed);
  }

  Machine& machine_;
  const RandomGuest::Instruction& instruction_;
  bool may_give_up_;
  std::minstd_rand random_;
  const Vector one_ = Vector::filled(1);
};

}  // namespace

RandomGuest::RandomGuest(std::uint32_t seed, Length length)
    : random_(seed), code_((length == Length::huge ? 20'000 : 4) + random_() % 40) {
  conventions_ = {.memory_size = random_() % 2 == 0 ? 256U : 208U, .has_window = seed % 4 == 0};
  conventions_.has_stamps = seed % 2 == 1;
  for (unsigned number = first_lane; number < first_state_.registers.size(); ++number)
    conventions_.kept_in_memory.set(number);
  // The weight of each Kind. Half the short programs have no vector arithmetic.
  const auto sometimes = [&](double weight) {
    return length == Length::huge || random_() % 2 == 1 ? weight : 0;
  };
  std::discrete_distribution<> kinds{40, sometimes(30), 15, 15, 5, 10, 8, 1, 1, 2, 3, 2, 1, 1, sometimes(2)};
  const Word far_offset = std::array{0x1000U, 0x4c010U, 0x1234'5670U}[random_() % 3];
  for (Word address = 0; address < code_.size(); ++address) {
    const auto kind = static_cast<std::uint8_t>(kinds(random_));
    const Word target =
        kind == count_down ? address - random_() % std::min(address + 1, 6U) : random_() % (code_.size() + 1);
    const auto cost = static_cast<jit::Cost>(1 + random_() % 4 + random_() % 2 * jit::counter_unit);
    code_[address] = {kind, static_cast<std::uint32_t>(random_()), target, cost, far_offset};
    if (seed % 3 == 0) conventions_.landing_costs.push_back(static_cast<jit::Cost>(random_() % 3));
  }

  for (Word& value : first_state_.registers) value = edge_value(random_);
  for (Vector& vector : shared_)
    vector = Vector::of({edge_value(random_), 1, 2, 3, 4, 5, 6, edge_value(random_)});
  // The pointers' first values. `Meaning::address` adds `far_offset` to the negative one.
  std::ranges::copy(std::array{64U - far_offset, 160U, 48U}, first_state_.registers.begin());
  for (std::uint8_t& byte : first_state_.memory) byte = random_();
  for (std::size_t word = 0; conventions_.has_stamps && word < first_state_.stamps.size(); word += 2) {
    if (random_() % 12 != 0) continue;
    first_state_.stamps[word] = random_() % 300;
    first_state_.stamps[word + 1] = first_state_.stamps[word] / (1 + random_() % 8);
  }
}

jit::Guest RandomGuest::describe(jit::Tier tier) const {
  const auto record = [this, tier](jit::Recorder& recorder, std::uint32_t address) {
    Meaning(recorder, code_[address], tier == jit::Tier::compiler).execute();
    return jit::Recorded{code_[address].cost};
  };
  return {.conventions = conventions_,
          .instruction_count = outline().instruction_count,
          .record = record,
          .entry_points = {1, 3}};
}

jit::Environment RandomGuest::environment_of(GuestState& state) const {
  return {.memory = state.memory.data(),
          .shadow = reinterpret_cast<jit::Stamp*>(state.stamps.data()),
          .context = &state,
          .shared = shared_.data(),
          .low_end = low_end,
          .high_begin = high_begin,
          .high_end = high_end};
}

bool RandomGuest::step(GuestState& state) const {
  if (state.address == code_.size()) return false;
  PlainMachine machine{conventions_, shared_.data(), state};
  Meaning(machine, code_[state.address], false).execute();
  if (machine.leaves || machine.target >= code_.size()) return false;
  GuestState& after = machine.after;
  after.clock += code_[state.address].cost;
  after.address = machine.target.value_or(state.address + 1);
  if (machine.target) {
    after.clock += conventions_.landing_cost_of(after.address);
    after.jumps.push_back({state.address, after.address, jit::time_of(after.clock)});
  }
  state = std::move(after);
  return true;
}

}  // namespace tilevm::test
