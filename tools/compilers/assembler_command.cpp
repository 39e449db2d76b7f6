// tilevm-asm, the half of `tilevm` that links LLVM. runtime/session/compile.cpp writes its command line,
// and reads the product from its standard output.

#include "tilevm/tools/compilers/assembler_command.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "tilevm/assembler/driver/build.hpp"
#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/text.hpp"
#include "tilevm/tools/environment.hpp"
#include "tilevm/tools/limits.hpp"

namespace tilevm {

int assembler_main(int argc, char** argv) {
  BuildOptions options{.sdk = sdk_in_environment()};
  std::string chip;
  // How the chip is changed, and the signatures of its custom instructions.
  std::vector<Setting> changes;
  std::vector<std::string> signatures;
  // 'c' or 'S' to stop early, 0 to link an image, or getopt's '?' for an unknown option.
  int stage = 0;
  for (int option = 0; (option = getopt(argc, argv, "m:M:x:e:D:I:f:k:s:cS")) != -1;) {
    const std::string value = optarg == nullptr ? "" : optarg;
    switch (option) {
      case 'm': chip = value; break;
      case 'M': changes.push_back({split_definition(value).first, split_definition(value).second}); break;
      case 'x': signatures.push_back(value); break;
      case 'e': options.entry = value; break;
      case 'D': options.definitions.push_back(definition_of(value)); break;
      case 'I': options.include_folders.push_back(value); break;
      case 'f': options.c_flags.push_back(value); break;
      case 'k': options.kept_symbols.push_back(value); break;
      case 's': options.sdk = value; break;
      default: stage = option;
    }
  }
  const std::vector<std::string> inputs(argv + optind, argv + argc);
  if (stage == '?' || chip.empty() || inputs.empty()) {
    std::fputs("tilevm-asm is started by tilevm; use `tilevm asm`\n", stderr);
    return 2;
  }

  // Whatever a compiler prints is a message, and must not mix with the product.
  const int product_descriptor = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const auto deliver = [&](ByteView product) {
    std::FILE* stream = fdopen(product_descriptor, "w");
    std::fwrite(product.data(), 1, product.size(), stream);
    if (std::ferror(stream) != 0 || std::fclose(stream) != 0) fail_to("write", "the build's product");
  };

  // The limit on time is that of the slowest language.
  const auto slowest = std::ranges::find_if(
      inputs, [](const std::string& path) { return has_ending(path, ".c") || has_ending(path, ".cpp"); });
  return run_build_within_limits(slowest == inputs.end() ? inputs[0] : *slowest, [&](Diagnostics& warnings) {
    options.chip = &changed_chip(chip_named(chip), changes);
    for (const std::string& signature : signatures) define_custom(options.chip->target, {signature});
    if (stage == 'S')
      deliver(bytes_of(build_assembly(inputs[0], options, warnings)));
    else if (stage == 'c')
      deliver(build_object(inputs[0], options, warnings).contents);
    else
      deliver(write_image(build_image(inputs, options, warnings)));
  });
}

}  // namespace tilevm
