#include "tilevm/assembler/csl/ir/debug_notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "tilevm/isa/debug_annotations.hpp"

namespace tilevm::csl {
namespace {

bool have_same_parts(const NotedVariable& one, const NotedVariable& other) {
  return one.is_address == other.is_address &&
         std::ranges::equal(one.parts, other.parts, [](const NotedPart& a, const NotedPart& b) {
           return a.offset == b.offset && a.size == b.size && a.symbol == b.symbol &&
                  a.number.has_value() == b.number.has_value();
         });
}

}  // namespace

std::string without_notes(std::string_view code) {
  std::string text;
  std::size_t position = 0;
  for (std::size_t mark = 0; (mark = code.find(note_mark, position)) != std::string_view::npos;) {
    text += code.substr(position, mark - position);
    position = code.find(note_mark, mark + 1) + 1;
  }
  return text.append(code.substr(position));
}

SharedNotes::SharedNotes(DebugNotes first) : notes_(std::move(first)), states_(notes_.numbers.size()) {}

std::vector<TracedNumber> SharedNotes::join(const DebugNotes& other) {
  std::unordered_map<std::string_view, const NotedVariable*> by_identity;
  // Variables that cannot be told apart, as in iterations of an inline loop that make no code, match nothing.
  for (const NotedVariable& variable : other.variables)
    if (!by_identity.emplace(variable.identity, &variable).second) by_identity[variable.identity] = nullptr;
  std::vector<TracedNumber> numbers(states_.size());
  for (NotedVariable& variable : notes_.variables) {
    const NotedVariable* match = by_identity[variable.identity];
    variable.is_everywhere &= match != nullptr && have_same_parts(variable, *match);
    for (std::size_t i = 0; variable.is_everywhere && i < variable.parts.size(); ++i) {
      const std::optional<std::uint32_t> mine = variable.parts[i].number;
      const std::optional<std::uint32_t> theirs = match->parts[i].number;
      if (!mine || !theirs) continue;
      numbers[*mine] = other.numbers[*theirs];
      observe(*mine, numbers[*mine].sample);
    }
  }
  return numbers;
}

void SharedNotes::observe(std::uint32_t number, const Integer& value) {
  NumberState& state = states_[number];
  state.differs |= value != notes_.numbers[number].sample;
  state.fits_word &= value.is_small() && value.low() == static_cast<std::int32_t>(value.low());
}

std::vector<std::uint32_t> SharedNotes::wanted_constants() const {
  std::vector<std::uint32_t> wanted;
  for (const NotedVariable& variable : notes_.variables)
    for (const NotedPart& part : variable.parts)
      if (variable.is_everywhere && part.number && states_[*part.number].differs &&
          (part.size <= 4 || states_[*part.number].fits_word))
        wanted.push_back(*part.number);
  return wanted;
}

std::string SharedNotes::text_of(const NotedPart& part) const {
  std::string number(annotation::not_recorded);
  if (part.number) {
    const NumberState& state = states_[*part.number];
    const Integer& value = notes_.numbers[*part.number].sample;
    if (state.constant)
      number = fmt::format("{}{}", annotation::pe_constant, *state.constant);
    else if (!state.differs && value.is_small())
      number = value.to_string();
  }
  return fmt::format("{},{},{}{}{}", part.offset, part.size, number, part.symbol.empty() ? "" : ",",
                     part.symbol);
}

std::string SharedNotes::code() const {
  std::string text = notes_.code;
  for (const NotedVariable& variable : notes_.variables) {
    std::vector<std::string> parts;
    if (variable.is_everywhere)
      for (const NotedPart& part : variable.parts) parts.push_back(text_of(part));
    else if (variable.size != 0)
      parts.push_back(text_of({0, variable.size}));
    text += variable.definition;
    if (!parts.empty())
      text +=
          fmt::format(R"(, annotations: !{{!{{!"{}", !"{}"}}}})",
                      variable.is_address ? annotation::address : annotation::value, fmt::join(parts, " "));
    text += ")\n";
  }
  return text;
}

}  // namespace tilevm::csl
