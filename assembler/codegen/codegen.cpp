#include "tilevm/assembler/codegen/codegen.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <functional>
#include <mutex>
#include <stdexcept>

#include "tilevm/assembler/codegen/abi.hpp"
#include "tilevm/assembler/codegen/debug_values.hpp"
#include "tilevm/assembler/codegen/division.hpp"
#include "tilevm/assembler/codegen/ipu/back_end.hpp"
#include "tilevm/assembler/codegen/machine.hpp"
#include "tilevm/assembler/codegen/prepare.hpp"
#include "tilevm/isa/ipu/chip.hpp"

namespace tilevm::codegen {
namespace {

SourceLocation source_of(const llvm::DiagnosticLocation& place) {
  if (!place.isValid()) return {};
  return {place.getRelativePath().str(), place.getLine(), place.getColumn()};
}

// Keeps LLVM's errors and warnings, which it would otherwise print before exiting.
class DiagnosticCollector : public llvm::DiagnosticHandler {
 public:
  DiagnosticCollector(const llvm::Module& module, Diagnostics& found)
      : file_(module.getSourceFileName()), found_(found) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& report) override {
    if (report.getSeverity() != llvm::DS_Error && report.getSeverity() != llvm::DS_Warning) return true;
    Diagnostic diagnostic{report.getSeverity() == llvm::DS_Error ? Severity::error : Severity::warning};
    if (const auto* unsupported = llvm::dyn_cast<llvm::DiagnosticInfoUnsupported>(&report)) {
      diagnostic.where = source_of(unsupported->getLocation());
      diagnostic.message = unsupported->getMessage().str();
    } else if (const auto* assembly = llvm::dyn_cast<llvm::DiagnosticInfoInlineAsm>(&report)) {
      if (assembly->getInstruction()) diagnostic.where = source_of(assembly->getInstruction()->getDebugLoc());
      diagnostic.message = assembly->getMsgStr().str();
    } else {
      llvm::raw_string_ostream text(diagnostic.message);
      llvm::DiagnosticPrinterRawOStream printer(text);
      report.print(printer);
    }
    if (diagnostic.where.file.empty()) diagnostic.where.file = file_;
    found_.push_back(std::move(diagnostic));
    return true;
  }

 private:
  std::string file_;
  Diagnostics& found_;
};

// How generating code differs from target to target.
struct BackEndTraits {
  std::string_view triple;
  std::string_view data_layout;
  // Whether the device library has C's functions for memory and strings.
  bool has_c_library;
  // Whether an integer division has a meaning for all operands, as division.hpp explains.
  bool defines_every_division;
  // Whether the optimiser may split a loop's back edge to carry a loaded value round the loop, as clang 12
  // does.
  bool splits_back_edges;
  std::function<std::unique_ptr<llvm::TargetMachine>(llvm::CodeGenOptLevel)> make_machine;
  // Rewrites of the IR before and after the optimiser.
  void (*before_optimiser)(llvm::Module&) = prepare_for_optimiser;
  void (*before_selection)(llvm::Module&) = prepare_for_selection;
  // Adds passes to the optimiser. It may be null.
  void (*register_passes)(llvm::PassBuilder&) = nullptr;
};

void prepare_for_ipu_selection(llvm::Module& module) {
  align_variables_beyond_stack(module);
  ipu::prepare_for_selection(module);
}

BackEndTraits back_end_of(const Chip& chip) {
  switch (chip.target) {
    case Target::ipu:
      return {.triple = ipu::triple,
              .data_layout = ipu::data_layout,
              .has_c_library = true,
              .defines_every_division = false,
              .splits_back_edges = false,
              .make_machine =
                  [&chip](llvm::CodeGenOptLevel level) {
                    return ipu::make_machine(llvm::target_options(), level,
                                             tilevm::ipu::as_ipu(chip).repeat_count_mask);
                  },
              .before_optimiser = ipu::prepare_for_optimiser,
              .before_selection = prepare_for_ipu_selection,
              .register_passes = ipu::register_passes};
    case Target::dpu:
      return {.triple = dpu_triple,
              .data_layout = dpu_data_layout,
              .has_c_library = true,
              .defines_every_division = false,
              .splits_back_edges = true,
              .make_machine = std::bind_front(llvm::make_tile_machine, dpu_triple, dpu_data_layout)};
    case Target::wse:
      return {.triple = wse_triple,
              .data_layout = wse_data_layout,
              .has_c_library = false,
              .defines_every_division = true,
              .splits_back_edges = false,
              .make_machine = std::bind_front(llvm::make_tile_machine, wse_triple, wse_data_layout),
              .register_passes = register_division_pass};
  }
  throw std::logic_error("no such target");
}

// The optimiser may call only what the machine's library has, though it may reason about a few more.
llvm::TargetLibraryInfoImpl library_of(const BackEndTraits& back_end, const llvm::Triple& triple) {
  llvm::TargetLibraryInfoImpl library(triple);
  library.disableAllFunctions();
  // With memset the optimiser turns a loop that clears an array into a fill, as Cerebras' seems to.
  library.setAvailable(llvm::LibFunc_memset);
  if (!back_end.has_c_library) return library;
  for (const llvm::LibFunc function :
       {llvm::LibFunc_memcpy, llvm::LibFunc_memmove, llvm::LibFunc_memcmp, llvm::LibFunc_memchr,
        llvm::LibFunc_strlen, llvm::LibFunc_strcmp, llvm::LibFunc_strncmp, llvm::LibFunc_strcpy,
        llvm::LibFunc_strchr, llvm::LibFunc_abs})
    library.setAvailable(function);
  return library;
}

struct PassLevels {
  llvm::OptimizationLevel optimiser;
  llvm::CodeGenOptLevel generator;
};

PassLevels pass_levels_of(Optimisation level) {
  switch (level) {
    case Optimisation::o0: return {llvm::OptimizationLevel::O0, llvm::CodeGenOptLevel::None};
    case Optimisation::o1: return {llvm::OptimizationLevel::O1, llvm::CodeGenOptLevel::Less};
    case Optimisation::o3: return {llvm::OptimizationLevel::O3, llvm::CodeGenOptLevel::Aggressive};
    case Optimisation::size: return {llvm::OptimizationLevel::Os, llvm::CodeGenOptLevel::Default};
    default: return {llvm::OptimizationLevel::O2, llvm::CodeGenOptLevel::Default};
  }
}

// A function of this many basic blocks fits no machine, and LLVM's time grows with the square of their
// number.
bool is_oversized(const llvm::Function& function) { return llvm::hasNItemsOrMore(function, 4096); }

// A longer function is not scheduled, since the scheduler's time grows with the square of a block's length.
constexpr unsigned most_scheduled_instructions = 32'768;

// An oversized function gets only the cheap passes, which may shrink it enough to get the others.
class PassFilter {
 public:
  bool operator()(llvm::StringRef pass, llvm::Any unit) {
    if (const auto* function = llvm::any_cast<const llvm::Function*>(&unit))
      oversized_ = is_oversized(**function);
    else if (llvm::any_cast<const llvm::Loop*>(&unit) == nullptr)
      return true;
    return !oversized_ ||
           llvm::is_contained({"SROAPass", "EarlyCSEPass", "SCCPPass", "SimplifyCFGPass"}, pass);
  }

