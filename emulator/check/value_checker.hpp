#pragma once

// Follows *undefined* bits from instruction to instruction, as Valgrind's Memcheck does. A bit is undefined
// if it was never written, or was read in a race or from beyond an array. Copying it and computing with it
// are harmless, since pipelined loops and optimisers do both with values that they then drop. It becomes a
// finding where it changes an address, a jump or a system operation, or is stored as a result.
//
// A result's bit is undefined if trials (trial.hpp) with other values of the undefined inputs change it. Each
// finding therefore has a witness, and masks, lanes and unused fields need no rules.

#include <optional>
#include <span>

#include "tilevm/emulator/check/program_facts.hpp"
#include "tilevm/emulator/check/suspicion.hpp"

namespace tilevm::check {

// The undefined bits of one register. It counts only while the thread's mask of undefined registers has the
// register's bit. With that bit and without a taint, the register has never been written.
struct Taint {
  Word bits = 0;
  Suspicion suspicion;
};

// The undefined bits of the data of one access.
struct UndefinedData {
  std::array<Word, words_per_access> bits{};
  Suspicion suspicion;

  std::span<std::uint8_t> bytes() { return bytes_in(bits); }
  ByteView bytes() const { return bytes_in(bits); }
  bool is_empty() const { return bits == decltype(bits){}; }
};

// The part of checking that all targets share. A subclass supplies the machine and the record of its memory.
class ValueChecker {
 public:
  ValueChecker(const ValueChecker&) = delete;
  ValueChecker& operator=(const ValueChecker&) = delete;
  virtual ~ValueChecker() = default;

 protected:
  ValueChecker(const ProgramFacts& facts, std::uint32_t core) : facts_(facts), core_(core) {}

  // Call before the instruction at `present_` executes. `undefined` is its thread's mask of registers.
  void follow(const Site& site, Word& undefined) {
    if ((undefined & site.reads) != 0 || site.accesses_memory)
      follow_by_trials(site, undefined);
    else
      undefined &= ~site.writes;
  }
  // The same for an instruction that cannot be tried, and uses the low `bits` of all that it reads.
  void require_defined(const Site& site, Word& undefined, Word bits);

  // The present instruction, with its caller if it is a library's.
  Place here() const;
  Suspicion suspect(Suspicion::Cause cause, MemoryAccess access) const { return {cause, here(), access}; }
  // Nothing if the access lies within the object. A DMA may use the object's first and last 8-byte words
  // whole.
  std::optional<Suspicion> overrun_of(MemoryAccess access, Object object) const;
  static Object object_of(Bounds bounds, std::span<const Word> registers, Word address_mask = ~0U);

  // These do nothing if the finding has been made before. `use` says where a value came to matter.
  void report(const Suspicion& suspicion, std::string_view use = {});
  void report(Kind kind, Severity severity, std::string text, std::vector<Finding::Note> notes = {});

  // Such as "'counts' (byte 48)".
  std::string name_of(Space space, Word address) const;

  // The machine.

  // Gives a trial the present thread's registers and the core's memory.
  virtual void prepare(Trial& trial) const = 0;
  // Executes the present instruction.
  virtual void execute(Trial& trial) const = 0;
  virtual std::vector<Word> backtrace() const = 0;
  virtual std::string register_name(unsigned number) const = 0;
  virtual Severity severity_of_race(unsigned /*thread*/, unsigned /*other*/) const { return Severity::error; }

  // The checker's record of the machine.

  enum class Area : std::uint8_t { data, heap, stack };
  virtual Area area_of(Space space, Word address) const = 0;
  // Such as "the stack". Empty in a program's data.
  virtual std::string area_name(Space space, Word address) const = 0;
  // The variable or heap block that holds an address.
  virtual Object object_at(Space space, Word address) const;
  // The present thread's, by register. Unless `creates` is set, there may be none yet.
  virtual std::span<Taint> taints(bool creates) = 0;
  // Both are given any address, and ignore one that is about to fault. `index` numbers the site's accesses.
  virtual UndefinedData load(const Site& site, unsigned index, Trial::Access access) = 0;
  virtual void store(const Site& site, Word address, ByteView data, const UndefinedData& undefined) = 0;
  // A load from beyond its variable, which takes the place of `load`.
  virtual void skip_load(const Site& /*site*/, unsigned /*index*/) {}
  // Whether undefined bits with this suspicion can be kept in the stack, and are not reported there.
  virtual bool stack_can_hold(const Suspicion&) const { return true; }

  virtual bool was_reported(FindingKey key) const = 0;
  virtual void publish(FindingKey key, Finding finding) = 0;

  const ProgramFacts& facts_;
  std::uint32_t core_;
  // The instruction being checked. Its `caller` is not kept up to date.
  Place present_;

 private:
  // Undefined bits among an instruction's inputs that have one suspicion.
  struct Source {
    Suspicion suspicion;
    Trial::Words bits{};
    // It is a register that has never been written.
    bool is_untouched = false;
  };

  void follow_by_trials(const Site& site, Word& undefined);
  std::vector<Source> undefined_registers(const Site& site, Word& undefined);
  void add_source(std::vector<Source>& sources, const Suspicion& suspicion, unsigned first,
                  std::span<const Word> bits) const;
  UndefinedData checked_load(const Site& site, unsigned index, const Trial& start, Trial::Access access);
  std::optional<Trial::Words> bits_that_depend_on(const Source& source, const Site& site,
                                                  const Trial& baseline, const Trial& outcome);
  bool matters_in_memory(const Site& site, Trial::Access access, const UndefinedData& stored) const;
  void taint_results(const Site& site, Word& undefined, std::span<const Source> results);
  std::string name_of(Space space, Object object) const;
  std::string describe(const Suspicion& suspicion) const;
};

}  // namespace tilevm::check
