#include "tilevm/runtime/inspect/annotated_program.hpp"

#include <algorithm>

#include "tilevm/isa/disassembler.hpp"

namespace tilevm {
namespace {

// The tools never read the contents of the sections, which may be large.
Program without_contents(const Program& original) {
  Program copy{original.chip, {}, original.symbols, {}, original.code, original.code_base, original.entry};
  for (const Section& section : original.sections)
    copy.sections.push_back(
        {section.name, section.space, section.address, section.size, {}, section.executable});
  return copy;
}

bool is_same(const Program& a, const Program& b) {
  const auto same_symbol = [](const Symbol& x, const Symbol& y) {
    return x.address == y.address && x.name == y.name;
  };
  return a.code == b.code && std::ranges::equal(a.symbols, b.symbols, same_symbol);
}

// The function that holds an address, or null. Hand-written code has labels within its functions and may give
// no sizes, so without a size the nearest function or global name before the address wins.
const Symbol* function_at(const Program& program, std::uint32_t address) {
  const Symbol* holder = program.symbol_at(program.chip->code_space, address);
  if (holder == nullptr) return nullptr;
  const Symbol* best = nullptr;
  for (const Symbol& symbol : program.symbols) {
    const bool precedes = symbol.section == holder->section && symbol.address <= address;
    const bool is_unsized_function =
        symbol.size == 0 && (symbol.global || symbol.kind == SymbolKind::function);
    if (precedes && is_unsized_function && (best == nullptr || symbol.address > best->address))
      best = &symbol;
  }
  return holder->size != 0 || best == nullptr ? holder : best;
}

std::string name_of_function(const Program& program, const Symbol& found) {
  if (!found.name.starts_with(exported_function_prefix)) return found.name;
  // The name is the host's alias for a function, so the function's own name is preferred.
  for (const Symbol& symbol : program.symbols)
    if (symbol.section == found.section && symbol.address == found.address &&
        symbol.kind == SymbolKind::function && !symbol.name.starts_with(exported_function_prefix))
      return symbol.name;
  return found.name.substr(exported_function_prefix.size());
}

}  // namespace

std::string Site::line() const {
  return where.file.empty() ? "-" : fmt::format("{}:{}", where.file, where.line);
}

AnnotatedProgram::AnnotatedProgram(const Program& original)
    : program_(without_contents(original)),
      debug_(original),
      slot_shift_(std::countr_zero(table_of(original.chip->target).slot_bytes())),
      sites_(original.code.size()) {}

const Site& AnnotatedProgram::describe(std::uint32_t slot) {
  const std::uint32_t address = program_.code_base + (slot << slot_shift_);
  const Operation* op = program_.operation_at(address);
  const Symbol* function = function_at(program_, address);
  Site& site = described_.emplace_back(Site{
      address, disassemble(table_of(program_.chip->target), op != nullptr ? *op : Operation(), &program_),
      function != nullptr ? name_of_function(program_, *function) : "(unnamed)", debug_.source_of(address)});
  site.in_library = is_device_library(site.where.file);
  site.outer_function = site.function;
  if (function != nullptr) site.outer_file = file_of_function(function->address);
  site.inlined = debug_.inlined_calls(address);
  if (!site.inlined.empty()) site.function = site.inlined.back().function;
  if (slot < sites_.size()) sites_[slot] = &site;
  return site;
}

const std::string& AnnotatedProgram::file_of_function(std::uint32_t entry) {
  const auto [known, is_new] = files_of_functions_.try_emplace(entry);
  if (is_new) {
    const std::vector<InlinedCall> calls = debug_.inlined_calls(entry);
    known->second = (calls.empty() ? debug_.source_of(entry) : calls.front().where).file;
  }
  return known->second;
}

std::set<std::string> AnnotatedProgram::functions() {
  std::set<std::string> names;
  for (std::uint32_t slot = 0; slot < sites_.size(); ++slot) {
    const Site& site = site_in_slot(slot);
    names.insert(site.outer_function);
    for (const InlinedCall& call : site.inlined) names.insert(call.function);
  }
  return names;
}

void AnnotatedPrograms::attach(const Machine& machine) {
  machine_ = &machine;
  by_core_.assign(machine.core_count(), nullptr);
  by_address_.clear();
}

std::set<std::string> AnnotatedPrograms::functions() {
  std::set<std::string> names;
  for (AnnotatedProgram& annotated : programs_) names.merge(annotated.functions());
  return names;
}

AnnotatedProgram& AnnotatedPrograms::of(const Program& program) {
  AnnotatedProgram*& annotated = by_address_[&program];
  if (annotated == nullptr) {
    const auto seen = std::ranges::find_if(
        programs_, [&](const AnnotatedProgram& each) { return is_same(each.program(), program); });
    annotated = seen != programs_.end() ? &*seen : &programs_.emplace_back(program);
  }
  return *annotated;
}

}  // namespace tilevm
