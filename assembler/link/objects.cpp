#include "tilevm/assembler/link/objects.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "tilevm/isa/dpu/vendor_binary.hpp"

namespace tilevm::linking {
namespace {

void require_intact(bool condition) {
  if (!condition) fail({}, "the file is damaged");
}

// Runs one step of reading an object, naming the file in its errors.
auto reading(const std::string& name, auto step) {
  try {
    return step();
  } catch (const Error& error) {
    fail({name}, "cannot link this file: {}", error.reason());
  }
}

ElfFile open_object(ByteView contents) {
  if (dpu::is_vendor_file(contents)) fail({}, "{}", dpu::vendor_object_refusal);
  if (!is_our_elf(contents, ET_REL)) fail({}, "it is not a tilevm object; rebuild it from its source");
  return read_elf(contents);
}

void read_relocations(const ElfSection& table, Object& object) {
  require_intact(table.info < object.sections.size());
  InputSection& section = object.sections[table.info];
  for (ByteView rest = table.contents; rest.size() >= sizeof(Elf32_Rela);
       rest = rest.subspan(sizeof(Elf32_Rela))) {
    Elf32_Rela entry;
    std::memcpy(&entry, rest.data(), sizeof entry);
    // In our objects, a relocation's type is its size in bytes.
    const Relocation relocation{entry.r_offset, ELF32_R_TYPE(entry.r_info), ELF32_R_SYM(entry.r_info),
                                entry.r_addend};
    require_intact(relocation.symbol < object.symbols.size() && relocation.size <= 8 &&
                   std::uint64_t{relocation.offset} + relocation.size <= section.header.contents.size());
    section.relocations.push_back(relocation);
  }
}

// Reads the references section, which has a word of 4 bytes for each reference. A word without a relocation
// is a plain number.
void read_references(Object& object) {
  for (const InputSection& section : object.sections) {
    if (section.header.name != references_section) continue;
    object.references.resize(section.header.contents.size() / 4);
    for (std::size_t index = 0; index < object.references.size(); ++index)
      std::memcpy(&object.references[index].addend, &section.header.contents[index * 4], 4);
    for (const Relocation& relocation : section.relocations)
      if (relocation.size == 4) object.references[relocation.offset / 4] = relocation;
  }
}

void check_references(const Expression& value, const Object& object) {
  for (const Expression::Term& term : value.terms)
    require_intact(term.step != Expression::Step::symbol ||
                   static_cast<std::uint64_t>(term.value) < object.references.size());
}

// The section and the offset that a reference to a place names.
std::pair<InputSection*, std::uint32_t> place_of(std::uint32_t number, Object& object) {
  require_intact(number < object.references.size());
  const Relocation& reference = object.references[number];
  const SymbolRef target{&object, &object.symbols[reference.symbol]};
  require_intact(target.section() != nullptr);
  return {target.section(), target.symbol->value + reference.addend};
}

void read_records(ByteView encoded, const Chip& chip, Object& object) {
  ObjectRecords records = decode_object_records(encoded);
  if (records.chip->target != chip.target)
    fail({}, "it was built for {}, not for {}", records.chip->name, chip.name);
  const std::uint32_t slot_bytes = table_of(chip.target).slot_bytes();
  for (CodeRecord& code : records.code) {
    InputSection& section = *place_of(code.start, object).first;
    require_intact((section.header.flags & SHF_EXECINSTR) != 0);
    section.instructions = std::move(code.instructions);
    for (const Instruction& instruction : section.instructions) {
      require_intact(std::uint64_t{instruction.offset} + slot_bytes <= section.header.size);
      for (const PendingOperand& operand : instruction.pending) check_references(operand.value, object);
    }
  }
  for (DataPatch& patch : records.patches) {
    const auto [section, offset] = place_of(patch.place, object);
    require_intact(patch.size != 0 && std::uint64_t{offset} + patch.size <= section->header.contents.size());
    check_references(patch.value, object);
    patch.place = offset;
    section->patches.push_back(std::move(patch));
  }
}

void read_object(ByteView contents, const Chip& chip, Object& object) {
  ElfFile file = open_object(contents);
  object.symbols = std::move(file.symbols);
  require_intact(!object.symbols.empty());
  for (const ElfSection& header : file.sections) object.sections.push_back({&object, header});
  // A common symbol becomes a weak one in a section of its own.
  for (ElfSymbol& symbol : object.symbols) {
    if (symbol.section != SHN_COMMON) continue;
    object.sections.push_back(
        {&object, {.name = ".bss", .type = SHT_NOBITS, .size = symbol.size, .alignment = symbol.value}});
    symbol = {symbol.name, 0,          symbol.size,
              STB_WEAK,    STT_OBJECT, static_cast<std::uint16_t>(object.sections.size() - 1)};
  }
  for (const InputSection& section : object.sections)
    require_intact(std::has_single_bit(section.header.alignment));
  for (const ElfSection& header : file.sections)
    if (header.type == SHT_RELA) read_relocations(header, object);
  read_references(object);
  read_records(file.contents_of(records_section), chip, object);
}

// The members of archives and libraries, each of which is linked only if a name that it defines is needed.
class LazyObjects {
 public:
  void add(const ObjectFile& file) {
    if (!is_archive(file.contents)) return add_member({file.name, file.contents});
    for (const ArchiveMember& member : reading(file.name, [&] { return read_archive(file.contents); }))
      add_member({fmt::format("{}({})", file.name, member.name), member.contents});
  }

