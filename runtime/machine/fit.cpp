#include "tilevm/runtime/machine/fit.hpp"

#include <algorithm>
#include <cstdio>

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm {
namespace {

std::shared_ptr<Image> moved_to(const Chip& chip, const Image& image) {
  check_same_sizes(*image.chip, chip);
  auto moved = std::make_shared<Image>(image);
  moved->chip = &chip;
  for (Program& program : moved->programs) program.chip = &chip;
  return moved;
}

// The chip's instruction that an operation of a stored program stands for.
std::uint16_t defined_form(const Operation& op, const Chip& chip) {
  const Form& declared = custom_instruction(op.form).form;
  for (const CustomInstruction* defined : chip.instructions) {
    if (defined->form.mnemonic != declared.mnemonic) continue;
    if (defined->form.signature() != declared.signature())
      fail({defined->file}, "the program was built with '{}', and this plug-in has '{}'",
           declared.signature(), defined->form.signature());
    return defined->form.fixed.form;
  }
  throw Error(Diagnostic::error({}, "the program uses the custom instruction '{}'", declared.signature())
                  .help("name its plug-in with --machine"));
}

void replace_calls(Image& image, const CustomInstruction& by, Diagnostics& warnings) {
  bool has_replaced = false;
  for (Program& program : image.programs) {
    const Symbol* function = program.find_symbol(by.replaces);
    // The library's own names are always called by the convention, even where a linker has made them local.
    if (function != nullptr && !function->global && !by.replaces.starts_with("__"))
      throw Error(Diagnostic::error({by.file},
                                    "'{}' cannot replace {}, since the compiler may have changed the "
                                    "arguments of that local function",
                                    by.form.mnemonic, by.replaces)
                      .help("do not make it static, and build without -flto"));
    // The target is asked in any case, since it may refuse.
    const bool is_code = function != nullptr && program.lies_in(*function, image.chip->code_space);
    const auto uses = [&] { return std::ranges::count(program.code, by.form.fixed.form, &Operation::form); };
    const auto before = uses();
    traits_of(*image.chip).replace_calls(program, is_code ? function->address : UINT32_MAX, by);
    has_replaced = has_replaced || uses() != before;
  }
  if (!has_replaced)
    warnings.push_back(
        Diagnostic::warning({by.file}, "'{}' replaces nothing, since the program never calls {}",
                            by.form.mnemonic, by.replaces)
            .help("{}", image.programs.front().find_symbol(by.replaces) != nullptr
                            ? "the function may have been inlined"
                            : suggest_spelling(by.replaces, image.programs.front().symbol_names())));
}

}  // namespace

std::shared_ptr<const Image> with_keys_of(const MachineRequest& request, std::shared_ptr<const Image> image) {
  const Chip& chip = request.applied_to(*image->chip);
  return &chip == image->chip ? image : moved_to(chip, *image);
}

std::shared_ptr<const Image> fit_to_machine(std::shared_ptr<const Image> image, const MachineRequest& request,
                                            Diagnostics& warnings) {
  const Chip& chip = request.applied_to(*image->chip);
  const auto has_custom_code = [](const Program& program) {
    return std::ranges::any_of(program.code, is_custom);
  };
  if (&chip == image->chip && std::ranges::none_of(image->programs, has_custom_code)) return image;

  const std::shared_ptr<Image> fitted = moved_to(chip, *image);
  for (Program& program : fitted->programs)
    for (Operation& op : program.code)
      if (is_custom(op)) op.form = defined_form(op, chip);
  for (const CustomInstruction* instruction : chip.instructions)
    if (!instruction->replaces.empty()) replace_calls(*fitted, *instruction, warnings);
  return fitted;
}

std::shared_ptr<const Image> fit_to_machine(std::shared_ptr<const Image> image,
                                            const MachineRequest& request) {
  Diagnostics warnings;
  image = fit_to_machine(std::move(image), request, warnings);
  std::fputs(render(warnings).c_str(), stderr);
  return image;
}

}  // namespace tilevm
