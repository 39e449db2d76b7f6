#pragma once

// The evaluator writes LLVM IR as text, through an Emitter. Text is cheap to make and to compare, and most
// evaluations never reach LLVM because an earlier one gave the same text.

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tilevm/assembler/csl/ir/debug_metadata.hpp"
#include "tilevm/assembler/csl/ir/function_builder.hpp"
#include "tilevm/assembler/csl/ir/program.hpp"
#include "tilevm/assembler/csl/values/module.hpp"
#include "tilevm/assembler/csl/values/tape.hpp"
#include "tilevm/isa/wse/layout.hpp"

namespace tilevm::csl {

// A function that the program needs, specialised for its comptime arguments.
struct Instance {
  Global* function = nullptr;
  std::string symbol;
  // One for each parameter. Where the argument is passed at run time, only its type counts.
  std::vector<Value> arguments;
  std::vector<bool> is_passed;
  const Type* result = nullptr;
  OriginChain origin;
};

// An input of a machine instruction. With "i" a known value is written into the instruction; "ri" allows
// either that or a register; "*m" takes an address and writes it as `ra, offset`.
struct MachineOperand {
  std::string constraint;
  Value value;
};

// The faults that generated code can raise, numbered as the `trap` instruction takes them.
enum class Trap : std::uint8_t { unreachable, failed_assertion, changed_constant };

// Turns values into the operands, data and instructions of one program. All memory is plain bytes, and an
// aggregate is passed by its address.
class Emitter {
 public:
  // What the emitter's owner lends it. The references must outlive the emitter.
  struct Environment {
    Position& position;
    const Types& types;
    Tape& tape;
    // The function that instructions go to, which the owner changes as it goes.
    FunctionBuilder* const& builder;
    // The byte address at which a `linksection` starts.
    const std::map<std::string, std::uint32_t>& section_addresses;
    // Whether a named constant's memory still holds its initial value, so that copies may share it.
    std::function<bool(Object& constant)> may_share;
  };

  Emitter(Environment environment, const SourceFile& file) : debug(file), env_(std::move(environment)) {}

  static std::string ir_type(const Type& type);

  // A scalar or pointer as an operand; `typed` puts its type first.
  std::string operand(const Value& value);
  std::string typed(const Value& value) { return ir_type(*value.type) + ' ' + operand(value); }
  // A known scalar or pointer as an LLVM constant. This pins its number; see Tape::pin.
  std::string literal(const Value& value);

  // Memory that holds the value and will not change.
  Value address_of(const Value& value);
  Value allocate(const Type* type, std::uint32_t alignment = 1);
  Value displace(const Value& address, std::uint32_t bytes);
  Value load(const Value& address, const Type* type);
  void store(const Value& address, const Value& value);

  // An instruction with effects, written as in docs/wse-machine.md with $0 and so on for its operands. The
  // result, if it has one, is $0.
  Value machine(const std::string& text, const std::vector<MachineOperand>& inputs = {},
                const Type* result = nullptr);
  // Ends the present block with a fault.
  void trap(Trap cause);
  // An input as LLVM's inline assembly takes it.
  std::string assembly_argument(const MachineOperand& input);
  // An instruction without effects, whose operands are in registers.
  Value pure(std::string_view mnemonic, const std::vector<Value>& inputs, const Type* result);

  // Lets copies of a constant array's value use its memory.
  void share_memory_of(const std::shared_ptr<Object>& constant) {
    tables_.try_emplace(constant->value.identity(), constant);
  }
  // Makes the object part of the program.
  std::string symbol_of(const std::shared_ptr<Object>& object);
  bool has_symbol(const std::shared_ptr<Object>& object) const { return objects_.contains(object); }
  // Asks for the function to be generated, unless it has been under the same key.
  std::string symbol_of(Instance instance, const std::string& key);
  // Gives the symbol a further, global name.
  void alias(const std::string& name, const std::string& symbol);
  void define(const std::string& text) { program_.code += text; }

  // Null once every function asked for has been handed out.
  const Instance* next_instance() {
    return generated_ < instances_.size() ? &instances_[generated_++] : nullptr;
  }

  std::pair<ProgramTemplate, DebugNotes> finish();
  const std::vector<TracedNumber>& numbers() const { return numbers_; }

  DebugMetadata debug;

 private:
  FunctionBuilder& builder() const { return *env_.builder; }
  void require_runtime_type(const Type& type) const;
  // Leaves a number open in the program's text, and returns its index; see ir/program.hpp.
  std::uint32_t open_number(const Value& value);
  // The 32 bits of a known scalar from that byte on.
  Value word_of(const Value& value, std::uint32_t byte);
  Register emit_number(const Value& value, std::uint32_t bits);
  std::string unique_symbol(const std::string& name);
  std::string existing_symbol_of(const std::shared_ptr<Object>& object) const;
  std::string section_of(const Object& object);
  std::string anonymous_constant(const Value& value);
  DataTemplate serialise(const Value& value);
  void copy(const Value& to, const Value& from, const Type& type);
  void clear(const Value& address, const Type& type);

  Environment env_;
  ProgramTemplate program_;
  std::vector<TracedNumber> numbers_;
  std::set<std::string> used_names_{std::string(wse::setup_symbol)};
  // Named constant arrays, by their value's identity.
  std::map<const void*, std::shared_ptr<Object>> tables_;
  // The symbols given so far: to objects, to anonymous constants by their key, and to function instances.
  std::map<std::shared_ptr<Object>, std::string> objects_;
  std::map<std::string, std::string> constants_;
  std::map<std::pair<const Global*, std::string>, std::string> functions_;
  std::deque<Instance> instances_;
  std::size_t generated_ = 0;
};

}  // namespace tilevm::csl
