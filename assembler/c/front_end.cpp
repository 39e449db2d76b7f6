#include "tilevm/assembler/c/front_end.hpp"

#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm {
namespace {

std::vector<std::string> command_line(const std::string& path, const BuildOptions& options,
                                      const LanguageFlags& flags) {
  std::vector<std::string> words{"clang", "-target", stand_in_triple, "-resource-dir", shared_path("clang")};
  words.insert(words.end(), {"-nostdlibinc", "-S", "-emit-llvm", "-O2", "-gdwarf-4", "-fsigned-char",
                             "-fno-math-errno", "-ffp-contract=off", "-Qunused-arguments"});
  // The vendors' older releases of clang let a program pass an uninitialised value that the callee never
  // reads.
  words.insert(words.end(), {"-Xclang", "-no-enable-noundef-analysis"});
  llvm::append_range(words, flags.defaults);
  for (const Definition& macro : options.definitions) words.push_back("-D" + macro.name + "=" + macro.value);
  // Our own headers are searched last, and as system headers, so that they cause no warnings.
  const std::string ours = shared_path("device");
  for (const std::string& folder : options.include_folders)
    if (!folder.starts_with(ours)) words.insert(words.end(), {"-I", folder});
  llvm::append_range(words, options.c_flags);
  for (const std::string& folder : options.include_folders)
    if (folder.starts_with(ours)) words.insert(words.end(), {"-isystem", folder});
  llvm::append_range(words, flags.overrides);
  words.insert(words.end(),
               {"-x", flags.language, path.starts_with('-') && path != "-" ? "./" + path : path});
  return words;
}

class MakeModule : public clang::ASTFrontendAction {
 public:
  MakeModule(llvm::LLVMContext& context, const FrontEnd::ConsumerMaker& make_consumer)
      : context_(context), make_consumer_(make_consumer) {}

  std::unique_ptr<llvm::Module> module;

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    generator_ = clang::CreateLLVMCodeGen(compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(),
                                          compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                                          compiler.getCodeGenOpts(), context_);
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    if (auto consumer = make_consumer_(*generator_)) consumers.push_back(std::move(consumer));
    consumers.emplace_back(generator_);
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  void EndSourceFileAction() override { module.reset(generator_->ReleaseModule()); }

  llvm::LLVMContext& context_;
  const FrontEnd::ConsumerMaker& make_consumer_;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace

FrontEnd::FrontEnd(const std::string& path, const BuildOptions& options, const LanguageFlags& flags,
                   Diagnostics& warnings)
    : warnings_(warnings) {
  // Says why a file cannot be read in the same words as every other command.
  if (path != "-") read_file(path);
  const std::vector<std::string> words = command_line(path, options, flags);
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
}

std::unique_ptr<llvm::Module> FrontEnd::make_module(llvm::LLVMContext& context,
                                                    const ConsumerMaker& make_consumer) {
  context.setDiscardValueNames(true);
  MakeModule action(context, make_consumer);
  run(action);
  return std::move(action.module);
}

void FrontEnd::preprocess() {
  if (compiler_.getFrontendOpts().ProgramAction == clang::frontend::RunPreprocessorOnly) {
    clang::PreprocessOnlyAction only_dependencies;
    return run(only_dependencies);
  }
  clang::PrintPreprocessedAction print;
  run(print);
}

codegen::Optimisation FrontEnd::level() const {
  const clang::CodeGenOptions& options = compiler_.getCodeGenOpts();
  return options.OptimizeSize ? codegen::Optimisation::size
                              : codegen::Optimisation(options.OptimizationLevel);
}

void FrontEnd::run(clang::FrontendAction& action) {
  if (action.BeginSourceFile(compiler_, compiler_.getFrontendOpts().Inputs.front())) {
    llvm::consumeError(action.Execute());
    action.EndSourceFile();
  }
  diagnostics_.deliver(warnings_);
}

}  // namespace tilevm
