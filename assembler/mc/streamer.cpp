#include "tilevm/assembler/mc/streamer.hpp"

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCELFObjectWriter.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCSymbolELF.h>
#include <llvm/MC/MCValue.h>

#include <filesystem>

#include "tilevm/assembler/mc/checked_division.hpp"
#include "tilevm/assembler/mc/expression_parser.hpp"
#include "tilevm/assembler/mc/match.hpp"
#include "tilevm/isa/image.hpp"

namespace tilevm::mc {
namespace {

using Step = Expression::Step;

// The limits for one file. Instructions and data may be several chips' worth, since the linker drops what is
// not used.
constexpr std::size_t most_instructions = 500'000;
constexpr std::int64_t most_reserved = std::int64_t{256} << 20;
constexpr unsigned most_files = 65'535;

// A relocation's type is its size in bytes.
struct RelocationWriter final : llvm::MCELFObjectTargetWriter {
  RelocationWriter() : MCELFObjectTargetWriter(false, 0, elf_machine, true) {}

  unsigned getRelocType(llvm::MCContext& context, const llvm::MCValue&, const llvm::MCFixup& fixup,
                        bool relative) const override {
    if (relative)
      context.reportError(fixup.getLoc(), "debug information cannot hold a difference across sections");
    return 1U << (fixup.getKind() - llvm::FK_Data_1);
  }
};

struct Backend final : llvm::MCAsmBackend {
  Backend() : MCAsmBackend(llvm::endianness::little) {}

