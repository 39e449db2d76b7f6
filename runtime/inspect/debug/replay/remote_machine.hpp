#pragma once

#include "tilevm/runtime/inspect/debug/replay/history.hpp"

namespace tilevm::debug {

// The machine as it is at a history's present. Writing to it makes an edit.
class RemoteMachine final : public Machine {
 public:
  // What no run changes, such as names and programs, comes from the original. If `why_read_only` is not
  // empty, it is the error for every edit.
  RemoteMachine(const Machine& original, History& history, std::string why_read_only)
      : original_(original), history_(history), why_read_only_(std::move(why_read_only)) {}

  std::uint32_t core_count() const override { return original_.core_count(); }
  std::uint32_t width() const override { return original_.width(); }
  std::string core_name(std::uint32_t core) const override { return original_.core_name(core); }
  std::string thread_name(std::uint32_t thread) const override { return original_.thread_name(thread); }
  const Program& program(std::uint32_t core) const override { return original_.program(core); }
  std::span<const std::uint32_t> constants(std::uint32_t core) const override {
    return original_.constants(core);
  }
  std::uint32_t issue_address(std::uint32_t address) const override {
    return original_.issue_address(address);
  }

  std::optional<Placement> locate(std::uint32_t core, std::string_view name) const override;
  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override;
  std::vector<RegisterValue> registers(std::uint32_t core, std::uint32_t thread) const override;
  std::vector<DescriptorRegister> descriptor_registers(std::uint32_t core) const override;
  std::vector<CallFrame> call_frames(std::uint32_t core, std::uint32_t thread,
                                     std::size_t most) const override;
  std::string describe(std::uint32_t core, std::string_view topic) const override;

  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override;
  void set_register(std::uint32_t core, std::uint32_t thread, const RegisterValue& value) override;
  LaunchResult launch(const Launch& launch, const EngineOptions& options) override;

 private:
  void change(Edit edit);

  const Machine& original_;
  History& history_;
  std::string why_read_only_;
};

}  // namespace tilevm::debug
