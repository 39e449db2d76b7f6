// Entering and leaving compiled code, calls and jumps, on AArch64.

#include "tilevm/emulator/jit/arm64/emitter.hpp"

#include <unordered_map>

#include "tilevm/emulator/jit/arm64/vectors.hpp"

namespace tilevm::jit::arm64 {
namespace {

// Stop::gave_up is the high half of x0.
constexpr std::uint64_t gave_up_flag = std::uint64_t{1} << 32;

// How far an unconditional branch reaches.
constexpr std::size_t longest_code = std::size_t{128} << 20;

// The start of the buffer is the pool of constants. No operation adds more than four halves of vectors to it.
std::size_t pool_bytes(std::span<std::uint8_t> buffer) {
  return buffer.size() / Emitter::most_bytes_each * 4 * sizeof(core::FourWords);
}

class Arm64Emitter final : public Emitter {
 public:
  Arm64Emitter(const Routine& routine, std::span<std::uint8_t> buffer)
      : code_(routine, buffer.subspan(pool_bytes(buffer))),
        vectors_(code_, buffer.first(pool_bytes(buffer))) {
    for (unsigned number = 3; number <= 15; ++number) hosts_.push_back(a64::WRegister(number));
    clobbered_ = hosts_.size();
    for (unsigned number = code_.first_unreserved(); number <= 29; ++number)
      hosts_.push_back(a64::WRegister(number));
  }

  HostRegisters host_registers() const override { return {hosts_.size(), clobbered_}; }

  Label new_label() override {
    code_.labels.emplace_back();
    return static_cast<Label>(code_.labels.size() - 1);
  }

  void place(Label label) override {
    masm_.Bind(&own(label));
    code_.address_in_w0.reset();
    last_transfer_.reset();
    vectors_.forget_constants();
    if (auto known = known_at_.extract(label)) vectors_.all_known() = std::move(known.mapped());
  }

  void align_loop() override {
    while (masm_.GetCursorAddress<std::uintptr_t>() % 16 != 0) masm_.Nop();
  }

  bool finish() override {
    // Code that is out of line may add more.
    for (; !code_.out_of_line.empty(); code_.out_of_line.pop_front()) code_.out_of_line.front()();
    masm_.FinalizeCode();
    // The host's instruction cache does not see stores by itself.
    __builtin___clear_cache(masm_.GetBuffer()->GetStartAddress<char*>(), masm_.GetCursorAddress<char*>());
    return masm_.GetSizeOfCodeGenerated() < longest_code;
  }

  const std::uint8_t* address_of(Label label) const override {
    return masm_.GetLabelAddress<const std::uint8_t*>(&code_.labels[static_cast<std::size_t>(label)]);
  }

  // The arguments are in x0 to x4.
  void begin_prologue(Label label) override {
    align_loop();
    place(label);
    masm_.Sub(a64::sp, a64::sp, sizeof(Frame));
    for_each_preserved_pair([this](const auto&... pair_and_place) { masm_.Stp(pair_and_place...); });
    masm_.Add(code_.registers, x0, Assembler::register_bias);
    masm_.Mov(code_.time, x2);
    masm_.Mov(code_.counters, 0);
    masm_.Mov(code_.limit.W(), a64::w3);
    masm_.Mov(x0, a64::x4);
    read_environment();
  }

  void end_prologue() override { masm_.Br(x0); }

  // A Stop is returned in x0 and x1.
  void begin_stop(Operand address, bool gave_up) override {
    code_.address_in_w0.reset();
    code_.copy(w0, address);
    if (gave_up) masm_.Orr(x0, x0, gave_up_flag);
  }

  void end_stop() override {
    if (code_.routine.logs_jumps) {
      masm_.Ldr(x1, in_frame(offsetof(Frame, environment)));
      masm_.Str(code_.log, MemOperand(x1, offsetof(Environment, log)));
    }
    read_clock(x1);
    for_each_preserved_pair([this](const auto&... pair_and_place) { masm_.Ldp(pair_and_place...); });
    masm_.Add(a64::sp, a64::sp, sizeof(Frame));
    masm_.Ret();
  }

  void assume(const Assignment& assignment) override {
    for (const std::uint16_t number : assumed_)
      if (number != vacant) code_.in_host[number].reset();
    assumed_ = assignment;
    for (std::size_t host = 0; host < assignment.size(); ++host)
      if (assignment[host] != vacant) code_.in_host[assignment[host]] = hosts_[host];
  }

  void save(std::size_t host, unsigned number) override { transfer(true, hosts_[host], number); }
  void restore(std::size_t host, unsigned number) override { transfer(false, hosts_[host], number); }

  void execute(const Op& op) override {
    std::visit(
        [this](const auto& each) {
          if constexpr (requires { this->emit(each); }) this->emit(each);
        },
        op);
  }

  void check_bounds(const Claim& claim, Label refused) override {
    code_.check_bounds(claim, target(refused));
  }
  void stamp(const Claim& claim, Label refused) override { code_.stamp(claim, target(refused)); }

