// Clang's own table of options splits the command line, so every flag takes the values it does there.

#include "tilevm/tools/dpu/clang_request.hpp"

#include <clang/Driver/Options.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>

#include "tilevm/support/arguments.hpp"
#include "tilevm/tools/environment.hpp"

namespace tilevm::dpu {
namespace {

namespace flag = clang::driver::options;
using llvm::StringRef;

// `name` is empty if nothing has chosen one.
const Chip& dpu_chip_named(const std::string& name) {
  if (!name.empty() && chip_named(name).target != Target::dpu)
    fail({}, "'{}' is not a DPU: the choices are v1A and v1B", name);
  return chip_for_sdk_compiler(name.empty() ? "v1A" : name, !name.empty());
}

class Reader {
 public:
  explicit Reader(const llvm::opt::InputArgList& arguments) : arguments_(arguments) {}

  CompilerRequest read() {
    const char* version = std::getenv("DPU_ARCH_VERSION");
    const StringRef chip = arguments_.getLastArgValue(flag::OPT_mcpu_EQ, version != nullptr ? version : "");
    options().chip = &dpu_chip_named(chip.str());
    options().c_flags = {"-O0"};
    for (const llvm::opt::Arg* argument : arguments_) read(*argument);
    if (arguments_.hasFlag(flag::OPT_flto_EQ, flag::OPT_fno_lto, false)) define({"__DPU_LTO__", "1"});
    if (request_.inputs.empty() && arguments_.hasArg(flag::OPT_v)) stop_at(Stage::version);
    read_linker_flags();
    return std::move(request_);
  }

 private:
  BuildOptions& options() { return request_.options; }
  void stop_at(Stage stage) { request_.stage = std::min(request_.stage, stage); }

  void ignore(const std::string& flag) {
    request_.warnings.push_back(Diagnostic::warning({}, "'{}' is not implemented, and is ignored", flag));
  }

  void undefine(const std::string& name) {
    std::erase_if(options().definitions, [&](const Definition& macro) { return macro.name == name; });
    options().c_flags.push_back("-U" + name);
  }

  void define(const Definition& macro) {
    undefine(macro.name);
    std::erase(options().c_flags, "-U" + macro.name);
    options().definitions.push_back(macro);
  }

  void forward(const llvm::opt::Arg& argument) {
    llvm::opt::ArgStringList words;
    argument.render(arguments_, words);
    options().c_flags.insert(options().c_flags.end(), words.begin(), words.end());
  }

  void read(const llvm::opt::Arg& argument) {
    // Clang takes whatever follows for a value, so `-o -O2` would write a file called "-O2".
    const bool takes_one_word = argument.getOption().getKind() == llvm::opt::Option::JoinedOrSeparateClass;
    if (takes_one_word && looks_like_option(argument.getValue()))
      refuse_option_as_value(argument.getSpelling().str(), argument.getValue());
    switch (argument.getOption().getID()) {
      case flag::OPT_UNKNOWN: fail({}, "unknown argument '{}'", argument.getAsString(arguments_));
      case flag::OPT_INPUT: return add_input(argument.getValue());
      case flag::OPT_x: return state_language(argument.getValue());
      case flag::OPT_dumpmachine: return stop_at(Stage::machine);
      case flag::OPT_dumpversion: return stop_at(Stage::version_number);
      case flag::OPT_help: return stop_at(Stage::help);
      case flag::OPT__version: return stop_at(Stage::version);
      case flag::OPT_fsyntax_only: return stop_at(Stage::check);
      case flag::OPT_S: return stop_at(Stage::assembly);
      case flag::OPT_c: return stop_at(Stage::object);
      case flag::OPT_E:
      case flag::OPT_M:
      case flag::OPT_MM: stop_at(Stage::preprocess); return forward(argument);
      // Clang names dependency files and their targets after the output.
      case flag::OPT_o: request_.output = argument.getValue(); return forward(argument);
      case flag::OPT_D: return define(definition_of(argument.getValue()));
      case flag::OPT_U: return undefine(argument.getValue());
      case flag::OPT_isystem: forward(argument); [[fallthrough]];
      case flag::OPT_I: return options().include_folders.push_back(argument.getValue());
      // Turns on profiling.h. The emulator profiles functions without the vendor's calls of mcount.
      case flag::OPT_pg: return define({"DPU_PROFILING", "1"});
      case flag::OPT_l: return add_library(argument.getValue());
      case flag::OPT_e: options().entry = argument.getValue(); return;
      case flag::OPT_u: return options().kept_symbols.push_back(argument.getValue());
      case flag::OPT_Wl_COMMA:
      case flag::OPT_Xlinker: return llvm::append_range(linker_flags_, argument.getValues());
      case flag::OPT_mllvm: {
        const char* words[] = {"-mllvm", argument.getValue()};
        if (!llvm::cl::ParseCommandLineOptions(2, words, "", &llvm::nulls()))
          fail({}, "LLVM does not take the option '{}'", argument.getValue());
        return;
      }
      case flag::OPT_save_temps_EQ:
      case flag::OPT_fstack_usage: return ignore(argument.getAsString(arguments_));
      case flag::OPT_T:
      case flag::OPT_r:
      case flag::OPT_shared:
      case flag::OPT_emit_llvm: fail({}, "'{}' is not implemented for the DPU", argument.getSpelling().str());
      // Start-up code and libraries are linked only where the user has none, so no flag has to remove them.
      case flag::OPT_nostartfiles:
      case flag::OPT_nostdlib:
      case flag::OPT_nodefaultlibs:
      case flag::OPT_L:
      case flag::OPT_mcpu_EQ:
      case flag::OPT_target:
      case flag::OPT_v: return;
      default: return forward(argument);
    }
  }

