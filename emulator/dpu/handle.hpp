#pragma once

// What a host library does with a stopped DPU, which may be in this process or, under `tilevm mpi`, in
// another.

#include "tilevm/emulator/dpu/log.hpp"
#include "tilevm/emulator/dpu/state.hpp"

namespace tilevm::dpu {

// A copy of all that a DPU holds outside its memories.
struct Snapshot : ProcessorState {
  FaultRegisters fault;
  // The length of the DPU's program, which `restore` ignores.
  std::uint32_t instruction_count = 0;
};

class Handle {
 public:
  Handle(const Chip& chip, std::uint32_t number) : chip_(chip), number_(number) {}
  virtual ~Handle() = default;

  const Chip& chip() const { return chip_; }
  std::uint32_t number() const { return number_; }

  // These three are as in Dpu.
  virtual void load(std::shared_ptr<const Executable> executable) = 0;
  virtual bool faulted() const = 0;
  virtual void note_written(Space space, std::uint32_t address, std::uint32_t size) = 0;

  // Null until the DPU has been loaded, or has had code written into its IRAM.
  virtual const Program* program() const = 0;

  // The bytes must lie within the memory. IRAM is counted in bytes too, and reached in whole instructions.
  virtual void read(Space space, std::uint32_t address, std::span<std::uint8_t> out) = 0;
  virtual void write(Space space, std::uint32_t address, ByteView data) = 0;

  // What the last launch printed. The DPU must have a program.
  virtual Log log() = 0;

  virtual Snapshot snapshot() = 0;
  virtual void restore(const Snapshot& snapshot) = 0;

 private:
  const Chip& chip_;
  std::uint32_t number_;
};

// A DPU in this process.
class LocalHandle final : public Handle {
 public:
  LocalHandle(const Chip& chip, std::uint32_t number) : Handle(chip, number), dpu_(chip, number) {}

  Dpu& dpu() { return dpu_; }

  void load(std::shared_ptr<const Executable> executable) override { dpu_.load(std::move(executable)); }
  bool faulted() const override { return dpu_.faulted(); }
  void note_written(Space space, std::uint32_t address, std::uint32_t size) override {
    dpu_.note_written(space, address, size);
  }
  const Program* program() const override;
  void read(Space space, std::uint32_t address, std::span<std::uint8_t> out) override;
  void write(Space space, std::uint32_t address, ByteView data) override;
  Log log() override { return read_log(*program(), dpu_.wram(), dpu_.mram()); }
  Snapshot snapshot() override;
  void restore(const Snapshot& snapshot) override;

 private:
  std::uint8_t* data_at(Space space, std::uint32_t address) const;

  Dpu dpu_;
};

}  // namespace tilevm::dpu
