// What the Python package `cerebras` calls, through tilevm_sdk/host.py and tilevm_sdk/images.py.

#include "tilevm/isa/wse/memory_use.hpp"
#include "tilevm/runtime/python/functions.hpp"
#include "tilevm/runtime/sdk/wse/host.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/tilevm.hpp"

namespace tilevm::python {
namespace {

using HostPointer = std::shared_ptr<wse::Host>;
using WritableBytes = std::span<std::uint8_t>;
using WordView = std::span<const std::uint32_t>;
// x, y, colour and side.
using PortFields = std::array<std::uint32_t, 4>;
// The first, last and step of x, then of y.
using RegionFields = std::array<std::uint32_t, 6>;

wse::Port port_of(const PortFields& fields) {
  return {fields[0], fields[1], fields[2], static_cast<wse::Side>(fields[3])};
}

wse::Region region_of(const RegionFields& fields) {
  return {{fields[0], fields[1], fields[2]}, {fields[3], fields[4], fields[5]}};
}

// Returns the report of a deadlock. Any other fault is thrown.
std::optional<std::string> run_wafer(const HostPointer& host, const std::string& label, bool unblocked,
                                     const std::vector<PortFields>& sent,
                                     const std::vector<PortFields>& received, std::size_t count,
                                     std::uint64_t duration, std::uint64_t linger,
                                     Callback<> signal_handlers) {
  wse::Goal goal{.unblocked = unblocked, .count = count, .duration = duration, .linger = linger};
  for (const PortFields& port : sent) goal.sent.push_back(port_of(port));
  for (const PortFields& port : received) goal.received.push_back(port_of(port));
  goal.interrupted = [signal_handlers] { return signal_handlers.raises(); };
  const wse::RunResult result = host->run(goal, label);
  std::fflush(stdout);
  fmt::print(stderr, "{}", render(result.warnings));
  if (result.interrupted) throw RaisedInPython();
  if (!result.fault) return std::nullopt;
  if (!result.deadlocked) throw GuestFault(render(*result.fault));
  return render(*result.fault);
}

// Fills a row of `wavelets` from each port. Each port has that many, since a run has reached that goal.
void take_wavelets(const HostPointer& host, const std::vector<PortFields>& ports,
                   std::span<std::uint32_t> wavelets) {
  for (std::size_t row = 0; row < ports.size(); ++row) {
    const std::size_t count = wavelets.size() / ports.size();
    std::ranges::copy(host->wafer().take(port_of(ports[row]), count), wavelets.subspan(row * count).begin());
  }
}

Json variables_of(const Program& program) {
  Json variables = Json::array();
  for (const Symbol& symbol : program.symbols)
    if (symbol.size != 0 && program.lies_in(symbol, wse::data_space) && !symbol.name.starts_with("__export_"))
      variables.push_back(Json::array({symbol.name, symbol.address, symbol.size}));
  return variables;
}

// The fabric's size, and each program's memory, variables and regions. tilevm_sdk/images.py unpacks them.
Json describe_image(const std::string& path) {
  const std::shared_ptr<const Image> image = wse::load_image(path);
  const wse::Layout layout = wse::layout_of(*image);
  std::vector<std::vector<RegionFields>> regions(image->programs.size());
  for (const wse::PlacedProgram& placed : layout.programs) {
    const auto& [x, y] = placed.region;
    regions.at(placed.program)
        .push_back({layout.offset_x + x.first, layout.offset_x + x.last + 1, x.step,
                    layout.offset_y + y.first, layout.offset_y + y.last + 1, y.step});
  }
  Json programs = Json::array();
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const wse::MemoryUse use = wse::memory_use(image->programs[i], wse::as_wse(*image->chip));
    programs.push_back(Json::array({use.data, use.code, use.memcpy, image->chip->spaces.front().size,
                                    variables_of(image->programs[i]), regions[i]}));
  }
  return Json::array(
      {std::max(layout.fabric_width, layout.width), std::max(layout.fabric_height, layout.height), programs});
}

void add_host_memory_functions(Functions& functions) {
  functions.add("host.size_of", [](const HostPointer& host, std::uint32_t x, std::uint32_t y,
                                   const std::string& name) { return host->size_of(x, y, name); });
  functions.add("host.write", [](const HostPointer& host, const RegionFields& region, const std::string& name,
                                 ByteView data) { return host->write(region_of(region), name, data); });
  functions.add("host.read", [](const HostPointer& host, const RegionFields& region, const std::string& name,
                                WritableBytes data) { return host->read(region_of(region), name, data); });
  functions.add("host.memory_size", [](const HostPointer& host) { return host->memory_size(); });
  functions.add("host.read_memory", [](const HostPointer& host, std::uint32_t x, std::uint32_t y,
                                       WritableBytes memory) { host->read_memory(x, y, memory); });
}

void add_host_command_functions(Functions& functions) {
  functions.add("host.call", [](const HostPointer& host, const std::string& function, WordView arguments) {
    host->wafer().call(function, arguments);
  });
  functions.add("host.send", [](const HostPointer& host, const PortFields& port, WordView wavelets) {
    host->wafer().send(port_of(port), wavelets);
  });
  functions.add("host.listen_to_color",
                [](const HostPointer& host, std::uint32_t colour) { host->wafer().listen(colour); });
  functions.add("host.listen", [](const HostPointer& host, const std::vector<PortFields>& ports) {
    for (const PortFields& port : ports) host->wafer().listen(port_of(port));
  });
  functions.add("host.take", take_wavelets);
  functions.add("host.run", run_wafer);
  functions.add("host.is_stalled", [](const HostPointer& host) { return host->is_stalled(); });
  functions.add("host.finish", [](const HostPointer& host) { host->finish(); });
  functions.add("host.report", [](const HostPointer& host) { return host->report(); });
}

}  // namespace

void add_wafer_functions(Functions& functions) {
  functions.add("describe_image", describe_image);
  functions.add("write_file", [](const std::string& path, ByteView contents) { write_file(path, contents); });
  functions.add("host.load", [](const std::string& image_path, const std::string& log_path) {
    return std::make_shared<wse::Host>(image_path, log_path);
  });
  functions.add("host.rectangle", [](const HostPointer& host) {
    const wse::Layout& layout = host->wafer().layout();
    return std::array{layout.offset_x, layout.offset_y, layout.width, layout.height};
  });
  functions.add("host.copy_costs", [](const HostPointer& host) {
    const wse::CopyCosts& costs = wse::as_wse(host->wafer().chip()).copy;
    return Json::array(
        {costs.command_in, costs.command_out, costs.channel_word, costs.word_out, costs.word_out_per_column});
  });
  add_host_memory_functions(functions);
  add_host_command_functions(functions);
}

}  // namespace tilevm::python
