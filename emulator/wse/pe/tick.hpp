#pragma once

// One cycle of one PE: its streams, then its main thread, then its router. Both engines are made of ticks,
// and a tick in which nothing can happen changes nothing.

#include <algorithm>
#include <cstring>

#include "tilevm/emulator/launch.hpp"
#include "tilevm/emulator/wse/pe/job_results.hpp"
#include "tilevm/emulator/wse/pe/profile_hooks.hpp"
#include "tilevm/emulator/wse/pe/step_recorder.hpp"
#include "tilevm/emulator/wse/state/fabric.hpp"

namespace tilevm::wse {

// An instruction is `early` if the fast engine executes it before the wafer has reached its cycle.
enum class Timing : std::uint8_t { on_time, early };

struct Tick {
  Fabric& fabric;
  Pe& pe;
  JobResults& results;
  Cycle now = 0;
  // The fast engine runs the main thread ahead up to this cycle, through work that concerns nobody else. It
  // is 0 in the stepper.
  Cycle horizon = 0;
  // Compiled code may pass the horizon a little, but begins no instruction in this cycle or later.
  Cycle deadline = 0;
  // Null in the stepper.
  const EngineOptions* options = nullptr;
  // Null unless the run is profiled.
  ProfileHooks* profiler = nullptr;
  // Null without an observer.
  StepRecorder* recorder = nullptr;
  // Where effects go while a step is being recorded, and otherwise null.
  std::vector<Effect>* effects = nullptr;
  // The stream whose turn it is, for a fault to name. Null for the main thread.
  const Stream* stream = nullptr;
  // The tick runs the program's start-up function.
  bool setting_up = false;
  // Set whenever the processor sends or takes a wavelet.
  bool moved_wavelet = false;
  // Set whenever a load or a store reaches a configuration register.
  bool mapped_configuration = false;
  // The PE's tasks are part of a memoised state, so running ahead must leave them alone.
  bool is_memoised = false;

  // What the tick leaves for the scheduler: when this PE is next due, and which neighbours have been sent a
  // wavelet or given room.
  Cycle next = never;
  Sides sent_to = 0;
  Sides made_room_for = 0;

  const Chip& chip() const { return fabric.chip; }
  Lane& lane(unsigned colour) { return pe.router.lane(colour, results.arena); }
  Dsr& dsr(unsigned number) { return pe.dsr(number, results.arena); }
  // Whether the fast engine's fast paths may be taken. They do not look for floating-point exceptions.
  bool is_fast() const { return horizon != 0 && pe.unmasked_exceptions == 0; }
  // Asks for another tick of this PE, no later than that cycle.
  void again_at(Cycle cycle) { next = std::min(next, cycle); }
  // The wafer's time runs at least up to that cycle.
  void active_until(Cycle cycle) { results.active_until = std::max(results.active_until, cycle); }
  void made_progress() {
    active_until(now + 1);
    again_at(now + 1);
  }

  // Calls a function that is not inlined, and gives it a copy of the tick. The engine's own tick then never
  // needs an address, and the compiler keeps the few fields that the fast paths use in registers.
  [[gnu::always_inline]] void call_aside(auto function) {
    Tick copy = *this;
    function(copy);
    next = copy.next;
    sent_to = copy.sent_to;
    made_room_for = copy.made_room_for;
  }

  // Records a fault, and halts the PE.
  template <class... Args>
  [[gnu::cold]] PendingDiagnostic& fault(fmt::format_string<Args...> text, Args&&... args) {
    pe.state = Pe::State::halted;
    return add_diagnostic(results.faults, text, fmt::make_format_args(args...));
  }

  // Null if the PE has already given a warning of this kind.
  template <class... Args>
  [[gnu::cold]] PendingDiagnostic* warn(WarningKind kind, fmt::format_string<Args...> text, Args&&... args) {
    const unsigned bit = 1U << static_cast<unsigned>(kind);
    if ((pe.warned & bit) != 0) return nullptr;
    pe.warned |= bit;
    return &add_diagnostic(results.warnings, text, fmt::make_format_args(args...));
  }

