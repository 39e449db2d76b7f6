// Checks the rules of routine.hpp, on which the interpreter and the emitters rely without looking.

#include <fmt/format.h>

#include <stdexcept>

#include "tilevm/emulator/jit/ir/routine.hpp"

namespace tilevm::jit {
namespace {

Type type_of(Operand operand) {
  switch (operand.kind) {
    case Operand::Kind::word_register:
    case Operand::Kind::immediate: return Type::word;
    case Operand::Kind::vector_register:
    case Operand::Kind::constant:
    case Operand::Kind::shared: return Type::vector;
    default: return Type::none;
  }
}

class Verifier {
 public:
  explicit Verifier(const Routine& routine) : routine_(routine) {}

  void run() {
    require(!routine_.blocks.empty() && routine_.blocks.back().address == routine_.instruction_count(),
            "the last block is not at the end of the program");
    for (const Block& block : routine_.blocks) {
      address_ = block.address;
      number_ = 0;
      require(&routine_.blocks.at(routine_.block_at.at(block.address)) == &block,
              "its address has another block");
      defined_ = {};
      const std::span<const Op> ops = routine_.ops_of(block);
      for (const Op& op : ops) {
        require(!holds<Jump, Branch, JumpIndirect, Leave>(op) || &op == &ops.back(), "it is not the last");
        check(op);
        if (const std::uint32_t* exit = exit_of(op)) check_exit(*exit, block);
        if (holds<Store>(op)) last_store_ = {&block, last_exit_};
        ++number_;
      }
    }
    const std::span<const Op> last = routine_.ops_of(routine_.blocks.back());
    require(!last.empty() && holds<Leave>(last.back()), "the last block does not leave");
  }

 private:
  void require(bool holds, std::string_view otherwise) const {
    if (!holds)
      throw std::logic_error(fmt::format("operation {} of block {}: {}", number_, address_, otherwise));
  }

  void check_exit(std::uint32_t number, const Block& block) {
    require(number < routine_.exits.size(), "there is no such exit");
    require(last_store_ != std::pair(&block, number), "it can fail after its instruction has stored");
    last_exit_ = number;
    const Exit& exit = routine_.exits[number];
    require(exit.address <= routine_.instruction_count(), "its exit goes out of the program");
    require(time_of(exit.spent) <= time_of(block.cost), "its exit costs more than the block");
    const Live in_block = defined_;
    for (const Op& op : exit.ops) {
      require(holds<Move, Compute, LookUp, WriteLanes, Count>(op), "its exit does more than write registers");
      check(op);
    }
    defined_ = in_block;
  }

  void check(const Op& op) {
    for_each_source(op, [this](Operand source) { check_source(source); });
    std::visit([this](const auto& each) { check_own(each); }, op);
    // A call keeps only the temporaries that it is told are live.
    if (const auto* call = std::get_if<CallHelper>(&op)) keep_only(call->live);
    if (const auto* call = std::get_if<CallFunction>(&op)) keep_only(call->live);
    if (const Operand* destination = destination_of(op)) define(*destination);
  }

  void check_source(Operand source) const {
    require(type_of(source) != Type::none, "a source has no place");
    if (source.kind == Operand::Kind::constant)
      require(source.value < routine_.constants.size(), "there is no such constant");
    if (source.kind == Operand::Kind::vector_register)
      require(source.value < vector_registers && defined_.vectors[source.value], "it reads an unset vector");
    if (source.is_word_register() && !source.is_state())
      require(source.value < word_registers && defined_.words[source.value], "it reads an unset temporary");
  }

  void define(Operand destination) {
    const bool is_vector = destination.kind == Operand::Kind::vector_register;
    require(is_vector || destination.is_word_register(), "its destination is not a register");
    require(destination.value < (is_vector ? vector_registers : word_registers), "there is no such register");
    is_vector ? void(defined_.vectors.set(destination.value)) : void(defined_.words.set(destination.value));
  }

