// Graph's methods that add codelets, and find the vertex types in them.

#include <algorithm>
#include <iomanip>

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/ipu/codelet_file.hpp"
#include "tilevm/runtime/sdk/poplar/graph/codelet_cache.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm::ipu::sdk {
namespace {

using FileType = poplar::CodeletFileType;

// popc tells a source's language by this.
std::string_view ending_of(FileType type) {
  switch (type) {
    case FileType::PreprocessedAsmSource: return ".s";
    case FileType::AsmSource: return ".S";
    case FileType::CSource: return ".c";
    case FileType::IrSource: poplar::throwNotImplemented("a codelet in LLVM's IR");
    case FileType::Object: return ".gp";
    case FileType::CppSource:
    case FileType::Auto: break;
  }
  return ".cpp";
}

Bytes compile_for(const GraphState& graph, CompileRequest request, const std::string& flags,
                  const std::string& target_name) {
  const std::string architecture = graph.target.getTargetArchString();
  if (!target_name.empty() && target_name != architecture)
    refuse<poplar::graph_program_compilation_error>("cannot add codelets for '{}' to a graph for {}",
                                                    target_name, architecture);
  request.flags.insert(request.flags.end(), {"--target", architecture});
  request.changes = describe_changes(graph.target.chip());
  std::istringstream words(flags);
  for (std::string word; words >> std::quoted(word);) request.flags.push_back(word);
  return reporting_as<poplar::graph_program_compilation_error>([&] { return compile_codelets(request); });
}

bool add_file(GraphState& graph, CodeletFile file) {
  if (std::ranges::count(graph.codelet_files, file.contents, &CodeletFile::contents) != 0) return false;
  const std::vector<Vertex> types = reporting_as<poplar::graph_object_load_error>(
      [&] { return vertices_in(file.contents, file.name, graph.target.chip()); });
  for (const Vertex& type : types)
    // Any number of files may instantiate one template.
    if (type.name.find('<') == std::string::npos &&
        graph.vertex_types.contains(canonical_vertex_name(type.name)))
      warn(Diagnostic::warning({}, "{} defines the vertex type {} again, and the graph keeps the first",
                               file.name, type.name));
  for (const Vertex& type : types) graph.vertex_types.try_emplace(canonical_vertex_name(type.name), type);
  graph.codelet_files.push_back(std::move(file));
  return true;
}

}  // namespace

const Vertex& GraphState::vertex_type(const std::string& name) {
  if (const auto known = spellings.find(name); known != spellings.end()) return *known->second;
  // Poplar's built-in vertices are compiled when a graph first needs one.
  if (name.starts_with("poplar_rt::") && !vertex_types.contains(canonical_vertex_name(name))) {
    const std::string source =
        shared_path(name == "poplar_rt::SetMetadata" ? "device/ipu/poplar_rt/metadata.cpp"
                                                     : "device/ipu/poplar_rt/transposes.cpp");
    add_file(*this, {source, compile_for(*this, {source}, "-O3", "")});
  }
  const auto found = vertex_types.find(canonical_vertex_name(name));
  if (found != vertex_types.end()) return *(spellings[name] = &found->second);

  std::vector<std::string> names;
  for (const auto& [canonical, type] : vertex_types) names.push_back(type.name);
  std::ranges::sort(names);
  std::string advice = suggest_spelling(name, names);
  if (name.starts_with("poplar_rt::"))
    advice = "of Poplar's built-in vertices, tilevm has only the transposes";
  if (advice.empty())
    advice = "add its codelets with addCodelets, and instantiate it there if it is a template";
  refuse<poplar::unknown_vertex_type>("the graph has no vertex type '{}': {}", name, advice);
}

}  // namespace tilevm::ipu::sdk

namespace poplar {

bool Graph::addCodelets(StringRef path, CodeletFileType type, StringRef compileFlags, StringRef targetName) {
  core::GraphState& graph = *scope().state;
  const std::string name = path;
  tilevm::Bytes contents =
      core::reporting_as<graph_object_load_error>([&] { return tilevm::read_file(name); });
  const bool is_object =
      type == CodeletFileType::Object || (type == CodeletFileType::Auto && tilevm::has_ending(name, ".gp"));
  if (!is_object) contents = core::compile_for(graph, {name}, compileFlags, targetName);
  return core::add_file(graph, {name, std::move(contents)});
}

void Graph::addCodeletText(const std::string& source, CodeletFileType type, StringRef compileFlags,
                           StringRef targetName) {
  core::GraphState& graph = *scope().state;
  const std::string name = fmt::format("codelets{}", core::ending_of(type));
  tilevm::Bytes contents(source.begin(), source.end());
  if (type != CodeletFileType::Object)
    core::reporting_as<graph_object_load_error>([&] {
      const tilevm::TemporaryFolder folder;
      tilevm::write_file(folder / name, contents);
      // The text's own includes are relative to the working folder.
      contents = core::compile_for(graph, {folder / name, {"-I."}, true}, compileFlags, targetName);
    });
  core::add_file(graph, {name, std::move(contents)});
}

bool Graph::hasCodelet(StringRef vertexType) const {
  return scope().state->vertex_types.contains(tilevm::ipu::canonical_vertex_name(vertexType.cloneAsString()));
}

}  // namespace poplar
