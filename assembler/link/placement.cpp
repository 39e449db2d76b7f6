#include "tilevm/assembler/link/placement.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "tilevm/support/text.hpp"

namespace tilevm::linking {
namespace {

// SHF_GNU_RETAIN, which <elf.h> lacks before glibc 2.33.
constexpr std::uint32_t retain_flag = 1U << 21;

// How many of the largest symbols are listed when a program does not fit.
constexpr std::size_t symbols_listed = 8;

bool is_code(const InputSection& section) { return (section.header.flags & SHF_EXECINSTR) != 0; }

// The ELF address in a name of the form "NAME@0xADDRESS".
std::optional<std::uint32_t> pinned_address(std::string_view name) {
  const std::size_t at = name.rfind("@0x");
  if (at == std::string_view::npos) return std::nullopt;
  return parse_number<std::uint32_t>(name.substr(at + 3), 16);
}

// Where the script puts an input section: the index of the output section, and that of the pattern which
// matches it.
using Position = std::pair<std::size_t, std::size_t>;

std::optional<Position> position_of(const InputSection& section, const LinkScript& script) {
  for (std::size_t output = 0; output < script.sections.size(); ++output) {
    const std::vector<std::string>& patterns = script.sections[output].inputs;
    for (std::size_t rank = 0; rank < patterns.size(); ++rank)
      if (fnmatch(patterns[rank].c_str(), section.header.name.c_str(), 0) == 0) return Position{output, rank};
  }
  SectionClass kind = section.header.type == SHT_NOBITS ? SectionClass::zeros : SectionClass::data;
  if (is_code(section)) kind = SectionClass::code;
  for (std::size_t output = 0; output < script.sections.size(); ++output)
    if (script.sections[output].takes_rest == kind) return Position{output, SIZE_MAX};
  return std::nullopt;
}

class Placer {
 public:
  Placer(Inputs& inputs, Program& program) : inputs_(inputs), program_(program), chip_(*program.chip) {
    for (const AddressSpace& space : chip_.spaces) next_.push_back(space.origin);
  }

  void place(const OutputSection& rule, std::span<InputSection* const> members) {
    std::uint32_t alignment = rule.alignment;
    if (!members.empty()) alignment = std::max(alignment, members.front()->header.alignment);
    const std::uint64_t begin =
        round_up(std::max<std::uint64_t>(next_[rule.space], rule.lowest_address), alignment);
    std::uint64_t end = begin;
    for (InputSection* member : members) {
      end = round_up(end, member->header.alignment);
      member->address = end;
      end += member->header.size;
    }
    const auto is_missing = [&](const std::string& name) {
      return !name.empty() && !inputs_.globals().contains(name);
    };
    next_[rule.space] = end;
    if (members.empty() && !is_missing(rule.begin_symbol) && !is_missing(rule.end_symbol)) return;

    const auto index = static_cast<std::uint32_t>(program_.sections.size());
    add_output(rule, begin, end, members);
    for (const auto& [name, address] : {std::pair(rule.begin_symbol, begin), std::pair(rule.end_symbol, end)})
      if (is_missing(name))
        program_.symbols.push_back(
            {name, static_cast<std::uint32_t>(address), 0, index, SymbolKind::label, true});
  }

  // Places a section at the address that its name gives.
  void pin(InputSection& section, std::uint32_t elf_address) {
    const std::string& name = section.header.name;
    // An empty section may lie just past the end of a space, but a space that holds the address comes first.
    std::optional<Space> best;
    for (std::size_t index = 0; index < chip_.spaces.size(); ++index) {
      const AddressSpace& space = chip_.spaces[index];
      const std::uint32_t offset = elf_address - space.elf_base - space.origin;
      if (offset < space.size || (offset == space.size && !best)) best = index;
    }
    if (!best)
      fail({section.object->name}, "section '{}' names an address that {} does not have", name, chip_.name);
    section.address = elf_address - chip_.spaces[*best].elf_base;
    add_output({name.substr(0, name.rfind('@')), *best}, section.address,
               std::uint64_t{section.address} + section.header.size, std::array{&section});
  }

  void check_overlaps() const {
    for (const Section& first : program_.sections)
      for (const Section& second : program_.sections)
        if (&first != &second && first.space == second.space && second.size != 0 &&
            second.address - first.address < first.size)
          fail({}, "sections '{}' and '{}' overlap at {:#x}", first.name, second.name, second.address);
  }