  void keep_only(std::uint32_t live) {
    require(live < routine_.live_at_calls.size(), "it does not say what is live");
    defined_.words &= routine_.live_at_calls[live].words;
    defined_.vectors &= routine_.live_at_calls[live].vectors;
  }

  void require_type(Operand operand, Type type) const {
    require(type_of(operand) == type, "an operand has the wrong type");
  }

  void check_lanes(Operand vector, unsigned first, unsigned count) const {
    require_type(vector, Type::vector);
    require(std::has_single_bit(count) && count <= core::vector_lanes && first + count <= first_temporary,
            "there are no such lanes");
    for (unsigned number = first; number < first + count; ++number)
      require(routine_.kept_in_memory[number], "a lane's register is not kept in memory");
  }

  void check_access(const Access& access) const {
    require_type(access.base, Type::word);
    require(std::has_single_bit(access.bytes) && access.bytes <= 16, "no access has this size");
  }

  void check_transfer(Operand data, const Access& access) const {
    check_access(access);
    require_type(data, access.bytes > sizeof(Word) ? Type::vector : Type::word);
  }

  void check_condition(const Condition& condition) const {
    require(is_comparison(condition.test) || is<lanes::Overlap>(condition.test), "it tests no comparison");
    require_type(condition.a, signature_of(condition.test).sources[0]);
    require_type(condition.b, signature_of(condition.test).sources[1]);
  }

  void check_target(std::uint32_t target) const {
    require(target <= routine_.instruction_count(), "it goes out of the program");
  }

  void check_own(const Compute& op) const {
    const Signature signature = signature_of(op.function);
    require_type(op.d, signature.result);
    for (std::size_t index = 0; index < op.sources.size(); ++index)
      require_type(op.sources[index], signature.sources[index]);
  }

  void check_own(const Claim& op) const {
    check_access(op.access);
    require(!op.stamps || routine_.has_stamps, "the routine has no stamps");
    require((op.margin_below | op.margin_above) % op.access.bytes == 0,
            "a margin is not a multiple of its size");
  }

  void check_own(const CallFunction& op) const {
    for (const Operand operand : {op.d, op.sources[0], op.sources[1], op.sources[2]})
      require_type(operand, Type::word);
  }

  void check_own(const Move& op) const {
    require_type(op.d, Type::word), require_type(op.source, Type::word);
  }
  void check_own(const LookUp& op) const {
    require_type(op.d, Type::word), require_type(op.index, Type::word);
  }
  void check_own(const ReadTime& op) const { require_type(op.d, Type::word); }
  void check_own(const ReadLanes& op) const { check_lanes(op.d, op.first, op.count); }
  void check_own(const WriteLanes& op) const { check_lanes(op.source, op.first, op.count); }
  void check_own(const Load& op) const { check_transfer(op.d, op.access); }
  void check_own(const Store& op) const { check_transfer(op.source, op.access); }
  void check_own(const ExitIf& op) const { check_condition(op.condition); }
  void check_own(const CallHelper& op) const {
    require(op.helper < routine_.helpers.size(), "no such helper");
  }
  void check_own(const Count& op) const { require(op.counter < routine_.counted.size(), "no such counter"); }
  void check_own(const Jump& op) const { check_target(op.target); }
  void check_own(const Branch& op) const { check_condition(op.condition), check_target(op.target); }
  void check_own(const JumpIndirect& op) const { require_type(op.target, Type::word); }
  void check_own(const Leave& op) const { check_target(op.address); }

  const Routine& routine_;
  std::uint32_t address_ = 0;
  std::size_t number_ = 0;
  Live defined_;
  // An instruction's operations share an exit, so this tells which instruction has stored.
  std::uint32_t last_exit_ = 0;
  std::pair<const Block*, std::uint32_t> last_store_;
};

}  // namespace

void verify(const Routine& routine) { Verifier(routine).run(); }

}  // namespace tilevm::jit
