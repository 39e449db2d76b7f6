#pragma once

// Stops programs, and looks at their variables as a debugger would.

#include <functional>
#include <map>

#include "tilevm/isa/debug_info.hpp"
#include "tilevm/runtime/inspect/values/variables.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

// A thread before one of its instructions. Registers that are set change only what this shows.
class Pause : public values::ThreadView {
 public:
  Pause(Machine& machine, const values::Variables& variables, std::uint32_t core, std::uint32_t thread);

  // Innermost first, with one for each inlined call too.
  const std::vector<values::Frame>& frames();
  // What `print` shows in a frame, or "error: " and the message.
  std::string print(std::string_view expression, std::size_t frame = 1, bool hex = false);
  // Such as "a = 1; b = 2".
  std::string list(values::Scope scope, std::size_t frame = 1);
  std::string type_of(std::string_view expression, std::size_t frame = 1);

  void read(Space space, std::uint32_t address, std::span<std::uint8_t> out) const override;
  void write(Space space, std::uint32_t address, ByteView data) override;
  std::optional<Placement> locate(std::string_view name) const override;
  std::span<const std::uint32_t> constants() const override;
  std::vector<CallFrame> call_frames() const override { return machine.call_frames(core, thread_, SIZE_MAX); }
  std::vector<RegisterValue> registers() const override;
  void set_register(std::uint32_t index, std::uint32_t value) override { changed_[index] = value; }

  Machine& machine;
  const values::Variables& variables;
  const std::uint32_t core;
  // That of the core's program, if the test has it open already.
  const DebugInfo* debug_info = nullptr;

 private:
  std::uint32_t thread_;
  std::map<std::uint32_t, std::uint32_t> changed_;
  std::vector<values::Frame> frames_;
};

using Visit = std::function<void(Pause&, std::uint32_t address)>;

// Launches a program and pauses before each instruction.
void at_each_instruction(const std::shared_ptr<const Image>& image, const Visit& visit);
// Pauses at each entry into the function `stop`, and returns how often that was.
int at_each_stop(const std::shared_ptr<const Image>& image, const std::function<void(Pause&)>& visit);

// These add a function `stop`, and for CSL a layout unless the text has one. It is called "program.csl".
std::shared_ptr<const Image> build_c(const std::string& text, const std::string& level);
std::shared_ptr<const Image> build_csl(const std::string& text);

}  // namespace tilevm::test
