#include "tilevm/runtime/sdk/dpu/library/program.hpp"

#include <dpu.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <list>

#include "tilevm/isa/dpu/encoding.hpp"
#include "tilevm/isa/dpu/symbols.hpp"
#include "tilevm/runtime/sdk/dpu/library/machine.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm::dpu::sdk {
namespace {

constexpr std::size_t cached_programs = 32;

std::shared_ptr<HostProgram> parse(ByteView bytes, const std::string& file) {
  std::shared_ptr<const Image> image;
  try {
    image = std::make_shared<const Image>(read_image(bytes, file));
  } catch (const Error& error) {
    throw Failure{DPU_ERR_ELF_INVALID_FILE, error.what()};
  }
  if (image->chip->target != Target::dpu)
    refuse(DPU_ERR_ELF_INVALID_FILE,
           because("'{}' is a program for the {}, not for a DPU", file, image->chip->name));
  return std::make_shared<HostProgram>(image_to_run(image));
}

// Hosts load the same few programs over and over. The key is the contents, since a host may rebuild the file.
std::shared_ptr<HostProgram> cached(ByteView bytes, const std::string& file) {
  struct Cache {
    std::mutex mutex;
    // The most recently used first.
    std::list<std::pair<Bytes, std::shared_ptr<HostProgram>>> entries;
  };
  static Cache& cache = *new Cache;
  const std::lock_guard lock(cache.mutex);
  auto& entries = cache.entries;
  const auto found = std::ranges::find_if(
      entries, [&](const auto& entry) { return text_of(entry.first) == text_of(bytes); });
  if (found != entries.end())
    entries.splice(entries.begin(), entries, found);
  else
    entries.emplace_front(Bytes(bytes.begin(), bytes.end()), parse(bytes, file));
  if (entries.size() > cached_programs) entries.pop_back();
  return entries.front().second;
}

void load(const Selection& selection, ByteView bytes, const std::string& file, dpu_program_t** result) {
  const RankLock lock(selection);
  const std::shared_ptr<HostProgram> program = cached(bytes, file);
  const Chip& chip = as_dpu(*program->program().chip);
  if (const dpu_rank_t& rank = *selection.ranks()[0]; rank.has_fixed_chip && rank.chip->name != chip.name)
    refuse(DPU_ERR_INTERNAL, because("'{}' was built for a {}, and the profile's chipId asks for a {}", file,
                                     chip.name, rank.chip->name));
  static std::atomic<std::uint64_t> loads = 0;
  const std::uint64_t load_number = ++loads;
  selection.for_each([&](dpu_t& dpu) {
    // The emulated chip is whichever the program was built for.
    if (&chip != (dpu.program ? dpu.program->program().chip : dpu.rank->chip) || !dpu.core)
      make_core(dpu, chip);
    dpu.core->load(program->executable());
    dpu.program = program;
    dpu.load_number = load_number;
  });
  // A process that cannot hold its DPUs must fail this call, and not some later one.
  for (dpu_rank_t* rank : selection.ranks())
    if (rank->remote) rank->remote->flush();
  for (dpu_rank_t* rank : selection.ranks())
    if (rank->remote) rank->remote->settle();
  if (result != nullptr) *result = program.get();
}

}  // namespace

HostProgram::HostProgram(const std::shared_ptr<const Image>& image)
    : executable_(make_executable(image)), program_(program_of(*executable_)) {
  for (const Symbol& symbol : program_.symbols) {
    if (!symbol.section) continue;
    const Section& section = program_.sections[*symbol.section];
    // Of WRAM, the host sees only the __host variables.
    if (section.space == wram_space && section.name != host_section) continue;
    // Where a local symbol shares its name, only the one that a lookup finds counts.
    if (!symbol.global && &symbol != program_.find_symbol(symbol.name)) continue;
    const AddressSpace& space = program_.chip->spaces[section.space];
    const std::uint32_t unit = section.space == iram_space ? instruction_word_bytes : 1;
    const std::uint32_t size =
        symbol.name == DPU_MRAM_HEAP_POINTER_NAME ? space.size - symbol.address : program_.extent_of(symbol);
    const dpu_symbol_t& found = by_name_[symbol.name] = {space.elf_base + unit * symbol.address, unit * size};
    rows_.push_back({symbol.name.c_str(), found.size, found.address});
  }
  table_ = {static_cast<std::uint32_t>(rows_.size()), rows_.data()};
  symbols = &table_;
  const Symbol* const tasklets = program_.find_symbol("NR_TASKLETS");
  nr_threads_enabled = tasklets != nullptr ? tasklets->address : 1;
  const Symbol* const log = program_.find_symbol("__stdout_buffer");
  printf_buffer_address = log != nullptr ? static_cast<std::int32_t>(log->address) : -1;
  printf_buffer_size = log != nullptr ? static_cast<std::int32_t>(log->size) : -1;
}