  std::unique_ptr<llvm::MCObjectTargetWriter> createObjectTargetWriter() const override {
    return std::make_unique<RelocationWriter>();
  }
  unsigned getNumFixupKinds() const override { return 0; }
  void applyFixup(const llvm::MCAssembler&, const llvm::MCFixup& fixup, const llvm::MCValue&,
                  llvm::MutableArrayRef<char> data, std::uint64_t value, bool,
                  const llvm::MCSubtargetInfo*) const override {
    if (fixup.getKind() >= llvm::FK_Data_1 && fixup.getKind() <= llvm::FK_Data_8)
      std::memcpy(&data[fixup.getOffset()], &value, 1U << (fixup.getKind() - llvm::FK_Data_1));
  }
  bool writeNopData(llvm::raw_ostream& out, std::uint64_t count,
                    const llvm::MCSubtargetInfo*) const override {
    out.write_zeros(count);
    return true;
  }
  // LLVM's writer would abort on a size that is no number.
  void finishLayout(const llvm::MCAssembler& assembler) const override {
    for (const llvm::MCSymbol& each : assembler.symbols()) {
      auto& symbol = const_cast<llvm::MCSymbolELF&>(llvm::cast<llvm::MCSymbolELF>(each));
      const llvm::MCExpr* size = symbol.getSize();
      if (std::int64_t bytes = 0; size == nullptr || size->evaluateKnownAbsolute(bytes, assembler)) continue;
      assembler.getContext().reportError(
          size->getLoc(), "the size of '" + symbol.getName() + "' is not a distance within one section");
      symbol.setSize(nullptr);
    }
  }
};

Step step_of(llvm::MCBinaryExpr::Opcode opcode) {
  using Binary = llvm::MCBinaryExpr;
  switch (opcode) {
    case Binary::Add: return Step::add;
    case Binary::Sub: return Step::subtract;
    case Binary::Mul: return Step::multiply;
    case Binary::Div: return Step::divide;
    case Binary::Mod: return Step::remainder;
    case Binary::And: return Step::bit_and;
    case Binary::Or: return Step::bit_or;
    case Binary::OrNot: return Step::bit_or_not;
    case Binary::Xor: return Step::bit_xor;
    case Binary::Shl: return Step::shift_left;
    case Binary::LShr: return Step::shift_right;
    case Binary::AShr: return Step::shift_right_signed;
    case Binary::LAnd: return Step::logical_and;
    case Binary::LOr: return Step::logical_or;
    case Binary::EQ: return Step::equal;
    case Binary::NE: return Step::not_equal;
    case Binary::LT: return Step::less;
    case Binary::LTE: return Step::less_or_equal;
    case Binary::GT: return Step::greater;
    case Binary::GTE: break;
  }
  return Step::greater_or_equal;
}

llvm::SMLoc position_of(const llvm::MCExpr& value) {
  const llvm::MCBinaryExpr* binary = CheckedDivision::as_binary(value);
  return binary != nullptr ? binary->getLoc() : value.getLoc();
}

// Another file may replace a weak symbol, so its value here says nothing.
bool is_weak(const llvm::MCSymbol& symbol) {
  return llvm::cast<llvm::MCSymbolELF>(symbol).getBinding() == llvm::ELF::STB_WEAK;
}

}  // namespace

Streamer::Streamer(llvm::MCContext& context, llvm::raw_pwrite_stream& out, const Chip& chip, Dialect& dialect,
                   Reporter& reporter, bool makes_line_table)
    : MCELFStreamer(context, std::make_unique<Backend>(), Backend().createObjectWriter(out), nullptr),
      chip_(chip),
      table_(table_of(chip.target)),
      dialect_(dialect),
      reporter_(reporter),
      makes_line_table_(makes_line_table),
      records_{&chip} {}

bool Streamer::in_code() const { return getCurrentSectionOnly()->isText(); }

std::uint32_t Streamer::offset() const {
  const auto* data = llvm::dyn_cast<llvm::MCDataFragment>(getCurrentFragment());
  return data == nullptr ? 0 : data->getContents().size();
}

std::optional<Instruction> Streamer::match(const Statement& statement) {
  std::variant<Instruction, Diagnostic> result = match_form(table_, statement);
  if (auto* instruction = std::get_if<Instruction>(&result)) return std::move(*instruction);
  report(std::get<Diagnostic>(std::move(result)));
  return std::nullopt;
}

void Streamer::emit(Instruction instruction) {
  llvm::MCSection* section = getCurrentSectionOnly();
  if (++instructions_ > most_instructions)
    return reporter_.give_up(
        Diagnostic::error(instruction.where, "this file has more than {} instructions", most_instructions));
  if (!in_code())
    return report(Diagnostic::error(instruction.where, "an instruction in '{}', which is not a code section",
                                    section->getName().str())
                      .help("begin the code with .text, or give the section the flags \"ax\""));
  if (getCurrentFragment() != &*section->begin())
    return report(Diagnostic::error(instruction.where, "data of variable size cannot come before code"));
  instruction.offset = offset();
  if (instruction.offset % table_.slot_bytes() != 0)
    return report(Diagnostic::error(instruction.where, "the data before this instruction leaves it unaligned")
                      .help("put .align {} before it", table_.slot_bytes()));

  if (makes_line_table_) note_line(instruction.where);
  emitBytes(std::string(table_.slot_bytes(), '\0'));
  section->ensureMinAlignment(llvm::Align(table_.slot_bytes()));
  const auto [entry, is_new] = code_of_section_.try_emplace(section, records_.code.size());
  if (is_new) {
    records_.code.push_back({static_cast<std::uint32_t>(symbols_.size())});
    symbols_.push_back(section->getBeginSymbol());
  }
  records_.code[entry->second].instructions.push_back(std::move(instruction));
}

void Streamer::note_line(const SourceLocation& where) {
  if (where.file.empty()) return;
  unsigned& number = file_numbers_[where.file];
  if (number == 0) {
    std::error_code ignored;
    const std::string path = std::filesystem::absolute(where.file, ignored);
    number = llvm::expectedToOptional(getContext().getDwarfFile("", path, 0, {}, {}, 0)).value_or(0);
  }
  getContext().setCurrentDwarfLoc(number, where.line, where.column, DWARF2_FLAG_IS_STMT, 0, 0);
}

void Streamer::emitDwarfLocDirective(unsigned file, unsigned line, unsigned column, unsigned flags,
                                     unsigned isa, unsigned discriminator, llvm::StringRef name) {
  MCELFStreamer::emitDwarfLocDirective(file, line, column, flags, isa, discriminator, name);
  const llvm::MCDwarfLineTable& lines = getContext().getMCDwarfLineTable(0);
  if (line == 0) return;
  const llvm::MCDwarfFile& entry = file == 0 ? lines.getRootFile() : lines.getMCDwarfFiles()[file];
  const std::filesystem::path folder = entry.DirIndex == 0 ? "" : lines.getMCDwarfDirs()[entry.DirIndex - 1];
  stated_line_ = {folder / entry.Name, line, column};
}

llvm::Expected<unsigned> Streamer::tryEmitDwarfFileDirective(unsigned number, llvm::StringRef folder,
                                                             llvm::StringRef name,
                                                             std::optional<llvm::MD5::MD5Result> checksum,
                                                             std::optional<llvm::StringRef> source,
                                                             unsigned unit) {
  if (number > most_files)
    return llvm::createStringError(fmt::format("file numbers go up to {}", most_files));
  return MCELFStreamer::tryEmitDwarfFileDirective(number, folder, name, checksum, source, unit);
}

void Streamer::emitCommonSymbol(llvm::MCSymbol* symbol, std::uint64_t size, llvm::Align alignment) {
  if (symbol->isCommon() && (symbol->getCommonSize() != size || symbol->getCommonAlignment() != alignment))
    return report(Diagnostic::error(reporter_.locate({}), "'{}' already has another size or alignment",
                                    symbol->getName().str()));
  MCELFStreamer::emitCommonSymbol(symbol, size, alignment);
}

void Streamer::changeSection(llvm::MCSection* section, std::uint32_t subsection) {
  if (subsection != 0) report(Diagnostic::error(reporter_.locate({}), "subsections are not supported"));
  MCELFStreamer::changeSection(section, 0);
}

void Streamer::emitIntValue(std::uint64_t value, unsigned size) {
  if (size == 4 && in_code() && dialect_.raw_word(value, reporter_.locate({}), *this)) return;
  MCELFStreamer::emitIntValue(value, size);
}

void Streamer::emitValueImpl(const llvm::MCExpr* value, unsigned size, llvm::SMLoc position) {
  std::int64_t constant = 0;
  const llvm::StringRef section = getCurrentSectionOnly()->getName();
  if (finished_ || section.starts_with(".debug") || section == ".stack_sizes" ||
      value->evaluateAsAbsolute(constant, getAssembler()))
    return MCELFStreamer::emitValueImpl(value, size, position);
  emit_data(convert(*value), size, reporter_.locate(position));
}

// Leaves room for a value that the linker fills in and checks.
void Streamer::emit_data(const Expression& value, unsigned size, const SourceLocation& where) {
  llvm::MCSymbol* place = getContext().createTempSymbol();
  emitLabel(place);
  symbols_.push_back(place);
  const auto number = static_cast<std::uint32_t>(symbols_.size() - 1);
  records_.patches.push_back({number, size, value, where});
  emitBytes(std::string(size, '\0'));
}

void Streamer::emitLabel(llvm::MCSymbol* symbol, llvm::SMLoc position) {
  if (!symbol->isTemporary()) last_label_ = symbol->getName();
  MCELFStreamer::emitLabel(symbol, position);
}

bool Streamer::fits_the_chip(std::int64_t bytes, llvm::SMLoc position) {
  const AddressSpace room =
      in_code() ? chip_.spaces[chip_.code_space] : std::ranges::max(chip_.spaces, {}, &AddressSpace::size);
  if (bytes >= 0 && bytes <= room.size) return true;
  const std::string owner = last_label_.empty() ? "" : fmt::format(" after '{}'", last_label_);
  report(Diagnostic::error(reporter_.locate(position), "cannot reserve {} bytes{}: {} has room for 0 to {}",
                           bytes, owner, room.name, room.size));
  return false;
}

// Counts bytes towards the file's limit. Returns false after an error.
bool Streamer::reserve(std::int64_t bytes, llvm::SMLoc position) {
  if (!fits_the_chip(bytes, position)) return false;
  const std::int64_t largest = std::ranges::max(chip_.spaces, {}, &AddressSpace::size).size;
  const std::int64_t limit = std::max(most_reserved, 2 * largest);
  if ((reserved_ += bytes) <= limit) return true;
  reporter_.give_up(
      Diagnostic::error(reporter_.locate(position), "this file reserves more than {} MiB", limit >> 20));
  return false;
}

void Streamer::emitFill(const llvm::MCExpr& bytes, std::uint64_t value, llvm::SMLoc position) {
  emitFill(bytes, 1, static_cast<std::int64_t>(value), position);
}

void Streamer::emitFill(const llvm::MCExpr& count, std::int64_t size, std::int64_t value,
                        llvm::SMLoc position) {
  std::int64_t times = 0;
  if (!count.evaluateAsAbsolute(times, getAssembler()))
    return report(
        Diagnostic::error(reporter_.locate(position), "this size must be known where it is written"));
  if (!fits_the_chip(times, position) || !reserve(times * size, position)) return;
  if (!in_code() && (size == 1 || value == 0))
    return MCELFStreamer::emitFill(*llvm::MCConstantExpr::create(times * size, getContext()), value,
                                   position);
  for (; times > 0 && size > 0; --times) MCELFStreamer::emitIntValue(static_cast<std::uint32_t>(value), size);
}

void Streamer::align_section(std::uint32_t bytes) {
  getCurrentSectionOnly()->ensureMinAlignment(llvm::Align(bytes));
}

// Raises the section's alignment, and returns the offset to pad up to. `most` limits the padding, unless it
// is 0.
std::uint32_t Streamer::align_code(llvm::Align alignment, unsigned most) {
  if (!reserve(static_cast<std::int64_t>(alignment.value()), {})) return offset();
  const std::uint32_t multiple = std::max(dialect_.code_alignment(alignment.value()), 1U);
  getCurrentSectionOnly()->ensureMinAlignment(llvm::Align(multiple));
  const std::uint32_t end = round_up(offset(), multiple);
  return most != 0 && end - offset() > most ? offset() : end;
}

void Streamer::emitValueToAlignment(llvm::Align alignment, std::int64_t value, unsigned size, unsigned most) {
  if (in_code())
    return emitBytes(std::string(align_code(alignment, most) - offset(), static_cast<char>(value)));
  if (!reserve(static_cast<std::int64_t>(alignment.value()), {})) return;
  // Zeros fill what is too short for a whole pattern.
  if (size > 1) MCELFStreamer::emitValueToAlignment(std::min(alignment, llvm::Align(size)), 0, 1, 0);
  MCELFStreamer::emitValueToAlignment(alignment, value, size, most);
}

void Streamer::emitCodeAlignment(llvm::Align alignment, const llvm::MCSubtargetInfo*, unsigned most) {
  const std::uint32_t end = align_code(alignment, most);
  emitBytes(std::string((end - offset()) % table_.slot_bytes(), '\0'));
  // The slots are counted down, because a dialect that reports an error emits nothing and the offset stays.
  for (std::uint32_t slots = (end - offset()) / table_.slot_bytes(); slots > 0 && offset() < end; --slots)
    dialect_.pad(reporter_.locate({}), *this);
}

void Streamer::emitValueToOffset(const llvm::MCExpr* target, unsigned char value, llvm::SMLoc position) {
  std::int64_t wanted = 0;
  if (!target->evaluateAsAbsolute(wanted, getAssembler()))
    return report(
        Diagnostic::error(reporter_.locate(position), ".org needs a plain offset into the section"));
  if (!fits_the_chip(wanted, position)) return;
  if (!in_code()) return MCELFStreamer::emitValueToOffset(target, value, position);
  if (fits_the_chip(wanted - offset(), position))
    emitBytes(std::string(wanted - offset(), static_cast<char>(value)));
}

Expression Streamer::convert(const llvm::MCExpr& value) {
  if (std::int64_t constant = 0; value.evaluateAsAbsolute(constant, getAssembler()))
    return Expression::of(constant);
  Expression result;
  append_terms(value, result);
  return result;
}

// Variables are replaced by their present values, since they may be assigned again.
void Streamer::append_terms(const llvm::MCExpr& value, Expression& out) {
  if (out.terms.size() > most_terms) return;
  if (const auto* constant = llvm::dyn_cast<llvm::MCConstantExpr>(&value)) {
    out.terms.push_back({Step::constant, constant->getValue()});
  } else if (const auto* reference = llvm::dyn_cast<llvm::MCSymbolRefExpr>(&value)) {
    const llvm::MCSymbol& symbol = reference->getSymbol();
    if (symbol.isVariable() && !is_weak(symbol)) return append_terms(*symbol.getVariableValue(false), out);
    out.terms.push_back({Step::symbol, static_cast<std::int64_t>(symbols_.size())});
    symbols_.push_back(&symbol);
  } else if (const llvm::MCBinaryExpr* binary = CheckedDivision::as_binary(value)) {
    append_terms(*binary->getLHS(), out);
    append_terms(*binary->getRHS(), out);
    out.terms.push_back({step_of(binary->getOpcode())});
  } else if (const auto* unary = llvm::dyn_cast<llvm::MCUnaryExpr>(&value)) {
    append_terms(*unary->getSubExpr(), out);
    if (unary->getOpcode() == llvm::MCUnaryExpr::Minus) out.terms.push_back({Step::negate});
    if (unary->getOpcode() == llvm::MCUnaryExpr::Not) out.terms.push_back({Step::complement});
    if (unary->getOpcode() == llvm::MCUnaryExpr::LNot) out.terms.push_back({Step::logical_not});
  }
}

// Replaces the symbols that turned out to be variables after they were used.
void Streamer::expand_variables(Expression& value, const SourceLocation& where, Diagnostics& diagnostics) {
  Expression expanded;
  for (const Expression::Term& term : value.terms) {
    if (term.step == Step::symbol)
      append_terms(*llvm::MCSymbolRefExpr::create(symbols_[term.value], getContext()), expanded);
    else
      expanded.terms.push_back(term);
  }
  value = std::move(expanded);
  if (value.terms.size() > most_terms) diagnostics.push_back(too_many_terms(where));
  for (const Expression::Term& term : value.terms) {
    const llvm::MCSymbol* symbol = term.step == Step::symbol ? symbols_[term.value] : nullptr;
    if (symbol == nullptr || !symbol->isTemporary() || !symbol->isUndefined(false)) continue;
    // LLVM makes up the names of numbered labels.
    const bool numbered = symbol->getName().empty() || symbol->getName().starts_with(".Ltmp");
    diagnostics.push_back(numbered
                              ? Diagnostic::error(where, "no numbered label matches this reference")
                              : Diagnostic::error(where, "undefined label '{}'", symbol->getName().str()));
  }
}

// The value, if it is the same wherever the linker puts the sections. `bases` mirrors the stack of an
// evaluation: it has the fragment from which each value is an offset, or null for a plain number.
std::optional<std::int64_t> Streamer::fold(const Expression& value) const {
  std::vector<const llvm::MCFragment*> bases;
  Expression offsets = value;
  for (Expression::Term& term : offsets.terms) {
    if (term.step == Step::constant) {
      bases.push_back(nullptr);
    } else if (term.step == Step::symbol) {
      const llvm::MCSymbol& symbol = *symbols_[term.value];
      if (!symbol.isInSection() || is_weak(symbol)) return std::nullopt;
      bases.push_back(symbol.getFragment());
      term = {Step::constant, static_cast<std::int64_t>(symbol.getOffset())};
    } else if (Expression::is_unary(term.step)) {
      if (bases.empty() || bases.back() != nullptr) return std::nullopt;
    } else {
      if (bases.size() < 2) return std::nullopt;
      const llvm::MCFragment* right = bases.back();
      bases.pop_back();
      const llvm::MCFragment*& left = bases.back();
      if (term.step == Step::subtract && left == right)
        left = nullptr;
      else if (term.step == Step::add && left == nullptr)
        left = right;
      else if (right != nullptr || (left != nullptr && term.step != Step::add && term.step != Step::subtract))
        return std::nullopt;
    }
  }
  return bases.size() == 1 && bases.back() == nullptr ? offsets.constant() : std::nullopt;
}

void Streamer::resolve_operands(Instruction& instruction, Diagnostics& diagnostics) {
  for (PendingOperand& operand : std::exchange(instruction.pending, {})) {
    expand_variables(operand.value, instruction.where, diagnostics);
    const std::optional<std::int64_t> value = fold(operand.value);
    if (!value)
      instruction.pending.push_back(std::move(operand));
    else if (auto problem = fill_operand(table_, instruction, operand.index, value))
      diagnostics.push_back(*problem);
  }
}

// A variable's value grows when a symbol in it is assigned later, so the parser has not seen its final size.
bool Streamer::check_variables() {
  for (const llvm::MCSymbol& symbol : getAssembler().symbols()) {
    if (!symbol.isVariable()) continue;
    const llvm::MCExpr& value = *symbol.getVariableValue(false);
    const ExpandedSize size = expanded_size_of(value);
    if (size.terms <= most_terms && size.undefined_chain <= most_nesting) continue;
    const SourceLocation where = reporter_.locate(position_of(value));
    report(size.terms > most_terms ? too_many_terms(where) : chained_too_deeply(where));
    return false;
  }
  return true;
}

void Streamer::end_of_file(Diagnostics& diagnostics) {
  if (!check_variables()) return;
  dialect_.end_of_file(*this);
  for (CodeRecord& code : records_.code) {
    for (Instruction& instruction : code.instructions) resolve_operands(instruction, diagnostics);
    // After an error, instructions are missing and the checks would mislead.
    if (!has_errors(diagnostics))
      dialect_.check_section(code.instructions, symbols_[code.start]->getSection().getAlign().value(),
                             diagnostics);
  }
  for (DataPatch& patch : records_.patches) expand_variables(patch.value, patch.where, diagnostics);
  if (has_errors(diagnostics)) return;
  finished_ = true;
  drop_unwritable_symbols();
  write_records();
}

// ELF has no way to store a variable such as "address / 4". Its uses are expanded by now, and as a local
// plain number it never reaches an image.
void Streamer::drop_unwritable_symbols() {
  for (const llvm::MCSymbol& symbol : getAssembler().symbols()) {
    if (!symbol.isVariable() || symbol.isExternal() || symbol.isTemporary()) continue;
    llvm::MCValue value;
    if (!symbol.getVariableValue(false)->evaluateAsRelocatable(value, &getAssembler(), nullptr) ||
        value.getSymB())
      const_cast<llvm::MCSymbol&>(symbol).setVariableValue(llvm::MCConstantExpr::create(0, getContext()));
  }
}

// Gives each symbol that the records use a word in the references section, renumbers the symbols by those
// words, and stores the records.
void Streamer::write_records() {
  getContext().clearDwarfLocSeen();
  switchSection(getContext().getELFSection(references_section, llvm::ELF::SHT_PROGBITS, 0));
  llvm::DenseMap<const llvm::MCSymbol*, std::uint32_t> references;
  const auto refer = [&](auto& number) {
    const auto [entry, is_new] = references.try_emplace(symbols_[number], references.size());
    if (is_new) emitSymbolValue(entry->first, 4);
    number = entry->second;
  };
  const auto refer_to_symbols = [&](Expression& value) {
    for (Expression::Term& term : value.terms)
      if (term.step == Step::symbol) refer(term.value);
  };
  for (CodeRecord& code : records_.code) {
    refer(code.start);
    for (Instruction& instruction : code.instructions)
      for (PendingOperand& operand : instruction.pending) refer_to_symbols(operand.value);
  }
  for (DataPatch& patch : records_.patches) {
    refer(patch.place);
    refer_to_symbols(patch.value);
  }
  switchSection(getContext().getELFSection(records_section, llvm::ELF::SHT_PROGBITS, 0));
  emitBytes(text_of(encode(records_)));
}

}  // namespace tilevm::mc
