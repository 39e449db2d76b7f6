#include "tilevm/assembler/c/compile.hpp"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "tilevm/assembler/c/dpu_target.hpp"
#include "tilevm/assembler/c/front_end.hpp"
#include "tilevm/assembler/c/overaligned_typedefs.hpp"
#include "tilevm/assembler/c/whole_program.hpp"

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

LanguageFlags dpu_flags() {
  LanguageFlags flags{"c"};
  for (const char* warning : stricter_than_the_vendor)
    flags.overrides.push_back(std::string("-Wno-error=") + warning);
  return flags;
}

std::string compile(const std::string& path, const BuildOptions& options, bool rewrites_typedefs,
                    Diagnostics& warnings) {
  llvm::LLVMContext context;
  FrontEnd front_end(path, options, dpu_flags(), warnings);
  front_end.set_target<DpuTarget>();
  const std::unique_ptr<llvm::Module> module = front_end.make_module(context, [&](clang::CodeGenerator&) {
    return rewrites_typedefs ? make_overaligned_typedef_rewriter() : nullptr;
  });
  codegen::keep_symbols(*module, options.kept_symbols);
  if (front_end.compiler().getCodeGenOpts().PrepareForLTO) embed_own_ir(*module, front_end.level());
  return codegen::generate_assembly(*module, *options.chip, front_end.level(), warnings);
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
  FrontEnd front_end(path, options, dpu_flags(), warnings);
  front_end.set_target<DpuTarget>();
  front_end.preprocess();
}

}  // namespace tilevm
