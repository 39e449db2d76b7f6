#include "tilevm/assembler/csl/wafer/generate.hpp"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "tilevm/assembler/codegen/codegen.hpp"
#include "tilevm/assembler/csl/ir/program.hpp"
#include "tilevm/support/platform/process.hpp"

#ifdef TILEVM_THREAD_SANITIZER
// LLVM's tables are local statics, whose guards the sanitizer cannot see in an uninstrumented library.
extern "C" const char* __tsan_default_suppressions() {
  return "race:llvm::SDNode::getValueType\nrace:llvm::DWARFExpression::Operation";
}
#endif

namespace tilevm::csl {
namespace {

bool is_saturating_conversion(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && (call->getIntrinsicID() == llvm::Intrinsic::fptosi_sat ||
                             call->getIntrinsicID() == llvm::Intrinsic::fptoui_sat);
}

bool may_raise_exception(const llvm::Instruction& instruction) {
  using enum llvm::Instruction::CastOps;
  const unsigned opcode = instruction.getOpcode();
  return (instruction.isBinaryOp() && instruction.getType()->isFloatingPointTy()) || opcode == FPTrunc ||
         opcode == FPToSI || opcode == FPToUI || opcode == SIToFP || opcode == UIToFP ||
         is_saturating_conversion(instruction);
}

// Returns a copy of the value that the optimiser can neither see through nor move. A value that has neither
// 16 nor 32 bits is returned as it is.
llvm::Value* fenced(llvm::Value* value, llvm::Instruction* before, const llvm::DebugLoc& place) {
  llvm::Type* type = value->getType();
  if (type->getScalarSizeInBits() != 16 && type->getScalarSizeInBits() != 32) return value;
  auto* fence = llvm::InlineAsm::get(llvm::FunctionType::get(type, {type}, false), "", "=r,0", true);
  llvm::CallInst* call = llvm::CallInst::Create(fence, {value}, "", before->getIterator());
  call->setDoesNotThrow();
  call->setDebugLoc(place);
  return call;
}

// Puts fences round each operation that may raise a floating-point exception. LLVM takes arithmetic to have
// no effects, so it would fold a division by zero away, or hoist it above its guard.
void keep_float_exceptions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (!may_raise_exception(instruction)) continue;
      for (llvm::Use& operand : instruction.operands())
        operand.set(fenced(operand.get(), &instruction, instruction.getDebugLoc()));
      fenced(&instruction, instruction.getNextNode(), instruction.getDebugLoc());
    }
  }
}

std::string generate(const std::string& text, const Chip& chip, Diagnostics& warnings) {
  llvm::LLVMContext context;
  llvm::Module module("pe", context);
  codegen::target_module(module, chip);
  if (llvm::SMDiagnostic problem; llvm::parseAssemblyInto({text, "pe"}, &module, nullptr, problem))
    fail({}, "the CSL compiler made code that LLVM refuses: {}, in '{}'", problem.getMessage().str(),
         problem.getLineContents().str());
  if (module.getNamedMetadata(ProgramTemplate::float_exceptions) != nullptr) keep_float_exceptions(module);
  return codegen::generate_assembly(module, chip, codegen::Optimisation::o2, warnings);
}

}  // namespace

std::vector<std::string> generate_programs(std::span<const std::string> modules, const Chip& chip,
                                           unsigned jobs, Diagnostics& warnings) {
  std::vector<Diagnostics> own_warnings(modules.size());
  std::vector<std::packaged_task<std::string()>> tasks;
  for (std::size_t i = 0; i < modules.size(); ++i)
    tasks.emplace_back([&, i] { return generate(modules[i], chip, own_warnings[i]); });

  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = 0; (i = next++) < tasks.size();) tasks[i]();
  };
  const std::size_t threads = std::min<std::size_t>(jobs == 0 ? usable_processors() : jobs, tasks.size());
  std::vector<std::future<void>> workers;
  while (workers.size() + 1 < threads) workers.push_back(std::async(std::launch::async, work));
  work();
  workers.clear();

  std::vector<std::string> programs;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    programs.push_back(tasks[i].get_future().get());
    warnings.insert(warnings.end(), own_warnings[i].begin(), own_warnings[i].end());
  }
  return programs;
}

}  // namespace tilevm::csl
