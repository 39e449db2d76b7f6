#include "tilevm/emulator/check/value_checker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tilevm/support/bits.hpp"

namespace tilevm::check {
namespace {

using Cause = Suspicion::Cause;

// What undefined bits hold while those of another source are varied. Memory that was never written is mostly
// zero, which would hide the other factor of a product. As a single or as two halves, this is about 1.5.
constexpr Word resting_pattern = 0x3fc5'3d6b;
// With these, the low bits and the exponents of integer and floating-point results all change.
constexpr Word varied_patterns[] = {0, ~0U, ~resting_pattern, 0x5a6d'5a92};

void fill_bits(Trial& trial, const Trial::Words& bits, Word pattern) {
  for (std::size_t index = 0; index < bits.size(); ++index)
    trial.words[index] ^= (trial.words[index] ^ pattern) & bits[index];
}

// Calls `visit` with each register of a mask.
void each_register(Word mask, auto visit) {
  each_bit(mask & ~inner_registers, visit);
  if ((mask & inner_registers) == 0) return;
  for (unsigned number = first_inner_register; number < most_registers; ++number) visit(number);
}

Word mask_of_register(unsigned number) {
  return number < first_inner_register ? 1U << number : inner_registers;
}

}  // namespace

// Following values.

// Bits whose suspicion has been reported count as defined. That stops a cascade of findings, and lets the
// code run at full speed again.
void ValueChecker::add_source(std::vector<Source>& sources, const Suspicion& suspicion, unsigned first,
                              std::span<const Word> bits) const {
  if (was_reported(suspicion.key())) return;
  auto source = std::ranges::find_if(sources, [&](const Source& other) {
    return !other.is_untouched && other.suspicion.key() == suspicion.key();
  });
  if (source == sources.end()) source = sources.insert(source, {suspicion});
  std::ranges::copy(bits, &source->bits[first]);
}

std::vector<ValueChecker::Source> ValueChecker::undefined_registers(const Site& site, Word& undefined) {
  std::vector<Source> sources;
  const std::span<Taint> known = taints(false);
  each_register(undefined & site.reads, [&](unsigned number) {
    const bool is_inner = number >= first_inner_register;
    if (!known.empty() && known[number].bits != 0) {
      if (!is_inner && was_reported(known[number].suspicion.key())) undefined &= ~mask_of_register(number);
      add_source(sources, known[number].suspicion, number, {&known[number].bits, 1});
    } else if (!is_inner) {
      const Suspicion suspicion = suspect(Cause::unwritten_register, {.address = number});
      if (was_reported(suspicion.key()))
        undefined &= ~mask_of_register(number);
      else
        sources.emplace_back(Source{.suspicion = suspicion, .is_untouched = true}).bits[number] = ~0U;
    }
  });
  return sources;
}

void ValueChecker::require_defined(const Site& site, Word& undefined, Word bits) {
  if ((undefined & site.reads) != 0)
    for (const Source& source : undefined_registers(site, undefined))
      if (std::ranges::any_of(source.bits, [&](Word own) { return (own & bits) != 0; }))
        report(source.suspicion, "is used");
  undefined &= ~site.writes;
}

Object ValueChecker::object_of(Bounds bounds, std::span<const Word> registers, Word address_mask) {
  if (bounds.frame_register == Bounds::no_register) return {bounds.begin, bounds.size};
  return {(registers[bounds.frame_register] + bounds.begin) & address_mask, bounds.size, Object::Home::stack};
}

std::optional<Suspicion> ValueChecker::overrun_of(MemoryAccess access, Object object) const {
  const Word unit = access.is_dma ? dma_word : 1;
  const bool is_within = access.address >= object.address / unit * unit &&
                         std::uint64_t{access.address} + access.size <=
                             round_up(std::uint64_t{object.address} + object.size, unit);
  if (object.size == 0 || is_within) return std::nullopt;
  return Suspicion{Cause::overrun, here(), access, object};
}

UndefinedData ValueChecker::checked_load(const Site& site, unsigned index, const Trial& start,
                                         Trial::Access access) {
  const Object object = object_of(site.bounds[0], start.words, start.address_mask);
  const std::optional<Suspicion> overrun = overrun_of({access.address, access.size}, object);
  if (!overrun) return load(site, index, access);
  skip_load(site, index);
  // A compiler may widen a load, so the bytes within the variable keep their value.
  UndefinedData data{.suspicion = *overrun};
  for (Word byte = 0; byte < access.size; ++byte)
    if (access.address + byte - object.address >= object.size) data.bytes()[byte] = 0xff;
  return data;
}

// `outcome` is what `baseline` gives. Reports the source, and returns nothing, if it changes more than data.
std::optional<Trial::Words> ValueChecker::bits_that_depend_on(const Source& source, const Site& site,
                                                              const Trial& baseline, const Trial& outcome) {
  // A test for equality changes only with the value of its other operand.
  std::vector<Word> patterns(std::begin(varied_patterns), std::end(varied_patterns));
  if ((site.reads & inner_registers) == 0 && !site.accesses_memory) {
    patterns.push_back(site.immediate);
    each_bit(site.reads & ((1U << general_registers) - 1), [&](unsigned number) {
      if (source.bits[number] == 0) patterns.push_back(baseline.words[number]);
    });
  }
  Trial::Words changed{};
  for (const Word pattern : patterns) {
    Trial trial = baseline;
    fill_bits(trial, source.bits, pattern);
    execute(trial);
    if (trial.accesses != outcome.accesses || trial.decisions != outcome.decisions) {
      report(source.suspicion,
             trial.accesses != outcome.accesses ? "forms an address" : "decides what happens");
      return std::nullopt;
    }
    for (std::size_t index = 0; index < changed.size(); ++index)
      changed[index] |= trial.words[index] ^ outcome.words[index];
  }
  return changed;
}

// What was read in a race or from beyond an array may be spilled, but must go no further. Unwritten bits are
// also harmless as padding, so they matter only if they fill a store into the program's data.
bool ValueChecker::matters_in_memory(const Site& site, Trial::Access access,
                                     const UndefinedData& stored) const {
  const Area area = area_of(0, access.address);
  if (!stored.suspicion.is_unwritten()) return area != Area::stack || !stack_can_hold(stored.suspicion);
  return area == Area::data && !site.is_block_copy &&
         std::ranges::count(stored.bytes().first(access.size), 0) == 0 &&
         facts_.author_of(present_.address) != ProgramFacts::Author::library;
}

void ValueChecker::taint_results(const Site& site, Word& undefined, std::span<const Source> results) {
  const Word written = site.writes | (site.reads & inner_registers);
  const bool had_inner_taints = (undefined & written & inner_registers) != 0;
  undefined &= ~written;
  if (results.empty() && !had_inner_taints) return;
  each_register(written, [&](unsigned number) {
    Taint taint;
    for (const Source& result : results) {
      if (taint.bits == 0) taint.suspicion = result.suspicion;
      taint.bits |= result.bits[number];
    }
    if (const std::span<Taint> known = taints(taint.bits != 0); !known.empty()) known[number] = taint;
    if (taint.bits != 0) undefined |= mask_of_register(number);
  });
}

void ValueChecker::follow_by_trials(const Site& site, Word& undefined) {
  Trial start;
  prepare(start);
  Trial actual = start;
  execute(actual);

  std::vector<Source> sources;
  if ((undefined & site.reads) != 0) sources = undefined_registers(site, undefined);
  for (unsigned index = 0; index < actual.access_count; ++index) {
    if (actual.accesses[index].stores) continue;
    const UndefinedData loaded = checked_load(site, index, start, actual.accesses[index]);
    if (!loaded.is_empty()) add_source(sources, loaded.suspicion, Trial::data_of(index), loaded.bits);
  }

  std::vector<Source> results;
  if (!sources.empty()) {
    Trial baseline = start;
    baseline.memory = {};
    std::copy(actual.words.begin() + most_registers, actual.words.end(), &baseline.words[most_registers]);
    for (const Source& source : sources) fill_bits(baseline, source.bits, resting_pattern);
    Trial outcome = baseline;
    execute(outcome);
    for (const Source& source : sources)
      if (const std::optional<Trial::Words> bits = bits_that_depend_on(source, site, baseline, outcome))
        results.push_back({source.suspicion, *bits, source.is_untouched});
  }

  for (unsigned index = 0; index < actual.access_count; ++index) {
    const Trial::Access access = actual.accesses[index];
    if (!access.stores) continue;
    const Object object = object_of(site.bounds[0], start.words, start.address_mask);
    if (const auto overrun = overrun_of({access.address, access.size, 0, true}, object)) report(*overrun);
    UndefinedData stored;
    for (const Source& result : results) {
      // Functions save registers that their callers have never written.
      if (result.is_untouched) continue;
      UndefinedData part{.suspicion = result.suspicion};
      std::memcpy(part.bits.data(), &result.bits[Trial::data_of(index)], access.size);
      if (part.is_empty()) continue;
      if (matters_in_memory(site, access, part)) {
        report(part.suspicion, "is stored");
        continue;
      }
      if (stored.is_empty()) stored.suspicion = part.suspicion;
      for (unsigned word = 0; word < words_per_access; ++word) stored.bits[word] |= part.bits[word];
    }
    store(site, access.address, actual.data(index), stored);
  }
  taint_results(site, undefined, results);
}

// Reporting.

Place ValueChecker::here() const {
  Place place = present_;
  place.caller = place.address;
  if (facts_.author_of(place.address) != ProgramFacts::Author::library) return place;
  for (const Word address : backtrace())
    if (facts_.author_of(address) == ProgramFacts::Author::user) {
      place.caller = address;
      break;
    }
  return place;
}

Object ValueChecker::object_at(Space space, Word address) const {
  const Symbol* variable = facts_.variable_at(space, address);
  // A stack may have a symbol, but it is not one object.
  if (variable == nullptr || area_of(space, address) == Area::stack) return {};
  return {variable->address, variable->size};
}

std::string ValueChecker::name_of(Space space, Object object) const {
  if (object.home == Object::Home::heap) return fmt::format("the heap block at {:#x}", object.address);
  if (object.home == Object::Home::stack) return "a local variable";
  const Symbol* variable = facts_.variable_at(space, object.address);
  return variable != nullptr ? fmt::format("'{}'", variable->name)
                             : fmt::format("the constant at {:#x}", object.address);
}

std::string ValueChecker::name_of(Space space, Word address) const {
  if (const Object object = object_at(space, address); object.size != 0)
    return address == object.address
               ? name_of(space, object)
               : fmt::format("{} (byte {})", name_of(space, object), address - object.address);
  if (const std::string area = area_name(space, address); !area.empty())
    return fmt::format("{:#x} in {}", address, area);
  const Program& program = facts_.program();
  if (program.symbol_at(space, address) != nullptr)
    return fmt::format("'{}'", program.describe(space, address));
  return fmt::format("{} {:#x}", program.chip->spaces[space].name, address);
}

std::string ValueChecker::describe(const Suspicion& suspicion) const {
  const auto& [cause, place, access, object, other] = suspicion;
  switch (cause) {
    case Cause::unwritten_register:
      return fmt::format("a read of register {}, which was never written", register_name(access.address));
    case Cause::unwritten_memory:
      return fmt::format("a {}-byte {} of {}, which was never written", access.size, access.verb(),
                         name_of(access.space, access.address));
    case Cause::race:
      return fmt::format("data race on {}: nothing orders this {} after another thread's {}",
                         name_of(access.space, access.address), access.verb(),
                         other.writes ? "write" : "read");
    case Cause::dma_size:
      return fmt::format("a DMA of {} bytes moves {}: a size must be a multiple of 8 from 8 to 2048",
                         access.size, object.size);
    case Cause::overrun: break;
  }
  // An index below an array's start may wrap round to a large address.
  const bool is_before = core::as_signed(access.address - object.address) < 0;
  return fmt::format("a {}-byte {} {} {} bytes {} {}, which has {} bytes", access.size, access.verb(),
                     is_before ? "begins" : "ends",
                     is_before ? object.address - access.address
                               : access.address + access.size - object.address - object.size,
                     is_before ? "before" : "past the end of", name_of(access.space, object), object.size);
}

void ValueChecker::report(const Suspicion& suspicion, std::string_view use) {
  if (was_reported(suspicion.key())) return;
  Finding finding{suspicion.kind(), Severity::error, core_, suspicion.place, describe(suspicion)};
  if (const auto& other = suspicion.other; suspicion.cause == Cause::race) {
    finding.severity = severity_of_race(suspicion.place.thread, other.thread);
    finding.notes.push_back({{never, other.address, other.address, other.thread},
                             fmt::format("that {} is here", other.writes ? "write" : "read")});
  }
  if (suspicion.cause == Cause::dma_size) {
    // Hardware tolerates a bad size. The DMA's line is shown, since the size may be worked out far from it.
    finding.severity = Severity::warning;
    finding.place = here();
  } else if (!use.empty() && suspicion.place.cycle != present_.cycle) {
    finding.notes.push_back({here(), fmt::format("the value that was read {} here", use)});
  }
  publish(suspicion.key(), std::move(finding));
}

void ValueChecker::report(Kind kind, Severity severity, std::string text, std::vector<Finding::Note> notes) {
  const Place place = here();
  // The key differs from that of any suspicion.
  const FindingKey key = key_of(kind, place.caller, 1);
  if (!was_reported(key)) publish(key, {kind, severity, core_, place, std::move(text), std::move(notes)});
}

}  // namespace tilevm::check
