// Puts the back end's parts together as a TargetMachine.

#include "tilevm/assembler/codegen/machine.hpp"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/CodeGen/BasicTTIImpl.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetLoweringObjectFileImpl.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/MC/TargetRegistry.h>

#include "tilevm/assembler/codegen/block_calls.hpp"
#include "tilevm/assembler/codegen/debug_values.hpp"
#include "tilevm/assembler/codegen/lowering.hpp"

namespace llvm {
namespace {

namespace abi = tilevm::codegen;

class Subtarget : public TargetSubtargetInfo {
 public:
  explicit Subtarget(const TargetMachine& machine)
      : TargetSubtargetInfo(machine.getTargetTriple(), "", "", "", {}, {}, nullptr, nullptr, nullptr, nullptr,
                            nullptr, nullptr),
        frames_(machine.createDataLayout().getStackAlignment()),
        lowering_(machine, registers_) {}

  const TileInstrInfo* getInstrInfo() const override { return &instructions_; }
  const TileRegisterInfo* getRegisterInfo() const override { return &registers_; }
  const TileFrameLowering* getFrameLowering() const override { return &frames_; }
  const TileLowering* getTargetLowering() const override { return &lowering_; }
  const SelectionDAGTargetInfo* getSelectionDAGInfo() const override { return &selection_; }
  bool enableSubRegLiveness() const override { return true; }
  // There is no latency to hide, but the scheduler also orders instructions so that copies vanish.
  bool enableMachineScheduler() const override { return true; }

 private:
  TileInstrInfo instructions_;
  TileRegisterInfo registers_;
  TileFrameLowering frames_;
  TileLowering lowering_;
  BlockCalls selection_;
};

// LLVM 19 turns the sum in `a[row + i]` into two address computations. Returns whether `user` is the second.
bool is_chained_index(const User& user) {
  const auto* step = dyn_cast<GetElementPtrInst>(&user);
  return step && isa<GetElementPtrInst>(step->getPointerOperand());
}

// r0 to r21.
constexpr unsigned allocatable_registers = 22;

// What the optimiser should know of the machine.
class CostModel : public BasicTTIImplBase<CostModel> {
  using TTI = TargetTransformInfo;

 public:
  CostModel(const TargetMachine& machine, const Subtarget& subtarget, const Function& function)
      : BasicTTIImplBase(&machine, function.getDataLayout()), subtarget_(&subtarget) {}

  const Subtarget* getST() const { return subtarget_; }
  const TileLowering* getTLI() const { return subtarget_->getTargetLowering(); }

  unsigned getNumberOfRegisters(unsigned vector) const { return vector ? 0 : allocatable_registers; }
  bool hasDivRemOp(Type* type, bool) const { return on_dpu() && type->getScalarSizeInBits() <= 32; }
  bool canMacroFuseCmp() const { return on_dpu(); }
  TTI::PopcntSupportKind getPopcntSupport(unsigned) const { return TTI::PSK_FastHardware; }
  bool isLoweredToCall(const Function* callee) const {
    return !callee->getName().starts_with("__builtin_dpu_") && BasicTTIImplBase::isLoweredToCall(callee);
  }

  // A loop's size decides whether it is unrolled before or after repeated loads are merged. Clang 12 counted
  // a minimum as two instructions, and the sum in an index as one.
  InstructionCost getInstructionCost(const User* user, ArrayRef<const Value*> operands,
                                     TTI::TargetCostKind kind) {
    if (on_dpu() && (kind == TTI::TCK_CodeSize || kind == TTI::TCK_SizeAndLatency)) {
      if (isa<MinMaxIntrinsic>(user)) return 2;
      if (is_chained_index(*user)) return 1;
    }
    return BasicTTIImplBase::getInstructionCost(user, operands, kind);
  }

