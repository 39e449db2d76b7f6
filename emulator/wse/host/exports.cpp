#include "tilevm/emulator/wse/host/exports.hpp"

#include "tilevm/support/partial_name.hpp"

namespace tilevm::wse {
namespace {

[[noreturn]] void refuse_call(const Fabric& fabric, std::string_view function) {
  std::vector<std::string> names;
  for (const Code& code : fabric.codes)
    for (const Symbol& symbol : code.program->symbols)
      if (symbol.name.starts_with(exported_function_prefix))
        names.push_back(symbol.name.substr(exported_function_prefix.size()));
      else if (code.program->lies_in(symbol, code_space))
        names.push_back(symbol.name);
  throw Error(Diagnostic::error({}, "no PE has a function called '{}'", function)
                  .help("{}", suggest_full_name(function, names)));
}

// The function's address, or end_of_task if the program lacks it.
std::uint16_t entry_of(const Program& program, std::string_view function, bool exported) {
  if (function.empty()) return program.entry.value_or(end_of_task);
  const Symbol* symbol = find_export(program, exported ? exported_function_prefix : "", function);
  return symbol != nullptr && program.lies_in(*symbol, code_space) ? symbol->address : end_of_task;
}

}  // namespace

const Symbol* find_export(const Program& program, std::string_view prefix, std::string_view name) {
  return program.find_symbol(std::string(prefix).append(name));
}

const Symbol* variable_at(const Program& program, std::uint32_t address) {
  for (const Symbol& symbol : program.symbols)
    if (address - symbol.address < symbol.size && program.lies_in(symbol, data_space) &&
        !symbol.name.starts_with("__export_"))
      return &symbol;
  return program.symbol_at(data_space, address);
}

std::optional<Placement> locate_on_pe(const Wafer& wafer, std::uint32_t core, std::string_view name) {
  const Program& code = wafer.program(core);
  std::uint16_t address = 0;
  if (const Symbol* pointer = find_export(code, exported_pointer_prefix, name))
    wafer.read(core, data_space, pointer->address, bytes_in(address));
  else if (const Symbol* data = find_export(code, exported_variable_prefix, name))
    address = static_cast<std::uint16_t>(data->address);
  else
    return wafer.Machine::locate(core, name);
  const Symbol* variable = variable_at(code, address);
  const std::uint32_t end =
      variable != nullptr ? variable->address + code.extent_of(*variable) : as_wse(*code.chip).memory_size;
  return Placement{data_space, address, end - std::min<std::uint32_t>(address, end), variable};
}

void check_port(const Layout& layout, const Port& port) {
  if (!layout.contains({{port.x}, {port.y}}))
    fail({}, "PE ({}, {}) lies outside the {} by {} rectangle", port.x, port.y, layout.width, layout.height);
  if (port.colour >= colour_count)
    fail({}, "there is no colour {}: routable colours go up to {}", port.colour, colour_count - 1);
}

std::optional<HostCall> resolve_call(const Fabric& fabric, std::string_view function,
                                     std::span<const std::uint32_t> arguments, bool through_memcpy) {
  const bool exported = std::ranges::any_of(fabric.codes, [&](const Code& code) {
    return find_export(*code.program, exported_function_prefix, function) != nullptr;
  });
  HostCall call{.name = std::string(function),
                .arguments = {arguments.begin(), arguments.end()},
                .return_unblocks = !exported,
                .is_memcpy_command = exported && through_memcpy};
  for (const Code& code : fabric.codes) call.entries.push_back(entry_of(*code.program, function, exported));
  if (std::ranges::count(call.entries, end_of_task) != std::ssize(call.entries)) return call;
  if (!function.empty()) refuse_call(fabric, function);
  return std::nullopt;
}

}  // namespace tilevm::wse
