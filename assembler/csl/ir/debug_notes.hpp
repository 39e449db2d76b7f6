#pragma once

// What one evaluation says about its variables, and what of that holds on all the PEs that share its program.

#include <optional>
#include <string>
#include <vector>

#include "tilevm/assembler/csl/values/tape.hpp"

namespace tilevm::csl {

// A *note* is a part of the IR that only describes variables. It lies between two of these, and does not
// count when programs are compared.
inline constexpr char note_mark = '\2';

inline std::string as_note(const std::string& text) { return note_mark + text + note_mark; }
std::string without_notes(std::string_view code);

// Bytes of a variable that are known at comptime.
struct NotedPart {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  // An index into DebugNotes::numbers. Without one, the part is not recorded.
  std::optional<std::uint32_t> number;
  // The number is added to this symbol's address, if there is one. It is escaped as in IR.
  std::string symbol;
};

struct NotedVariable {
  // Two evaluations with the same code mean the same variable, over the same instructions, if this is equal.
  std::string identity;
  // Its metadata, up to the closing bracket.
  std::string definition;
  std::uint32_t size = 0;
  // Its part gives its address, and not its value.
  bool is_address = false;
  std::vector<NotedPart> parts;
  // Whether every evaluation of the program has it.
  bool is_everywhere = true;
};

struct DebugNotes {
  // The program's code with its notes, and all metadata but the variables'.
  std::string code;
  std::vector<NotedVariable> variables;
  std::vector<TracedNumber> numbers;
};

// A program takes the notes of its first evaluation, and checks them against the others.
class SharedNotes {
 public:
  explicit SharedNotes(DebugNotes first);

  // Returns an evaluation's own numbers, in the order of the first's. The first joins too.
  std::vector<TracedNumber> join(const DebugNotes& other);

  // Takes in the value that a number has on some PE.
  void observe(std::uint32_t number, const Integer& value);
  // The numbers that differ between PEs, and that one of a PE's constants could hold.
  std::vector<std::uint32_t> wanted_constants() const;
  void set_constant(std::uint32_t number, std::uint32_t constant) { states_[number].constant = constant; }

  // The program's code, with everything that holds on all its PEs.
  std::string code() const;

 private:
  struct NumberState {
    bool differs = false;
    // It is a signed 32-bit number on every PE.
    bool fits_word = true;
    std::optional<std::uint32_t> constant;
  };

  std::string text_of(const NotedPart& part) const;

  DebugNotes notes_;
  std::vector<NumberState> states_;
};

}  // namespace tilevm::csl
