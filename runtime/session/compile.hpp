#pragma once

// Building from a program that does not link LLVM: the work goes to tilevm-asm, installed beside it.

#include <memory>
#include <string>
#include <vector>

#include "tilevm/isa/image.hpp"
#include "tilevm/runtime/machine/request.hpp"

namespace tilevm {

struct BuildRequest {
  // Sources and objects, or one image.
  std::vector<std::string> sources;
  // Null to infer it from the sources, within `target` if that is given.
  const Chip* chip = nullptr;
  std::optional<Target> target;
  // The changes to that chip, which an image keeps. A chip that this names wins over `chip`.
  MachineRequest machine;
  // NAME and VALUE. A later one replaces an earlier one.
  std::vector<std::pair<std::string, std::string>> definitions;
  std::vector<std::string> include_folders;
  std::vector<std::string> c_flags;
  std::vector<std::string> kept_symbols;
  std::string entry;
  // On a wafer, the layout's parameter `cores`.
  std::optional<std::uint32_t> cores;
  // On a DPU, NR_TASKLETS unless that is defined: this many, or all that the chip has.
  std::optional<std::uint64_t> threads;
  // The release of Cerebras' SDK. If this is empty, TILEVM_OPTIONS or the program decides.
  std::string sdk;
};

enum class BuildProduct : std::uint8_t { image, object, assembly };

// These throw Error. Warnings are appended to `messages` as text.
// The chip has the machine's changes.
const Chip& chip_for(const BuildRequest& request);
// Returns the contents of the product's file.
Bytes build(const BuildRequest& request, BuildProduct product, std::string& messages);
std::shared_ptr<const Image> load_or_build(const BuildRequest& request, std::string& messages);

}  // namespace tilevm
