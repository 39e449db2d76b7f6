#include "tilevm/tools/environment.hpp"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <cstdlib>

#include "tilevm/runtime/machine/request.hpp"

namespace tilevm {
namespace {

std::vector<std::string> values_in_environment(const std::string& option) {
  const char* text = std::getenv("TILEVM_OPTIONS");
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text == nullptr ? "" : text, saver, words);
  std::vector<std::string> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    llvm::StringRef word = words[i];
    if (word.consume_front(option + '='))
      values.emplace_back(word);
    else if (word == option && i + 1 < words.size())
      values.emplace_back(words[++i]);
  }
  return values;
}

}  // namespace

std::string sdk_in_environment() {
  const std::vector<std::string> values = values_in_environment("--sdk");
  return values.empty() ? "" : values.back();
}

const Chip& chip_for_sdk_compiler(std::string_view name, bool is_chosen) {
  MachineRequest request;
  for (const std::string& argument : values_in_environment("--machine")) request.add(argument);
  const Chip* chip = &chip_named(name);
  if (const Chip* named = request.named_chip();
      !is_chosen && named != nullptr && named->target == chip->target)
    chip = named;
  return request.for_compilers().applied_to(*chip);
}

}  // namespace tilevm
