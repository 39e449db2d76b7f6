#include "tilevm/assembler/c/codelets.hpp"

#include <clang/Lex/HeaderSearchOptions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

#include <bit>

#include "tilevm/assembler/c/front_end.hpp"
#include "tilevm/assembler/c/ipu_target.hpp"
#include "tilevm/assembler/c/vertex_finder.hpp"
#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm {
namespace {

// Warnings that must never be errors, even under -Werror, because the vendor's compiler is at most clang 16.
constexpr const char* newer_than_the_vendor[] = {"cast-function-type-mismatch", "deprecated-literal-operator",
                                                 "missing-template-arg-list-after-template-kw",
                                                 "nan-infinity-disabled", "vla-cxx-extension"};

LanguageFlags codelet_flags(const std::string& path, const Chip& chip) {
  const bool is_c = has_ending(path, ".c");
  LanguageFlags flags{is_c ? "c" : "c++"};
  flags.defaults = {
      "-Xclang", "-fnative-half-type", "-Xclang", "-fnative-half-arguments-and-returns", "-Xclang",
      "-fdenormal-fp-math-f32=preserve-sign,preserve-sign", "-flax-vector-conversions=none",
      // For [[poplar::constraint]], which vertex_finder.cpp reads.
      "-Wno-unknown-attributes",
      fmt::format("-D__IPU_REPEAT_COUNT_SIZE__={}", std::popcount(ipu::as_ipu(chip).repeat_count_mask))};
  if (!is_c) {
    // A `compute` without a `return` must still come back.
    flags.defaults.insert(flags.defaults.end(), {"-std=gnu++17", "-fno-exceptions", "-fno-rtti",
                                                 "-fno-threadsafe-statics", "-fno-c++-static-destructors",
                                                 "-fno-strict-return", "-include", "ipu_builtins.h"});
    flags.overrides = {"-isystem", shared_path("device/ipu/libcxx"),
                       "-isystem", shared_path("libcxx/include"),
                       "-isystem", shared_path("lib/ipu/include")};
  }
  flags.overrides.insert(flags.overrides.end(), {"-isystem", shared_path("device/ipu/libc")});
  // Unlike the vendor's compiler, clang gives this warning for a half that becomes a float too.
  flags.overrides.emplace_back("-Wno-error=double-promotion");
  for (const char* warning : newer_than_the_vendor)
    flags.overrides.push_back(std::string("-Wno-error=") + warning);
  return flags;
}

// The back end always does what this flag asks, and clang would warn that it does not.
BuildOptions without_maytrap(BuildOptions options) {
  std::erase(options.c_flags, "-ffp-exception-behavior=maytrap");
  return options;
}

void configure_for_ipu(FrontEnd& front_end) {
  front_end.set_target<IpuTarget>();
  // A host program finds headers such as <poplar/Vertex.hpp> here, often through CPATH. They would hide the
  // tile's.
  const std::string host_headers = installation_prefix() + "/include";
  std::erase_if(front_end.compiler().getHeaderSearchOpts().UserEntries,
                [&](const auto& entry) { return llvm::sys::fs::equivalent(entry.Path, host_headers); });
  // Bundling reorders instructions without following variables, so optimised code describes only its lines.
  if (front_end.level() != codegen::Optimisation::o0)
    front_end.compiler().getCodeGenOpts().setDebugInfo(llvm::codegenoptions::DebugLineTablesOnly);
}

bool is_promotion_of_half(const Diagnostic& warning) {
  return warning.message.ends_with("[-Wdouble-promotion]") &&
         warning.message.find("double'") == std::string::npos;
}

// Each annotation is a structure that begins with the function and the annotation's text.
void mark_worker_entries(llvm::Module& module) {
  llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (!annotations) return;
  for (const llvm::Value* annotation : annotations->getInitializer()->operand_values()) {
    const auto* parts = llvm::cast<llvm::User>(annotation);
    auto* function = llvm::dyn_cast<llvm::Function>(parts->getOperand(0));
    llvm::StringRef text;
    if (function && llvm::getConstantStringInfo(parts->getOperand(1), text) &&
        text == IpuTarget::worker_entry_annotation)
      function->addFnAttr(codegen::ipu::worker_entry_attribute);
  }
}

// Gives an entry the place of its `compute`. Without a place, what is inlined into it would lose its lines.
void describe_entry(llvm::Function& entry, const llvm::Function& compute, llvm::IRBuilder<>& builder) {
  const llvm::DISubprogram* source = compute.getSubprogram();
  if (!source) return;
  llvm::DIBuilder debug(*entry.getParent(), true, source->getUnit());
  entry.setSubprogram(
      debug.createFunction(source->getFile(), entry.getName(), {}, source->getFile(), source->getLine(),
                           debug.createSubroutineType(debug.getOrCreateTypeArray({})), source->getLine(),
                           llvm::DINode::FlagArtificial, llvm::DISubprogram::SPFlagDefinition));
  debug.finalizeSubprogram(entry.getSubprogram());
  builder.SetCurrentDebugLocation(
      llvm::DILocation::get(entry.getContext(), source->getLine(), 0, entry.getSubprogram()));
}

llvm::Value* vertex_base(llvm::IRBuilder<>& builder) {
  llvm::LLVMContext& context = builder.getContext();
  llvm::MDNode* name = llvm::MDNode::get(context, llvm::MDString::get(context, "$mvertex_base"));
  return builder.CreateIntToPtr(builder.CreateIntrinsic(llvm::Intrinsic::read_register, builder.getInt32Ty(),
                                                        llvm::MetadataAsValue::get(context, name)),
                                builder.getPtrTy());
}

// The worker's number is in the low three bits of its status register.
llvm::Value* worker_number(llvm::IRBuilder<>& builder) {
  llvm::FunctionType* type = llvm::FunctionType::get(builder.getInt32Ty(), false);
  return builder.CreateAnd(builder.CreateCall(llvm::InlineAsm::get(type, "get $0, $$WSR", "=r", false)), 7);
}

// A `compute` that ends without a `return` gives what its variable for the result holds, which must not be
// false by chance. That variable is the first that clang makes.
void succeed_by_default(llvm::Function& compute) {
  if (compute.isDeclaration() || !compute.getReturnType()->isIntegerTy(1)) return;
  llvm::BasicBlock& start = compute.getEntryBlock();
  auto* result = llvm::dyn_cast<llvm::AllocaInst>(&start.front());
  if (!result || !result->getAllocatedType()->isIntegerTy(1)) return;
  llvm::IRBuilder<> builder(&start, start.getFirstNonPHIOrDbgOrAlloca());
  builder.SetCurrentDebugLocation({});
  builder.CreateStore(builder.getTrue(), result);
}

// The entry calls `compute` on the vertex's state, and gives its result as the status. It is weak, since
// several files may instantiate one class.
void add_entry(llvm::Module& module, const FoundVertex& found) {
  llvm::Function* compute = module.getFunction(found.compute);
  const std::string name = found.description.entry();
  if (!compute) return;
  if (module.getNamedValue(name))
    fail(found.where, "the entry of the vertex '{}' is '{}', which is already defined",
         found.description.name, name);
  succeed_by_default(*compute);
  const bool on_supervisor = found.description.kind == ipu::VertexKind::supervisor;
  llvm::IRBuilder<> builder(module.getContext());
  const llvm::SmallVector<llvm::Type*> parameters(on_supervisor ? 1 : 0, builder.getPtrTy());
  llvm::Function* entry =
      llvm::Function::Create(llvm::FunctionType::get(builder.getInt32Ty(), parameters, false),
                             llvm::GlobalValue::WeakODRLinkage, name, module);
  entry->addFnAttr(on_supervisor ? codegen::ipu::supervisor_attribute : codegen::ipu::worker_entry_attribute);
  entry->setDoesNotThrow();
  // LLVM inlines only between functions that agree on this.
  entry->addFnAttr(compute->getFnAttribute("denormal-fp-math-f32"));
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  describe_entry(*entry, *compute, builder);

  llvm::SmallVector<llvm::Value*> arguments;
  if (found.this_offset)
    arguments.push_back(builder.CreatePtrAdd(on_supervisor ? entry->getArg(0) : vertex_base(builder),
                                             builder.getInt32(*found.this_offset)));
  if (found.description.kind == ipu::VertexKind::all_workers)
    arguments.push_back(
        builder.CreateZExtOrTrunc(worker_number(builder), compute->getFunctionType()->params().back()));
  llvm::CallInst* result = builder.CreateCall(compute, arguments);
  builder.CreateRet(result->getType()->isVoidTy() ? builder.getInt32(1)
                                                  : builder.CreateZExt(result, builder.getInt32Ty()));
}

std::string description_of(const std::vector<FoundVertex>& found) {
  if (found.empty()) return {};
  std::vector<ipu::Vertex> vertices;
  for (const FoundVertex& each : found) vertices.push_back(each.description);
  std::string text = fmt::format("\t.section {},\"\",@progbits", ipu::vertices_section);
  constexpr std::size_t bytes_in_line = 32;
  const Bytes bytes = ipu::encode_vertices(vertices);
  for (std::size_t at = 0; at < bytes.size(); ++at)
    text += fmt::format("{}{}", at % bytes_in_line == 0 ? "\n\t.byte " : ",", bytes[at]);
  return text + '\n';
}

}  // namespace

std::string compile_codelets(const std::string& path, const BuildOptions& options, Diagnostics& warnings) {
  llvm::LLVMContext context;
  FrontEnd front_end(path, without_maytrap(options), codelet_flags(path, *options.chip), warnings);
  configure_for_ipu(front_end);
  std::vector<FoundVertex> vertices;
  const std::unique_ptr<llvm::Module> module =
      front_end.make_module(context, [&](clang::CodeGenerator& generator) {
        return make_vertex_finder(front_end.compiler().getPreprocessor(), generator, vertices);
      });
  std::erase_if(warnings, is_promotion_of_half);
  mark_worker_entries(*module);
  for (const FoundVertex& vertex : vertices) add_entry(*module, vertex);
  codegen::keep_symbols(*module, options.kept_symbols);
  return codegen::generate_assembly(*module, *options.chip, front_end.level(), warnings) +
         description_of(vertices);
}

void preprocess_codelets(const std::string& path, const BuildOptions& options, Diagnostics& warnings) {
  FrontEnd front_end(path, without_maytrap(options), codelet_flags(path, *options.chip), warnings);
  configure_for_ipu(front_end);
  front_end.preprocess();
}

}  // namespace tilevm
