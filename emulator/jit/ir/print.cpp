// Writes a routine as text. The guest's registers are r0 on, temporaries t0 on, and vectors v0 on.

#include <fmt/ranges.h>

#include "tilevm/emulator/jit/ir/routine.hpp"

namespace tilevm::jit {
namespace {

class Printer {
 public:
  explicit Printer(const Routine& routine) : routine_(routine) {}

  std::string run() {
    for (const Block& block : routine_.blocks) {
      text_ += fmt::format("block {}, time {}:\n", block.address, time_of(block.cost));
      for (const Op& op : routine_.ops_of(block)) add(op, "  ");
    }
    for (std::size_t number = 0; number < routine_.exits.size(); ++number) {
      const Exit& exit = routine_.exits[number];
      constexpr const char* verbs[] = {"leaves at", "gives up at", "jumps to"};
      text_ += fmt::format("exit {}, time {}: {} {}\n", number, time_of(exit.spent),
                           verbs[static_cast<int>(exit.kind)], exit.address);
      for (const Op& op : exit.ops) add(op, "  ");
    }
    return std::move(text_);
  }

 private:
  void add(const Op& op, std::string_view indent) {
    text_ += indent;
    if (const Operand* destination = destination_of(op)) text_ += text(*destination) + " = ";
    text_ += std::visit([this](const auto& each) { return text(each); }, op);
    if (const std::uint32_t* exit = exit_of(op)) text_ += fmt::format(", exit {}", *exit);
    text_ += '\n';
  }

  std::string text(Operand operand) const {
    switch (operand.kind) {
      case Operand::Kind::none: break;
      case Operand::Kind::word_register:
        return operand.is_state() ? fmt::format("r{}", operand.value)
                                  : fmt::format("t{}", operand.value - first_temporary);
      case Operand::Kind::immediate: return fmt::format("{:#x}", operand.value);
      case Operand::Kind::vector_register: return fmt::format("v{}", operand.value);
      case Operand::Kind::constant:
        return fmt::format("{{{:x}}}", fmt::join(routine_.constants[operand.value].lanes(), " "));
      case Operand::Kind::shared: return fmt::format("shared[{}]", operand.value);
      case Operand::Kind::node: return fmt::format("%{}", operand.value);
    }
    return "none";
  }

  std::string text(const std::array<Operand, 3>& sources) const {
    std::vector<std::string> texts;
    for (const Operand source : sources)
      if (source.kind != Operand::Kind::none) texts.push_back(text(source));
    return fmt::format("({})", fmt::join(texts, ", "));
  }

  std::string text(const Condition& condition) const {
    return name_of(condition.test) + text(std::array{condition.a, condition.b, Operand{}});
  }

  std::string text(const Access& access) const {
    return fmt::format("{} bytes at {} {:+}", access.bytes, text(access.base),
                       core::as_signed(access.offset));
  }

  static std::string lanes_text(unsigned first, unsigned count) {
    return fmt::format("r{}..r{}", first, first + count - 1);
  }

  std::string text(const Claim& op) const {
    std::string line = fmt::format("claim to {} {}", op.stores ? "store" : "load", text(op.access));
    if (op.checks_bounds) line += ", bounds";
    if (op.margin_below != 0 || op.margin_above != 0)
      line += fmt::format(" -{} +{}", op.margin_below, op.margin_above);
    return op.stamps ? line + ", stamps" : line;
  }

  std::string text(const Move& op) const { return text(op.source); }
  std::string text(const Compute& op) const { return name_of(op.function) + text(op.sources); }
  std::string text(const ReadLanes& op) const { return lanes_text(op.first, op.count); }
  std::string text(const WriteLanes& op) const {
    return lanes_text(op.first, op.count) + " = " + text(op.source);
  }
  std::string text(const ReadTime& op) const { return fmt::format("time +{}", time_of(op.spent)); }
  std::string text(const LookUp& op) const { return "look up " + text(op.index); }
  std::string text(const Load& op) const {
    return (op.is_signed ? "load signed " : "load ") + text(op.access);
  }
  std::string text(const Store& op) const { return "store " + text(op.source) + ", " + text(op.access); }
  std::string text(const ExitIf& op) const { return "if " + text(op.condition); }
  std::string text(const CallHelper& op) const { return fmt::format("call helper {}", op.helper); }
  std::string text(const CallFunction& op) const { return "call" + text(op.sources); }
  std::string text(const Count& op) const {
    return fmt::format("count {}", fmt::join(routine_.counted[op.counter], ", "));
  }
  std::string text(const Jump& op) const { return fmt::format("jump {}", op.target); }
  std::string text(const Branch& op) const {
    return fmt::format("if {}, jump {}", text(op.condition), op.target);
  }
  std::string text(const JumpIndirect& op) const { return "jump " + text(op.target); }
  std::string text(const Leave& op) const { return fmt::format("leave at {}", op.address); }

  const Routine& routine_;
  std::string text_;
};

}  // namespace

std::string print(const Routine& routine) { return Printer(routine).run(); }

}  // namespace tilevm::jit