  // To clang 12 a loop with a sum in an index is a little larger still, so its threshold is lowered by a
  // fifteenth. Clang 12 also does not see that unrolling makes the sum a constant.
  void getUnrollingPreferences(Loop* loop, ScalarEvolution& evolution, TTI::UnrollingPreferences& preferences,
                               OptimizationRemarkEmitter* remarks) {
    // Cerebras' compiler leaves the outer of two short loops rolled, however much would fold.
    if (!on_dpu()) preferences.MaxPercentThresholdBoost = 100;
    BasicTTIImplBase::getUnrollingPreferences(loop, evolution, preferences, remarks);
    const auto has_chained_index = [](const BasicBlock* block) { return any_of(*block, is_chained_index); };
    if (!on_dpu() || none_of(loop->blocks(), has_chained_index)) return;
    preferences.Threshold -= preferences.Threshold / 15;
    preferences.MaxIterationsCountToAnalyze = 0;
  }

  // On the WSE the number of instructions comes first. DPU loops are ranked as the vendor's are, by
  // registers.
  bool isLSRCostLess(const TTI::LSRCost& a, const TTI::LSRCost& b) const {
    const auto rank = [](const TTI::LSRCost& cost) {
      return std::tie(cost.Insns, cost.NumRegs, cost.AddRecCost, cost.NumIVMuls, cost.NumBaseAdds,
                      cost.ScaleCost, cost.ImmCost, cost.SetupCost);
    };
    return on_dpu() ? TargetTransformInfoImplBase::isLSRCostLess(a, b) : rank(a) < rank(b);
  }

  // The real PE computes an indexed address in instructions of its own. They count towards a loop's size, and
  // so decide which loops the vendor's compiler unrolls.
  InstructionCost getGEPCost(Type* element, const Value* base, ArrayRef<const Value*> indices, Type* accessed,
                             TTI::TargetCostKind kind) {
    const bool is_indexed = !all_of(indices, [](const Value* index) { return isa<Constant>(index); });
    if (!on_dpu() && is_indexed) return TTI::TCC_Basic;
    return BasicTTIImplBase::getGEPCost(element, base, indices, accessed, kind);
  }

  // Likewise, a 32-bit value takes a pair of the real PE's registers.
  InstructionCost getMemoryOpCost(unsigned opcode, Type* type, MaybeAlign alignment, unsigned space,
                                  TTI::TargetCostKind kind, TTI::OperandValueInfo operand = {},
                                  const Instruction* access = nullptr) {
    const int registers = !on_dpu() && type->getScalarSizeInBits() == 32 ? 2 : 1;
    return registers *
           BasicTTIImplBase::getMemoryOpCost(opcode, type, alignment, space, kind, operand, access);
  }

  // On the WSE, a copy or fill of more bytes than this becomes a loop.
  std::uint64_t getMaxMemIntrinsicInlineSizeThreshold() const { return 32; }
  Type* getMemcpyLoopLoweringType(LLVMContext& context, Value*, unsigned, unsigned, unsigned from_alignment,
                                  unsigned to_alignment, std::optional<std::uint32_t>) const {
    return Type::getIntNTy(context, std::min(from_alignment, to_alignment) >= 2 ? 32 : 8);
  }

 private:
  bool on_dpu() const { return is_dpu(subtarget_->getTargetTriple()); }

  const Subtarget* subtarget_;
};

// MRAM arrays run to tens of megabytes, so their zeros stay out of the file.
class Sections : public TargetLoweringObjectFileELF {
 public:
  MCSection* getExplicitSectionGlobal(const GlobalObject* global, SectionKind kind,
                                      const TargetMachine& machine) const override {
    const auto* variable = dyn_cast<GlobalVariable>(global);
    const StringRef name = global->getSection();
    const bool zeros = variable && variable->getInitializer()->isNullValue();
    if (zeros && name == ".mram") return zero_section(".mram.bss");
    if (zeros && name.starts_with(".mram.noinit")) return zero_section(name);
    return TargetLoweringObjectFileELF::getExplicitSectionGlobal(global, kind, machine);
  }

