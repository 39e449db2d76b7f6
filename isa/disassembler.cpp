#include "tilevm/isa/disassembler.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "tilevm/isa/targets.hpp"

namespace tilevm {
namespace {

constexpr std::size_t bytes_per_line = 16;

// Quotes a name that the assembler would not read as a symbol. In an operand of `form`, that includes the
// names of its mnemonic's registers and conditions.
std::string spell(const std::string& name, const InstructionTable& table, const Form* form = nullptr) {
  bool plain =
      !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
      std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; });
  if (form != nullptr)
    for (const std::uint16_t index : table.forms_named(form->mnemonic))
      for (const OperandSlot& slot : table.form(index).operands) plain = plain && !slot.kind->value_of(name);
  return plain ? name : '"' + name + '"';
}

std::string code_address(const InstructionTable& table, const Form& form, const Program& program,
                         std::uint32_t address) {
  const Space space = program.chip->code_space;
  for (const Symbol& symbol : program.symbols)
    if (symbol.address == address && symbol.section && program.sections[*symbol.section].executable)
      return spell(symbol.name, table, &form);
  const Symbol* holder = program.symbol_at(space, address);
  if (holder == nullptr) return fmt::format("{:#x}", address);
  return fmt::format("{}+{}", spell(holder->name, table, &form), address - holder->address);
}

// Local symbols of different files may share a name, which one listing cannot express.
void make_names_unique(Program& program) {
  std::set<std::string> taken;
  for (const bool global : {true, false}) {
    for (Symbol& symbol : program.symbols) {
      if (symbol.global != global) continue;
      const std::string stem = symbol.name;
      for (int copy = 1; !taken.insert(symbol.name).second; ++copy)
        symbol.name = fmt::format("{}.{}", stem, copy);
    }
  }
}

class Listing {
 public:
  explicit Listing(Program program) : program_(std::move(program)), table_(table_of(program_.chip->target)) {
    make_names_unique(program_);
  }

  std::string write() && {
    if (program_.entry) line(".globl {0}\n.set {0}, {1:#x}", listing_entry_symbol, *program_.entry);
    for (const Symbol& symbol : program_.symbols) {
      if (symbol.section) continue;
      declare(symbol);
      line(".set {}, {:#x}", spell(symbol.name, table_), symbol.address);
    }
    for (std::uint32_t index = 0; index < program_.sections.size(); ++index) write_section(index);
    return std::move(text_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::vformat(format, fmt::make_format_args(args...)) + '\n';
  }

  void declare(const Symbol& symbol) {
    const std::string name = spell(symbol.name, table_);
    if (symbol.global) line(".globl {}", name);
    if (symbol.kind != SymbolKind::label)
      line(".type {}, @{}", name, symbol.kind == SymbolKind::function ? "function" : "object");
    if (symbol.size != 0) line(".size {}, {}", name, symbol.size);
  }

  // A section's name carries its address after an @, so that the linker puts it back there. A symbol that no
  // label can mark is set relative to the section's start.
  void write_section(std::uint32_t index) {
    const Section& section = program_.sections[index];
    const std::uint32_t end = section.address + section.size;
    line("\n.section \"{}@{:#x}\", {}", section.name,
         program_.chip->spaces[section.space].elf_base + section.address,
         section.executable         ? "\"ax\", @progbits"
         : section.contents.empty() ? "\"aw\", @nobits"
                                    : "\"aw\", @progbits");
    // Rules about the alignment of code are checked against the section's.
    if (section.executable && section.address % 8 == 0) line(".balign 8");
    line(".Lsection{}:", index);

    std::multimap<std::uint32_t, const Symbol*> labels;
    for (const Symbol& symbol : program_.symbols) {
      if (symbol.section != index) continue;
      const bool inside_instruction = section.executable && symbol.address % table_.slot_bytes() != 0;
      if (symbol.address >= section.address && symbol.address <= end && !inside_instruction) {
        labels.emplace(symbol.address, &symbol);
      } else {
        declare(symbol);
        line(".set {}, .Lsection{} + {}", spell(symbol.name, table_), index,
             std::int64_t{symbol.address} - section.address);
      }
    }

    previous_ = {};
    std::uint32_t address = section.address;
    for (const auto& [next, symbol] : labels) {
      write_contents(section, std::exchange(address, next), next);
      declare(*symbol);
      line("{}:", spell(symbol->name, table_));
    }
    write_contents(section, address, end);
  }

  void write_contents(const Section& section, std::uint32_t address, std::uint32_t end) {
    if (!section.executable) return write_data(section, address, end);
    while (address < end) {
      const std::uint32_t data = address;
      while (address < end && program_.operation_at(address) == nullptr) ++address;
      write_data(section, data, address);
      if (address == end) break;
      const Operation& op = *program_.operation_at(address);
      std::string text = disassemble(table_, op, &program_);
      if (table_.decorate() != nullptr) text = table_.decorate()(previous_, op, std::move(text));
      line("    {:<52} // {:#x}", text, address);
      previous_ = op;
      address += table_.slot_bytes();
    }
  }

  void write_data(const Section& section, std::uint32_t address, std::uint32_t end) {
    if (address >= end) return;
    if (section.contents.empty()) return line("    .zero {}", end - address);
    ByteView rest = ByteView(section.contents).subspan(address - section.address, end - address);
    while (!rest.empty()) {
      std::size_t count = std::ranges::find_if(rest, [](auto byte) { return byte != 0; }) - rest.begin();
      if (count >= bytes_per_line || count == rest.size()) {
        line("    .zero {}", count);
      } else {
        count = std::min(rest.size(), bytes_per_line);
        line("    .byte {:#04x}", fmt::join(rest.first(count), ", "));
      }
      rest = rest.subspan(count);
    }
  }

  Program program_;
  const InstructionTable& table_;
  Operation previous_;
  std::string text_;
};

}  // namespace

std::string disassemble(const InstructionTable& table, const Operation& op, const Program* program) {
  if (op.form == no_form) return "(no instruction)";
  const Form& form = table.form_of(op);
  std::string text = form.mnemonic;
  const char* separator = " ";
  for (const OperandSlot& slot : form.operands) {
    text += std::exchange(separator, ", ");
    if (const NamedValue* name = slot.name_in(op)) {
      text.append(name->spelling).append(slot.suffix);
      continue;
    }
    const std::int64_t number = slot.number_in(op).value_or(get(op, slot.field));
    const NumberStyle style = slot.kind->numbers ? slot.kind->numbers->style : NumberStyle::decimal;
    if (style == NumberStyle::code_address && program != nullptr)
      text += code_address(table, form, *program, number);
    else
      text += style == NumberStyle::decimal ? fmt::format("{}", number) : fmt::format("{:#x}", number);
  }
  return text;
}

std::string disassemble(const Program& program) { return Listing(program).write(); }

std::string disassemble(const Image& image) {
  std::string machine(image.chip->name);
  for (const Change& change : image.chip->changes) machine += ' ' + change.key + '=' + change.value;
  return fmt::format("{}{}\n{}", listing_heading, machine, traits_of(*image.chip).listing_of(image));
}

}  // namespace tilevm
