#include "tilevm/emulator/check/program_facts.hpp"

#include <algorithm>

#include "tilevm/isa/access_notes.hpp"
#include "tilevm/isa/debug_info.hpp"
#include "tilevm/isa/table.hpp"
#include "tilevm/support/bits.hpp"

namespace tilevm::check {

Site survey(Site known, std::uint32_t slot, const std::function<void(Trial&)>& execute) {
  const Trial start = Trial::harmless();
  Trial plain = start;
  execute(plain);
  known.accesses_memory = plain.access_count != 0;
  for (unsigned index = 0; index < plain.access_count; ++index) {
    Trial varied = start;
    std::fill_n(&varied.words[Trial::data_of(index)], words_per_access, ~0U);
    execute(varied);
    AccessSite& access = known.accesses[index] = {.slot = slot, .reads = known.reads};
    each_bit(known.writes, [&](unsigned number) {
      if (varied.words[number] != plain.words[number]) access.loaded |= 1U << number;
    });
  }
  return known;
}

ProgramFacts::ProgramFacts(const Program& program, const std::function<Site(std::uint32_t)>& site_in)
    : program_(program),
      slot_shift_(std::countr_zero(table_of(program.chip->target).slot_bytes())),
      sites_(program.code.size() + 1),
      variables_(program.chip->spaces.size()),
      source_flags_(program.code.size()) {
  for (std::uint32_t slot = 0; slot < program.code.size(); ++slot)
    if (program.code[slot].form != no_form) sites_[slot] = site_in(slot);
  list_variables();
  read_notes();
}

ProgramFacts::~ProgramFacts() = default;

// Of the symbols at one address the largest comes last, and so is the one that is found. Among equals, a name
// that begins with an underscore loses, since it is an alias made by a compiler.
void ProgramFacts::list_variables() {
  for (const Symbol& symbol : program_.symbols)
    if (symbol.section && symbol.size != 0 && !program_.sections[*symbol.section].executable)
      variables_[program_.sections[*symbol.section].space].push_back(&symbol);
  for (std::vector<const Symbol*>& variables : variables_)
    std::ranges::stable_sort(variables, {}, [](const Symbol* symbol) {
      return std::tuple(symbol->address, symbol->size, !symbol->name.starts_with('_'));
    });
}

const Symbol* ProgramFacts::variable_at(Space space, Word address) const {
  const auto after = std::ranges::upper_bound(variables_[space], address, {}, &Symbol::address);
  if (after == variables_[space].begin()) return nullptr;
  return address - after[-1]->address < after[-1]->size ? after[-1] : nullptr;
}

void ProgramFacts::read_notes() {
  const Chip& chip = *program_.chip;
  for (const AccessNote& note : access_notes_of(program_)) {
    const std::uint32_t slot = slot_of(note.instruction - chip.spaces[chip.code_space].elf_base);
    if (slot >= program_.code.size()) continue;
    Site& site = sites_[slot];
    if (note.space >= std::min(chip.spaces.size(), site.bounds.size()) ||
        note.argument > site.arguments.size())
      continue;
    Bounds& bounds = note.argument != 0 ? site.arguments[note.argument - 1] : site.bounds[note.space];
    switch (note.kind) {
      case AccessNote::Kind::in_global:
        bounds = {note.place - chip.spaces[note.space].elf_base, note.size};
        // Where a definition may be replaced, or lies in another file, the linker has had the last word.
        if (const Symbol* variable = variable_at(note.space, bounds.begin);
            note.size == 0 && variable != nullptr && variable->address == bounds.begin)
          bounds.size = variable->size;
        break;
      case AccessNote::Kind::in_local:
        if (note.frame_register < general_registers) bounds = {note.place, note.size, note.frame_register};
        break;
      case AccessNote::Kind::atomic: site.is_atomic = true; break;
      case AccessNote::Kind::block_copy: site.is_block_copy = true; break;
      case AccessNote::Kind::dma_size: site.has_dma_size = true; break;
      case AccessNote::Kind::deferred_store: break;
    }
  }
}

std::uint8_t ProgramFacts::source_flags(Word address) const {
  if (slot_of(address) >= source_flags_.size()) return 0;
  std::atomic<std::uint8_t>& flags = source_flags_[slot_of(address)];
  if (const std::uint8_t known = flags.load(std::memory_order_relaxed)) return known;

  const std::lock_guard lock(debug_mutex_);
  if (!debug_) debug_ = std::make_unique<DebugInfo>(program_);
  const SourceLocation where = debug_->source_of(address);
  const Author author = is_device_library(where.file) ? Author::library
                        : where.line != 0             ? Author::user
                                                      : Author::unknown;
  std::vector<std::string> functions = debug_->inlined_library_functions(address);
  if (const Symbol* function = program_.function_at(address); function != nullptr && author != Author::user)
    functions.push_back(function->name);
  const bool prefetches = std::ranges::any_of(
      functions, [](const std::string& name) { return name.find("seqread_") != std::string::npos; });
  return flags = looked_up_flag | static_cast<std::uint8_t>(author) | (prefetches ? prefetch_flag : 0);
}

}  // namespace tilevm::check
