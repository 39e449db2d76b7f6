#pragma once

// Instructions that a plug-in adds (docs/custom-instructions.md). Each gets a form whose number lies beyond
// the instruction tables' own, and which lasts as long as the process. So whatever works from forms, such as
// the assembler, the image format and the tracer, handles them like any other.
//
// A file holds only an instruction's signature. Reading one *declares* the instruction, which is enough to
// link and list it. To run, it must be *defined*, with a meaning and a cost.

#include <array>

#include "tilevm/isa/table.hpp"

namespace tilevm {

// What an instruction does with an operand. All but `imm` are registers, and the last three hold the address
// of a word of memory.
enum class CustomRole : std::uint8_t { out, in, inout, imm, load, store, update };

constexpr bool is_input(CustomRole role) { return role != CustomRole::out && role != CustomRole::store; }
constexpr bool loads(CustomRole role) { return role == CustomRole::load || role == CustomRole::update; }
constexpr bool stores(CustomRole role) { return role == CustomRole::store || role == CustomRole::update; }
constexpr bool writes_register(CustomRole role) {
  return role == CustomRole::out || role == CustomRole::inout;
}
constexpr bool reads_register(CustomRole role) { return role != CustomRole::out && role != CustomRole::imm; }

inline constexpr std::size_t most_custom_inputs = 3;
inline constexpr std::size_t most_custom_results = 2;

// What a plug-in says of an instruction.
struct CustomDefinition {
  // A pure function from the inputs to the results, each in the order of the operands. Returns null, or else
  // why it failed, in text that lasts until the thread's next call.
  using Meaning = const char* (*)(const void* context, const std::uint32_t* inputs, std::uint32_t* results);

  // Such as "mul32 out, in, in".
  std::string signature;
  // Until its thread can issue again.
  std::uint32_t cycles = 1;
  // A function whose calls the instruction is to replace, if any.
  std::string replaces;
  // Null for an instruction that is only declared.
  Meaning meaning = nullptr;
  const void* context = nullptr;
  bool may_fail = false;
  // The plug-in's file, for messages.
  std::string file;

  bool operator==(const CustomDefinition&) const = default;
};

struct CustomInstruction : CustomDefinition {
  using Inputs = std::array<std::uint32_t, most_custom_inputs>;

  // For reports: "mul32 from mul.py, in 1 cycle".
  std::string describe() const;
  // The message of the fault, for inputs on which the meaning fails.
  std::string explain_failure(const Inputs& inputs) const;

  Target target = Target::ipu;
  Form form;
  // One for each of the form's operands.
  std::vector<CustomRole> roles;
};

// What a target lends to its custom instructions.
struct CustomSupport {
  // The opcode, the target's flags and the fields that no operand sets.
  Form form;
  OperandKind readable_register;
  OperandKind writable_register;
  // The most cycles that the engines can give one instruction.
  std::uint32_t most_cycles = 0;
};

// Equal definitions give the same instruction. Throws Error.
const CustomInstruction& define_custom(Target target, const CustomDefinition& definition);

// Whether the text has the shape of a custom instruction's signature.
bool is_custom_signature(std::string_view text);
// The latest instruction of this name that the process has declared or defined. Null if there is none.
const CustomInstruction* find_custom(Target target, std::string_view mnemonic);

inline bool is_custom(const Operation& op) { return op.form >= first_custom_form && op.form != no_form; }
const CustomInstruction& custom_instruction(std::uint16_t form);

// The meaning as functions of three inputs and the CustomInstruction: its results, and 1 if it fails.
std::uint32_t first_custom_result(std::uint32_t a, std::uint32_t b, std::uint32_t c, const void* instruction);
std::uint32_t second_custom_result(std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                   const void* instruction);
std::uint32_t custom_fails(std::uint32_t a, std::uint32_t b, std::uint32_t c, const void* instruction);

}  // namespace tilevm
