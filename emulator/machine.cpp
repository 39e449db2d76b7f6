#include "tilevm/emulator/machine.hpp"

#include "tilevm/emulator/spread.hpp"
#include "tilevm/emulator/targets.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm {

std::optional<Placement> Machine::locate(std::uint32_t core, std::string_view name) const {
  const Program& loaded = program(core);
  const Symbol* symbol = loaded.find_symbol(name);
  if (symbol == nullptr || !symbol->section) return std::nullopt;
  return Placement{loaded.sections[*symbol->section].space, symbol->address, loaded.extent_of(*symbol),
                   symbol};
}

std::unique_ptr<Machine> make_machine(std::shared_ptr<const Image> image, std::uint32_t cores) {
  const Chip& chip = *image->chip;
  if (!traits_of(chip).has_layout() && (cores == 0 || cores > chip.max_cores))
    fail({}, "cannot run on {} cores: {} has 1 to {}", cores, chip.name, chip.max_cores);
  if (spread::is_active()) return spread::make_proxy(std::move(image), cores);
  switch (chip.target) {
    case Target::ipu:
    case Target::dpu: return make_part(std::move(image), 0, cores);
    case Target::wse: return wse::make_machine(std::move(image), cores);
  }
  throw std::logic_error("no such target");
}

std::unique_ptr<MachinePart> make_part(std::shared_ptr<const Image> image, std::uint32_t first,
                                       std::uint32_t cores) {
  switch (image->chip->target) {
    case Target::ipu: return ipu::make_part(std::move(image), first, cores);
    case Target::dpu: return dpu::make_part(std::move(image), first, cores);
    case Target::wse: break;
  }
  fail({}, "the cores of {} cannot run apart from one another", image->chip->name);
}

void check_host_access(const Chip& chip, Space space, std::uint32_t address, std::size_t size) {
  if (space >= chip.spaces.size()) fail({}, "{} has no address space {}", chip.name, space);
  const AddressSpace& range = chip.spaces[space];
  const std::uint32_t offset = address - range.origin;
  if (address < range.origin || offset > range.size || size > range.size - offset)
    fail({}, "{} bytes at {:#x} do not lie within {} ({:#x} to {:#x})", size, address, range.name,
         range.origin, range.origin + range.size - 1);
}

}  // namespace tilevm