 private:
  MCSection* zero_section(StringRef name) const {
    return getContext().getELFSection(name, ELF::SHT_NOBITS, ELF::SHF_ALLOC | ELF::SHF_WRITE);
  }
};

class Passes : public TargetPassConfig {
 public:
  Passes(LLVMTargetMachine& machine, PassManagerBase& manager) : TargetPassConfig(machine, manager) {
    // This pass would remove constants that a register still holds, and is newer than the vendor's compiler.
    if (is_dpu(machine.getTargetTriple())) disablePass(&MachineLateInstrsCleanupID);
  }

  void addIRPasses() override {
    addPass(createAtomicExpandLegacyPass());
    TargetPassConfig::addIRPasses();
    if (is_dpu(TM->getTargetTriple()) && getOptLevel() != CodeGenOptLevel::None)
      addPass(make_vendor_loops_pass());
  }

  bool addPreISel() override {
    if (getOptLevel() != CodeGenOptLevel::None) addPass(make_debug_expressions_pass());
    return false;
  }

  bool addInstSelector() override {
    addPass(make_instruction_selector(*TM));
    return false;
  }

  // The fast allocator would copy each half of a 64-bit value in and out of its pair.
  void addFastRegAlloc() override { addOptimizedRegAlloc(); }

  void addPreEmitPass2() override {
    if (is_dpu(TM->getTargetTriple())) addPass(make_fusion_pass());
  }
};

// The target is kept out of LLVM's registry, so that it stays apart from the assembler's.
const Target& tile_target() {
  static const Target target = [] {
    Target described{};
    register_printer(described);
    return described;
  }();
  return target;
}

class Machine : public LLVMTargetMachine {
 public:
  Machine(std::string_view triple, std::string_view data_layout, CodeGenOptLevel level)
      : LLVMTargetMachine(tile_target(), data_layout, Triple(triple), "", "", target_options(), Reloc::Static,
                          CodeModel::Small, level),
        subtarget_(*this) {
    Options.TrapUnreachable = Options.NoTrapAfterNoreturn = triple == abi::wse_triple;
    initAsmInfo();
  }

  const Subtarget* getSubtargetImpl(const Function&) const override { return &subtarget_; }
  TargetLoweringObjectFile* getObjFileLowering() const override { return sections_.get(); }
  TargetPassConfig* createPassConfig(PassManagerBase& manager) override { return new Passes(*this, manager); }
  // Only a pointer's type says which memory it leads to.
  bool isNoopAddrSpaceCast(unsigned, unsigned) const override { return true; }

  TargetTransformInfo getTargetTransformInfo(const Function& function) const override {
    return TargetTransformInfo(CostModel(*this, subtarget_, function));
  }

  MachineFunctionInfo* createMachineFunctionInfo(BumpPtrAllocator& allocator, const Function&,
                                                 const TargetSubtargetInfo*) const override {
    return new (allocator.Allocate<TileFunctionInfo>()) TileFunctionInfo;
  }

 private:
  Subtarget subtarget_;
  std::unique_ptr<Sections> sections_ = std::make_unique<Sections>();
};

}  // namespace

TargetOptions target_options() {
  TargetOptions options;
  options.FunctionSections = options.DataSections = true;
  options.DisableIntegratedAS = true;
  // Our assembler is LLVM's, so it knows every directive that some version of binutils does.
  options.BinutilsVersion = {INT_MAX, INT_MAX};
  options.MCOptions.DwarfVersion = 4;
  options.MCOptions.MCUseDwarfDirectory = MCTargetOptions::EnableDwarfDirectory;
  return options;
}

std::unique_ptr<TargetMachine> make_tile_machine(std::string_view triple, std::string_view data_layout,
                                                 CodeGenOptLevel level) {
  return std::make_unique<Machine>(triple, data_layout, level);
}

}  // namespace llvm
