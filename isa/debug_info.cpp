#include "tilevm/isa/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <filesystem>

#include "tilevm/isa/device_library.hpp"
#include "tilevm/isa/dwarf_file.hpp"
#include "tilevm/isa/whole_paths.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm {
namespace {

namespace fs = std::filesystem;

// Bounds walks over DWARF, which a damaged image can make circular.
constexpr int deepest_nesting = 64;

constexpr std::string_view installed_device_folder = "/share/tilevm/device/";

struct LineRow {
  Dwarf_Addr address = 0;
  // Null at the end of a run of code.
  const char* file = nullptr;
  int line = 0;
  int column = 0;
};

std::uint32_t number_of(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
  return value;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die& parent, int tag) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die die;
  for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die))
    if (dwarf_tag(&die) == tag) children.push_back(die);
  return children;
}

std::optional<ElementType> scalar_of(Dwarf_Die& type, std::uint32_t size) {
  using Kind = ElementType::Kind;
  const std::uint32_t encoding = number_of(&type, DW_AT_encoding);
  Kind kind = encoding == DW_ATE_float ? Kind::floating : Kind::unsigned_integer;
  if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char) kind = Kind::signed_integer;
  return ElementType::named(
      ElementType{dwarf_tag(&type) == DW_TAG_pointer_type ? Kind::hex : kind, size}.name());
}

// The type of a variable, a member or an array's elements. `budget` bounds how many types are visited.
std::optional<DataType> type_behind(Dwarf_Die owner, int& budget, int depth = 0) {
  Dwarf_Attribute attribute;
  Dwarf_Die die;
  if (--budget < 0 || depth == deepest_nesting ||
      dwarf_formref_die(dwarf_attr_integrate(&owner, DW_AT_type, &attribute), &die) == nullptr)
    return std::nullopt;
  const int tag = dwarf_tag(&die);
  DataType type{number_of(&die, DW_AT_byte_size)};
  if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
    for (Dwarf_Die& child : children_of(die, DW_TAG_member)) {
      std::optional<DataType> member = type_behind(child, budget, depth + 1);
      if (!member || dwarf_hasattr(&child, DW_AT_bit_size) != 0) continue;
      if (const char* name = dwarf_diename(&child)) member->name = name;
      member->offset = number_of(&child, DW_AT_data_member_location);
      type.parts.push_back(std::move(*member));
    }
    // To a host, a structure of nothing but bit fields is its backing integer, as CSL's packed types are.
    if (type.parts.empty()) type.scalar = scalar_of(die, type.size);
    return type;
  }
  if (tag == DW_TAG_base_type || tag == DW_TAG_pointer_type) {
    // DWARF may leave out a pointer's size.
    if (type.size == 0) type.size = 4;
    type.scalar = scalar_of(die, type.size);
    return type;
  }
  // What is left is an array, with a level for each extent, or a typedef or qualifier, which has no extent.
  std::optional<DataType> inner = type_behind(die, budget, depth + 1);
  std::vector<Dwarf_Die> extents = children_of(die, DW_TAG_subrange_type);
  for (; inner && !extents.empty(); extents.pop_back())
    inner = DataType{
        .size = inner->size * number_of(&extents.back(), DW_AT_count), .parts = {*inner}, .is_array = true};
  return inner;
}

std::optional<Dwarf_Addr> address_of_variable(Dwarf_Die& die) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&die, DW_AT_location, &attribute), &steps, &count) != 0 || count != 1)
    return std::nullopt;
  if (steps->atom == DW_OP_addr) return steps->number;
  Dwarf_Attribute indexed;
  Dwarf_Addr address = 0;
  if (dwarf_getlocation_attr(&attribute, steps, &indexed) != 0 || dwarf_formaddr(&indexed, &address) != 0)
    return std::nullopt;
  return address;
}

Dwarf_Addr lowest_address_of(Dwarf_Die& die) {
  Dwarf_Addr lowest = ~Dwarf_Addr{0};
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;)
    if (begin != end) lowest = std::min(lowest, begin);
  return lowest;
}

// Searches below `parent` for the variable at an address or, where DWARF gives none, with a name.
std::optional<Dwarf_Die> find_variable(Dwarf_Die& parent, Dwarf_Addr address, const std::string& name,
                                       int depth = 0) {
  Dwarf_Die die;
  if (depth == deepest_nesting || dwarf_child(&parent, &die) != 0) return std::nullopt;
  do {
    if (dwarf_tag(&die) == DW_TAG_variable) {
      const std::optional<Dwarf_Addr> found = address_of_variable(die);
      const char* found_name = dwarf_diename(&die);
      if (found ? *found == address : depth == 0 && found_name != nullptr && name == found_name) return die;
    } else if (auto nested = find_variable(die, address, name, depth + 1)) {
      return nested;
    }
  } while (dwarf_siblingof(&die, &die) == 0);
  return std::nullopt;
}

}  // namespace

struct DebugInfo::Reader {
  explicit Reader(const Program& program)
      : chip(program.chip), code_scale(program.debug_address_scale), dwarf(program.attachments) {}

  const Chip* chip;
  std::uint32_t code_scale;
  DwarfFile dwarf;
  std::vector<Space> section_spaces;
  std::vector<LineRow> rows;
  std::vector<Dwarf_Die> units;

  Dwarf_Addr code_base() const { return chip->spaces[chip->code_space].elf_base; }
  Dwarf_Addr debug_address(std::uint32_t code_address) const {
    return code_base() + Dwarf_Addr{code_address} * code_scale;
  }

