#pragma once

// Checks one launch of a tile or a DPU, whose threads share a memory and run ahead of each other.
//
// While they run ahead, the engine may yet roll back, and accesses arrive out of order. So the checker is
// then only *tentative*: it keeps its record, and where it would make a finding it asks for that cycle to be
// stepped. Every finding is thus made in the stepper's order, whatever the engine.

#include <map>
#include <set>

#include "tilevm/emulator/check/instrument.hpp"
#include "tilevm/emulator/check/shadow_memory.hpp"
#include "tilevm/emulator/check/value_checker.hpp"

namespace tilevm::check {

// What a CoreChecker knows of one thread.
struct Thread {
  // A read whose value has gone into registers.
  struct Load {
    Stamp stamp = 0;
    Word address = 0;
    Word size = 0;
    // A register mask.
    Word registers = 0;

    bool operator==(const Load&) const = default;
  };
  // A read whose value a DMA has put into the first space.
  struct Fetch {
    Stamp stamp = 0;
    Word source = 0;
    Word destination = 0;
    Word size = 0;
  };

  bool is_dropped(const Load& load, Word dropped) const;
  // Takes back the reads that were dropped, before the load replaces what is known of its registers.
  void settle_loads(const AccessSite& site);
  void note_load(const AccessSite& site, Load load);

  // The stamp of its accesses, without their slot.
  Stamp now = 0;
  ShadowMemory* memory = nullptr;
  // Its CheckRegisters, which lie among the machine's.
  Word* masks = nullptr;
  VectorClock clock;
  // By register, the last load into it.
  std::array<Load, general_registers> loads;
  // The last few, oldest first.
  std::vector<Fetch> fetches;
  std::vector<Taint> taints;
};

// The helpers of Instrumentation::helper_for. Their context points to a pointer to the running Thread.
jit::Helper::Function access_helper(unsigned size, bool stores);

class CoreChecker : public ValueChecker {
 public:
  // The engine calls these round each interval in which threads run ahead.
  void begin_interval();
  void end_interval(bool rolls_back);
  // A cycle of the present interval that must be stepped, or `never`. If there is one, roll back.
  Cycle cycle_to_step() const { return cycle_to_step_; }

  // Keeps what has been written for the next launch, and tells the sink.
  void end_launch();

  Thread& thread(unsigned number) { return state_.threads[number]; }

 protected:
  struct Memory {
    ByteView bytes;
    // The machine's record of what has been written, which lasts from launch to launch.
    ByteRanges* written = nullptr;
  };
  struct Layout {
    // By space.
    std::vector<Memory> memories;
    // Where loading gives no value, the stacks included.
    std::vector<FreeArea> uninitialised;
    ByteRanges::Run stacks;
    // What a host may read of the first space.
    ByteRanges::Run results;
    // Where in the second space the program's prints go.
    ByteRanges::Run log;
    unsigned threads = 0;
  };

  // One side of a DMA or of a copy, with its variable if the compiler names one.
  struct Side {
    MemoryAccess access;
    Object object;
  };

  CoreChecker(const ProgramFacts& facts, std::uint32_t core, FindingSink& sink, Layout layout);

  // Call for each thread at the start. `masks` are its CheckRegisters, and `unwritten` is a register mask.
  void attach(unsigned number, Word* masks, Word unwritten);

  // Call before each instruction that the engine issues, once `present_` says which.
  void check_values(const Site& site);
  // Makes the present instruction's result undefined.
  void taint(unsigned number, const Suspicion& suspicion);
  // The present thread has ended, and will not use what it has loaded.
  void drop_unused_loads();

  // The present instruction's order among threads. An object is any number that the target chooses.
  void acquire(std::uint64_t object);
  void release(std::uint64_t object);
  bool was_released(std::uint64_t object) const { return state_.objects.contains(object); }
  // What one thread has done so far happens before what another does next.
  void order(unsigned first, unsigned then);

  // A read whose value is used at once, and a write, in the first space.
  void read_at_once(Word address, Word size);
  void write(MemoryAccess access, ByteView data);
  // Reports an access that leaves its variable or, if none is named, the object in which it begins.
  void check_bounds(Side side);
  // A DMA between the first space and the second.
  void transfer(Side from, Side to, bool is_atomic);
  // A heap in the first space hands out a block, which replaces those that it overlaps.
  void allocate(Word address, Word size);

  ByteView bytes_at(MemoryAccess access) const;

 private:
  // Bytes that have one suspicion.
  struct SuspectRun {
    Word end = 0;
    Suspicion suspicion;
  };

  // All that a roll-back restores, apart from the shadow memories.
  struct State {
    std::vector<Thread> threads;
    // What has been released to each object.
    std::map<std::uint64_t, VectorClock> objects;
    // The sizes of the heap's blocks, by address.
    std::map<Word, Word> heap_blocks;
    // Why bytes of the first space are undefined, by address. An entry counts only where bits are undefined,
    // and undefined bits without one have never been written.
    std::map<Word, SuspectRun> suspicions;
  };

  Area area_of(Space space, Word address) const override;
  std::string area_name(Space space, Word address) const override;
  Object object_at(Space space, Word address) const override;
  std::span<Taint> taints(bool creates) override;
  UndefinedData load(const Site& site, unsigned index, Trial::Access access) override;
  void skip_load(const Site& site, unsigned index) override;
  void store(const Site& site, Word address, ByteView data, const UndefinedData& undefined) override;
  bool was_reported(FindingKey key) const override { return reported_.contains(key); }
  void publish(FindingKey key, Finding finding) override;

  Thread& running() { return state_.threads[present_.thread]; }
  Stamp now() const { return state_.threads[present_.thread].now | facts_.slot_of(present_.address); }
  bool is_valid(Word address, Word size) const {
    return address % size == 0 && shadows_[0].holds(address, size);
  }
  // Returns false while the checker is tentative, and asks for the present cycle to be stepped.
  bool may_conclude();
  static VectorClock make_known(Thread& thread);

  Suspicion race_of(MemoryAccess access, const Conflict& conflict) const;
  void meet_load(const Suspicion& race, const Conflict& conflict);
  void meet_fetch(const Suspicion& race, const Conflict& conflict);
  void settle_fetches(Word address, Word size);
  std::map<Word, SuspectRun> suspect_source(MemoryAccess from, Object source,
                                            std::span<std::uint8_t> undefined, bool is_atomic);
  void forget_suspicions(Word address, Word size);
  void set_suspicion(Word address, Word size, const Suspicion& suspicion);
  Suspicion suspicion_at(Word address, MemoryAccess access) const;

  FindingSink& sink_;
  Layout layout_;
  std::vector<ShadowMemory> shadows_;
  State state_;
  State checkpoint_;
  bool is_tentative_ = false;
  Cycle cycle_to_step_ = never;
  std::set<FindingKey> reported_;
};

}  // namespace tilevm::check
