#pragma once

// A stopped machine in the terms of its sources: its threads' calls, and the frames in which expressions are
// evaluated.

#include "tilevm/runtime/inspect/annotated_program.hpp"
#include "tilevm/runtime/inspect/values/variables.hpp"

namespace tilevm::debug {

// A line of a backtrace. An inlined call has one of its own.
struct StackFrame {
  CallFrame call;
  const Site* site = nullptr;
  // How many of the site's inlined calls lead to the function.
  std::size_t inlined_calls = 0;

  const std::string& function() const {
    return inlined_calls == site->inlined.size() ? site->function : site->caller_of(inlined_calls);
  }
  const SourceLocation& where() const {
    return inlined_calls == site->inlined.size() ? site->where : site->inlined[inlined_calls].where;
  }
};

// A values::Frame together with the thread that it refers to.
class FrameView final : values::ThreadView {
 public:
  FrameView(Machine& machine, std::uint32_t core, std::uint32_t thread, const values::Variables& variables)
      : frame{variables, *this}, machine_(machine), core_(core), thread_(thread) {}
  FrameView(const FrameView&) = delete;
  FrameView& operator=(const FrameView&) = delete;

  values::Frame frame;

 private:
  void read(Space space, std::uint32_t address, std::span<std::uint8_t> out) const override {
    machine_.read(core_, space, address, out);
  }
  void write(Space space, std::uint32_t address, ByteView data) override {
    machine_.write(core_, space, address, data);
  }
  std::optional<Placement> locate(std::string_view name) const override {
    return machine_.locate(core_, name);
  }
  std::span<const std::uint32_t> constants() const override { return machine_.constants(core_); }
  std::vector<CallFrame> call_frames() const override {
    return machine_.call_frames(core_, thread_, SIZE_MAX);
  }
  std::vector<RegisterValue> registers() const override { return machine_.registers(core_, thread_); }
  void set_register(std::uint32_t index, std::uint32_t value) override {
    machine_.set_register(core_, thread_, {registers().at(index).name, value});
  }

  Machine& machine_;
  std::uint32_t core_;
  std::uint32_t thread_;
};

class Debuggee {
 public:
  // What has been learnt of programs is kept from one machine to the next.
  void attach(Machine& machine);

  Machine& machine() const { return *machine_; }
  AnnotatedProgram& code_on(std::uint32_t core) { return programs_.on(core); }
  const values::Variables& variables_on(std::uint32_t core);

  // Innermost first, and empty for a thread that is not running. It goes out by at most `most_calls` calls,
  // not counting inlined ones.
  std::vector<StackFrame> stack(std::uint32_t core, std::uint32_t thread, std::size_t most_calls = SIZE_MAX);
  // An entry of `stack`. Only globals are in scope in one that does not exist.
  std::unique_ptr<FrameView> view(std::uint32_t core, std::uint32_t thread, std::size_t frame = 0);

 private:
  Machine* machine_ = nullptr;
  AnnotatedPrograms programs_;
  std::map<const AnnotatedProgram*, values::Variables> variables_;
};

}  // namespace tilevm::debug