  // Adds a remark to the step's line in a trace.
  template <class... Args>
  [[gnu::always_inline]] void trace(fmt::format_string<Args...> text, Args... args) {
    if (narrates()) [[unlikely]]
      format_effect(text, args...);
  }

  // Whether a step is being recorded for an observer that wants descriptions, such as the tracer.
  bool narrates() const { return effects != nullptr && recorder->observer->interest.descriptions; }

  // Whether --check follows this tick. It leaves out the start-up function, which runs as the image is
  // loaded.
  bool is_checked() const { return fabric.is_checked && !setting_up; }
  PeChecks& checks() { return checks_of(pe, results.arena); }

  bool is_counted() const { return fabric.is_counted && !setting_up; }
  CoreStatistics& counts() { return counts_of(pe, results.arena); }

  bool halted() const { return pe.state == Pe::State::halted; }

  void write_register(std::uint8_t number, Word value) {
    pe.registers[number] = value;
    if (narrates()) [[unlikely]]
      trace_register(number);
  }

  // An access of 1, 2 or 4 bytes, to memory or a configuration register. After a fault a load gives 0.
  Word load(std::uint16_t address, unsigned size) {
    if (!is_direct_access(address, size)) [[unlikely]]
      return load_slowly(address, size);
    return read_memory(address, size);
  }

  void store(std::uint16_t address, unsigned size, Word value) {
    if (!is_direct_access(address, size)) [[unlikely]]
      return store_slowly(address, size, value);
    write_memory(address, size, value);
  }

  // Shows the observer a step with the effects that `act` has, unless it returns false.
  void observe(Step step, auto act) {
    effects = &recorder->effects;
    if (act()) {
      step.effects = *effects;
      if (stream == nullptr) add_duration(step);
      recorder->observer->instruction(step);
    }
    std::exchange(effects, nullptr)->clear();
  }

  // The datapath's cycles for the instruction that the main thread has just executed, if that was a vector
  // operation.
  Work vector_work() const {
    if (pe.vector_until <= now) return {};
    return {pe.vector_from, static_cast<std::uint32_t>(pe.vector_until - pe.vector_from)};
  }

  Step step_at(std::uint8_t thread, std::uint16_t address) const {
    return {now, fabric.core_of(pe), thread, address, &pe.code->at(address)->operation};
  }

  // These two check nothing: the bytes must be resident.
  [[gnu::always_inline]] Word read_memory(std::uint16_t address, unsigned size) const {
    if (size == 1) return pe.memory[address];
    Word value = 0;
    if (size == 4)
      std::memcpy(&value, pe.memory + address, 4);
    else
      std::memcpy(&value, pe.memory + address, 2);
    return value;
  }

  [[gnu::always_inline]] void write_memory(std::uint16_t address, unsigned size, Word value) {
    if (size == 4)
      std::memcpy(pe.memory + address, &value, 4);
    else if (size == 2)
      std::memcpy(pe.memory + address, &value, 2);
    else
      pe.memory[address] = static_cast<std::uint8_t>(value);
  }

 private:
  bool is_in_memory(std::uint16_t address, unsigned size) const {
    return address + size <= chip().memory_size && (size == 1 || address % 2 == 0);
  }
  bool is_direct_access(std::uint16_t address, unsigned size) const {
    return address + size <= pe.resident && (size == 1 || address % 2 == 0) && effects == nullptr;
  }

  Word load_slowly(std::uint16_t address, unsigned size);
  void store_slowly(std::uint16_t address, unsigned size, Word value);
  void fault_on_access(std::string_view access, std::uint16_t address, unsigned size);
  PendingDiagnostic& add_diagnostic(std::vector<PendingDiagnostic>& list, fmt::string_view text,
                                    fmt::format_args args);
  [[gnu::cold, gnu::noinline]] void format_effect(fmt::string_view text, auto... args) {
    add_effect(text, fmt::make_format_args(args...));
  }
  void add_effect(fmt::string_view text, fmt::format_args args);
  void add_duration(Step& step) const;
  void trace_register(std::uint8_t number);
};

}  // namespace tilevm::wse
