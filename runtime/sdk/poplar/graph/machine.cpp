// Targets and devices, which describe the emulated chip in Poplar's terms.

#include "tilevm/runtime/sdk/poplar/graph/machine.hpp"

#include <bit>
#include <cctype>
#include <cmath>
#include <numeric>
#include <poplar/DeviceManager.hpp>
#include <poplar/IPUModel.hpp>

#include "tilevm/isa/ipu/codelet_file.hpp"
#include "tilevm/isa/ipu/float_unit.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"
#include "tilevm/runtime/session/run_options.hpp"

namespace tilevm::ipu::sdk {
namespace {

constexpr unsigned ipus_in_rack = 64;

// Null unless --machine names an IPU.
const Chip* named_chip() {
  const tilevm::Chip* chip = requested_machine().named_chip();
  return chip != nullptr && chip->target == Target::ipu ? &as_ipu(*chip) : nullptr;
}

std::string rack_architecture() {
  return architecture_of(named_chip() != nullptr ? named_chip()->generation : Generation::mk2);
}

const Chip& changed_as_requested(const Chip& shipped) {
  const Chip* named = named_chip();
  const Chip& chip = named != nullptr && named->generation == shipped.generation ? *named : shipped;
  return *reporting_as<poplar::invalid_machine_model>(
      [&] { return &as_ipu(requested_machine().applied_to(chip)); });
}

Number limit_of(const poplar::Type& type, bool is_max) {
  if (type == poplar::QUARTER) refuse<poplar::type_error>("the limits of quarters depend on their metadata");
  if (type.isFloatingPoint()) {
    const double largest = type == poplar::HALF ? 65504 : std::numeric_limits<float>::max();
    return Number::fraction(is_max ? largest : -largest);
  }
  const ElementType element = element_of(type);
  const std::uint64_t all_bits = type == poplar::BOOL ? 1 : UINT64_MAX >> (64 - 8 * element.bytes);
  if (element.kind == ElementType::Kind::unsigned_integer)
    return Number::unsigned_whole(is_max ? all_bits : 0);
  return Number::whole(static_cast<std::int64_t>(is_max ? all_bits >> 1 : ~(all_bits >> 1)));
}

auto chip_figures_of(const poplar::IPUModel& model) {
  return std::tuple(model.numWorkerContexts, model.memoryBytesPerTile, model.dataPathWidth,
                    model.fp8ConvUnitInputLoadElemsPerCycle, model.fp16ConvUnitInputLoadElemsPerCycle,
                    model.fp32ConvUnitInputLoadElemsPerCycle, model.fp16ConvUnitMaxPipelineDepth,
                    model.fp32ConvUnitMaxPipelineDepth, model.fp16InFp16OutConvUnitsPerTile,
                    model.fp16InFp32OutConvUnitsPerTile, model.fp32InFp32OutConvUnitsPerTile);
}

}  // namespace

const MachineRequest& requested_machine() {
  static const MachineRequest& request =
      *reporting_as<poplar::invalid_option>([] { return new MachineRequest(machine_in_environment()); });
  return request;
}

const Chip& chip_for_system(std::string_view system) {
  constexpr std::pair<std::string_view, std::string_view> chips_by_name[] = {
      {"ipu21", "mk21"},    {"ipu2", "mk2"}, {"ipu1", "mk1"}, {"ipu-pod", "mk2"},
      {"ipu-m2000", "mk2"}, {"bow-", "bow"}, {"c600", "mk21"}};
  std::string name(system);
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  // A variant may follow an architecture, as in "ipu2:cpp", and a size may follow a product.
  for (const auto& [known, chip] : chips_by_name)
    if (name.substr(0, name.find(':')) == known || (known.find('-') != known.npos && name.starts_with(known)))
      return changed_as_requested(as_ipu(chip_named(chip)));
  refuse<poplar::invalid_machine_model>(
      "there is no IPU system '{}': the names are ipu1, ipu2, ipu21, IPU-POD16, Bow-Pod16, C600 and their "
      "like",
      system);
}

}  // namespace tilevm::ipu::sdk