  void state_language(StringRef name) {
    ending_ = name == "c" || name == "cpp-output" ? ".c"
              : name == "assembler-with-cpp"      ? ".S"
              : name == "assembler"               ? ".s"
                                                  : "";
    if (ending_.empty() && name != "none")
      fail({}, "the language '{}' is not implemented for the DPU", name.str());
  }

  void add_input(const std::string& path) {
    request_.inputs.push_back(path);
    if (!ending_.empty() || path == "-")
      options().languages.push_back({path, ending_.empty() ? ".c" : ending_});
  }

  void add_library(const std::string& name) {
    for (const std::string& folder : arguments_.getAllArgValues(flag::OPT_L)) {
      const std::string path = folder + "/lib" + name + ".a";
      if (llvm::sys::fs::exists(path)) return request_.inputs.push_back(path);
    }
    // These are the parts of the device library, which is always linked.
    if (name != "c" && name != "rt") fail({}, "cannot find lib{}.a in any folder given with -L", name);
  }

  // Reads what -Wl and -Xlinker gave. The flags in the last list below are accepted without a warning.
  void read_linker_flags() {
    for (std::size_t i = 0; i < linker_flags_.size(); ++i) {
      const auto parts = linker_flags_[i].ltrim('-').split('=');
      const StringRef name = parts.first;
      const auto value = [&] {
        if (!parts.second.empty()) return parts.second;
        if (++i == linker_flags_.size()) fail({}, "the linker's option '{}' needs a value", name.str());
        return linker_flags_[i];
      };
      if (name == "defsym")
        define_for_linker(definition_of(value()));
      else if (name == "e" || name == "entry")
        options().entry = value();
      else if (name == "u" || name == "undefined")
        options().kept_symbols.push_back(value().str());
      else if (name == "Map")
        ignore("-Map=" + value().str());
      else if (name == "z")
        ignore("-z " + value().str());
      else if (name.starts_with("print-") ||
               llvm::is_contained({"whole-archive", "no-gc-sections", "allow-multiple-definition"}, name))
        ignore(linker_flags_[i].str());
      else if (!llvm::is_contained({"gc-sections", "start-group", "end-group", "no-undefined", "as-needed",
                                    "fatal-warnings", "define-common", "no-whole-archive", "O1", "O2", "v"},
                                   name))
        fail({}, "the linker's option '{}' is not implemented", linker_flags_[i].str());
    }
  }

  void define_for_linker(const Definition& symbol) {
    if (symbol.name != "NR_TASKLETS" && !symbol.name.starts_with("STACK_SIZE_"))
      fail({}, "--defsym is implemented only for NR_TASKLETS and the stack sizes, not for '{}'", symbol.name);
    define(symbol);
  }

  const llvm::opt::InputArgList& arguments_;
  CompilerRequest request_;
  std::vector<StringRef> linker_flags_;
  // The file ending of the language that the last -x named.
  std::string ending_;
};

}  // namespace

CompilerRequest read_compiler_request(std::span<const char* const> arguments) {
  llvm::SmallVector<const char*> words(arguments.begin(), arguments.end());
  llvm::BumpPtrAllocator storage;
  if (llvm::Error problem =
          llvm::cl::ExpansionContext(storage, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(words))
    fail({}, "{}", llvm::toString(std::move(problem)));
  unsigned incomplete = 0;
  unsigned missing = 0;
  const llvm::opt::InputArgList parsed = clang::driver::getDriverOptTable().ParseArgs(
      words, incomplete, missing, llvm::opt::Visibility(flag::ClangOption));
  if (missing != 0) fail({}, "'{}' needs a value", words[incomplete]);
  return Reader(parsed).read();
}

}  // namespace tilevm::dpu
