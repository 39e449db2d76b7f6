#pragma once

#include <clang/Basic/Builtins.h>
#include <clang/Basic/MacroBuilder.h>
#include <clang/Basic/TargetInfo.h>
#include <fmt/format.h>

#include "tilevm/assembler/codegen/abi.hpp"
#include "tilevm/isa/dpu/chip.hpp"

namespace tilevm {

// The DPU as C sees it: its types, macros and registers.
class DpuTarget final : public clang::TargetInfo {
 public:
  explicit DpuTarget(const clang::TargetInfo& stand_in) : TargetInfo(stand_in) {
    resetDataLayout(codegen::dpu_data_layout);
    LongWidth = LongAlign = LongLongWidth = LongLongAlign = 64;
    DoubleWidth = DoubleAlign = LongDoubleWidth = LongDoubleAlign = 64;
    DoubleFormat = LongDoubleFormat = &llvm::APFloat::IEEEdouble();
    SuitableAlign = DefaultAlignForAttributeAligned = 64;
    SizeType = UnsignedInt;
    PtrDiffType = IntPtrType = SignedInt;
    IntMaxType = Int64Type = SignedLongLong;
    MaxAtomicPromoteWidth = MaxAtomicInlineWidth = 64;
    TLSSupported = false;
  }

  void getTargetDefines(const clang::LangOptions& language, clang::MacroBuilder& macros) const override {
    macros.defineMacro("__DPU");
    if (language.GNUMode) macros.defineMacro("DPU");
    // Clang compiles this text ahead of every file, so the builtins need no header.
    macros.append(
        fmt::format("unsigned {0}(void); void {1}(void*, const {3} void*, unsigned); void {2}(const void*, "
                    "{3} void*, unsigned);",
                    codegen::tasklet_builtin, codegen::dma_read_builtin, codegen::dma_write_builtin,
                    fmt::format("__attribute__((__address_space__({})))", codegen::mram_space)));
  }

  bool validateAsmConstraint(const char*&, ConstraintInfo&) const override { return false; }
  // Keeps inline assembly from coming between the halves of a 64-bit addition.
  std::string_view getClobbers() const override { return "~{carry}"; }
  llvm::ArrayRef<clang::Builtin::Info> getTargetBuiltins() const override { return {}; }
  BuiltinVaListKind getBuiltinVaListKind() const override { return VoidPtrBuiltinVaList; }
  bool isCLZForZeroUndef() const override { return false; }
  bool hasBitIntType() const override { return true; }
  // Lets a debugger tell a pointer to MRAM from one to WRAM.
  std::optional<unsigned> getDWARFAddressSpace(unsigned space) const override {
    return space == codegen::mram_space ? std::optional<unsigned>(dpu::mram_space) : std::nullopt;
  }

 private:
  llvm::ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }

  llvm::ArrayRef<const char*> getGCCRegNames() const override {
    static constexpr const char* names[] = {"r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",
                                            "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "r16", "r17",
                                            "r18", "r19", "r20", "r21", "r22", "r23", "d0",  "d2",  "d4",
                                            "d6",  "d8",  "d10", "d12", "d14", "d16", "d18", "d20", "d22"};
    return names;
  }
};

}  // namespace tilevm
