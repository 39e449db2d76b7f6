#include "tilevm/runtime/inspect/values/completion.hpp"

#include <algorithm>

#include "tilevm/runtime/inspect/values/expression.hpp"
#include "tilevm/runtime/inspect/values/tokens.hpp"

namespace tilevm::values {
namespace {

// Where the chain of names, members and brackets that ends the text begins.
std::size_t start_of_operand(std::string_view text) {
  std::size_t start = text.size();
  for (int depth = 0; start > 0; --start) {
    const std::string_view before = text.substr(0, start);
    const char last = before.back();
    if (last == ']' || last == ')')
      ++depth;
    else if (depth > 0)
      depth -= last == '[' || last == '(' ? 1 : 0;
    else if (before.ends_with("->") || before.ends_with(".*"))
      --start;
    else if (!is_name_character(last) && last != '.')
      break;
  }
  return start;
}

void add_members(const Type& type, std::vector<std::string>& names, bool is_outermost = true) {
  for (const Member& member : type.members) {
    if (!member.name.empty())
      names.push_back(member.name);
    else if (is_outermost)
      add_members(*member.type, names, false);
  }
}

// What may follow an operand and a dot: its members, or the rest of the dotted names that it begins.
std::vector<std::string> members_after(const Frame& frame, std::string_view operand) {
  std::vector<std::string> names;
  const std::string prefix = std::string(operand) + '.';
  for (const std::string& name : frame.variables.names(frame))
    if (name.starts_with(prefix)) names.push_back(name.substr(prefix.size()));
  try {
    const Expression expression(operand, frame.variables);
    if (expression.assigns()) return names;
    const Type* type = expression.evaluate(frame).type;
    add_members(type->is(Type::Kind::pointer) ? *type->element : *type, names);
  } catch (const Error&) {
    // What is no value has no members.
  }
  return names;
}

}  // namespace

Completions complete(const Frame& frame, std::string_view text) {
  Completions found{text.size()};
  while (found.start > 0 && is_name_character(text[found.start - 1])) --found.start;
  const std::string_view word = text.substr(found.start);
  std::string_view before = text.substr(0, found.start);
  if (word.starts_with('$')) {
    for (const RegisterValue& each : frame.thread.registers())
      found.names.push_back(each.name.starts_with('$') ? each.name : '$' + each.name);
    found.names.emplace_back("$pc");
  } else if (before.ends_with('.') || before.ends_with("->")) {
    before.remove_suffix(before.ends_with('.') ? 1 : 2);
    found.names = members_after(frame, before.substr(start_of_operand(before)));
  } else {
    found.names = frame.variables.names(frame);
  }
  // The library's own names are offered only to someone who has begun to type one.
  std::erase_if(found.names, [&](const std::string& name) {
    return !name.starts_with(word) || (word.empty() && name.starts_with("__"));
  });
  std::ranges::sort(found.names);
  found.names.erase(std::unique(found.names.begin(), found.names.end()), found.names.end());
  return found;
}

}  // namespace tilevm::values
