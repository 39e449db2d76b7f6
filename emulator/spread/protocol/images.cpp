#include "tilevm/emulator/spread/protocol/images.hpp"

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/portable_instructions.hpp"

namespace tilevm {

template <>
inline constexpr std::size_t packed_members<Change> = 3;
template <>
inline constexpr std::size_t packed_members<Section> = 6;
template <>
inline constexpr std::size_t packed_members<Symbol> = 6;
template <>
inline constexpr std::size_t packed_members<Attachment> = 2;

namespace spread {
namespace {

const CustomInstruction& load_instruction(Target target, const std::string& path,
                                          const std::string& signature, const PluginLoader& load_plugin) {
  for (const CustomInstruction* instruction : load_plugin(target, path))
    if (instruction->form.signature() == signature) return *instruction;
  fail({path}, "this plug-in has changed since the host loaded it, and lacks '{}'", signature);
}

}  // namespace

std::vector<Operation> portable_code(std::vector<Operation> code, const Chip& chip) {
  for (Operation& op : code) op.form = portable_form(op.form, chip);
  return code;
}

std::vector<Operation> local_code(std::vector<Operation> code, const Chip& chip) {
  for (Operation& op : code) op.form = local_form(op.form, chip);
  return code;
}

Bytes pack_chip(const Chip& chip) {
  Packer packer;
  packer.put(chip.name, chip.changes);
  for (const CustomInstruction* instruction : chip.instructions)
    packer.put(plugin_file_of(*instruction), instruction->form.signature());
  return packer.take();
}

const Chip& unpack_chip(ByteView packed, const PluginLoader& load_plugin) {
  Unpacker in(packed);
  const Chip& shipped = chip_named(in.next<std::string>());
  std::vector<Setting> settings;
  for (const Change& change : in.next<std::vector<Change>>()) settings.push_back({change.key, change.value});
  std::vector<const CustomInstruction*> instructions;
  for (std::string path, signature; !in.at_end();) {
    in.get(path, signature);
    instructions.push_back(&load_instruction(shipped.target, path, signature, load_plugin));
  }
  return changed_chip(shipped, settings, instructions);
}

PackedImage pack_image(const Chip& chip, std::span<const Program> programs, ByteView layout) {
  Packer packer;
  packer.put(layout);
  for (const auto& [same_chip, sections, symbols, attachments, code, code_base, entry, scale] : programs)
    packer.put(sections, symbols, attachments, portable_code(code, chip), code_base, entry, scale);
  return {pack_chip(chip), packer.take()};
}

std::shared_ptr<const Image> unpack_image(const Chip& chip, ByteView contents) {
  Unpacker in(contents);
  Image image{.chip = &chip, .layout = in.next<Bytes>()};
  while (!in.at_end()) {
    auto& [own_chip, sections, symbols, attachments, code, code_base, entry, scale] =
        image.programs.emplace_back();
    in.get(sections, symbols, attachments, code, code_base, entry, scale);
    own_chip = &chip;
    code = local_code(std::move(code), chip);
  }
  return std::make_shared<const Image>(std::move(image));
}

}  // namespace spread
}  // namespace tilevm
