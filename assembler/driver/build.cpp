#include "tilevm/assembler/driver/build.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "tilevm/assembler/c/codelets.hpp"
#include "tilevm/assembler/c/compile.hpp"
#include "tilevm/assembler/c/whole_program.hpp"
#include "tilevm/assembler/csl/compile.hpp"
#include "tilevm/assembler/driver/toolchains.hpp"
#include "tilevm/assembler/link/linker.hpp"
#include "tilevm/assembler/mc/assemble.hpp"
#include "tilevm/assembler/wse/wafer.hpp"
#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/code_records.hpp"
#include "tilevm/isa/elf.hpp"
#include "tilevm/isa/ipu/codelet_file.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/support/files.hpp"

namespace tilevm {
namespace {

// CMake calls objects .obj when it builds for a machine without an operating system.
bool is_object(const std::string& path) {
  return has_ending(path, ".o") || has_ending(path, ".obj") || has_ending(path, ".a");
}

// Refuses a source in a language that is compiled for another target than the chip's.
void require_language(const std::string& path, std::string_view language, std::string_view ending,
                      const Chip& chip) {
  if (traits_of(chip).source_ending() == ending) return;
  std::vector<std::string_view> targets;
  for (const Target target : all_targets)
    if (traits_of(target).source_ending() == ending) targets.push_back(name_of(target));
  fail({path}, "tilevm compiles {} for the {} target only, and this build is for {}", language,
       fmt::join(targets, " or "), chip.name);
}

BuildOptions with_defaults(const BuildOptions& options) {
  return toolchain_of(options.chip->target).with_defaults(options);
}

std::unique_ptr<Dialect> dialect_of(const Chip& chip) { return toolchain_of(chip.target).make_dialect(chip); }

// The chips that an object, or the members of an archive, were built for. The linker explains a damaged file.
std::vector<const Chip*> chips_of_objects(ByteView contents) try {
  std::vector<const Chip*> chips;
  for (const ArchiveMember& member :
       is_archive(contents) ? read_archive(contents) : std::vector{ArchiveMember{{}, contents}}) {
    const ElfFile file = read_elf(member.contents);
    RecordReader records(file.contents_of(records_section));
    chips.push_back(&read_preamble(records));
  }
  return chips;
} catch (const Error&) {
  return {};
}

// Refuses one that is left over from a machine of other sizes.
ObjectFile checked_object(ObjectFile object, const Chip& chip) {
  for (const Chip* built_for : chips_of_objects(object.contents))
    if (built_for->target == chip.target) check_same_sizes(*built_for, chip, {object.name});
  return object;
}

// A program with an entry takes only what it uses from a file of codelets, since a whole library would not
// fit.
void add_codelets(const std::string& path, const BuildOptions& options, std::vector<ObjectFile>& objects) {
  require_language(path, "codelets", ".cpp", *options.chip);
  const Bytes file = read_file(path);
  for (const ipu::CodeletObject& object : ipu::read_codelet_file(file, path, ipu::as_ipu(*options.chip)))
    objects.push_back(checked_object({fmt::format("{}({})", path, object.source),
                                      {object.contents.begin(), object.contents.end()},
                                      !options.entry.empty()},
                                     *options.chip));
}

// An external vertex's entry and its description come from different objects, of which only the first may
// have been linked.
void describe_external_vertices(const std::string& path, Program& program) {
  std::vector<ipu::Vertex> vertices = ipu::vertices_in(read_file(path), path, ipu::as_ipu(*program.chip));
  std::erase_if(vertices, [&](const ipu::Vertex& vertex) {
    return !vertex.is_external || program.find_symbol(vertex.entry()) == nullptr;
  });
  if (vertices.empty()) return;
  auto section = std::ranges::find(program.attachments, ipu::vertices_section, &Attachment::name);
  if (section == program.attachments.end())
    section = program.attachments.insert(section, {ipu::vertices_section});
  std::ranges::copy(ipu::encode_vertices(vertices), std::back_inserter(section->contents));
}

Image build_one_program(std::span<const std::string> paths, const BuildOptions& options,
                        Diagnostics& warnings) {
  std::vector<ObjectFile> objects;
  for (const std::string& path : paths) {
    if (has_ending(path, ".gp"))
      add_codelets(path, options, objects);
    else
      objects.push_back(build_object(path, options, warnings));
  }
  WholeProgram whole = optimise_together(std::move(objects), options);
  objects = std::move(whole.others);
  if (whole.optimised) {
    // Each file has been built alone above, so the optimised whole would only repeat its warnings.
    Diagnostics already_shown;
    objects.insert(objects.begin(), assemble(*whole.optimised, *options.chip, already_shown));
  }
  Image image{options.chip};
  Program& program = image.programs.emplace_back(link_program(objects, options, warnings));
  for (const std::string& path : paths)
    if (has_ending(path, ".gp")) describe_external_vertices(path, program);
  return image;
}

Image build_wafer(std::span<const std::string> paths, const BuildOptions& options, Diagnostics& warnings) {
  if (paths.size() != 1)
    fail({}, "a wafer is built from one file, its layout, which names the others; {} were given",
         paths.size());
  return wse::assemble_wafer({paths[0], build_assembly(paths[0], options, warnings)}, options, warnings);
}

}  // namespace

std::string build_assembly(const std::string& path, const BuildOptions& options, Diagnostics& warnings) {
  if (options.reads_as(path, ".s")) return read_text(path);
  if (options.reads_as(path, ".S")) return mc::preprocess(path, with_defaults(options), warnings);
  if (options.reads_as(path, ".c") || has_ending(path, ".i")) {
    require_language(path, "C", ".c", *options.chip);
    return compile_c(path, with_defaults(options), warnings);
  }
  if (options.reads_as(path, ".cpp")) {
    require_language(path, "C++", ".cpp", *options.chip);
    return compile_codelets(path, with_defaults(options), warnings);
  }
  if (has_ending(path, ".csl")) {
    require_language(path, "CSL", ".csl", *options.chip);
    return compile_csl(path, options, warnings);
  }
  throw Error(Diagnostic::error({path}, "this is not a source file that tilevm knows")
                  .help("sources end in .S or .s (assembly), .cpp (IPU C++), .c (DPU C) or .csl"));
}

ObjectFile build_object(const std::string& path, const BuildOptions& options, Diagnostics& warnings) {
  if (is_object(path)) return checked_object({path, read_file(path)}, *options.chip);
  if (options.reads_as(path, ".S"))
    return mc::preprocess_and_assemble(path, with_defaults(options), dialect_of(*options.chip), warnings);
  if (has_ending(path, ".csl")) fail({path}, "a CSL layout builds a whole image, not an object");
  return assemble({path, build_assembly(path, options, warnings)}, *options.chip, warnings);
}

Image build_image(std::span<const std::string> paths, const BuildOptions& options, Diagnostics& warnings) {
  switch (options.chip->target) {
    case Target::ipu:
    case Target::dpu: return build_one_program(paths, options, warnings);
    case Target::wse: return build_wafer(paths, options, warnings);
  }
  throw std::logic_error("no such target");
}

ObjectFile assemble(const AssemblyText& source, const Chip& chip, Diagnostics& warnings) {
  return mc::assemble(source, chip, dialect_of(chip), warnings);
}

Program link_program(std::span<const ObjectFile> objects, const BuildOptions& options,
                     Diagnostics& warnings) {
  const LinkScript script = toolchain_of(options.chip->target).link_script(options, warnings);
  return link(objects, script, options, warnings);
}

}  // namespace tilevm
