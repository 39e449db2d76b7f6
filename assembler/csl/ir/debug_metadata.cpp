#include "tilevm/assembler/csl/ir/debug_metadata.hpp"

#include "tilevm/assembler/csl/ir/function_builder.hpp"
#include "tilevm/assembler/csl/ir/program.hpp"
#include "tilevm/isa/debug_annotations.hpp"

namespace tilevm::csl {
namespace {

// Nodes before this are the compile unit and the module's flags.
constexpr std::uint32_t first_node = 3;

}  // namespace

DebugMetadata::DebugMetadata(const SourceFile& file) : nodes_(first_node), main_file_(nodes_.file(file)) {}

std::string DebugMetadata::loop(std::string_view property) {
  return nodes_.add(fmt::format("distinct !{{!{}, !{{!\"{}\"}}}}", nodes_.next_number(), property));
}

std::string DebugMetadata::subprogram(std::string_view name, const ast::Span& declared) {
  const std::string file = nodes_.file(*declared.file);
  const std::string locals = variables.list_for(fmt::format("!{}", nodes_.next_number()));
  return nodes_.add(
      fmt::format("distinct !DISubprogram(name: {0}, scope: {1}, file: {1}, line: {2}, scopeLine: {2}, "
                  "type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !0{3})",
                  ir_string(name), file, ast::locate(declared).line, as_note(", retainedNodes: " + locals)));
}

std::string DebugMetadata::call_site(const FunctionBuilder& caller) {
  return nodes_.add("distinct " + caller.location());
}

std::string DebugMetadata::global_variable(const Object& object) {
  const std::string file = nodes_.file(*object.declared.file);
  const std::string variable = nodes_.add(fmt::format(
      "distinct !DIGlobalVariable(name: {}, scope: !0, file: {}, line: {}, type: {}, isDefinition: true)",
      ir_string(object.name), file, ast::locate(object.declared).line, nodes_.type(*object.type)));
  const std::string node =
      nodes_.add(fmt::format("!DIGlobalVariableExpression(var: {}, expr: !DIExpression())", variable));
  append_item(globals_, node);
  return node;
}

std::string DebugMetadata::text() const {
  const std::string& constants = variables.globals();
  return fmt::format(
      "!llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!1, !2}}\n"
      "!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: {}, producer: \"{}\", "
      "isOptimized: true, emissionKind: FullDebug, nameTableKind: None, globals: !{{{}{}}})\n"
      "!1 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n!2 = !{{i32 7, !\"Dwarf Version\", i32 4}}\n{}",
      main_file_, annotation::csl_producer, globals_,
      as_note((globals_.empty() || constants.empty() ? "" : ", ") + constants), nodes_.text());
}

}  // namespace tilevm::csl
