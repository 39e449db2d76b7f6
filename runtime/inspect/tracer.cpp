#include "tilevm/runtime/inspect/tracer.hpp"

#include <fmt/ranges.h>

#include "tilevm/runtime/inspect/formatting.hpp"
#include "tilevm/runtime/inspect/ordered_file.hpp"
#include "tilevm/runtime/inspect/step_filter.hpp"
#include "tilevm/support/files.hpp"

namespace tilevm {
namespace {

// Empty for an effect that changes nothing a user can see.
std::string describe(const Effect& effect, const Chip& chip) {
  // The width covers "0x" and two digits for each byte.
  const std::string value = fmt::format("{:#0{}x}", effect.value, 2 + 2 * std::min(effect.size, 8U));
  if (effect.kind == Effect::Kind::other) return effect.text;
  if (effect.kind == Effect::Kind::register_write) return fmt::format("{}={}", effect.register_name(), value);
  if (effect.kind != Effect::Kind::memory_write) return {};
  const std::string_view space = effect.space == 0 ? "" : chip.spaces[effect.space].name;
  if (effect.size <= 8 && effect.access != Effect::Access::block)
    return fmt::format("{}[{:#x}]={}", space, effect.address, value);
  return fmt::format("{}[{:#x}..{:#x}]", space, effect.address, effect.address + effect.size - 1);
}

class Tracer final : public Watcher {
 public:
  Tracer(LaunchContext& context, const InspectOptions& options)
      : Watcher(context),
        filter_(options.filter),
        as_json_(options.trace_as_json || has_ending(options.trace_file, ".jsonl")),
        file_(options.trace_file, context) {}

  void step(const Step& step, const Site& site) override {
    if (!allows(filter_, context_, step, site)) return;
    std::vector<std::string> changes;
    for (const Effect& effect : step.effects)
      if (std::string text = describe(effect, *context_.chip); !text.empty())
        changes.push_back(as_json_ ? json_string(text) : std::move(text));
    const std::uint64_t cycle = context_.cycle_offset + step.cycle;
    if (as_json_)
      return file_.write(fmt::format(
          R"({{"cycle":{},"core":{},"thread":{},"address":{},"instruction":{},"changes":[{}],"function":{},"file":{},"line":{}}})"
          "\n",
          cycle, context_.number_of(step.core), step.thread, step.address, json_string(site.instruction),
          fmt::join(changes, ","), json_string(site.function), json_string(site.where.file),
          site.where.line));
    file_.write(fmt::format("{:>8}  {}  {:<10}  {:#07x}  {:<36}  {:<24}  {}\n", cycle,
                            context_.machine->core_name(step.core),
                            context_.machine->thread_name(step.thread), step.address, site.instruction,
                            changes.empty() ? "-" : fmt::to_string(fmt::join(changes, ", ")), site.line()));
  }

  PendingOutput end(const LaunchResult&) override { return file_.end_launch(); }
  void finish() override { file_.commit(); }

 private:
  StepFilter filter_;
  bool as_json_;
  OrderedFile file_;
};

}  // namespace

std::unique_ptr<Watcher> make_tracer(LaunchContext& context, const InspectOptions& options) {
  return std::make_unique<Tracer>(context, options);
}

}  // namespace tilevm
