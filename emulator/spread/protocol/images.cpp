#include "tilevm/emulator/spread/protocol/images.hpp"

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/custom_instruction.hpp"

namespace tilevm {

template <>
inline constexpr std::size_t packed_members<Change> = 3;
template <>
inline constexpr std::size_t packed_members<Section> = 6;
template <>
inline constexpr std::size_t packed_members<Attachment> = 2;
template <>
inline constexpr std::size_t packed_members<PluginSource> = 5;

namespace spread {
namespace {

const CustomInstruction& load_instruction(Target target, Unpacker& in, const PluginLoader& load_plugin) {
  PluginSource source;
  std::string signature;
  std::uint32_t cycles = 0;
  in.get(source, signature, cycles);
  for (const CustomInstruction* instruction : load_plugin(target, source))
    if (instruction->form.signature() == signature && instruction->cycles == cycles) return *instruction;
  fail({source.path},
       "in a process of `tilevm mpi`, this plug-in does not define '{}' as it did for the host", signature);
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
    packer.put(plugin_of(*instruction), instruction->form.signature(), instruction->cycles);
  return packer.take();
}

const Chip& unpack_chip(ByteView packed, const PluginLoader& load_plugin) {
  Unpacker in(packed);
  const Chip& shipped = chip_named(in.next<std::string>());
  std::vector<Setting> settings;
  for (const Change& change : in.next<std::vector<Change>>()) settings.push_back({change.key, change.value});
  std::vector<const CustomInstruction*> instructions;
  while (!in.at_end()) instructions.push_back(&load_instruction(shipped.target, in, load_plugin));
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
