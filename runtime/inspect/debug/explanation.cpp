#include "tilevm/runtime/inspect/debug/explanation.hpp"

#include "tilevm/runtime/inspect/values/format.hpp"

namespace tilevm::debug {
namespace {

std::string explain_hit(Controller& controller, const Hit& hit) {
  const Breakpoint& breakpoint = controller.breakpoints().at(hit.id);
  const auto by_whom = [&] {
    return fmt::format("by {} at {}", who_at(controller, hit.core, hit.thread, hit.cycle),
                       controller.debuggee().code_on(hit.core).site_at(hit.address).line());
  };
  const auto shown = [&](const Bytes& bytes) {
    return values::format_value(controller.debuggee().view(hit.core, hit.thread)->frame,
                                values::from_bytes(breakpoint.watched_type, bytes));
  };
  switch (breakpoint.kind) {
    case Breakpoint::Kind::watch:
      return fmt::format("Watchpoint {}: {}, written {}\nOld value = {}\nNew value = {}\n", hit.id,
                         breakpoint.name, by_whom(), shown(hit.old_bytes), shown(hit.new_bytes));
    case Breakpoint::Kind::wavelet:
      return fmt::format("Breakpoint {}: wavelet {:#010x} on colour {} {} {}\n", hit.id, hit.wavelet.payload,
                         hit.wavelet.colour, hit.wavelet.is_sent ? "sent" : "received", by_whom());
    case Breakpoint::Kind::launch:
      return fmt::format("Breakpoint {}: launch {}\n", hit.id, controller.launch());
    default: return fmt::format("Breakpoint {}\n", hit.id);
  }
}

std::string place_of(const Breakpoint& breakpoint) {
  switch (breakpoint.kind) {
    case Breakpoint::Kind::line: return fmt::format("{}:{}", breakpoint.name, breakpoint.number);
    case Breakpoint::Kind::address: return fmt::format("{:#x}", breakpoint.number);
    case Breakpoint::Kind::cycle: return fmt::format("cycle {}", breakpoint.number);
    case Breakpoint::Kind::launch: return "every launch";
    case Breakpoint::Kind::wavelet:
      return breakpoint.number == any ? "any wavelet"
                                      : fmt::format("a wavelet of colour {}", breakpoint.number);
    default: return breakpoint.name;
  }
}

}  // namespace

std::string who_at(const Controller& controller, std::uint32_t core, std::uint32_t thread, Cycle cycle) {
  const Machine& machine = controller.machine();
  return fmt::format("{}, {}, cycle {}", machine.core_name(core), machine.thread_name(thread), cycle);
}

std::string explain(Controller& controller, const std::vector<Hit>& hits) {
  std::string text;
  for (const Hit& hit : hits) {
    text += explain_hit(controller, hit);
    if (!hit.problem.empty()) text += fmt::format("Its condition cannot be evaluated: {}\n", hit.problem);
  }
  return text;
}

std::string describe(const Controller& controller, const Breakpoint& breakpoint) {
  std::string text =
      fmt::format("{} {} at {}", breakpoint.kind == Breakpoint::Kind::watch ? "Watchpoint" : "Breakpoint",
                  breakpoint.id, place_of(breakpoint));
  if (breakpoint.core != any) text += ", " + breakpoint.core_name;
  if (breakpoint.thread != any) text += ", " + controller.machine().thread_name(breakpoint.thread);
  if (!breakpoint.condition.empty()) text += ", if " + breakpoint.condition;
  return text;
}

}  // namespace tilevm::debug
