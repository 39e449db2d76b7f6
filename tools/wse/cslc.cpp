// The vendor's compiler command: a CSL layout to a folder that SdkRuntime loads.

#include "tilevm/tools/wse/cslc.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>

#include "tilevm/assembler/wse/wafer.hpp"
#include "tilevm/isa/wse/chip.hpp"
#include "tilevm/support/arguments.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/text.hpp"
#include "tilevm/tools/environment.hpp"
#include "tilevm/tools/limits.hpp"
#include "tilevm/tools/wse/metadata.hpp"

namespace tilevm::csl {
namespace {

// The columns that the vendor's memcpy takes beside the program's rectangle. It also takes a row above and a
// row below.
constexpr std::uint32_t memcpy_west_columns = 4;
constexpr std::uint32_t memcpy_east_columns = 3;

// The command line, as it is given.
struct Request {
  std::string source;
  std::string output = "out";
  std::string chip = "wse2";
  bool names_chip = false;
  std::string sdk = sdk_in_environment();
  std::vector<std::string> parameters;
  std::vector<std::string> colors;
  std::vector<std::string> section_addresses;
  std::vector<std::string> import_paths;
  std::string environment_import_paths;
  std::vector<std::uint32_t> fabric_size{0, 0};
  std::vector<std::uint32_t> fabric_offset{0, 0};
  bool memcpy = false;
  unsigned channels = 1;
  std::uint32_t west_buffers = 0;
  std::uint32_t east_buffers = 0;
  std::uint64_t step_budget = 0;
  bool verbose = false;
  bool keep_assembly = false;
  bool shows_routes = false;
  bool warnings_as_errors = false;
  Options options;
};

void describe_flags(CLI::App& command, Request& request) {
  const auto list = [&](const std::string& flag, auto& into, const std::string& meaning) {
    return command.add_option(flag, into, meaning)->delimiter(',')->allow_extra_args(false)->take_all();
  };
  command.add_option("source", request.source, "the CSL file with the layout block")->required();
  command.add_option("-o,--output", request.output, "the folder to write")->capture_default_str();
  command.add_option("--arch", request.chip)->check(CLI::IsMember({"wse2", "wse3"}))->capture_default_str();
  command.add_option("--sdk", request.sdk, "the release whose rules apply; by default the newest that fits")
      ->type_name("VERSION");
  list("--params", request.parameters, "values for the file's parameters")->type_name("NAME:VALUE,...");
  list("--colors", request.colors, "values for its colour parameters")->type_name("NAME:ID,...");
  list("--fabric-dims", request.fabric_size, "the whole fabric")->type_name("WIDTH,HEIGHT");
  list("--fabric-offsets", request.fabric_offset, "where the program lies on it")->type_name("X,Y");
  list("--link-section-start-address-bytes", request.section_addresses, "where each linksection starts")
      ->type_name("SECTION:ADDRESS,...");
  command.add_option("--import-path", request.import_paths, "a folder to import from")
      ->allow_extra_args(false)
      ->take_all();
  command.add_option("--import-paths", request.environment_import_paths, "the same, joined by colons")
      ->envname("CSL_IMPORT_PATH");
  command.add_flag("--memcpy", request.memcpy, "the host uses memcpy");
  command.add_option("--channels", request.channels, "memcpy's links to the host")->check(CLI::Range(1, 16));
  command.add_option("--width-west-buf", request.west_buffers, "columns of buffers for memcpy");
  command.add_option("--width-east-buf", request.east_buffers, "columns of buffers for memcpy");
  command.add_option("--fp16-format", request.options.fp16_format)
      ->check(CLI::IsMember({"f16", "cb16", "bf16"}));
  command.add_option("--max-parallelism", request.options.jobs, "host threads");
  command.add_option("--max-inlined-iterations", request.step_budget,
                     "raises the limit on one comptime evaluation");
  command.add_flag("--warnings-as-errors", request.warnings_as_errors);
  command.add_flag("-S,--save-assembly", request.keep_assembly, "also write out.s");
  command.add_flag("--verbose", request.verbose, "say what was compiled");
  command.add_flag("--out-routes", request.shows_routes, "print every route");
  command.add_flag("--from-sdk-layout", request.options.is_from_sdk_layout)->group("");
  // The vendor's compiler needs these to lift a limit of its own, to write what is always written here, or to
  // steer allocations that tilevm does not make.
  command.add_option("--comptime-func-depth-limit")->description("accepted, and not needed")->type_name("N");
  command.add_flag("-g,--g0,--output-json,--disable-auto-microthread-id,--dump-dsr-alloc-graph")
      ->description("accepted, and not needed");
}

// The arguments as CLI11 takes them, last first. The vendor also accepts "-o=out" and a long option with one
// dash, so those are respelled.
std::vector<std::string> reversed_arguments(const CLI::App& command, int count, char** arguments) {
  std::vector<std::string> reversed;
  for (int index = count - 1; index > 0; --index) {
    std::string argument = arguments[index];
    const std::string name = argument.substr(0, argument.find('='));
    if (name.size() > 2 && name.starts_with('-') && command.get_option_no_throw('-' + name) != nullptr)
      argument.insert(0, "-");
    reversed.push_back(argument.starts_with("-o=") ? "--output" + argument.substr(2) : argument);
  }
  return reversed;
}

BuildOptions build_options(const Request& request) {
  BuildOptions build{.chip = &chip_for_sdk_compiler(request.chip, request.names_chip),
                     .include_folders = request.import_paths,
                     .sdk = request.sdk};
  for (const std::string& folder : split(request.environment_import_paths, ":"))
    if (!folder.empty()) build.include_folders.push_back(folder);
  for (const auto* settings : {&request.parameters, &request.colors}) {
    for (const std::string& setting : *settings) {
      const std::size_t colon = setting.find(':');
      if (colon == 0 || colon == std::string::npos)
        fail({}, "'{}' in --params or --colors is not of the form NAME:VALUE", setting);
      build.definitions.push_back(
          {std::string(trimmed(setting.substr(0, colon))), std::string(trimmed(setting.substr(colon + 1)))});
    }
  }
  return build;
}

Options compiler_options(const Request& request, const wse::Chip& chip) {
  if (request.fabric_size.size() != 2) fail({}, "--fabric-dims takes WIDTH,HEIGHT");
  if (request.fabric_offset.size() != 2) fail({}, "--fabric-offsets takes X,Y");
  Options options = request.options;
  options.step_budget = std::max(options.step_budget, request.step_budget);
  options.fabric_width = request.fabric_size[0];
  options.fabric_height = request.fabric_size[1];
  options.offset_x = request.fabric_offset[0];
  options.offset_y = request.fabric_offset[1];
  for (const std::string& setting : request.section_addresses) {
    const std::size_t colon = setting.rfind(':');
    std::uint32_t address = 0;
    if (colon == 0 || colon == std::string::npos || colon + 1 == setting.size() ||
        !CLI::detail::lexical_cast(setting.substr(colon + 1), address))
      fail({}, "'{}' in --link-section-start-address-bytes is not of the form SECTION:ADDRESS", setting);
    if (address >= chip.memory_size)
      fail({}, "the section of '{}' would start beyond a PE's {} bytes", setting, chip.memory_size);
    options.section_addresses[std::string(trimmed(setting.substr(0, colon)))] = address;
  }
  return options;
}

void check_room_for_memcpy(const Request& request, const Options& options, const Compilation& compilation) {
  const std::uint32_t x = std::max(options.offset_x, memcpy_west_columns + request.west_buffers);
  const std::uint32_t y = std::max(options.offset_y, 1U);
  const std::uint32_t width = x + compilation.width + memcpy_east_columns + request.east_buffers;
  const std::uint32_t height = y + compilation.height + 1;
  if (x == options.offset_x && y == options.offset_y && options.fabric_width >= width &&
      options.fabric_height >= height)
    return;
  throw Error(
      Diagnostic::error({request.source}, "the fabric has no room for memcpy")
          .help("it needs --fabric-offsets={},{} and at least --fabric-dims={},{}", x, y, width, height));
}

void print_routes(const Compilation& compilation) {
  for (const std::string& line : split(compilation.wafer_text, "\n"))
    if (line.starts_with(".route ")) fmt::print("{}\n", line);
}

void build(const Request& request, Diagnostics& warnings) {
  const BuildOptions build = build_options(request);
  const Options options = compiler_options(request, wse::as_wse(*build.chip));
  const Compilation compilation = compile(request.source, build, options, warnings);
  if (request.memcpy && options.fabric_width != 0) check_room_for_memcpy(request, options, compilation);

  const std::string& folder = request.output;
  std::error_code problem;
  std::filesystem::create_directories(folder + "/bin", problem);
  if (problem) fail({folder}, "cannot create this folder: {}", problem.message());
  if (request.keep_assembly) write_file(folder + "/out.s", bytes_of(compilation.wafer_text));

  const Image image = wse::assemble_wafer({request.source, compilation.wafer_text}, build, warnings);
  const auto is_warning = [](const Diagnostic& diagnostic) {
    return diagnostic.severity == Severity::warning;
  };
  if (request.warnings_as_errors && std::any_of(warnings.begin(), warnings.end(), is_warning))
    fail({request.source}, "there are warnings, and --warnings-as-errors is set");
  write_file(folder + "/bin/out.elf", write_image(image));
  write_file(folder + "/out.json", bytes_of(settings_json(compilation, *build.chip, request.channels)));
  // Host programs look for the exported names in either place.
  for (const char* name : {"/out_rpc.json", "/bin/out_rpc.json"})
    write_file(folder + name, bytes_of(exports_json(compilation)));
  if (request.shows_routes) print_routes(compilation);
  if (request.verbose)
    fmt::print(stderr, "{} x {} PEs for {} and SDK {}: {} evaluations, {} programs\n", compilation.width,
               compilation.height, build.chip->name, name_of(compilation.sdk), compilation.evaluations,
               compilation.programs);
}

}  // namespace

int cslc_main(int argc, char** argv) {
  CLI::App command("Compiles a CSL program for tilevm's wafer", "cslc");
  command.option_defaults()->take_last();
  command.set_version_flag("--version", "tilevm " TILEVM_VERSION "'s compiler for CSL 1.x and 2.x");
  Request request;
  describe_flags(command, request);
  try {
    command.allow_extras()->parse(reversed_arguments(command, argc, argv));
    refuse_misread_arguments(command, {"cslc"});
    request.names_chip = command.count("--arch") != 0;
  } catch (const CLI::Success& shown) {
    return command.exit(shown);
  } catch (const CLI::ParseError& error) {
    std::fputs(render(Diagnostic::error({"cslc"}, "{}", error.what())).c_str(), stderr);
    return 2;
  } catch (const Error& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
  return run_build_within_limits(request.source, [&](Diagnostics& warnings) { build(request, warnings); });
}

}  // namespace tilevm::csl
