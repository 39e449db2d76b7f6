#include "tilevm/isa/ipu/stacks.hpp"

#include "tilevm/support/diagnostic.hpp"

namespace tilevm::ipu {
namespace {

constexpr const char* worker_stack_symbol = "__worker_stack_bytes";
constexpr const char* supervisor_stack_symbol = "__supervisor_stack_bytes";

}  // namespace

bool Stacks::fit(const Chip& chip) const {
  return (worker_bytes | supervisor_bytes) % 8 == 0 &&
         std::uint64_t{most_workers} * worker_bytes + supervisor_bytes <= chip.memory_end - chip.region1;
}

std::vector<Symbol> Stacks::symbols() const {
  return {{.name = worker_stack_symbol, .address = worker_bytes, .global = true},
          {.name = supervisor_stack_symbol, .address = supervisor_bytes, .global = true}};
}

Stacks stacks_of(const Program& program) {
  const Chip& chip = as_ipu(*program.chip);
  Stacks stacks{chip.memory_end};
  if (const Symbol* size = program.find_symbol(worker_stack_symbol)) stacks.worker_bytes = size->address;
  if (const Symbol* size = program.find_symbol(supervisor_stack_symbol))
    stacks.supervisor_bytes = size->address;
  if (!stacks.fit(chip)) fail({}, "the program's stacks are misaligned, or do not fit in {}", chip.name);
  return stacks;
}

}  // namespace tilevm::ipu
