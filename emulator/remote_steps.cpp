#include "tilevm/emulator/remote_steps.hpp"

#include <algorithm>

#include "tilevm/isa/portable_instructions.hpp"

namespace tilevm {
namespace {

void visit_effect(auto& effect, const auto& visit) {
  auto& [kind, access, space, address, size, value, colour, sender, sent_at, name, cycles, begin, text] =
      effect;
  visit(kind, access, space, address, size, value, colour, sender, sent_at, name, cycles, begin, text);
}

}  // namespace

CycleSpan WantedSteps::next_wanted(std::uint32_t core, Cycle from) const {
  const auto span = std::ranges::upper_bound(spans, from, {}, &CycleSpan::end);
  if (span == spans.end() || !std::ranges::binary_search(cores, core)) return {never, never};
  return {std::max(span->first, from), span->end};
}

bool is_debugger(Observer* observer) {
  return observer != nullptr && (observer->debug_hooks() != nullptr || observer->interest.pauses);
}

WantedSteps steps_wanted_by(const Observer& observer, std::uint32_t cores) {
  WantedSteps wanted{observer.interest};
  for (std::uint32_t core = 0; core < cores; ++core)
    if (observer.next_wanted(core, 0).first != never) wanted.cores.push_back(core);
  for (Cycle from = 0; !wanted.cores.empty() && from != never;) {
    const CycleSpan span = observer.next_wanted(wanted.cores.front(), from);
    if (span.first == never) break;
    wanted.spans.push_back(span);
    from = span.end;
  }
  return wanted;
}

void put_step(Packer& out, const Step& step, const Chip& chip) {
  const auto& [cycle, core, thread, address, operation, effects, latency, work, awaits_result] = step;
  Operation portable = *operation;
  portable.form = portable_form(portable.form, chip);
  out.put(cycle, core, thread, address, portable, latency, work, awaits_result, effects.size());
  for (const Effect& effect : effects) visit_effect(effect, [&](const auto&... each) { out.put(each...); });
}

const Step& ReceivedStep::get(Unpacker& in, const Chip& chip) {
  in.get(step_.cycle, step_.core, step_.thread, step_.address, operation_, step_.latency, step_.work,
         step_.awaits_result);
  operation_.form = local_form(operation_.form, chip);
  effects_.resize(in.next<std::size_t>());
  for (Effect& effect : effects_) visit_effect(effect, [&](auto&... each) { in.get(each...); });
  step_.operation = &operation_;
  step_.effects = effects_;
  return step_;
}

}  // namespace tilevm
