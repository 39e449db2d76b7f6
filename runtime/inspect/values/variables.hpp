#pragma once

// The variables of a program, from its DWARF and, for assembly, from its symbols.

#include <memory>

#include "tilevm/runtime/inspect/values/value.hpp"

namespace tilevm::values {

enum class Scope : std::uint8_t { arguments, locals, globals };

// Keep one for each program, since it remembers what it has read. It copies what it needs of the program.
// Only one host thread may use it at a time.
class Variables {
 public:
  explicit Variables(const Program& program);
  Variables(Variables&&) noexcept;
  ~Variables();

  Language language() const;
  TypeTable& types() const;
  // The program's chip, sections and symbols, without any contents.
  const Program& outline() const;

  // In order of declaration, with outer blocks first. A local that is declared further down, or that an inner
  // one hides, is left out. So are the device library's globals, though `find` knows them.
  std::vector<NamedValue> in_scope(const Frame& frame, Scope scope) const;
  // What a name means in the frame: a local, an argument, a global, an enumerator, a function or a symbol. A
  // global of a CSL module is "module.name", and also just "name" within that module.
  std::optional<Value> find(const Frame& frame, std::string_view name) const;
  // Every name that `find` knows in the frame.
  std::vector<std::string> names(const Frame& frame) const;
  // What to say of an assignment to a variable or to memory.
  Caveat caveat_of_setting(const Frame& frame, const Value& target) const;
  // A built-in type, a typedef, "struct point" and the like, or null.
  const Type* find_type(std::string_view name) const;

  // The first instruction after the prologue of the function that holds a code address, where the arguments
  // have reached their places. A breakpoint on a function belongs there. Without DWARF it is the address.
  std::uint32_t after_prologue(std::uint32_t code_address) const;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

// A register as a 32-bit integer. The name may begin with '$'. In an outer frame it is as that function will
// find it.
std::optional<Value> find_register(const Frame& frame, std::string_view name);

}  // namespace tilevm::values
