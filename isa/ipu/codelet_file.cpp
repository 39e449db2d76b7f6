#include "tilevm/isa/ipu/codelet_file.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tilevm/isa/elf.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::ipu {
namespace {

constexpr std::string_view codelet_magic = "tilevm codelets 1\n";

// Comes before the name and the contents of each object, which are padded to a multiple of 4 bytes.
struct MemberHeader {
  std::uint32_t generation;
  std::uint32_t name_bytes;
  std::uint32_t object_bytes;
};

void append_padded(Bytes& out, ByteView bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
  out.resize(round_up(out.size(), 4));
}

}  // namespace

std::string architecture_of(Generation generation) {
  return fmt::format("ipu{}", static_cast<int>(generation));
}

const Chip* first_chip_for(std::span<const CodeletObject> objects) {
  for (const tilevm::Chip* chip : chips_of(Target::ipu))
    if (std::ranges::count(objects, as_ipu(*chip).generation, &CodeletObject::generation) != 0)
      return &as_ipu(*chip);
  return &as_ipu(*chips_of(Target::ipu).front());
}

Bytes write_codelet_file(std::span<const CodeletObject> objects) {
  Bytes out;
  append_padded(out, bytes_of(codelet_magic));
  append_record(out, static_cast<std::uint32_t>(objects.size()));
  for (const CodeletObject& object : objects) {
    append_record(out, MemberHeader{static_cast<std::uint32_t>(object.generation),
                                    static_cast<std::uint32_t>(object.source.size()),
                                    static_cast<std::uint32_t>(object.contents.size())});
    append_padded(out, bytes_of(object.source));
    append_padded(out, object.contents);
  }
  return out;
}

std::vector<CodeletObject> read_codelet_file(ByteView bytes, const std::string& file) {
  if (!text_of(bytes).starts_with(codelet_magic))
    throw Error(
        Diagnostic::error({file}, "this is not a file of codelets from tilevm's popc")
            .help("rebuild it from its source: tilevm cannot read the .gp files of Graphcore's popc"));
  const auto take = [&](std::uint64_t size) {
    if (round_up(size, 4) > bytes.size()) fail({file}, "the file is damaged or cut short");
    return std::exchange(bytes, bytes.subspan(round_up(size, 4))).first(size);
  };
  const auto read = [&](auto& record) { std::memcpy(&record, take(sizeof record).data(), sizeof record); };
  take(codelet_magic.size());
  std::uint32_t count = 0;
  read(count);
  std::vector<CodeletObject> objects;
  while (objects.size() < count) {
    MemberHeader header{};
    read(header);
    objects.push_back({std::string(text_of(take(header.name_bytes))),
                       static_cast<Generation>(header.generation), take(header.object_bytes)});
  }
  return objects;
}

std::vector<CodeletObject> read_codelet_file(ByteView bytes, const std::string& file, const Chip& chip) {
  std::vector<CodeletObject> objects = read_codelet_file(bytes, file);
  const auto others = std::erase_if(
      objects, [&](const CodeletObject& object) { return object.generation != chip.generation; });
  if (others != 0 && objects.empty())
    throw Error(Diagnostic::error({file}, "this file has no code for {}", chip.name)
                    .help("give popc the flag --target {}", architecture_of(chip.generation)));
  return objects;
}

std::vector<Vertex> vertices_in(ByteView bytes, const std::string& file, const Chip& chip) {
  std::vector<Vertex> vertices;
  for (const CodeletObject& object : read_codelet_file(bytes, file, chip)) {
    try {
      const ElfFile elf = read_elf(object.contents);
      if (const ElfSection* section = elf.find(vertices_section))
        std::ranges::move(decode_vertices(section->contents), std::back_inserter(vertices));
    } catch (const Error& error) {
      fail({file}, "cannot read this file: {}", error.reason());
    }
  }
  return vertices;
}

}  // namespace tilevm::ipu
