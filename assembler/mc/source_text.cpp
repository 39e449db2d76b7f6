#include "tilevm/assembler/mc/source_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include "tilevm/support/text.hpp"

namespace tilevm::mc {
namespace {

constexpr std::string_view line_marker = " //@";

}  // namespace

SourceText::SourceText(const AssemblyText& source)
    : name_(source.name), text_(source.text), first_line_(source.first_line), lines_(1) {
  for (std::size_t at = 0; (at = text_.find('\n', at)) != std::string::npos;) lines_.push_back({++at});
}

void SourceText::start_line() {
  if (!lines_.empty()) text_ += '\n';
  lines_.push_back({text_.size()});
}

void SourceText::append(std::string_view token, bool space_before, const SourceLocation& origin) {
  if (lines_.empty()) start_line();
  if (space_before) text_ += ' ';
  if (files_.empty() || files_.back() != origin.file) files_.push_back(origin.file);
  lines_.back().tokens.push_back({static_cast<std::uint32_t>(text_.size() - lines_.back().start),
                                  static_cast<std::uint32_t>(files_.size() - 1), origin.line, origin.column,
                                  origin.length});
  text_ += token;
}

void SourceText::put_linked_sections_before_groups() {
  constexpr std::string_view comdat = "comdat";
  for (std::size_t at = 0; (at = text_.find(comdat, at)) != std::string::npos; at += comdat.size()) {
    const std::size_t line = text_.rfind('\n', at) + 1;
    const std::size_t type = std::string_view(text_).substr(line, at - line).rfind("@progbits");
    if (type == std::string_view::npos) continue;
    const std::size_t begin = line + type;
    std::string_view rest = std::string_view(text_).substr(begin);
    rest = rest.substr(0, rest.find_first_of("\r\n;#"));
    rest = rest.substr(0, std::min(rest.find("//"), rest.find("/*")));
    // The type, the group, "comdat", and what may be the linked section.
    std::vector<std::string> fields = split(rest, ",");
    if (fields.size() < 4 || trimmed(fields[2]) != comdat || trimmed(fields[3]) == "unique") continue;
    std::rotate(&fields[1], &fields[3], &fields[3] + 1);
    text_.replace(begin, rest.size(), fmt::format("{}", fmt::join(fields, ",")));
    at = std::max(at, begin + rest.size() - comdat.size());
  }
}

void SourceText::mark_lines() {
  const bool expands = std::ranges::any_of(std::array{".macro", ".rep", ".irp"}, [&](const char* directive) {
    return strcasestr(text_.c_str(), directive) != nullptr;
  });
  if (!expands) {
    text_ += '\n';
    return;
  }
  std::string marked;
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    const std::size_t start = std::exchange(lines_[index].start, marked.size());
    marked.append(text_, start, text_.find('\n', start) - start).append(line_marker);
    marked.append(std::to_string(index)).push_back('\n');
  }
  text_ = std::move(marked);
}

std::optional<SourceLocation> SourceText::locate(const char* line_start, const char* begin,
                                                 const char* end) const {
  const auto offset = static_cast<std::uint32_t>(begin - line_start);
  const auto length = static_cast<std::uint32_t>(end - begin);
  if (!std::less()(begin, text_.data()) && !std::less()(text_.data() + text_.size(), begin)) {
    const auto after = std::ranges::upper_bound(lines_, std::size_t(begin - text_.data()), {}, &Line::start);
    return locate_in(std::max<std::size_t>(after - lines_.begin(), 1) - 1, offset, length);
  }

  // The position is in a macro's expansion, so its line is found from the comment that `mark_lines` added.
  const std::string_view expanded(line_start, std::strcspn(line_start, "\n"));
  const std::size_t marker = expanded.rfind(line_marker);
  std::size_t line = lines_.size();
  if (marker != std::string_view::npos)
    std::from_chars(expanded.data() + marker + line_marker.size(), expanded.data() + expanded.size(), line);
  if (line >= lines_.size()) return std::nullopt;
  // An expanded line has the written one's columns only up to the first substituted argument, and the first
  // line of a body also loses its indent.
  const std::string_view written = std::string_view(text_).substr(lines_[line].start);
  const std::size_t indent = written.find_first_not_of(" \t");
  const std::size_t expanded_indent = std::min<std::size_t>(expanded.find_first_not_of(" \t"), offset);
  const std::string_view through_end = expanded.substr(expanded_indent, offset - expanded_indent + length);
  const std::size_t same =
      std::ranges::mismatch(through_end, written.substr(indent)).in1 - through_end.begin();
  if (same == through_end.size()) return locate_in(line, indent + offset - expanded_indent, length);
  return locate_in(line, indent + std::min(same, offset - expanded_indent), 1);
}

SourceLocation SourceText::locate_in(std::size_t line, std::uint32_t offset, std::uint32_t length) const {
  if (line >= lines_.size()) return {name_};
  const std::vector<Token>& tokens = lines_[line].tokens;
  if (tokens.empty()) return {name_, static_cast<std::uint32_t>(first_line_ + line), offset + 1, length};
  const auto token_at = [&](std::uint32_t position) -> const Token& {
    const auto after = std::ranges::upper_bound(tokens, position, {}, &Token::offset_in_line);
    return after == tokens.begin() ? *after : after[-1];
  };
  const Token& first = token_at(offset);
  const Token& last = token_at(offset + std::max(length, 1U) - 1);
  const bool spans = last.file == first.file && last.line == first.line && last.column >= first.column;
  return {files_[first.file], first.line, first.column,
          spans ? last.column + last.length - first.column : first.length};
}

}  // namespace tilevm::mc
