#include "tilevm/emulator/ipu/launch_setup.hpp"

#include "tilevm/isa/ipu/operands.hpp"
#include "tilevm/isa/ipu/vertex.hpp"

namespace tilevm::ipu {
namespace {

constexpr std::size_t supervisor_arguments = 4;

Word entry_address(const Program& program, const std::string& name) {
  if (name.empty() && program.entry) return *program.entry;
  if (const Symbol* symbol = program.find_symbol(name)) return symbol->address;

  std::vector<std::string> functions;
  for (const Symbol& symbol : program.symbols)
    if (symbol.global && program.operation_at(symbol.address) != nullptr) functions.push_back(symbol.name);
  if (!name.empty()) refuse_entry(name, functions);
  if (functions.size() == 1) return program.find_symbol(functions[0])->address;
  throw Error(Diagnostic::error({}, "the program has no '_start', so it needs to be told where to start")
                  .help("name an entry, as with --entry {}", functions.empty() ? "SYMBOL" : functions[0]));
}

void add_register(LaunchSetup& setup, const RegisterValue& request) {
  const std::string name = request.name.starts_with('$') ? request.name : "$" + request.name;
  const std::optional<Word> main = kinds().main.value_of(name);
  const std::optional<Word> aux = setup.in_supervisor ? std::nullopt : kinds().aux.value_of(name);
  const std::optional<Word> control =
      (setup.in_supervisor ? kinds().supervisor_control : kinds().float_control).value_of(name);
  const bool is_base = !setup.in_supervisor && (main == reg::vertex_base || main == reg::worker_base);
  if (const auto number = main ? main : aux; number && (is_base || reg::is_writable(*number)))
    setup.registers.push_back({*number, request.value});
  else if (control)
    (setup.in_supervisor ? setup.supervisor_controls : setup.float_controls)
        .push_back({*control, request.value});
  else
    fail({}, "{} has no register '{}' that a launch can set",
         setup.in_supervisor ? "the supervisor" : "a worker", request.name);
}

void set_first_registers(Tile& tile, Context& context, const LaunchSetup& setup, Word stack) {
  const auto give = [&context](std::uint32_t number, Word value) {
    context.registers.force(number, value);
    context.given_registers |= 1U << number;
  };
  give(reg::stack_pointer, stack);
  give(reg::return_address, tile.chip.host_return_address());
  for (const auto [number, value] : setup.registers) give(number, value);
  for (const auto [index, value] : setup.float_controls)
    context.float_unit.put(static_cast<FloatControl>(index), value);
  for (const auto [index, value] : setup.supervisor_controls) tile.put_control(context, index, value);
}

std::string compiled_vertex_at(const Program& program, const std::string& entry) {
  // Reading the descriptions takes long in a program with many, so other entries are ruled out first.
  if (!entry.starts_with(Vertex().entry())) return {};
  for (const Vertex& vertex : vertices_of(program))
    if (!vertex.is_external && vertex.entry() == entry) return vertex.name;
  return {};
}

}  // namespace

// The calling convention: the supervisor takes arguments in $m0 to $m3, and a worker one as its vertex base.
LaunchSetup resolve_launch(const Program& program, const Launch& launch) {
  LaunchSetup setup{entry_address(program, launch.entry)};
  const Operation* first = program.operation_at(setup.entry);
  if (first == nullptr) fail({}, "the entry '{}' is not an instruction", program.describe(0, setup.entry));
  setup.in_supervisor = (first->marks & mark::supervisor) != 0;
  if (launch.arguments.size() > (setup.in_supervisor ? supervisor_arguments : 1))
    fail({}, "{} arguments are too many: supervisor code takes {}, and worker code only its vertex state",
         launch.arguments.size(), supervisor_arguments);
  if (const std::uint32_t most = as_ipu(*program.chip).workers; launch.workers < 1 || launch.workers > most)
    fail({}, "a launch starts 1 to {} workers, not {}", most, launch.workers);
  if (setup.in_supervisor && launch.workers != 1)
    fail({}, "'{}' is supervisor code, which starts its own workers", program.describe(0, setup.entry));
  setup.workers = launch.workers;
  setup.vertex = compiled_vertex_at(program, launch.entry);
  for (std::uint32_t index = 0; index < launch.arguments.size(); ++index)
    setup.registers.push_back(
        {setup.in_supervisor ? reg::m0 + index : reg::vertex_base, launch.arguments[index]});
  for (const RegisterValue& request : launch.registers) add_register(setup, request);
  return setup;
}

void begin_launch(Tile& tile, const LaunchSetup& setup) {
  tile.reset_time();
  if (setup.in_supervisor) {
    Context& supervisor = tile.contexts[supervisor_id];
    supervisor.pc = setup.entry;
    supervisor.idle_from = never;
    set_first_registers(tile, supervisor, setup, tile.chip.memory_end);
    return;
  }
  for (std::uint32_t id = 0; id < setup.workers; ++id) {
    tile.start_worker(tile.contexts[id], setup.entry, 0, 0);
    set_first_registers(tile, tile.contexts[id], setup, tile.stack_of(id + 1));
  }
}

}  // namespace tilevm::ipu