  std::optional<ArchiveMember> take_definition_of(const std::string& name) {
    const auto found = definers_.find(name);
    return found == definers_.end() ? std::nullopt : std::exchange(members_[found->second], std::nullopt);
  }

 private:
  void add_member(const ArchiveMember& member) {
    for (const ElfSymbol& symbol : reading(member.name, [&] { return open_object(member.contents); }).symbols)
      if (symbol.binding != STB_LOCAL && symbol.section != SHN_UNDEF)
        definers_.try_emplace(symbol.name, members_.size());
    members_.emplace_back(member);
  }

  std::vector<std::optional<ArchiveMember>> members_;
  std::map<std::string, std::size_t> definers_;
};

}  // namespace

bool InputSection::is_loadable() const {
  const bool has_bytes = header.type == SHT_PROGBITS || header.type == SHT_NOBITS ||
                         header.type == SHT_INIT_ARRAY || header.type == SHT_FINI_ARRAY;
  return has_bytes && !is_debug() && !header.name.empty() && !header.name.starts_with(".tilevm.");
}

Inputs::Inputs(const Chip& chip, std::span<const ObjectFile> files, std::span<const ObjectFile> libraries,
               std::vector<std::string> wanted)
    : chip_(chip) {
  LazyObjects lazy;
  for (const ObjectFile& file : files) {
    if (file.is_lazy || is_archive(file.contents))
      lazy.add(file);
    else
      take(file.name, file.contents, false, wanted);
  }
  for (const ObjectFile& file : libraries) lazy.add(file);
  for (std::size_t next = 0; next < wanted.size(); ++next) {
    if (globals_.contains(wanted[next])) continue;
    if (const auto member = lazy.take_definition_of(wanted[next]))
      take(member->name, member->contents, std::ranges::count(files, member->name, &ObjectFile::name) == 0,
           wanted);
  }
}

void Inputs::take(const std::string& name, ByteView contents, bool is_from_library,
                  std::vector<std::string>& wanted) {
  Object& object = objects_.emplace_back(Object{name});
  reading(name, [&] { read_object(contents, chip_, object); });
  for (const ElfSymbol& symbol : object.symbols) {
    if (symbol.binding == STB_LOCAL) continue;
    if (symbol.section == SHN_UNDEF) {
      if (symbol.binding != STB_WEAK) wanted.push_back(symbol.name);
      continue;
    }
    const auto [entry, is_new] = globals_.try_emplace(symbol.name, SymbolRef{&object, &symbol});
    SymbolRef& earlier = entry->second;
    if (is_new || symbol.binding == STB_WEAK) continue;
    if (earlier.symbol->binding == STB_WEAK)
      earlier = {&object, &symbol};
    else if (!is_from_library)
      throw Error(Diagnostic::error({name}, "'{}' is defined twice", symbol.name)
                      .note({earlier.object->name}, "the other definition is in this file"));
  }
}

SymbolRef Inputs::resolve(Object& object, std::uint32_t symbol) const {
  const ElfSymbol& own = object.symbols[symbol];
  const auto found = own.binding == STB_LOCAL ? globals_.end() : globals_.find(own.name);
  return found == globals_.end() ? SymbolRef{&object, &own} : found->second;
}

std::vector<SymbolRef> Inputs::named(std::string_view name) {
  if (const auto found = globals_.find(name); found != globals_.end()) return {found->second};
  std::vector<SymbolRef> locals;
  for (Object& object : objects_)
    for (const ElfSymbol& symbol : object.symbols)
      if (symbol.name == name && symbol.section != SHN_UNDEF && !name.empty())
        locals.push_back({&object, &symbol});
  return locals;
}

}  // namespace tilevm::linking
