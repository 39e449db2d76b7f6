#include "tilevm/assembler/dpu/stack_check.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/isa/debug_info.hpp"
#include "tilevm/isa/dpu/call_graph.hpp"
#include "tilevm/isa/dpu/chip.hpp"
#include "tilevm/isa/dpu/symbols.hpp"

namespace tilevm::dpu {

// Which tasklet takes which path is not known here, so the largest stack counts.
void check_stacks(const Program& program, Diagnostics& warnings) {
  std::uint32_t room = 0;
  for (std::uint32_t tasklet = 0; tasklet < max_tasklets; ++tasklet)
    if (const Symbol* stack = program.find_symbol(stack_symbol(tasklet))) room = std::max(room, stack->size);
  const CallGraph graph(program);
  const CallChain chain = graph.deepest_chain();
  if (room == 0 || chain.bytes <= room) return;

  std::vector<std::string> steps;
  for (const FunctionFrame* frame : chain.frames)
    if (frame->bytes != 0) steps.push_back(fmt::format("{} ({} bytes)", frame->symbol->name, frame->bytes));
  const FunctionFrame* const largest = std::ranges::max(chain.frames, {}, &FunctionFrame::bytes);
  warnings.push_back(Diagnostic::warning(DebugInfo(program).source_of(largest->symbol->address),
                                         "a chain of calls needs {} bytes of stack, and a tasklet has {}",
                                         chain.bytes, room)
                         .note({}, "the frames are {}", fmt::join(steps, ", "))
                         .help("raise STACK_SIZE_DEFAULT, or move large variables to the heap"));
}

}  // namespace tilevm::dpu
