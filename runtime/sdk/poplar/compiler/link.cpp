#include "tilevm/runtime/sdk/poplar/compiler/link.hpp"

#include <cstdio>
#include <filesystem>

#include "tilevm/emulator/machine.hpp"
#include "tilevm/runtime/machine/fit.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/machine.hpp"
#include "tilevm/runtime/session/compile.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm::ipu::sdk {
namespace {

std::shared_ptr<const Image> link_image(const std::set<const Vertex*>& types, const GraphState& graph) {
  const Chip& chip = graph.target.chip();
  if (types.empty())
    return std::make_shared<Image>(&chip, std::vector{Program{.chip = &chip, .code_base = chip.region0}});

  BuildRequest request{.sources = {shared_path("device/ipu/lib/compute_set.s")},
                       .chip = &chip,
                       .entry = "__poplar_compute_set"};
  for (const Vertex* type : types) request.kept_symbols.push_back(type->entry());
  std::ranges::sort(request.kept_symbols);
  // The files that the host named may have changed since.
  const TemporaryFolder folder;
  for (const CodeletFile& file : graph.codelet_files) {
    request.sources.push_back(folder / fmt::format("{}-{}.gp", request.sources.size(),
                                                   std::filesystem::path(file.name).stem().string()));
    write_file(request.sources.back(), file.contents);
  }
  std::string warnings;
  Image image = read_image(build(request, BuildProduct::image, warnings), "the graph's code");
  std::fputs(warnings.c_str(), stderr);
  image.programs[0].entry = image.programs[0].find_symbol(request.entry)->address;
  return fit_to_machine(std::make_shared<Image>(std::move(image)), requested_machine());
}

FreeMemory free_memory_of(const std::shared_ptr<const Image>& image) {
  const AddressSpace& memory = image->chip->spaces[0];
  ByteRanges taken;
  taken.add(memory.origin, memory.size);
  for (const FreeArea& area : tilevm::make_machine(image)->free_areas())
    if (const std::uint32_t begin = round_up(area.begin, sizeof(Word)); begin < area.end)
      taken.remove(begin, (area.end - begin) / 4 * 4);
  return taken.gaps(memory.origin, memory.size);
}

}  // namespace

TileCode link_vertices(const std::set<const Vertex*>& types, const GraphState& graph) {
  TileCode code{reporting_as<poplar::link_error>([&] { return link_image(types, graph); })};
  for (const Vertex* type : types) {
    const Symbol* entry = code.image->programs[0].find_symbol(type->entry());
    if (entry == nullptr)
      refuse<poplar::link_error>("the vertex type {} has no code: no codelet defines '{}'", type->name,
                                 type->entry());
    code.entries[type] = entry->address;
  }
  code.free_memory = free_memory_of(code.image);
  return code;
}

}  // namespace tilevm::ipu::sdk