 private:
  void add_output(const OutputSection& rule, std::uint64_t begin, std::uint64_t end,
                  std::span<InputSection* const> members) {
    const AddressSpace& space = chip_.spaces[rule.space];
    const std::uint64_t limit = rule.limit.value_or(space.origin + space.size);
    for (InputSection* member : members) member->output = program_.sections.size();
    Section& output = program_.sections.emplace_back(Section{
        rule.name, rule.space, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end - begin)});
    placed_.insert(placed_.end(), members.begin(), members.end());
    if (end > limit) overflow(rule, end - limit, limit);

    for (const InputSection* member : members) {
      const std::uint32_t slot_bytes = table_of(chip_.target).slot_bytes();
      if (!member->instructions.empty() &&
          (rule.space != chip_.code_space || member->address % slot_bytes != 0))
        fail({member->object->name}, "the code of section '{}' cannot run at {:#x} in {}",
             member->header.name, member->address, space.name);
      output.executable |= is_code(*member) && rule.space == chip_.code_space;
      const ByteView bytes = member->header.contents;
      if (member->patches.empty() && std::ranges::all_of(bytes, [](auto byte) { return byte == 0; }))
        continue;
      output.contents.resize(output.size);
      std::ranges::copy(bytes, output.contents.data() + (member->address - begin));
    }
  }

  [[noreturn]] void overflow(const OutputSection& rule, std::uint64_t excess, std::uint64_t limit) const {
    const AddressSpace& space = chip_.spaces[rule.space];
    const bool counts_instructions =
        rule.space == chip_.code_space && table_of(chip_.target).slot_bytes() == 1;
    const char* unit = counts_instructions ? "instructions" : "bytes";
    // Size, name and file. A section without sized symbols stands for itself.
    std::vector<std::tuple<std::uint32_t, std::string, std::string>> largest;
    for (const InputSection* section : placed_) {
      if (program_.sections[section->output].space != rule.space) continue;
      const std::size_t before = largest.size();
      for (const ElfSymbol& symbol : section->object->symbols)
        if (symbol.size != 0 && SymbolRef{section->object, &symbol}.section() == section)
          largest.emplace_back(symbol.size, symbol.name, section->object->name);
      if (largest.size() == before)
        largest.emplace_back(section->header.size, section->header.name, section->object->name);
    }
    std::ranges::sort(largest, std::greater());
    largest.resize(std::min(largest.size(), symbols_listed));

    Diagnostic problem =
        Diagnostic::error({largest.empty() ? "" : std::get<2>(largest.front())},
                          "the program does not fit in {}: '{}' ends {} {} past the {} that there are",
                          space.name, rule.name, excess, unit, limit - space.origin);
    for (const auto& [size, name, file] : largest) problem.note({}, "{:>8} {}: {}", size, unit, name);
    throw Error(problem);
  }

  Inputs& inputs_;
  Program& program_;
  const Chip& chip_;
  // For each address space, the first address that is still free.
  std::vector<std::uint64_t> next_;
  std::vector<const InputSection*> placed_;
};

}  // namespace

bool must_keep(const InputSection& section, const LinkScript& script) {
  if ((section.header.flags & retain_flag) != 0 || pinned_address(section.header.name)) return true;
  const std::optional<Position> position = position_of(section, script);
  return position && script.sections[position->first].keep;
}

void place_sections(Inputs& inputs, const LinkScript& script, Program& program) {
  Placer placer(inputs, program);
  std::multimap<Position, InputSection*> ordered;
  for (Object& object : inputs.objects()) {
    for (InputSection& section : object.sections) {
      if (!section.live) continue;
      if (const auto address = pinned_address(section.header.name))
        placer.pin(section, *address);
      else if (const auto position = position_of(section, script))
        ordered.emplace(*position, &section);
      else
        fail({object.name}, "{} has no place for section '{}'", program.chip->name, section.header.name);
    }
  }
  for (std::size_t output = 0; output < script.sections.size(); ++output) {
    std::vector<InputSection*> members;
    for (const auto& [position, section] : ordered)
      if (position.first == output) members.push_back(section);
    placer.place(script.sections[output], members);
  }
  placer.check_overlaps();
}

}  // namespace tilevm::linking