  void read_lines() {
    Dwarf_CU* unit = nullptr;
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    for (Dwarf_Off at = 0;
         dwarf_next_lines(dwarf.get(), at, &at, &unit, nullptr, nullptr, &lines, &count) == 0;) {
      for (std::size_t index = 0; index < count; ++index) {
        Dwarf_Line* line = dwarf_onesrcline(lines, index);
        LineRow& row = rows.emplace_back();
        bool ends = false;
        dwarf_lineendsequence(line, &ends);
        dwarf_lineaddr(line, &row.address);
        dwarf_lineno(line, &row.line);
        dwarf_linecol(line, &row.column);
        if (!ends) row.file = dwarf_linesrc(line, nullptr, nullptr);
        // Line 0 is code that the compiler made up. The line before it is the best guide.
        if (!ends && row.line == 0) rows.pop_back();
      }
    }
    std::ranges::stable_sort(rows, {},
                             [](const LineRow& row) { return std::pair(row.address, row.file != nullptr); });
  }

  // The calls that were inlined at an address, outermost first.
  std::vector<InlinedCall> inlined_calls(Dwarf_Addr address) const {
    std::vector<InlinedCall> calls;
    for (Dwarf_Die die : units) {
      Dwarf_Files* files = nullptr;
      if (dwarf_haspc(&die, address) != 1 || dwarf_getsrcfiles(&die, &files, nullptr) != 0) continue;
      for (int depth = 0; depth < deepest_nesting && dwarf_child(&die, &die) == 0; ++depth) {
        while (dwarf_haspc(&die, address) != 1)
          if (dwarf_siblingof(&die, &die) != 0) return calls;
        if (dwarf_tag(&die) != DW_TAG_inlined_subroutine) continue;
        const char* caller = dwarf_filesrc(files, number_of(&die, DW_AT_call_file), nullptr, nullptr);
        const char* home = dwarf_filesrc(files, number_of(&die, DW_AT_decl_file), nullptr, nullptr);
        const char* name = dwarf_diename(&die);
        if (caller == nullptr) continue;
        calls.push_back({name != nullptr ? name : "(unnamed)",
                         {caller, number_of(&die, DW_AT_call_line), number_of(&die, DW_AT_call_column)},
                         static_cast<std::uint32_t>((lowest_address_of(die) - code_base()) / code_scale),
                         home != nullptr && is_device_library(home),
                         home != nullptr ? home : ""});
      }
    }
    return calls;
  }
};

DebugInfo::DebugInfo(const Program& program) : reader_(std::make_unique<Reader>(program)) {
  Reader& reader = *reader_;
  for (const Section& section : program.sections) reader.section_spaces.push_back(section.space);
  if (reader.dwarf.get() == nullptr) return;
  reader.read_lines();
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(reader.dwarf.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;)
    reader.units.push_back(die);
}

DebugInfo::DebugInfo(DebugInfo&&) noexcept = default;
DebugInfo::~DebugInfo() = default;

bool is_device_library(const std::string& file) { return name_in_library(file).has_value(); }

std::string installed_path(const std::string& path) {
  const std::size_t at = path.find(installed_device_folder);
  if (at == std::string::npos || !is_device_library(path)) return path;
  return installation_prefix() + path.substr(at);
}

namespace {
bool keeps_paths_whole = false;
}

void keep_paths_whole() { keeps_paths_whole = true; }

std::string shown_path(const std::string& file) {
  if (keeps_paths_whole) return file;
  if (is_device_library(file)) return installed_path(file);
  std::error_code ignored;
  const fs::path path = fs::path(file).lexically_normal();
  const fs::path relative = path.lexically_relative(fs::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? path : relative;
}

SourceLocation DebugInfo::source_of(std::uint32_t code_address) const {
  const Dwarf_Addr address = reader_->debug_address(code_address);
  const auto after = std::ranges::upper_bound(reader_->rows, address, {}, &LineRow::address);
  if (after == reader_->rows.begin() || after[-1].file == nullptr) return {};
  SourceLocation where{after[-1].file, static_cast<std::uint32_t>(after[-1].line),
                       static_cast<std::uint32_t>(after[-1].column)};
  if (is_device_library(where.file)) {
    for (const InlinedCall& call : reader_->inlined_calls(address))
      if (!is_device_library(call.where.file)) where = call.where;
  }
  where.file = shown_path(where.file);
  return where;
}

std::vector<InlinedCall> DebugInfo::inlined_calls(std::uint32_t code_address) const {
  std::vector<InlinedCall> calls = reader_->inlined_calls(reader_->debug_address(code_address));
  while (!calls.empty() && calls.back().calls_library) calls.pop_back();
  for (InlinedCall& call : calls) {
    call.where.file = shown_path(call.where.file);
    call.file = shown_path(call.file);
  }
  return calls;
}

std::vector<std::string> DebugInfo::inlined_library_functions(std::uint32_t code_address) const {
  std::vector<std::string> names;
  for (const InlinedCall& call : reader_->inlined_calls(reader_->debug_address(code_address)))
    if (call.calls_library) names.push_back(call.function);
  return names;
}

std::optional<DataType> DebugInfo::type_of(const Symbol& variable) const {
  if (!variable.section) return std::nullopt;
  const Dwarf_Addr address =
      reader_->chip->spaces[reader_->section_spaces[*variable.section]].elf_base + variable.address;
  // The most types to visit, since a damaged or deeply nested type could take for ever.
  int budget = 10'000;
  for (Dwarf_Die unit : reader_->units)
    if (const auto die = find_variable(unit, address, variable.name)) return type_behind(*die, budget);
  return std::nullopt;
}

}  // namespace tilevm
