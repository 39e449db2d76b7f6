// The command line of `tilevm`: its subcommands and their options.

#include <CLI/CLI.hpp>

#include "tilevm/emulator/jit/host.hpp"
#include "tilevm/runtime/mpi/node.hpp"
#include "tilevm/support/arguments.hpp"
#include "tilevm/support/platform/cleanup_on_signal.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/tools/tilevm/commands.hpp"
#include "tilevm/tools/tilevm/manual.hpp"

namespace tilevm::command {
namespace {

void add_repeated(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                  const std::string& shape, const std::string& help) {
  command.add_option(name, values, help)->allow_extra_args(false)->take_all()->type_name(shape);
}

CLI::App& add_building_command(CLI::App& app, const std::string& name, const std::string& help,
                               BuildArguments& build) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("INPUT", build.inputs, "Sources, objects, an image, a kernel's folder or a run.toml")
      ->take_all()
      ->type_name("");
  command.add_option("--target", build.target, "Inferred where the input shows it")->type_name("ipu|dpu|wse");
  command.add_option("--chip", build.chip, "mk1, mk2, mk21, bow, v1A, v1B, wse2 or wse3")->type_name("CHIP");
  command.add_option("--entry", build.entry, "Where to start")->type_name("SYMBOL");
  add_repeated(command, "-D", build.definitions, "NAME[=VALUE]",
               "Define a macro, a CSL parameter or a run.toml constant");
  add_repeated(command, "-I", build.include_folders, "FOLDER", "Search for includes and imports here");
  command.add_option("--sdk", build.sdk, "The Cerebras SDK whose rules apply to CSL")->type_name("VERSION");
  command.add_option("-O", build.optimisation, "Optimisation level for C")->type_name("0|1|2|3|s");
  command.add_option("--cores", build.cores, "How many tiles, DPUs or PEs")->type_name("N");
  command.add_option("--threads", build.threads, "The size of a block, whatever run.toml's layers say")
      ->type_name("X[,Y[,Z]]");
  return command;
}

CLI::App& add_sweep_command(CLI::App& app, SweepArguments& sweeping) {
  CLI::App& command = add_building_command(
      app, "sweep", "Run a kernel, or a command after --, over ranges of values, and rank by cycles",
      sweeping.build);
  command.footer(
      "--target, --chip, --cores, --threads, --workers, -D, --set and --machine take lists (1,2,5) and\n"
      "ranges (1..24, 0..64:8, 1..256*2). A block of two or three axes is written 8x4. A command gets a\n"
      "value as {NAME}, and its machine through TILEVM_OPTIONS.");
  command.get_option("--threads")->type_name("X[xY[xZ]]");
  command.add_option("--workers", sweeping.workers, "As for `tilevm run`")->type_name("N");
  add_repeated(command, "--set", sweeping.sets, "SYMBOL[:TYPE]=VALUES", "Input: one value for each point");
  add_repeated(command, "--machine", sweeping.machines, "KEY=VALUES|FILES", "Change the machine");
  command.add_option("--report", sweeping.report, "Write a page with plots")->type_name("FILE");
  command.add_option("--format", sweeping.format, "A table by default")
      ->check(CLI::IsMember({"table", "csv", "json"}).description(""))
      ->type_name("table|csv|json");
  command.add_option("-o", sweeping.output, "Write the ranking here")->type_name("FILE");
  command.add_option("--jobs", sweeping.jobs, "Points at a time: one per processor, or 1 for a command")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  command.add_option("--timeout", sweeping.timeout_seconds, "Give up on a point after this long")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("SECONDS");
  for (const std::string name : {"--engine", "--max-cycles"}) {
    const auto pass_on = [&sweeping, name](const std::string& value) {
      sweeping.run_options.push_back(name + '=' + value);
    };
    command.add_option_function<std::string>(name, pass_on, "As for `tilevm run`")->type_name("VALUE");
  }
  command.add_flag_callback(
      "--check", [&sweeping] { sweeping.run_options.emplace_back("--check"); }, "As for `tilevm run`");
  return command;
}

// Takes what follows `sweep ... --` off the arguments.
std::vector<std::string> take_swept_command(int& argc, char** argv) {
  if (argc < 2 || std::string_view(argv[1]) != "sweep") return {};
  char** const end = argv + argc;
  argc = static_cast<int>(std::find(argv, end, std::string_view("--")) - argv);
  return {std::min(argv + argc + 1, end), end};
}

// Takes the command off the arguments of `tilevm mpi`. It begins at the first word that is not an option.
std::vector<std::string> take_mpi_command(int& argc, char** argv) {
  if (argc < 2 || std::string_view(argv[1]) != "mpi") return {};
  char** const end = argv + argc;
  char** word = argv + 2;
  for (; word < end && (*word)[0] == '-' && std::string_view(*word) != "--"; ++word)
    if (std::string_view(*word) == "--timeout" && word + 1 < end) ++word;
  argc = static_cast<int>(word - argv);
  if (word < end && std::string_view(*word) == "--") return {word + 1, end};
  std::vector<std::string> command(word, end);
  if (!command.empty() && command.front() == "run")
    command.insert(command.begin(), installation_prefix() + "/bin/tilevm");
  return command;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs programs for the Graphcore IPU, the UPMEM DPU and the Cerebras wafer.", "tilevm");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.require_subcommand(0, 1)->allow_extras();
  app.set_version_flag("--version", fmt::format("tilevm {}, image format {}, host tier {}", TILEVM_VERSION,
                                                format_version, jit::host_tier()));
  const CLI::Option& man_page_flag =
      *app.add_flag("--man-page")->description("Print the manual page, in roff");
  const CLI::Option& completion_flag =
      *app.add_flag("--bash-completion")->description("Print the completion script for bash");

  RunArguments running{.options = run_options_from_environment()};
  CLI::App& run_command =
      add_building_command(app, "run", "Build and run, and report the cycles", running.build);
  CLI::App& debug_command =
      add_building_command(app, "debug", "Run under the debugger, forwards and backwards", running.build);
  for (CLI::App* command : {&run_command, &debug_command}) {
    add_repeated(*command, "--set", running.sets, "SYMBOL[:TYPE]=FILE|1,2,3",
                 "Input, from a .npy or .csv file or a list");
    command->add_option("--workers", running.workers, "How many IPU workers start at a worker's entry")
        ->type_name("N");
  }
  add_repeated(run_command, "--dump", running.dumps, "SYMBOL[:TYPE][=FILE]",
               "Output, to a .npy or .csv file or a value a line");
  add_machine_option(debug_command, running.options.machine);
  debug_command.add_option("-x,--script", running.options.debug_script, "Read the commands from a file")
      ->type_name("FILE");
  add_run_options(run_command, running.options);

  SweepArguments sweeping{.command = take_swept_command(argc, argv)};
  const CLI::App& sweep_command = add_sweep_command(app, sweeping);

  const std::vector<std::string> spread_command = take_mpi_command(argc, argv);
  unsigned mpi_timeout = 6;
  CLI::App& mpi_command =
      *app.add_subcommand("mpi", "Run a command with its machines spread over the processes of mpirun");
  mpi_command.footer(
      "The command follows the options. `tilevm mpi run` is short for `tilevm mpi tilevm run`.");
  mpi_command
      .add_option("--timeout", mpi_timeout,
                  "Give up on a process that is silent this long: 6, or 0 for never")
      ->check(CLI::Range(0, 1'000'000).description(""))
      ->type_name("SECONDS");

  // What is built keeps the changes of its own command line, but of TILEVM_OPTIONS only those that it must.
  AsmArguments assembling{{.machine = running.options.machine.for_compilers()}};
  CLI::App& asm_command =
      add_building_command(app, "asm", "Build an image, an object or assembly text", assembling.build);
  add_machine_option(asm_command, assembling.build.machine);
  asm_command.add_option("-o", assembling.output, "The file to write")->type_name("FILE");
  CLI::Option* object_flag = asm_command.add_flag("-c", assembling.object, "Stop at objects");
  asm_command.add_flag("-S", assembling.assembly, "Stop at assembly text")->excludes(object_flag);

  BuildArguments listing = assembling.build;
  std::string reference;
  CLI::App& dis_command =
      add_building_command(app, "dis", "Print an image as text that assembles again", listing);
  add_machine_option(dis_command, listing.machine);
  dis_command.add_option("--reference", reference, "Print a target's instructions instead")
      ->type_name("ipu|dpu|wse");
  const CLI::App& dap_command = *app.add_subcommand(
      "dap", "Debug from an editor, by the Debug Adapter Protocol on standard input and output");
  const CLI::App& kernels_command = *app.add_subcommand("kernels", "List the shipped kernels");
  std::string chip;
  MachineRequest changes;
  CLI::App& chips_command =
      *app.add_subcommand("chips", "List the chips, or print one as TOML for --machine");
  chips_command.add_option("CHIP", chip, "The chip to print")->type_name("");
  add_machine_option(chips_command, changes);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::Error& error) {
    fail({}, "{}", error.what());
  }
  refuse_misread_arguments(app);
  if (man_page_flag || completion_flag) {
    std::fputs((man_page_flag ? man_page(app) : bash_completion(app)).c_str(), stdout);
    return success;
  }
  if (dap_command) return serve_editor();
  if (mpi_command && spread_command.empty())
    throw Error(Diagnostic::error({}, "`tilevm mpi` needs a command to run")
                    .help("for example: mpirun -n 4 tilevm mpi ./host"));
  if (mpi_command) mpi::run_node(spread_command, std::chrono::seconds(mpi_timeout));
  // An editor debugs a kernel as `tilevm debug` does, but with the options of `tilevm run`.
  if (debug_command || !running.options.debug_socket.empty())
    running.options.debugging = Debugging::whole_run;
  // Ctrl-C belongs to the debugger, if there is one.
  if (sweep_command || running.options.debugging == Debugging::off) start_cleanup_thread();
  if (kernels_command) return list_kernels();
  if (chips_command) return list_chips(chip, changes);
  if (sweep_command) return sweep(sweeping);
  if (!reference.empty()) return list_instructions(reference);
  if (running.build.inputs.empty() && assembling.build.inputs.empty() && listing.inputs.empty()) {
    std::fputs(app.help().c_str(), stderr);
    return bad_input;
  }
  running.build.machine = running.options.machine;
  if (run_command || debug_command) return run(running);
  return asm_command ? assemble(assembling) : list_image(listing);
}

}  // namespace
}  // namespace tilevm::command

int main(int argc, char** argv) {
  using namespace tilevm;
  try {
    const int status = command::dispatch(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail({}, "cannot write to standard output");
    return status;
  } catch (const Error& error) {
    std::fputs(error.what(), stderr);
  } catch (const std::exception& error) {
    std::fputs(render(Diagnostic::error({}, "{}", error.what())).c_str(), stderr);
  }
  return bad_input;
}
