#include "tilevm/isa/targets.hpp"

#include <stdexcept>

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/image.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

static_assert(name_of(static_cast<Target>(std::size(all_targets))).empty(), "all_targets lacks a target");

const TargetTraits& traits_of(Target target) {
  switch (target) {
    case Target::ipu: return ipu::traits();
    case Target::dpu: return dpu::traits();
    case Target::wse: return wse::traits();
  }
  throw std::logic_error("no such target");
}

void TargetTraits::replace_calls(Program& /*program*/, std::uint32_t /*function*/,
                                 const CustomInstruction& by) const {
  fail({by.file}, "'{}' cannot replace calls of {}: only a DPU's calls can be replaced", by.form.mnemonic,
       by.replaces);
}

Program TargetTraits::read_vendor_binary(ByteView /*bytes*/) const {
  throw std::logic_error("this target reads no vendor's binaries");
}

}  // namespace tilevm
