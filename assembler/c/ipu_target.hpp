#pragma once

#include <clang/Basic/Builtins.h>
#include <clang/Basic/MacroBuilder.h>
#include <clang/Basic/TargetInfo.h>

#include "tilevm/assembler/codegen/ipu/back_end.hpp"

namespace tilevm {

// A tile of the IPU as C++ sees it: its types, macros and registers.
class IpuTarget final : public clang::TargetInfo {
 public:
  explicit IpuTarget(const clang::TargetInfo& stand_in) : TargetInfo(stand_in) {
    resetDataLayout(codegen::ipu::data_layout);
    LongLongWidth = LongLongAlign = 64;
    DoubleWidth = DoubleAlign = LongDoubleWidth = LongDoubleAlign = 64;
    DoubleFormat = LongDoubleFormat = &llvm::APFloat::IEEEdouble();
    SuitableAlign = DefaultAlignForAttributeAligned = MaxVectorAlign = 64;
    // A narrow store rewrites its whole word, so two workers must not find their variables in one.
    MinGlobalAlign = 32;
    SizeType = WIntType = UnsignedInt;
    PtrDiffType = IntPtrType = SignedInt;
    IntMaxType = Int64Type = SignedLongLong;
    HasLegalHalfType = HalfArgsAndReturns = HasFloat16 = true;
    // Braces in inline assembly are bundles.
    NoAsmVariants = true;
    TLSSupported = false;
  }

  void getTargetDefines(const clang::LangOptions&, clang::MacroBuilder& macros) const override {
    macros.defineMacro("__POPC__");
    // Clang would ignore the vendor's attribute, and keeps an annotation.
    macros.defineMacro(worker_entry_annotation, llvm::Twine("annotate(\"") + worker_entry_annotation + "\")");
  }

  // For __attribute__((target("supervisor"))).
  bool isValidFeatureName(llvm::StringRef name) const override {
    return name == "worker" || name == "supervisor" || name == "both";
  }

  bool validateAsmConstraint(const char*&, ConstraintInfo&) const override { return false; }
  std::string_view getClobbers() const override { return ""; }
  llvm::ArrayRef<clang::Builtin::Info> getTargetBuiltins() const override { return {}; }
  BuiltinVaListKind getBuiltinVaListKind() const override { return VoidPtrBuiltinVaList; }
  bool useFP16ConversionIntrinsics() const override { return false; }
  bool isCLZForZeroUndef() const override { return false; }
  bool hasBitIntType() const override { return true; }

  static constexpr const char* worker_entry_annotation = "colossus_vertex";

 private:
  llvm::ArrayRef<GCCRegAlias> getGCCRegAliases() const override {
    static constexpr GCCRegAlias aliases[] = {{{"$bp"}, "$m8"},
                                              {{"$fp"}, "$m9"},
                                              {{"$lr"}, "$m10"},
                                              {{"$sp"}, "$m11"},
                                              {{"$mworker_base"}, "$m12"},
                                              {{"$mvertex_base"}, "$m13"},
                                              {{"$mzero"}, "$m15"},
                                              {{"$azero"}, "$a15"}};
    return aliases;
  }

  llvm::ArrayRef<const char*> getGCCRegNames() const override {
    static constexpr const char* names[] = {
        "$m0",   "$m1",   "$m2",   "$m3",   "$m4",   "$m5",   "$m6",   "$m7",  "$m8",  "$m9",  "$m10",
        "$m11",  "$m12",  "$m13",  "$m14",  "$m15",  "$a0",   "$a1",   "$a2",  "$a3",  "$a4",  "$a5",
        "$a6",   "$a7",   "$a8",   "$a9",   "$a10",  "$a11",  "$a12",  "$a13", "$a14", "$a15", "$a0:1",
        "$a2:3", "$a4:5", "$a6:7", "$m0:1", "$m2:3", "$m4:5", "$m6:7", "$m8:9"};
    return names;
  }
};

}  // namespace tilevm