 private:
  // Whether the last function was oversized. It holds for a loop too, since a pass over the loop's function
  // always comes first.
  bool oversized_ = false;
};

// LLVM takes this setting only as an option of the whole process. A wafer's programs are optimised side by
// side, and all want the same value, so only the first may write it: the others are reading it by then.
void allow_splitting_back_edges(bool is_allowed) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  auto* option = static_cast<llvm::cl::opt<bool>*>(
      llvm::cl::getRegisteredOptions().lookup("enable-split-backedge-in-load-pre"));
  if (option->getValue() != is_allowed) option->setValue(is_allowed);
}

void optimise(llvm::Module& module, const BackEndTraits& back_end, llvm::TargetMachine& machine,
              const llvm::TargetLibraryInfoImpl& library, llvm::OptimizationLevel level) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopInterleaving = tuning.LoopVectorization = tuning.SLPVectorization = false;
  tuning.LoopUnrolling = level.getSpeedupLevel() > 1;
  tuning.CallGraphProfile = false;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(PassFilter());
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  if (back_end.register_passes) back_end.register_passes(builder);
  allow_splitting_back_edges(back_end.splits_back_edges);
  register_debug_value_passes(builder, callbacks);
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis(library); });
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  builder.buildPerModuleDefaultPipeline(level).run(module, modules);
  for (llvm::Function& function : module)
    if (is_oversized(function) || function.getInstructionCount() > most_scheduled_instructions)
      function.addFnAttr(llvm::Attribute::OptimizeNone);
}

std::string emit(llvm::Module& module, llvm::TargetMachine& machine,
                 const llvm::TargetLibraryInfoImpl& library) {
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream out(text);
  llvm::legacy::PassManager passes;
  passes.add(new llvm::TargetLibraryInfoWrapperPass(library));
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  machine.addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::AssemblyFile);
  passes.run(module);
  return text.str().str();
}

}  // namespace

void target_module(llvm::Module& module, const Chip& chip) {
  const BackEndTraits back_end = back_end_of(chip);
  module.setTargetTriple(back_end.triple);
  module.setDataLayout(back_end.data_layout);
}

void keep_symbols(llvm::Module& module, std::span<const std::string> names) {
  for (const std::string& name : names)
    if (llvm::GlobalValue* symbol = module.getNamedValue(name); symbol && symbol->hasLocalLinkage())
      llvm::appendToCompilerUsed(module, {symbol});
}

std::string generate_assembly(llvm::Module& module, const Chip& chip, Optimisation level,
                              Diagnostics& warnings) {
  target_module(module, chip);
  std::string problems;
  if (llvm::raw_string_ostream out(problems); llvm::verifyModule(module, &out))
    fail({module.getSourceFileName()}, "internal error: the front end made invalid code: {}", problems);
  if (!module.getModuleFlag("Debug Info Version"))
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);

  const BackEndTraits back_end = back_end_of(chip);
  const PassLevels levels = pass_levels_of(level);
  const auto machine = back_end.make_machine(levels.generator);
  const llvm::TargetLibraryInfoImpl library = library_of(back_end, machine->getTargetTriple());
  Diagnostics found;
  module.getContext().setDiagnosticHandler(std::make_unique<DiagnosticCollector>(module, found));
  back_end.before_optimiser(module);
  if (back_end.defines_every_division) hide_divisions(module);
  optimise(module, back_end, *machine, library, levels.optimiser);
  if (back_end.defines_every_division) lower_divisions(module);
  back_end.before_selection(module);
  std::string text = emit(module, *machine, library);
  module.getContext().setDiagnosticHandler(std::make_unique<llvm::DiagnosticHandler>());

  if (has_errors(found)) throw Error(std::move(found));
  warnings.insert(warnings.end(), found.begin(), found.end());
  return text;
}

}  // namespace tilevm::codegen
