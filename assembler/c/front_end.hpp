#pragma once

// Clang as a library, for the DPU's C and the IPU's C++. Its driver reads the flags, and its front end makes
// unoptimised IR. The rest is ours.

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>

#include "tilevm/assembler/c/diagnostics.hpp"
#include "tilevm/assembler/codegen/codegen.hpp"
#include "tilevm/assembler/options.hpp"

namespace tilevm {

// Clang picks a calling convention by triple, and gives this one the plainest: scalars as they are,
// structures by address, and `va_arg` left to the back end. Nothing else of that machine is used.
inline constexpr const char* stand_in_triple = "tcele-unknown-unknown-elf";

// What a language adds to clang's command line.
struct LanguageFlags {
  // As -x takes it.
  std::string language;
  // The user's flags come between these two.
  std::vector<std::string> defaults;
  std::vector<std::string> overrides;
};

// One run of clang's front end on one file. Everything here throws Error.
class FrontEnd {
 public:
  FrontEnd(const std::string& path, const BuildOptions& options, const LanguageFlags& flags,
           Diagnostics& warnings);

  // Call this first. The class is a clang::TargetInfo that is made from the stand-in's.
  template <class Machine>
  void set_target() {
    compiler_.setTarget(new Machine(compiler_.getTarget()));
  }

  // The consumer, if one is made, sees the syntax tree ahead of clang's code generator.
  using ConsumerMaker = std::function<std::unique_ptr<clang::ASTConsumer>(clang::CodeGenerator&)>;
  std::unique_ptr<llvm::Module> make_module(llvm::LLVMContext& context, const ConsumerMaker& make_consumer);

  // Does what -E, -M or -MM among the flags asks for, writing to the file after their -o or to standard
  // output.
  void preprocess();

  clang::CompilerInstance& compiler() { return compiler_; }
  codegen::Optimisation level() const;

 private:
  void run(clang::FrontendAction& action);

  Diagnostics& warnings_;
  ClangDiagnostics diagnostics_;
  clang::CompilerInstance compiler_;
};

}  // namespace tilevm
