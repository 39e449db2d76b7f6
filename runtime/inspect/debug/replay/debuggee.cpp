#include "tilevm/runtime/inspect/debug/replay/debuggee.hpp"

namespace tilevm::debug {

void Debuggee::attach(Machine& machine) {
  machine_ = &machine;
  programs_.attach(machine);
}

const values::Variables& Debuggee::variables_on(std::uint32_t core) {
  return variables_.try_emplace(&code_on(core), machine_->program(core)).first->second;
}

std::vector<StackFrame> Debuggee::stack(std::uint32_t core, std::uint32_t thread, std::size_t most_calls) {
  std::vector<StackFrame> frames;
  for (const CallFrame& call : machine_->call_frames(core, thread, most_calls)) {
    const Site& site = code_on(core).site_at(call.pc);
    for (std::size_t inlined = site.inlined.size() + 1; inlined-- != 0;)
      frames.push_back({call, &site, inlined});
  }
  return frames;
}

std::unique_ptr<FrameView> Debuggee::view(std::uint32_t core, std::uint32_t thread, std::size_t frame) {
  auto view = std::make_unique<FrameView>(*machine_, core, thread, variables_on(core));
  if (const std::vector<StackFrame> frames = stack(core, thread, frame + 1); frame < frames.size()) {
    view->frame.call = frames[frame].call;
    view->frame.inlined_calls = frames[frame].inlined_calls;
  }
  return view;
}

}  // namespace tilevm::debug
