#include "tilevm/tests/ipu/program_builder.hpp"

#include <fmt/format.h>

#include <map>

namespace tilevm::ipu::test {

const Form& form_with(std::string_view signature) {
  // The table's own search spells out each row anew.
  static const auto forms = [] {
    std::map<std::string, const Form*, std::less<>> all;
    for (const Form& form : instruction_table().forms()) all[form.signature()] = &form;
    return all;
  }();
  const auto found = forms.find(signature);
  if (found == forms.end()) throw std::invalid_argument(fmt::format("there is no form '{}'", signature));
  return *found->second;
}

Operation instruction(std::string_view signature, std::initializer_list<Word> operands) {
  const Form& form = form_with(signature);
  Operation op = form.fixed;
  std::size_t index = 0;
  for (const Word value : operands) set(op, form.operands.at(index++).field, value);
  return op;
}

ProgramBuilder::ProgramBuilder(const Chip& chip) {
  program_.chip = &chip;
  program_.code_base = chip.region0;
  program_.sections.push_back({.name = ".text", .address = chip.region0, .executable = true});
}

Word ProgramBuilder::here() const { return program_.code_base + program_.code.size() * instruction_bytes; }

Word ProgramBuilder::add(Operation op) {
  if (is_supervisor_) op.marks |= mark::supervisor;
  program_.code.push_back(op);
  return here() - instruction_bytes;
}

Word ProgramBuilder::add_bundle(Operation main, const Operation& aux) {
  main.marks |= mark::opens_bundle;
  const Word address = add(main);
  add(aux);
  return address;
}

void ProgramBuilder::add_constant(Word destination, Word value) {
  constexpr Word low_bits = 0xf'ffff;
  const bool is_aux = destination >= reg::a0;
  add(is_aux ? "setzi a, u20" : "setzi m, u20", {destination, value & low_bits});
  if (value > low_bits)
    add(is_aux ? "or a, a, hi12" : "or m, m, hi12", {destination, destination, value & ~low_bits});
}

void ProgramBuilder::land_here(Word branch) {
  program_.code.at((branch - program_.code_base) / instruction_bytes).target = here();
}

void ProgramBuilder::add_data(Word address, const std::vector<Word>& words) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(words.data());
  const Word size = words.size() * sizeof(Word);
  program_.sections.push_back({.name = fmt::format(".data{}", program_.sections.size()),
                               .address = address,
                               .size = size,
                               .contents = Bytes(bytes, bytes + size)});
}

Image ProgramBuilder::finish(Word entry) {
  program_.entry = entry;
  program_.sections[0].size = here() - program_.code_base;
  Image image{program_.chip};
  image.programs.push_back(std::move(program_));
  return image;
}

}  // namespace tilevm::ipu::test
