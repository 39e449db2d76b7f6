// Puts the back end's parts together as a TargetMachine.

#include <llvm/CodeGen/BasicTTIImpl.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/ScheduleDAG.h>
#include <llvm/CodeGen/SelectionDAGTargetInfo.h>
#include <llvm/CodeGen/TargetLoweringObjectFileImpl.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/InitializePasses.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Transforms/Vectorize/LoadStoreVectorizer.h>

#include "tilevm/assembler/codegen/ipu/lowering.hpp"

namespace llvm::Ipu {
namespace {

// A worker or the supervisor.
class Subtarget : public TargetSubtargetInfo {
 public:
  Subtarget(const TargetMachine& machine, bool has_floats)
      : TargetSubtargetInfo(machine.getTargetTriple(), "", "", "", {}, {}, nullptr, nullptr, nullptr, nullptr,
                            nullptr, nullptr),
        lowering_(machine, registers_, has_floats) {}

  const InstrInfo* getInstrInfo() const override { return &instructions_; }
  const RegisterInfo* getRegisterInfo() const override { return &registers_; }
  const IpuFrameLowering* getFrameLowering() const override { return &frames_; }
  const Lowering* getTargetLowering() const override { return &lowering_; }
  const SelectionDAGTargetInfo* getSelectionDAGInfo() const override { return &selection_; }
  // A worker never waits for a result, but the scheduler also keeps down the number of live registers.
  bool enableMachineScheduler() const override { return true; }
  // LLVM would take a load to be slow, and start so many early that their results are spilled.
  void adjustSchedDependency(SUnit*, int, SUnit*, int, SDep& dependency,
                             const TargetSchedModel*) const override {
    dependency.setLatency(std::min(dependency.getLatency(), 1U));
  }

 private:
  InstrInfo instructions_;
  RegisterInfo registers_;
  IpuFrameLowering frames_;
  Lowering lowering_;
  SelectionDAGTargetInfo selection_;
};

// What the optimiser should know of the machine.
class CostModel : public BasicTTIImplBase<CostModel> {
  using TTI = TargetTransformInfo;

 public:
  CostModel(const TargetMachine& machine, const Subtarget& subtarget, const Function& function)
      : BasicTTIImplBase(&machine, function.getDataLayout()), subtarget_(&subtarget) {}

  const Subtarget* getST() const { return subtarget_; }
  const Lowering* getTLI() const { return subtarget_->getTargetLowering(); }

  // $m0 to $m10.
  unsigned getNumberOfRegisters(unsigned vector) const { return vector ? 0 : 11; }
  TTI::PopcntSupportKind getPopcntSupport(unsigned) const { return TTI::PSK_FastHardware; }
  TTI::AddressingModeKind getPreferredAddressingMode(const Loop*, ScalarEvolution*) const {
    return TTI::AMK_PostIndexed;
  }

  // A pin becomes no instruction, so it must not count against inlining or unrolling.
  bool isLoweredToCall(const Function* callee) const {
    return !is_pin(callee) && BasicTTIImplBase::isLoweredToCall(callee);
  }
  InstructionCost getInstructionCost(const User* user, ArrayRef<const Value*> operands,
                                     TTI::TargetCostKind kind) {
    return is_pin(user) ? TTI::TCC_Free : BasicTTIImplBase::getInstructionCost(user, operands, kind);
  }

  // Neighbouring accesses merge where they are known to be aligned. Only the auxiliary file has wide ones.
  unsigned getLoadStoreVecRegBitWidth(unsigned) const { return 64; }
  bool isLegalToVectorizeLoad(LoadInst* load) const { return is_auxiliary(load->getType()); }
  bool isLegalToVectorizeStore(StoreInst* store) const { return is_auxiliary(getLoadStoreType(store)); }

 private:
  bool is_auxiliary(Type* type) const {
    return type->isFPOrFPVectorTy() && getTLI()->isTypeLegal(EVT::getEVT(type));
  }

  const Subtarget* subtarget_;
};

class Passes : public TargetPassConfig {
 public:
  Passes(LLVMTargetMachine& machine, PassManagerBase& manager, std::uint32_t most_repeats)
      : TargetPassConfig(machine, manager), most_repeats_(most_repeats) {}

  void addIRPasses() override {
    addPass(createAtomicExpandLegacyPass());
    if (is_optimising()) {
      addPass(createLoadStoreVectorizerPass());
      addPass(make_counted_loops_pass(most_repeats_));
    }
    TargetPassConfig::addIRPasses();
    // Pins stay until here, since putting a loop into its simple form also lifts operations out of it.
    addPass(make_pin_removal_pass());
  }

  bool addInstSelector() override {
    addPass(make_instruction_selector(*TM));
    return false;
  }

  // The fast allocator runs out of registers on inline assembly that names most of a file.
  void addFastRegAlloc() override { addOptimizedRegAlloc(); }

  void addPreEmitPass2() override {
    if (is_optimising()) addPass(make_bundles_pass());
  }

 private:
  bool is_optimising() const { return getOptLevel() != CodeGenOptLevel::None; }

  std::uint32_t most_repeats_;
};

// The target is kept out of LLVM's registry, so that it stays apart from the assembler's.
const Target& ipu_target() {
  static const Target target = [] {
    Target described{};
    register_printer(described);
    // The pass of counted loops needs these before any pass of LLVM's own has asked for them.
    initializeLoopSimplifyPass(*PassRegistry::getPassRegistry());
    initializeScalarEvolutionWrapperPassPass(*PassRegistry::getPassRegistry());
    return described;
  }();
  return target;
}

class Machine : public LLVMTargetMachine {
 public:
  Machine(const TargetOptions& options, CodeGenOptLevel level, std::uint32_t most_repeats)
      : LLVMTargetMachine(ipu_target(), tilevm::codegen::ipu::data_layout,
                          Triple(tilevm::codegen::ipu::triple), "", "", options, Reloc::Static,
                          CodeModel::Small, level),
        most_repeats_(most_repeats) {
    Options.TrapUnreachable = true;
    initAsmInfo();
  }

  const Subtarget* getSubtargetImpl(const Function& function) const override {
    return on_supervisor(function) ? &supervisor_ : &worker_;
  }
  TargetLoweringObjectFile* getObjFileLowering() const override { return sections_.get(); }
  TargetPassConfig* createPassConfig(PassManagerBase& manager) override {
    return new Passes(*this, manager, most_repeats_);
  }

  TargetTransformInfo getTargetTransformInfo(const Function& function) const override {
    return TargetTransformInfo(CostModel(*this, *getSubtargetImpl(function), function));
  }

  MachineFunctionInfo* createMachineFunctionInfo(BumpPtrAllocator& allocator, const Function&,
                                                 const TargetSubtargetInfo*) const override {
    return new (allocator.Allocate<FunctionInfo>()) FunctionInfo;
  }

 private:
  std::uint32_t most_repeats_;
  Subtarget worker_{*this, true};
  Subtarget supervisor_{*this, false};
  std::unique_ptr<TargetLoweringObjectFile> sections_ = std::make_unique<TargetLoweringObjectFileELF>();
};

}  // namespace
}  // namespace llvm::Ipu

std::unique_ptr<llvm::TargetMachine> tilevm::codegen::ipu::make_machine(const llvm::TargetOptions& options,
                                                                        llvm::CodeGenOptLevel level,
                                                                        std::uint32_t most_repeats) {
  return std::make_unique<llvm::Ipu::Machine>(options, level, most_repeats);
}
