#pragma once

// Answers the requests that look at a stopped run, or change it: threads, stacks, variables, expressions,
// memory and disassembly. Everything here throws Error, or the JSON library's exceptions for malformed
// arguments.

#include <nlohmann/json_fwd.hpp>

#include "tilevm/runtime/inspect/debug/controller.hpp"

namespace tilevm::debug {

class Inspector {
 public:
  using Json = nlohmann::json;

  explicit Inspector(Controller& controller) : controller_(controller) {}

  // Takes the arguments of `initialize`, which say whether lines and columns count from 0 or 1.
  void set_numbering(const Json& arguments);
  std::uint32_t line_from_editor(std::uint32_t line) const { return line + 1 - first_line_; }
  // The protocol's `source` and `line`.
  Json place_of(const SourceLocation& where) const;

  // Call at each stop. The numbers that were given to frames and variables then lapse.
  void begin_stop();
  // To show another tile or DPU, the controller moves to the same cycle there. This undoes that.
  void return_to_stop();
  std::int64_t thread_in_focus() const;
  void focus_on_thread(std::int64_t id);
  // By the arguments' `frameId` or, without one, where the run has stopped.
  void focus_on_frame(const Json& arguments);

  Json threads();
  // For the arguments of `dataBreakpointInfo`.
  Breakpoint watch_of(const Json& arguments);
  // The body of the response to any other request.
  Json answer(const std::string& command, const Json& arguments);

 private:
  // Something that has variables within it.
  struct Container {
    enum class Kind : std::uint8_t { scope, registers, value, dsrs, dsr, topic };

    Kind kind = Kind::scope;
    Focus focus;
    values::Scope scope = values::Scope::locals;
    values::Value value;
    // The expression for a value, the DSR, or the topic of Machine::describe.
    std::string name;
  };

  void focus_on(const Focus& focus);
  std::size_t reference_to(Container container);
  Container container_in(const Json& arguments);
  std::vector<values::NamedValue> values_in(const Container& container, const values::Frame& frame,
                                            std::uint32_t first, std::uint32_t most) const;
  values::Value value_in(const Container& container, const values::Frame& frame,
                         const std::string& name) const;
  Json describe(const values::Value& value, const std::string& expression, bool is_hex, const char* text_key);
  Json texts_in(const Container& container);
  values::Address memory_in(const Json& arguments);

  Json stack_trace(const Json& arguments);
  Json scopes(const Json& arguments);
  Json variables(const Json& arguments);
  Json set_variable(const Json& arguments);
  Json set_expression(const Json& arguments);
  Json evaluate(const Json& arguments);
  Json completions(const Json& arguments);
  Json read_memory(const Json& arguments);
  Json write_memory(const Json& arguments);
  Json disassemble(const Json& arguments);

  Controller& controller_;
  std::uint32_t first_line_ = 1;
  std::uint32_t first_column_ = 1;
  Controller::Bookmark stop_;
  // The editor numbers these from 1.
  std::vector<Focus> frames_;
  std::vector<Container> containers_;
};

// The number in a reference to memory or to an instruction.
std::int64_t address_in(const std::string& reference);

}  // namespace tilevm::debug
