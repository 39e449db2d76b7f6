#include "tilevm/emulator/wse/pe/pending_diagnostic.hpp"

namespace tilevm::wse {
namespace {

// The structured bindings in this file stop compiling when a field is added that the messages lack.

void put_finding(MessageWriter& message, const check::Finding& finding) {
  const auto& [kind, severity, core, place, text, notes] = finding;
  message.put(kind);
  message.put(severity);
  message.put(core);
  message.put(place);
  message.put_list(text);
  message.put(notes.size());
  for (const auto& [note_place, note_text] : notes) {
    message.put(note_place);
    message.put_list(note_text);
  }
}

check::Finding get_finding(MessageReader& message) {
  check::Finding finding{message.get<check::Kind>(), message.get<Severity>(), message.get<std::uint32_t>(),
                         message.get<check::Place>(), message.get_list<std::string>()};
  for (auto left = message.get<std::size_t>(); left != 0; --left)
    finding.notes.push_back({message.get<check::Place>(), message.get_list<std::string>()});
  return finding;
}

}  // namespace

void put_diagnostic(MessageWriter& message, const PendingDiagnostic& diagnostic) {
  const auto& [cycle, core, thread, address, text, advice, related, callers, finding] = diagnostic;
  message.put(cycle);
  message.put(core);
  message.put(thread);
  message.put(address);
  message.put_list(text);
  message.put_list(advice);
  message.put(related.has_value());
  if (related) {
    message.put(related->first);
    message.put_list(related->second);
  }
  message.put_list(callers);
  message.put(finding.has_value());
  if (finding) put_finding(message, *finding);
}

PendingDiagnostic get_diagnostic(MessageReader& message) {
  PendingDiagnostic diagnostic{message.get<Cycle>(),
                               message.get<std::uint32_t>(),
                               message.get<std::uint8_t>(),
                               message.get<std::optional<std::uint16_t>>(),
                               message.get_list<std::string>(),
                               message.get_list<std::string>()};
  if (message.get<bool>()) {
    const auto address = message.get<std::uint16_t>();
    diagnostic.related = {address, message.get_list<std::string>()};
  }
  diagnostic.callers = message.get_list<std::vector<std::uint32_t>>();
  if (message.get<bool>()) diagnostic.finding = get_finding(message);
  return diagnostic;
}

}  // namespace tilevm::wse
