#include "tilevm/runtime/session/compile.hpp"

#include <algorithm>

#include "tilevm/isa/code_records.hpp"
#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/disassembler.hpp"
#include "tilevm/isa/elf.hpp"
#include "tilevm/isa/ipu/codelet_file.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

bool is_assembly(const std::string& path) { return has_ending(path, ".s") || has_ending(path, ".S"); }

// The chip that an object or a listing was made for.
const Chip* stated_chip(const std::string& path) {
  if (is_assembly(path)) {
    const std::string text = read_text(path);
    if (!text.starts_with(listing_heading)) return nullptr;
    const std::vector<std::string> words =
        split(text.substr(listing_heading.size(), text.find('\n') - listing_heading.size()), " ");
    std::vector<Setting> changes;
    for (const std::string& word : std::span(words).subspan(1))
      changes.push_back({split_definition(word).first, split_definition(word).second});
    return &changed_chip(chip_named(words.front()), changes);
  }
  const Bytes bytes = read_file(path);
  if (has_ending(path, ".gp")) return ipu::first_chip_for(ipu::read_codelet_file(bytes, path));
  if (!is_our_elf(bytes, ET_REL)) return nullptr;
  try {
    RecordReader in(read_elf(bytes).contents_of(records_section));
    return &read_preamble(in);
  } catch (const Error& error) {
    fail({path}, "cannot read this object: {}", error.reason());
  }
}

// How many lines of the text begin with one of the target's mnemonics, after any labels.
int instructions_in(std::string_view text, Target target) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n", at)) != std::string::npos;) {
    const std::size_t end = text.find_first_of(" \t\n:", at);
    if (!table_of(target).forms_named(text.substr(at, end - at)).empty()) ++count;
    const bool is_label = end < text.size() && text[end] == ':';
    at = is_label ? end + 1 : text.find('\n', at);
  }
  return count;
}

std::optional<Target> target_of_assembly(const std::string& text) {
  for (const Target target : all_targets)
    for (const std::string_view sign : traits_of(target).assembly_signs())
      if (text.find(sign) != std::string::npos) return target;
  // Targets share mnemonics. A tie goes to the target with the fewest telltale signs, since finding none says
  // least against it.
  const Target best = std::ranges::max(all_targets, {}, [&](Target target) {
    return std::pair(instructions_in(text, target), -std::ssize(traits_of(target).assembly_signs()));
  });
  return instructions_in(text, best) == 0 ? std::nullopt : std::optional(best);
}

std::optional<Target> infer_target(const std::vector<std::string>& sources) {
  std::string assembly;
  for (const std::string& path : sources) {
    for (const Target target : all_targets)
      if (const auto ending = traits_of(target).source_ending(); !ending.empty() && has_ending(path, ending))
        return target;
    if (is_assembly(path)) assembly += read_text(path) + '\n';
  }
  return target_of_assembly(assembly);
}

void check_target(const BuildRequest& request, const Chip& chip) {
  if (request.target && *request.target != chip.target)
    fail({}, "{} is a chip of the {} target, not of {}", chip.name, name_of(chip.target),
         name_of(*request.target));
}

// The chip's definitions and then the user's, as NAME=VALUE. Only the last of each name is kept.
std::vector<std::string> definitions_for(const BuildRequest& request, const Chip& chip) {
  TargetTraits::Definitions all = traits_of(chip).size_definitions(chip, request.cores, request.threads);
  all.insert(all.end(), request.definitions.begin(), request.definitions.end());
  std::vector<std::string> definitions;
  for (auto each = all.begin(); each != all.end(); ++each)
    if (std::none_of(each + 1, all.end(), [&](const auto& later) { return later.first == each->first; }))
      definitions.push_back(each->first + '=' + each->second);
  return definitions;
}

}  // namespace

const Chip& chip_for(const BuildRequest& request) {
  const Chip* chip = request.machine.named_chip() != nullptr ? request.machine.named_chip() : request.chip;
  for (const std::string& path : request.sources)
    if (chip == nullptr) chip = stated_chip(path);
  if (chip != nullptr) {
    check_target(request, *chip);
    return request.machine.applied_to(*chip);
  }
  const std::optional<Target> target = request.target ? request.target : infer_target(request.sources);
  if (!target)
    throw Error(Diagnostic::error({request.sources.at(0)}, "cannot tell which machine this is for")
                    .help("give --target {}. Sources end in .S, .s, .cpp, .c or .csl", target_names("or")));
  return request.machine.applied_to(*chips_of(*target).front());
}

Bytes build(const BuildRequest& request, BuildProduct product, std::string& messages) {
  const Chip& chip = chip_for(request);
  std::vector<std::string> command{installation_prefix() + "/bin/tilevm-asm", "-m", std::string(chip.name),
                                   "-e", request.entry};
  if (product != BuildProduct::image) command.emplace_back(product == BuildProduct::object ? "-c" : "-S");
  const auto add = [&](const char* option, const std::vector<std::string>& values) {
    for (const std::string& value : values) command.insert(command.end(), {option, value});
  };
  for (const Change& change : chip.changes) add("-M", {change.key + '=' + change.value});
  for (const CustomInstruction* instruction : chip.instructions) add("-x", {instruction->signature});
  add("-D", definitions_for(request, chip));
  add("-I", request.include_folders);
  add("-f", request.c_flags);
  add("-k", request.kept_symbols);
  if (!request.sdk.empty()) add("-s", {request.sdk});
  command.emplace_back("--");
  command.insert(command.end(), request.sources.begin(), request.sources.end());

  const ProcessResult result = run_process(command);
  if (result.status != 0) throw Error(result.err);
  messages += result.err;
  return {result.out.begin(), result.out.end()};
}

std::shared_ptr<const Image> load_or_build(const BuildRequest& request, std::string& messages) {
  for (const std::string& path : request.sources) {
    const Bytes bytes = read_file(path);
    if (!is_image(bytes)) {
      if (text_of(bytes).starts_with(ELFMAG) && !is_our_elf(bytes, ET_REL))
        fail({path}, "this ELF file is damaged, or comes from neither tilevm nor UPMEM's compiler");
      continue;
    }
    auto image = std::make_shared<Image>(read_image(bytes, path));
    if (request.sources.size() > 1)
      fail({path}, "an image is already linked, and cannot be combined with other files");
    check_target(request, *image->chip);
    if (request.chip != nullptr && request.chip->name != image->chip->name)
      fail({path}, "this image was built for {}, not for {}", image->chip->name, request.chip->name);
    return image;
  }
  return std::make_shared<Image>(
      read_image(build(request, BuildProduct::image, messages), request.sources.at(0)));
}

}  // namespace tilevm
