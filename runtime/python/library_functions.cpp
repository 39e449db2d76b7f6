// What the Python package `tilevm` calls: the public C++ interface, with its records as lists of fields.

#include "tilevm/runtime/python/functions.hpp"
#include "tilevm/tilevm.hpp"

namespace tilevm::python {
namespace {

using KernelPointer = std::shared_ptr<Kernel>;
using DevicePointer = std::shared_ptr<Device>;
using Words = std::vector<std::uint32_t>;
using Shape = std::vector<std::size_t>;
using Names = std::vector<std::string>;
using AxisFields = std::vector<std::pair<std::string, std::uint64_t>>;
using Sizes = std::array<std::uint64_t, 3>;
// Contiguous bytes, the name of their type, and whether they may be written.
using ArrayFields = std::tuple<std::span<std::byte>, std::string, bool>;
// The members of LaunchOptions, in order.
using CallFields = std::tuple<std::string, Words, std::map<std::string, std::uint32_t>, std::uint32_t>;
// The members of Placing, in order.
using PlacingFields = std::tuple<std::string, std::optional<std::uint32_t>, std::uint32_t>;

// An Executed as a C structure, because JSON would be slow for every instruction. device.py declares it too.
struct ExecutedFields {
  std::uint64_t cycle;
  std::uint32_t core;
  std::uint32_t thread;
  std::uint32_t address;
  const char* instruction;
  const char* file;
  std::uint32_t line;
};

HostArray array_of(const ArrayFields& fields) {
  const auto& [bytes, type, writable] = fields;
  return {bytes, type, writable ? bytes.data() : nullptr};
}

Grid grid_of(const AxisFields& axes, const Sizes& threads) {
  Domain domain;
  for (const auto& [name, extent] : axes) domain.push_back({name, extent});
  return {domain, {threads[0], threads[1], threads[2]}};
}

// fields.py gives each StructureField as a list of its members, with every value as text.
std::vector<StructureField> structure_of(const Json& fields) {
  using OptionalText = std::optional<std::string>;
  std::vector<StructureField> structure;
  for (const Json& members : fields) {
    const auto values = members.at(1).get<Names>();
    structure.push_back({members.at(0).get<std::string>(),
                         {values.begin(), values.end()},
                         structure_of(members.at(2)),
                         members.at(3).get<OptionalText>(),
                         members.at(4).get<OptionalText>(),
                         members.at(5).get<std::optional<std::uint32_t>>()});
  }
  return structure;
}

Json fields_of(const Cost& cost) {
  Json threads = Json::array();
  for (const ThreadCost& each : cost.threads)
    threads.push_back(Json::array({each.name, each.instructions, each.issuing, each.dma, each.waiting}));
  return Json::array({cost.cycles, cost.instructions, cost.seconds, threads});
}

KernelPointer build(const Names& sources, const std::string& target, const std::string& chip,
                    std::uint32_t cores, const std::map<std::string, std::string>& defines,
                    const Names& include_folders, const Names& c_flags, const Names& keep,
                    const Names& machine) {
  return std::make_shared<Kernel>(
      sources, KernelOptions{target, chip, cores, defines, include_folders, c_flags, keep, machine});
}

// Launches over the grid of these axes, or without a grid if there are none.
Json launch(const DevicePointer& device, const CallFields& call, const AxisFields& axes, const Sizes& threads,
            const std::map<std::string, ArrayFields>& arrays, const Words& halo) {
  const auto options = std::make_from_tuple<LaunchOptions>(call);
  if (axes.empty()) return fields_of(device->launch(options));
  Spread spread{.halo = halo};
  for (const auto& [name, fields] : arrays) spread.arrays.emplace(name, array_of(fields));
  return fields_of(device->launch(grid_of(axes, threads), spread, options));
}

void observe(const DevicePointer& device, std::optional<Callback<const ExecutedFields*>> observer) {
  if (!observer) return device->observe({});
  device->observe([observer](const Executed& step) {
    const std::string instruction(step.instruction), file(step.file);
    const ExecutedFields fields{
        step.cycle, step.core, step.thread, step.address, instruction.c_str(), file.c_str(), step.line,
    };
    if (observer->raises(&fields)) throw RaisedInPython();
  });
}

void add_kernel_functions(Functions& functions) {
  functions.add("kernel.build", build);
  functions.add("kernel.target", [](const KernelPointer& kernel) { return kernel->target(); });
  functions.add("kernel.chip", [](const KernelPointer& kernel) { return kernel->chip(); });
  functions.add("kernel.warnings", [](const KernelPointer& kernel) { return kernel->warnings(); });
  functions.add("kernel.save",
                [](const KernelPointer& kernel, const std::string& path) { kernel->save(path); });
}

void add_memory_functions(Functions& functions) {
  functions.add("device.symbol",
                [](const DevicePointer& device, const std::string& name, std::optional<std::uint32_t> core) {
                  const SymbolInfo found = device->symbol(name, core);
                  return Json::array({found.address, found.bytes, found.type});
                });
  functions.add("device.write",
                [](const DevicePointer& device, const std::string& name, const ArrayFields& values,
                   std::optional<std::uint32_t> core,
                   std::uint32_t offset) { device->write(name, array_of(values), core, offset); });
  functions.add("device.read_into", [](const DevicePointer& device, const std::string& name,
                                       const ArrayFields& values, std::uint32_t core, std::uint32_t offset) {
    device->read_into(name, array_of(values), core, offset);
  });
  functions.add("device.check_shape", [](const DevicePointer& device, const std::string& name,
                                         const Shape& shape) { device->check_shape(name, shape); });
}

Json allocate_vertex(const DevicePointer& device, const std::string& name, const std::string& vertex,
                     const std::map<std::string, Names>& texts) {
  VertexFields fields;
  for (const auto& [field, values] : texts) fields[field] = {values.begin(), values.end()};
  const LaunchOptions launch = device->allocate_vertex(name, vertex, fields);
  return Json::array({launch.entry, launch.arguments, launch.workers});
}

void add_allocation_functions(Functions& functions) {
  functions.add("device.allocate_vertex", allocate_vertex);
  functions.add("device.allocate", [](const DevicePointer& device, const std::string& name,
                                      std::uint32_t bytes, const PlacingFields& placing) {
    return device->allocate(name, bytes, std::make_from_tuple<Placing>(placing));
  });
  functions.add("device.allocate_array", [](const DevicePointer& device, const std::string& name,
                                            const ArrayFields& values, const PlacingFields& placing) {
    return device->allocate_array(name, array_of(values), std::make_from_tuple<Placing>(placing));
  });
  functions.add("device.allocate_structure", [](const DevicePointer& device, const std::string& name,
                                                const Json& fields, const PlacingFields& placing) {
    return device->allocate_structure(name, structure_of(fields), std::make_from_tuple<Placing>(placing));
  });
}

void add_device_functions(Functions& functions) {
  functions.add("device.load", [](const KernelPointer& kernel, const Names& options) {
    return std::make_shared<Device>(*kernel, options);
  });
  functions.add("device.cores", [](const DevicePointer& device) { return device->cores(); });
  functions.add("device.launch", launch);
  functions.add("device.total", [](const DevicePointer& device) { return fields_of(device->total()); });
  functions.add("device.statistics_json",
                [](const DevicePointer& device) { return device->statistics_json(); });
  functions.add("device.statistics_csv",
                [](const DevicePointer& device) { return device->statistics_csv(); });
  functions.add("device.observe", observe);
  functions.add("device.finish", [](const DevicePointer& device) { device->finish(); });
}

void add_grid_functions(Functions& functions) {
  functions.add("grid.error", [](const AxisFields& axes, const Sizes& threads) {
    return grid_of(axes, threads).error().value_or(GridError{}).message;
  });
  functions.add("grid.check_shape", [](const AxisFields& axes, const std::string& name, const Shape& shape) {
    Device::check_shape(name, shape, grid_of(axes, {1, 1, 1}));
  });
}

}  // namespace

void add_library_functions(Functions& functions) {
  add_kernel_functions(functions);
  add_device_functions(functions);
  add_memory_functions(functions);
  add_allocation_functions(functions);
  add_grid_functions(functions);
}

}  // namespace tilevm::python