  void call(const Helper& helper, const VectorSet& live) override {
    masm_.Ldr(x0, in_frame(offsetof(Frame, environment)));
    masm_.Ldr(x0, MemOperand(x0, offsetof(Environment, context)));
    masm_.Mov(x1, reinterpret_cast<std::uintptr_t>(helper.argument));
    call_host(reinterpret_cast<std::uintptr_t>(helper.function), live);
  }

  void jump_if_refused(Label label) override {
    masm_.Cmp(x0, Helper::refusal);
    masm_.B(&target(label), a64::eq);
  }

  void charge_result() override { masm_.Add(code_.time, code_.time, x0); }

  void call(const CallFunction& op, const VectorSet& live) override {
    for (unsigned index = 0; index < op.sources.size(); ++index)
      code_.copy(a64::WRegister(index), op.sources[index]);
    if (op.bound != nullptr) masm_.Mov(a64::x3, reinterpret_cast<std::uintptr_t>(op.context));
    call_host(op.address(), live);
  }

  void keep_result(Operand destination) override { code_.keep(destination, w0); }

  void charge(Cost cost) override {
    const std::int32_t time = core::as_signed(time_of(cost));
    const auto counts = static_cast<std::int32_t>((cost - time) / counter_unit);
    if (time != 0) code_.add_constant(code_.time, code_.time, time);
    if (counts != 0) code_.add_constant(code_.counters, code_.counters, counts);
  }

  void charge(const Cost* table, Operand index) override {
    load_entry(table, code_.in_register(index, w2));
    masm_.Add(code_.time, code_.time, x1);
  }

  void keep_time(Operand destination) override { code_.keep(destination, code_.time.W()); }

  void jump_if_time_is(bool up, Label label) override {
    masm_.Cmp(code_.time.W(), code_.limit.W());
    masm_.B(&target(label), up ? a64::hs : a64::lo);
  }

  void log_jump(std::uint32_t from, Operand to) override {
    static_assert(offsetof(TakenJump, from) == 0 && offsetof(TakenJump, to) == sizeof from);
    masm_.Mov(w1, from);
    masm_.Stp(w1, code_.in_register(to, w2), MemOperand(code_.log, sizeof(TakenJump), a64::PostIndex));
    read_clock(x1);
    masm_.Str(x1, last_logged_clock());
    // A limit of 0 stops the run at its next look at the time.
    masm_.Ldr(x1, in_frame(offsetof(Frame, log_end)));
    masm_.Cmp(code_.log, x1);
    masm_.Csel(code_.limit.W(), code_.limit.W(), a64::wzr, a64::ne);
  }

  // These two write the high and the low half of the last entry's clock.
  void mark_laps(std::uint32_t lap_time) override {
    masm_.Mov(w1, static_cast<Word>((TakenJump::laps_mark + lap_time * counter_unit) >> 32));
    masm_.Str(w1, after(last_logged_clock(), sizeof(Word)));
  }

  void log_last_lap(std::int32_t from_now) override {
    code_.add_constant(w1, code_.time.W(), from_now);
    masm_.Str(w1, last_logged_clock());
  }

  void jump(Label label) override { masm_.B(&own(label)); }

  void jump_if(const Condition& condition, bool truth, Label label) override {
    if (!is<lanes::Overlap>(condition.test)) return code_.jump_if(condition, truth, target(label));
    const Register overlap = overlap_of(code_, vectors_, condition.a, condition.b);
    truth ? masm_.Cbnz(overlap, &target(label)) : masm_.Cbz(overlap, &target(label));
  }

  void jump_through(const std::uint8_t* const* table, Operand index) override {
    begin_stop(index, true);
    load_entry(table, w0);
    masm_.Br(x1);
  }

 private:
  // A save or a restore of one word register, and the offset in the code at which it ends.
  struct Transfer {
    bool saves = false;
    Register host;
    unsigned number = 0;
    std::ptrdiff_t end = 0;
  };

  a64::Label& own(Label label) { return code_.labels[static_cast<std::size_t>(label)]; }

  // The label of a conditional jump, which may be to an exit. An exit's code is written later, and must then
  // know which halves of the vectors are in their places. Those that it reads are the same on every way in.
  a64::Label& target(Label label) {
    if (!own(label).IsBound() && !vectors_.all_known().empty()) known_at_[label] = vectors_.all_known();
    return own(label);
  }

  void emit(const Move& op) { code_.emit(op); }
  void emit(const LookUp& op) { code_.emit(op); }

  void emit(const Count& op) {
    masm_.Ldr(x1, in_frame(offsetof(Frame, environment)));
    masm_.Ldr(x1, MemOperand(x1, offsetof(Environment, counters)));
    const MemOperand counter = after(MemOperand(x1), op.counter * sizeof(std::uint64_t));
    masm_.Ldr(x2, counter);
    masm_.Add(x2, x2, 1);
    masm_.Str(x2, counter);
  }

  void emit(const Compute& op) {
    const bool is_on_words = position_of(op.function) < WordFunctions::size;
    is_on_words ? code_.emit_on_words(op) : emit_on_vectors(code_, vectors_, op);
  }

  void emit(const ReadLanes& op) { vectors_.load(op.d, code_.in_memory(op.first), op.count * sizeof(Word)); }

