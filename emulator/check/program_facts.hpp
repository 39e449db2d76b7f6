#pragma once

// What the checker knows of a program before it runs: each instruction's registers, the compiler's notes on
// it, and the variables. All cores and host threads share one ProgramFacts.

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "tilevm/emulator/check/trial.hpp"
#include "tilevm/isa/image.hpp"

namespace tilevm {
class DebugInfo;
}

namespace tilevm::check {

// The variable in which the compiler says that an access lies.
struct Bounds {
  static constexpr std::uint8_t no_register = 0xff;

  // An address or, with a frame register, a distance from that.
  Word begin = 0;
  // 0 if the variable is not known.
  Word size = 0;
  std::uint8_t frame_register = no_register;
};

// One of an instruction's loads and stores.
struct AccessSite {
  // The instruction's index in the program's code.
  std::uint32_t slot = 0;
  // Register masks: those that the access loads, and all that the instruction reads.
  Word loaded = 0;
  Word reads = 0;
};

// One instruction, or an IPU's bundle.
struct Site {
  // Register masks.
  Word reads = 0;
  Word writes = 0;
  Word immediate = 0;
  bool accesses_memory = false;
  bool is_atomic = false;
  bool is_block_copy = false;
  bool has_dma_size = false;
  // At the entry of a function that copies or fills a block: which of the target's it is, counted from 1.
  std::uint8_t block_function = 0;
  std::array<AccessSite, most_accesses> accesses{};
  // By space.
  std::array<Bounds, 2> bounds{};
  // On a call that copies or fills a block: its destination and its source.
  std::array<Bounds, 2> arguments{};

  Word loaded() const { return accesses[0].loaded | accesses[1].loaded | accesses[2].loaded; }
};

// Finds an instruction's accesses by trials. `known` must have its register masks and its immediate.
Site survey(Site known, std::uint32_t slot, const std::function<void(Trial&)>& execute);

class ProgramFacts {
 public:
  // `site_in` surveys the instruction in a slot. The program must outlive this.
  ProgramFacts(const Program& program, const std::function<Site(std::uint32_t slot)>& site_in);
  ~ProgramFacts();

  const Program& program() const { return program_; }
  std::uint32_t slot_of(Word address) const { return (address - program_.code_base) >> slot_shift_; }
  Word address_of(std::uint32_t slot) const { return program_.code_base + (slot << slot_shift_); }
  // Outside the code the site reads and writes nothing.
  const Site& site_at(Word address) const {
    return sites_[std::min<std::size_t>(slot_of(address), sites_.size() - 1)];
  }

  // The variable of stated size that holds an address, or null.
  const Symbol* variable_at(Space space, Word address) const;

  // Whose code an instruction is. A library's code that is inlined counts as the user's.
  enum class Author : std::uint8_t { unknown, user, library };
  Author author_of(Word address) const { return static_cast<Author>(source_flags(address) & author_bits); }
  // Whether the instruction belongs to a sequential reader, which fetches whole pages whatever they hold.
  bool is_prefetch(Word address) const { return (source_flags(address) & prefetch_flag) != 0; }

 private:
  static constexpr std::uint8_t author_bits = 3;
  static constexpr std::uint8_t prefetch_flag = 4;
  static constexpr std::uint8_t looked_up_flag = 8;

  void list_variables();
  void read_notes();
  std::uint8_t source_flags(Word address) const;

  const Program& program_;
  int slot_shift_;
  // One for each slot, and an empty one.
  std::vector<Site> sites_;
  // By space, in the order of their addresses.
  std::vector<std::vector<const Symbol*>> variables_;

  // The DWARF is read only once something is suspect.
  mutable std::mutex debug_mutex_;
  mutable std::unique_ptr<DebugInfo> debug_;
  mutable std::vector<std::atomic<std::uint8_t>> source_flags_;
};

// Makes a program's facts when they are first needed, so that a plain run does not pay for them.
class LazyFacts {
 public:
  const ProgramFacts& get(const Program& program, const auto& site_in) const {
    std::call_once(made_, [&] { facts_ = std::make_unique<ProgramFacts>(program, site_in); });
    return *facts_;
  }

 private:
  mutable std::once_flag made_;
  mutable std::unique_ptr<ProgramFacts> facts_;
};

}  // namespace tilevm::check
