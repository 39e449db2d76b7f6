#include "tilevm/runtime/library/structure.hpp"

#include <algorithm>
#include <cctype>

#include "tilevm/runtime/plan/transfers.hpp"
#include "tilevm/runtime/plan/vertex_call.hpp"
#include "tilevm/runtime/plan/vertex_fields.hpp"

namespace tilevm {
namespace {

// Names become parts of formulas, where "row-1" would mean a subtraction.
void check_name(const std::string& name, const SourceLocation& where) {
  const auto begins_name = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
  const auto continues_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  if (name.empty() || !begins_name(name.front()) || !std::ranges::all_of(name, continues_name))
    throw Error(Diagnostic::error(where, "a structure cannot use '{}' as a name", name)
                    .help("a name has letters, digits, '_' and '.', and begins with a letter or '_'"));
}

std::string text_of(const FieldValue& value) {
  const double* real = std::get_if<double>(&value.content);
  return real != nullptr ? fmt::format("{:#}", *real) : std::get<std::string>(value.content);
}

// With no file to point into, an error's place is the field's path, such as "state[2][0]".
std::vector<FieldSpec> specs_of(const std::vector<StructureField>& fields, const std::string& path) {
  std::vector<FieldSpec> specs;
  for (const StructureField& field : fields) {
    const SourceLocation where{fmt::format("{}[{}]", path, specs.size())};
    FieldSpec spec{.kind = field.kind, .where = where, .fields = specs_of(field.fields, where.file)};
    for (const FieldValue& value : field.values) {
      if (points_to_buffers(field.kind)) check_name(text_of(value), where);
      spec.values.push_back({text_of(value), where});
    }
    if (field.offset) spec.offset = text_of(*field.offset);
    if (field.count) spec.count = text_of(*field.count);
    spec.alignment = field.align;
    specs.push_back(std::move(spec));
  }
  return specs;
}

void declare_and_fill(Buffers& buffers, const std::vector<BufferSpec>& specs) {
  for (const BufferSpec& spec : specs) buffers.declare(spec, true);
  for (const BufferSpec& spec : specs) write_values(buffers, spec);
  // A structure has no one type, so the host may copy an array of any type into it.
  for (const BufferSpec& spec : specs) buffers.named(spec.name, {}).type_is_guessed = true;
}

}  // namespace

BufferSpec new_buffer(const Machine& machine, const std::string& name, const Placing& placing) {
  if (machine.locate(0, name)) fail({}, "the program already has a symbol '{}'", name);
  if (machine.free_areas().empty())
    fail({}, "the host cannot allocate on {}: export an array from the program", machine.chip().name);
  if (placing.place == "host") fail({}, "the place 'host' is only for the tables of a run.toml");
  BufferSpec spec{{name}, placing.place};
  if (placing.align) spec.alignment.emplace(Number::whole(*placing.align), SourceLocation{"align"});
  spec.offset.emplace(Number::whole(placing.offset), SourceLocation{"offset"});
  return spec;
}

void place_structure(Buffers& buffers, BufferSpec structure, const std::vector<StructureField>& fields) {
  check_name(structure.name, {});
  if (fields.empty()) fail({}, "the structure '{}' needs at least one field", structure.name);
  std::vector<BufferSpec> specs;
  add_fields(structure, specs_of(fields, structure.name), specs);
  specs.push_back(std::move(structure));
  Buffers trial = buffers.dry_run();
  declare_and_fill(trial, specs);
  declare_and_fill(buffers, specs);
}

Launch place_vertex(Buffers& buffers, const std::string& name, const std::string& vertex,
                    const VertexFields& fields) {
  check_name(name, {});
  VertexCall call{vertex};
  for (const auto& [field, values] : fields) {
    call.fields.push_back({field, {fmt::format("{}.{}", name, field)}});
    for (const FieldValue& value : values) call.fields.back().values.push_back(text_of(value));
  }
  Buffers trial = buffers.dry_run();
  prepare_vertex(trial, call, name);
  return prepare_vertex(buffers, call, name);
}

}  // namespace tilevm
