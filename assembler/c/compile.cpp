// Clang as a library: its driver reads the flags and its front end makes unoptimised IR. The rest is ours.

#include "tilevm/assembler/c/compile.hpp"

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "tilevm/assembler/c/diagnostics.hpp"
#include "tilevm/assembler/c/dpu_target.hpp"
#include "tilevm/assembler/c/overaligned_typedefs.hpp"
#include "tilevm/assembler/c/whole_program.hpp"
#include "tilevm/assembler/codegen/codegen.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm {
namespace {

// Warnings that must never be errors, even under -Werror, because the vendor's compiler is clang 12. Clang 12
// only warns of the first four, and does not know those that follow. The last is how mram.h reports a bad
// size.
constexpr const char* stricter_than_the_vendor[] = {"implicit-function-declaration",
                                                    "implicit-int",
                                                    "int-conversion",
                                                    "incompatible-function-pointer-types",
                                                    "array-parameter",
                                                    "bitwise-instead-of-logical",
                                                    "cast-function-type-mismatch",
                                                    "declaration-after-statement",
                                                    "deprecated-non-prototype",
                                                    "null-pointer-subtraction",
                                                    "single-bit-bitfield-constant-conversion",
                                                    "strict-prototypes",
                                                    "switch-default",
                                                    "unused-but-set-parameter",
                                                    "unused-but-set-variable",
                                                    "user-defined-warnings"};

std::vector<std::string> command_line(const std::string& path, const BuildOptions& options) {
  std::vector<std::string> words{"clang", "-target", stand_in_triple, "-resource-dir", shared_path("clang")};
  words.insert(words.end(), {"-nostdlibinc", "-S", "-emit-llvm", "-O2", "-gdwarf-4", "-fsigned-char",
                             "-fno-math-errno", "-ffp-contract=off", "-Qunused-arguments"});
  // Clang 12 lets a program pass an uninitialised value that the callee never reads.
  words.insert(words.end(), {"-Xclang", "-no-enable-noundef-analysis"});
  for (const Definition& macro : options.definitions) words.push_back("-D" + macro.name + "=" + macro.value);
  // Our own headers are searched last, and as system headers, so that they cause no warnings.
  const std::string ours = shared_path("device");
  for (const std::string& folder : options.include_folders)
    if (!folder.starts_with(ours)) words.insert(words.end(), {"-I", folder});
  words.insert(words.end(), options.c_flags.begin(), options.c_flags.end());
  for (const std::string& folder : options.include_folders)
    if (folder.starts_with(ours)) words.insert(words.end(), {"-isystem", folder});
  for (const char* warning : stricter_than_the_vendor) words.push_back(std::string("-Wno-error=") + warning);
  words.insert(words.end(), {"-x", "c", path.starts_with('-') && path != "-" ? "./" + path : path});
  return words;
}

// One run of clang's front end on one file.
class FrontEnd {
 public:
  FrontEnd(const std::string& path, const BuildOptions& options, Diagnostics& warnings)
      : warnings_(warnings) {
    // Says why a file cannot be read in the same words as every other command.
    if (path != "-") read_file(path);
    const std::vector<std::string> words = command_line(path, options);
    std::vector<const char*> arguments;
    for (const std::string& word : words) arguments.push_back(word.c_str());
    std::shared_ptr invocation =
        clang::createInvocation(arguments, {.Diags = clang::CompilerInstance::createDiagnostics(
                                                new clang::DiagnosticOptions, &diagnostics_, false)});
    diagnostics_.deliver(warnings_);
    if (!invocation) fail({path}, "these flags do not ask for one compilation");

    invocation->getFrontendOpts().DisableFree = false;
    invocation->getCodeGenOpts().DisableFree = false;
    compiler_.setInvocation(std::move(invocation));
    compiler_.createDiagnostics(&diagnostics_, false);
    compiler_.createTarget();
    diagnostics_.deliver(warnings_);
    compiler_.setTarget(new DpuTarget(compiler_.getTarget()));
  }

  void run(clang::FrontendAction& action) {
    if (action.BeginSourceFile(compiler_, compiler_.getFrontendOpts().Inputs.front())) {
      llvm::consumeError(action.Execute());
      action.EndSourceFile();
    }
    diagnostics_.deliver(warnings_);
  }

  const clang::CompilerInstance& compiler() const { return compiler_; }

 private:
  Diagnostics& warnings_;
  ClangDiagnostics diagnostics_;
  clang::CompilerInstance compiler_;
};

class MakeModule : public clang::ASTFrontendAction {
 public:
  MakeModule(llvm::LLVMContext& context, bool rewrites_typedefs)
      : context_(context), rewrites_typedefs_(rewrites_typedefs) {}

  std::unique_ptr<llvm::Module> module;

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    generator_ = clang::CreateLLVMCodeGen(compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(),
                                          compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                                          compiler.getCodeGenOpts(), context_);
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    if (rewrites_typedefs_) consumers.push_back(make_overaligned_typedef_rewriter());
    consumers.emplace_back(generator_);
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  void EndSourceFileAction() override { module.reset(generator_->ReleaseModule()); }

  llvm::LLVMContext& context_;
  bool rewrites_typedefs_;
  clang::CodeGenerator* generator_ = nullptr;
};

codegen::Optimisation level_of(const clang::CodeGenOptions& options) {
  return options.OptimizeSize ? codegen::Optimisation::size
                              : codegen::Optimisation(options.OptimizationLevel);
}

std::string compile(const std::string& path, const BuildOptions& options, bool rewrites_typedefs,
                    Diagnostics& warnings) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  FrontEnd front_end(path, options, warnings);
  MakeModule action(context, rewrites_typedefs);
  front_end.run(action);
  const clang::CodeGenOptions& flags = front_end.compiler().getCodeGenOpts();
  codegen::keep_symbols(*action.module, options.kept_symbols);
  if (flags.PrepareForLTO) embed_own_ir(*action.module, level_of(flags));
  return codegen::generate_assembly(*action.module, *options.chip, level_of(flags), warnings);
}

bool has_overaligned_array(const Error& error) {
  return std::ranges::any_of(error.diagnostics(), [](const Diagnostic& each) {
    return each.message.find("isn't a multiple of its alignment") != std::string::npos;
  });
}

}  // namespace

// Rewriting over-aligned typedefs changes what _Alignof says of them, so a file is first compiled without it.
// Standard input can be read only once, so it is always rewritten.
std::string compile_c(const std::string& path, const BuildOptions& options, Diagnostics& warnings) {
  try {
    if (path != "-") return compile(path, options, false, warnings);
  } catch (const Error& error) {
    if (!has_overaligned_array(error)) throw;
  }
  return compile(path, options, true, warnings);
}

void preprocess_c(const std::string& path, const BuildOptions& options, Diagnostics& warnings) {
  FrontEnd front_end(path, options, warnings);
  if (front_end.compiler().getFrontendOpts().ProgramAction == clang::frontend::RunPreprocessorOnly) {
    clang::PreprocessOnlyAction only_dependencies;
    return front_end.run(only_dependencies);
  }
  clang::PrintPreprocessedAction print;
  front_end.run(print);
}

}  // namespace tilevm
