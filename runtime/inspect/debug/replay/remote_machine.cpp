#include "tilevm/runtime/inspect/debug/replay/remote_machine.hpp"

#include <algorithm>

namespace tilevm::debug {
namespace {

// Calls a method of the Machine in a copy.
template <auto method>
auto ask(const History& history, const auto&... arguments) {
  return history.copy().call(
      [](Follower& follower, const auto&... each) { return (follower.machine().*method)(each...); },
      arguments...);
}

}  // namespace

std::optional<Placement> RemoteMachine::locate(std::uint32_t core, std::string_view name) const {
  return ask<&Machine::locate>(history_, core, std::string(name));
}

void RemoteMachine::read(std::uint32_t core, Space space, std::uint32_t address,
                         std::span<std::uint8_t> out) const {
  const auto read_there = [](Follower& follower, std::uint32_t own_core, MemoryRange range) {
    Bytes bytes(range.size);
    follower.machine().read(own_core, range.space, range.address, bytes);
    return bytes;
  };
  const MemoryRange range{space, address, static_cast<std::uint32_t>(out.size())};
  std::ranges::copy(history_.copy().call(read_there, core, range), out.begin());
}

std::vector<RegisterValue> RemoteMachine::registers(std::uint32_t core, std::uint32_t thread) const {
  return ask<&Machine::registers>(history_, core, thread);
}

std::vector<DescriptorRegister> RemoteMachine::descriptor_registers(std::uint32_t core) const {
  return ask<&Machine::descriptor_registers>(history_, core);
}

std::vector<CallFrame> RemoteMachine::call_frames(std::uint32_t core, std::uint32_t thread,
                                                  std::size_t most) const {
  return ask<&Machine::call_frames>(history_, core, thread, most);
}

std::string RemoteMachine::describe(std::uint32_t core, std::string_view topic) const {
  return ask<&Machine::describe>(history_, core, std::string(topic));
}

void RemoteMachine::write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) {
  change({.core = core, .space = space, .address = address, .bytes = {data.begin(), data.end()}});
}

void RemoteMachine::set_register(std::uint32_t core, std::uint32_t thread, const RegisterValue& value) {
  change({.core = core, .thread = thread, .register_name = value.name, .value = value.value});
}

void RemoteMachine::change(Edit edit) {
  if (!why_read_only_.empty()) fail({}, "{}", why_read_only_);
  if (history_.position().is_over())
    throw Error(
        Diagnostic::error({}, "nothing can be changed once the run is over").help("go backwards first"));
  history_.change(std::move(edit));
}

LaunchResult RemoteMachine::launch(const Launch&, const EngineOptions&) {
  fail({}, "the debugger cannot start a launch of its own");
}

}  // namespace tilevm::debug