std::optional<dpu_symbol_t> HostProgram::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? std::optional(found->second) : std::nullopt;
}

dpu_symbol_t HostProgram::get(std::string_view name) const {
  if (const std::optional<dpu_symbol_t> symbol = find(name)) return *symbol;
  if (program_.find_symbol(name) != nullptr)
    refuse(DPU_ERR_UNKNOWN_SYMBOL, because("the host cannot see the DPU program's '{}'", name)
                                       .help("declare it __host, or place it in MRAM"));
  std::vector<std::string> names;
  for (const dpu_elf_symbol_t& row : rows_) names.emplace_back(row.name);
  refuse(DPU_ERR_UNKNOWN_SYMBOL, because("the DPU program has no __host or MRAM variable called '{}'", name)
                                     .help("{}", suggest_spelling(name, names)));
}

const HostProgram& program_on(const dpu_t& dpu) {
  if (!dpu.program)
    refuse(DPU_ERR_NO_PROGRAM_LOADED,
           because("DPU {} has no program", dpu.rank->first_number + dpu.index).help("call dpu_load first"));
  return *dpu.program;
}

// The SDK overlooks DPUs without a program that come before the first with one.
dpu_symbol_t common_symbol(const Selection& selection, const char* name) {
  const dpu_t* first = nullptr;
  selection.for_each([&](const dpu_t& dpu) {
    if (first == nullptr || !first->program) first = &dpu;
    if (dpu.load_number == first->load_number) return;
    refuse(DPU_ERR_DIFFERENT_DPU_PROGRAMS,
           because("DPUs {} and {} were not loaded by the same call, so a name has no one address",
                   first->rank->first_number + first->index, dpu.rank->first_number + dpu.index)
               .help("load the whole set at once, or use dpu_get_symbol and the calls that end in _symbol"));
  });
  return program_on(*first).get(&required(name, "the symbol's name"));
}

}  // namespace tilevm::dpu::sdk

using namespace tilevm::dpu::sdk;

dpu_error_t dpu_load(dpu_set_t set, const char* path, dpu_program_t** program) {
  return guarded(__func__, [&] {
    const Selection selection(set);
    tilevm::Bytes bytes;
    try {
      bytes = tilevm::read_file(&required(path, "the path"));
    } catch (const tilevm::Error& error) {
      throw Failure{access(path, F_OK) != 0 ? DPU_ERR_SYSTEM : DPU_ERR_ELF_NO_SUCH_FILE, error.what()};
    }
    load(selection, bytes, path, program);
  });
}

dpu_error_t dpu_load_from_memory(dpu_set_t set, uint8_t* image, size_t size, dpu_program_t** program) {
  return guarded(__func__,
                 [&] { load(Selection(set), {&required(image, "the image"), size}, "<memory>", program); });
}

dpu_error_t dpu_load_from_incbin(dpu_set_t set, dpu_incbin_t* incbin, dpu_program_t** program) {
  return guarded(__func__, [&] {
    const auto [image, size, path] = required(incbin, "the program");
    load(Selection(set), {&required(image, "the image"), size}, path != nullptr ? path : "<memory>", program);
  });
}

dpu_error_t dpu_get_symbol(dpu_program_t* program, const char* name, dpu_symbol_t* symbol) {
  return guarded(__func__, [&] {
    const auto found =
        static_cast<HostProgram&>(required(program, "the program")).find(&required(name, "the name"));
    // Without a message: this is how a host asks whether a variable exists.
    if (!found) throw Failure{DPU_ERR_UNKNOWN_SYMBOL};
    required(symbol, "the symbol") = *found;
  });
}

dpu_program_t* dpu_get_program(dpu_t* dpu) { return dpu->program.get(); }
