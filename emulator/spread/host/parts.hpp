#pragma once

// What all proxies share: finding the process that holds a core, reaching its memory, and making one call on
// every process.

#include <mutex>

#include "tilevm/emulator/spread/host/connection.hpp"
#include "tilevm/emulator/spread/host/read_ahead.hpp"

namespace tilevm::spread {

// The cores of a machine that one session holds.
struct Part {
  std::uint32_t end() const { return first + count; }

  std::shared_ptr<Connection> connection;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

using PartAction = std::function<void(const Part&)>;

// Starts a call on all parts, and finishes it on each in order. With `takes_turns`, parts in the same process
// run one after another. An Error that all parts give alike leaves them usable, and any other failure loses
// them all, since they would no longer be in step.
void call_all(std::span<const Part> parts, const PartAction& start, const PartAction& finish,
              bool takes_turns = false);

// The members of a proxy that are not Machine's. Several threads may use them, as they may a machine's reads.
class Parts {
 public:
  // Call this for anything that uses a connection. Throws Error within the callbacks of a launch.
  std::unique_lock<std::recursive_mutex> hold() const;

  // Runs work that may change any core, and may call back into the host.
  auto change(const auto& work) const {
    const std::unique_lock lock = hold();
    read_ahead_.forget();
    descriptions_.clear();
    is_changing_ = true;
    const std::unique_ptr<bool, decltype([](bool* flag) { *flag = false; })> scope(&is_changing_);
    return work();
  }

  // For all of these, the core and the bytes must exist.
  const Part& part_of(std::uint32_t core) const;
  void read_core(std::uint32_t core, Space space, std::uint32_t address, std::span<std::uint8_t> out) const;
  void write_core(std::uint32_t core, Space space, std::uint32_t address, ByteView data);
  std::string describe_core(std::uint32_t core, std::string_view topic) const;

 protected:
  virtual ~Parts() = default;

  // Describes some cores of one part, from `first` on.
  virtual std::vector<std::string> fetch_descriptions(std::uint32_t first, std::uint32_t count,
                                                      const std::string& topic) const;
  void forget_descriptions() { descriptions_.clear(); }

  // In the order of their cores.
  std::vector<Part> parts_;

 private:
  // A host that asks about one core goes on to ask about all, so it is told of many at once.
  struct Descriptions {
    std::uint32_t first = 0;
    std::vector<std::string> texts;
  };

  mutable std::recursive_mutex mutex_;
  mutable bool is_changing_ = false;
  mutable ReadAhead read_ahead_;
  mutable std::map<std::string, Descriptions> descriptions_;
};

[[noreturn]] void refuse_debugging();

// A Machine or a Wafer whose cores are in other processes. It refuses what only a debugger asks.
template <class Interface>
class Proxy : public Interface, public Parts {
 public:
  std::string describe(std::uint32_t core, std::string_view topic) const final {
    return describe_core(core, topic);
  }

  std::vector<RegisterValue> registers(std::uint32_t, std::uint32_t) const final { refuse_debugging(); }
  void set_register(std::uint32_t, std::uint32_t, const RegisterValue&) final { refuse_debugging(); }
  std::uint32_t issue_address(std::uint32_t) const final { refuse_debugging(); }
  std::vector<DescriptorRegister> descriptor_registers(std::uint32_t) const final { refuse_debugging(); }
  std::vector<CallFrame> call_frames(std::uint32_t, std::uint32_t, std::size_t) const final {
    refuse_debugging();
  }
  std::span<const std::uint32_t> constants(std::uint32_t) const final { refuse_debugging(); }
};

}  // namespace tilevm::spread