namespace poplar {

void throwNotImplemented(const std::string& what) { core::refuse("{} is not implemented in tilevm", what); }

std::string versionString() { return TILEVM_POPLAR_VERSION " (tilevm)"; }
std::string packageHash() { return "tilevm"; }

Target Target::createIPUTarget(unsigned numIPUs, StringRef system, const OptionFlags& options) {
  return createIPUTarget(numIPUs, core::chip_for_system(system.cloneAsString()).max_cores, system, options);
}

Target Target::createIPUTarget(unsigned numIPUs, unsigned tilesPerIPU, StringRef system, const OptionFlags&) {
  if (tilesPerIPU == 0) core::refuse<invalid_machine_model>("an IPU needs at least one tile");
  Target whole;
  whole.chip_ = &core::chip_for_system(system.cloneAsString());
  whole.ipus_ = core::ipus_in_rack;
  whole.tiles_per_ipu_ = whole.chip_->max_cores;
  return whole.createVirtualTarget(numIPUs, tilesPerIPU);
}

// poplin's planner asks for a target without tiles, to learn that it has run out of them.
Target Target::createVirtualTarget(unsigned numIPUs, unsigned tilesPerIPU) const {
  if (numIPUs == 0 || numIPUs > ipus_ || tilesPerIPU > tiles_per_ipu_)
    core::refuse<invalid_machine_model>("cannot have {} IPUs of {} tiles, out of {} IPUs of {} tiles",
                                        numIPUs, tilesPerIPU, ipus_, tiles_per_ipu_);
  Target part = *this;
  part.ipus_ = numIPUs;
  part.tiles_per_ipu_ = tilesPerIPU;
  return part;
}

const tilevm::ipu::Chip& Target::chip() const {
  if (chip_ == nullptr)
    core::refuse("this Target describes no machine: take one from a Device, or call createIPUTarget");
  return *chip_;
}

StringRef Target::getTargetArchString() const {
  switch (chip().generation) {
    case tilevm::ipu::Generation::mk1: return "ipu1";
    case tilevm::ipu::Generation::mk2: return "ipu2";
    case tilevm::ipu::Generation::mk21: return "ipu21";
  }
  return {};
}

unsigned Target::getNumWorkerContexts() const { return chip().workers; }
double Target::getTileClockFrequency() const { return chip().clock_hz; }
unsigned Target::getBytesPerTile() const { return chip().memory_end - chip().region0; }
unsigned Target::getInterleavedMemoryElementIndex() const {
  return (chip().region1 - chip().region0) / tilevm::ipu::bank_bytes;
}

std::vector<unsigned> Target::getMemoryElementOffsets() const {
  std::vector<unsigned> offsets;
  for (unsigned offset = 0; offset < getBytesPerTile(); offset += tilevm::ipu::bank_bytes)
    offsets.push_back(offset);
  return offsets;
}

unsigned Target::getExchangeBytesPerCycle() const { return chip().exchange.bytes_per_cycle; }
unsigned Target::getMemcpyBytesPerCycle() const { return chip().exchange.worker_copy_bytes_per_cycle; }
unsigned Target::getMinIPUSyncDelay() const { return chip().exchange.sync_cycles; }
unsigned Target::getMaxIPUSyncDelay() const { return chip().exchange.least_cycles; }
unsigned Target::getGlobalSyncCycles() const {
  return std::lround(chip().exchange.link_seconds * chip().clock_hz);
}

unsigned Target::getRptCountMax() const { return chip().repeat_count_mask; }
std::size_t Target::getTypeSize(const Type& type) const { return core::size_of(type); }

unsigned Target::getVectorWidth(const Type& type) const {
  return type.isFloatingPoint() ? getDataPathWidth() / 8 / core::size_of(type) : 1;
}

// Only the instructions whose partial sums have their inputs' type can use a second set of units.
unsigned Target::getNumConvUnits(const Type& inputType, const Type& partialsType) const {
  const unsigned all = chip().matrix_sets * tilevm::ipu::units_per_set;
  if (inputType == QUARTER)
    return partialsType == HALF && chip().generation == tilevm::ipu::Generation::mk21 ? all : 0;
  if (inputType == HALF && partialsType == FLOAT) return tilevm::ipu::units_per_set;
  return inputType == partialsType && inputType.isFloatingPoint() ? all : 0;
}

unsigned Target::getConvUnitMaxPipelineDepth(const Type&) const { return tilevm::ipu::weights_per_unit; }

// Mk1 lacks `ld128putcs`.
unsigned Target::getConvUnitCoeffLoadBytesPerCycle() const {
  return chip().generation == tilevm::ipu::Generation::mk1 ? 8 : 16;
}

std::uint32_t Target::makeFpIctlValue(bool inv, bool div0, bool oflo, bool esr, bool nanoo) const {
  namespace fp = tilevm::ipu::fp;
  return (inv ? fp::invalid : 0) | (div0 ? fp::divide_by_zero : 0) | (oflo ? fp::overflow : 0) |
         (esr ? fp::stochastic_rounding : 0) | (nanoo ? fp::nan_on_overflow : 0);
}

void Target::getLimit(const Type& type, bool isMax, void* value, const TypeTraits& traits) const {
  const tilevm::Number limit = core::limit_of(type, isMax);
  if (!tilevm::fits(core::element_of(traits), limit))
    core::refuse("the limit of {} does not fit in the {} that was asked for", core::name_of(type),
                 core::element_of(traits).name());
  tilevm::store_element(core::element_of(traits), limit, static_cast<std::uint8_t*>(value));
}

// The single IPUs come first, then the pairs, and so on up to the whole rack.
std::size_t DeviceManager::getNumDevices() const { return 2 * core::ipus_in_rack - 1; }

Device DeviceManager::getDevice(unsigned id, const OptionFlags&) const {
  if (id >= getNumDevices())
    core::refuse<index_error>("there is no device {}: there are {}", id, getNumDevices());
  unsigned size = 1;
  unsigned place = id;
  for (; place >= core::ipus_in_rack / size; size *= 2) place -= core::ipus_in_rack / size;
  std::vector<unsigned> ipus(size);
  std::iota(ipus.begin(), ipus.end(), place * size);
  return {Target::createIPUTarget(size, core::rack_architecture()), ipus, id};
}

std::vector<Device> DeviceManager::getDevices(const OptionFlags&) const {
  std::vector<Device> devices;
  for (unsigned id = 0; id < getNumDevices(); ++id) devices.push_back(getDevice(id));
  return devices;
}

std::vector<Device> DeviceManager::getDevices(TargetType type, unsigned numIPUs, const OptionFlags&) const {
  std::vector<Device> devices = getDevices();
  std::erase_if(devices, [&](const Device& device) {
    return type != TargetType::IPU || device.getTarget().getNumIPUs() != numIPUs;
  });
  return devices;
}

std::vector<unsigned> DeviceManager::getChildDeviceIds(unsigned parent, unsigned numIPUs) const {
  const std::vector<unsigned> ipus = getDevice(parent).getDriverIDs();
  std::vector<unsigned> children;
  for (const Device& device : getDevices(TargetType::IPU, numIPUs))
    if (numIPUs < ipus.size() && std::ranges::includes(ipus, device.getDriverIDs()))
      children.push_back(device.getId());
  return children;
}

IPUModel::IPUModel(const char* version) : IPUVersion(version) {
  const Target target = Target::createIPUTarget(version);
  tilesPerIPU = target.getTilesPerIPU();
  numWorkerContexts = target.getNumWorkerContexts();
  memoryBytesPerTile = target.getBytesPerTile();
  dataPathWidth = target.getDataPathWidth();
  fp8ConvUnitInputLoadElemsPerCycle = target.getFp8ConvUnitInputLoadElemsPerCycle();
  fp16ConvUnitInputLoadElemsPerCycle = target.getFp16ConvUnitInputLoadElemsPerCycle();
  fp32ConvUnitInputLoadElemsPerCycle = target.getFp32ConvUnitInputLoadElemsPerCycle();
  fp16ConvUnitMaxPipelineDepth = target.getFp16ConvUnitMaxPipelineDepth();
  fp32ConvUnitMaxPipelineDepth = target.getFp32ConvUnitMaxPipelineDepth();
  fp16InFp16OutConvUnitsPerTile = target.getFp16InFp16OutConvUnitsPerTile();
  fp16InFp32OutConvUnitsPerTile = target.getFp16InFp32OutConvUnitsPerTile();
  fp32InFp32OutConvUnitsPerTile = target.getFp32InFp32OutConvUnitsPerTile();
  tileClockFrequency = target.getTileClockFrequency();
  exchangeBytesPerCycle = target.getExchangeBytesPerCycle();
  memcpyBytesPerCycle = target.getMemcpyBytesPerCycle();
  minIPUSyncDelay = target.getMinIPUSyncDelay();
  globalSyncCycles = target.getGlobalSyncCycles();
}

Device IPUModel::createDevice(OptionFlags, bool, unsigned id) const {
  if (core::chip_figures_of(*this) != core::chip_figures_of(IPUModel(IPUVersion.c_str())))
    core::refuse<invalid_machine_model>(
        "tilevm's IPUModel runs the chip's own instructions, so its workers, memory, data path and "
        "convolution units cannot be changed");
  return {Target::createIPUTarget(numIPUs, tilesPerIPU, IPUVersion),
          {0},
          id == std::numeric_limits<unsigned>::max() ? 0 : id};
}

}  // namespace poplar