  void emit(const WriteLanes& op) {
    vectors_.store(code_.in_memory(op.first), op.source, op.count * sizeof(Word));
    const std::optional<Access>& address = code_.address_in_w0;
    if (address && address->base.is_word_register() && address->base.value - op.first < op.count)
      code_.address_in_w0.reset();
  }

  void emit(const Load& op) {
    if (op.access.bytes <= sizeof(Word)) return code_.emit(op);
    vectors_.load(op.d, code_.host_address(op.access), op.access.bytes);
  }

  void emit(const Store& op) {
    if (op.access.bytes <= sizeof(Word)) return code_.emit(op);
    vectors_.store(code_.host_address(op.access), op.source, op.access.bytes);
  }

  // Two neighbours among the guest's registers move in one instruction, which replaces that of the first.
  void transfer(bool saves, const Register& host, unsigned number) {
    const std::optional<Transfer> last = std::exchange(last_transfer_, std::nullopt);
    if (last && last->end == masm_.GetCursorOffset() && last->saves == saves && last->number + 1 == number &&
        number < first_temporary) {
      masm_.GetBuffer()->Rewind(last->end - a64::kInstructionSize);
      const MemOperand pair = code_.in_memory(last->number);
      return saves ? masm_.Stp(last->host, host, pair) : masm_.Ldp(last->host, host, pair);
    }
    saves ? masm_.Str(host, code_.in_memory(number)) : masm_.Ldr(host, code_.in_memory(number));
    last_transfer_ = {saves, host, number, masm_.GetCursorOffset()};
  }

  void for_each_preserved_pair(auto move) {
    for (std::size_t index = 0; index < std::extent_v<decltype(Frame::saved_general)>; index += 2) {
      const unsigned number = 19 + index;
      move(a64::XRegister(number), a64::XRegister(number + 1),
           in_frame(offsetof(Frame, saved_general) + index * sizeof(std::uint64_t)));
    }
    if (!vectors_.uses_preserved_registers()) return;
    for (std::size_t index = 0; index < std::extent_v<decltype(Frame::saved_floats)>; index += 2) {
      const unsigned number = 8 + index;
      move(a64::DRegister(number), a64::DRegister(number + 1),
           in_frame(offsetof(Frame, saved_floats) + index * sizeof(std::uint64_t)));
    }
  }

  // x1 points to the environment.
  void read_environment() {
    const auto field = [](std::int64_t offset) { return MemOperand(x1, offset); };
    masm_.Str(x1, in_frame(offsetof(Frame, environment)));
    masm_.Ldr(code_.memory, field(offsetof(Environment, memory)));
    if (code_.routine.has_stamps) masm_.Ldr(code_.shadow, field(offsetof(Environment, shadow)));
    if (code_.routine.has_window) {
      masm_.Ldr(code_.low_end.W(), field(offsetof(Environment, low_end)));
      static_assert(offsetof(Environment, high_end) == offsetof(Environment, high_begin) + sizeof(Word));
      masm_.Ldp(w2, a64::w3, field(offsetof(Environment, high_begin)));
      masm_.Stp(w2, a64::w3, in_frame(offsetof(Frame, high_begin)));
    }
    if (code_.routine.logs_jumps) {
      static_assert(offsetof(Environment, log_end) == offsetof(Environment, log) + sizeof(void*));
      masm_.Ldp(code_.log, x2, field(offsetof(Environment, log)));
      masm_.Str(x2, in_frame(offsetof(Frame, log_end)));
    }
    vectors_.load_pointers();
  }

  void read_clock(const Register& to) {
    masm_.Add(to, code_.time, a64::Operand(code_.counters, a64::LSL, 32));
  }
  // The clock ends an entry, so the last one is just before the next entry.
  MemOperand last_logged_clock() const { return MemOperand(code_.log, -std::int64_t{sizeof(Cost)}); }

  // Loads x1 from a table of 64-bit entries.
  void load_entry(const void* table, const Register& index) {
    masm_.Mov(x1, reinterpret_cast<std::uintptr_t>(table));
    masm_.Ldr(x1, MemOperand(x1, index, a64::UXTW, 3));
  }

  void call_host(std::uintptr_t function, const VectorSet& live) {
    code_.address_in_w0.reset();
    vectors_.save(live);
    masm_.Mov(a64::lr, function);
    masm_.Blr(a64::lr);
    vectors_.restore(live);
  }

  Assembler code_;
  a64::MacroAssembler& masm_ = code_.masm;
  VectorPlaces vectors_;
  // The registers for words. A call overwrites the first `clobbered_`.
  std::vector<Register> hosts_;
  std::size_t clobbered_ = 0;
  Assignment assumed_;
  std::unordered_map<Label, std::vector<KnownLanes>> known_at_;
  std::optional<Transfer> last_transfer_;
};

}  // namespace

std::unique_ptr<Emitter> make_emitter(const Routine& routine, std::span<std::uint8_t> buffer) {
  return std::make_unique<Arm64Emitter>(routine, buffer);
}

}  // namespace tilevm::jit::arm64
