#pragma once

// Errors and warnings: where they arose, how they are shown, and the exception that carries them.

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tilevm {

// Lines and columns count from 1; 0 means unknown. `length` is how many bytes to underline.
struct SourceLocation {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t length = 0;
};

enum class Severity : std::uint8_t { error, warning, note };

// Says where, which rule was broken, and what to do. Build errors and guest faults are both diagnostics.
struct Diagnostic {
  Severity severity = Severity::error;
  SourceLocation where;
  std::string message;
  std::vector<Diagnostic> notes;
  std::string advice;

  template <class... Args>
  static Diagnostic error(SourceLocation where, fmt::format_string<Args...> text, Args&&... args) {
    return make(Severity::error, std::move(where), text, fmt::make_format_args(args...));
  }

  template <class... Args>
  static Diagnostic warning(SourceLocation where, fmt::format_string<Args...> text, Args&&... args) {
    return make(Severity::warning, std::move(where), text, fmt::make_format_args(args...));
  }

  template <class... Args>
  Diagnostic& note(SourceLocation place, fmt::format_string<Args...> text, Args&&... args) {
    notes.push_back(make(Severity::note, std::move(place), text, fmt::make_format_args(args...)));
    return *this;
  }

  template <class... Args>
  Diagnostic& help(fmt::format_string<Args...> text, Args&&... args) {
    advice = fmt::vformat(text, fmt::make_format_args(args...));
    return *this;
  }

  static Diagnostic make(Severity severity, SourceLocation where, fmt::string_view text,
                         fmt::format_args args);
};

using Diagnostics = std::vector<Diagnostic>;

// "file:line:col: error: message", the source line with a caret, then the notes and the help. Ends in a
// newline.
std::string render(const Diagnostic& diagnostic);
std::string render(const Diagnostics& diagnostics);

bool has_errors(const Diagnostics& diagnostics);

// Keeps a warning from being repeated for each core and each launch. Returns those of `found` that `given`
// lacks, and adds them to it. Two warnings are the same if their lines are, and their words apart from
// numbers.
Diagnostics add_new_warnings(Diagnostics& given, Diagnostics found);

// Bad input from the user: a source, an image or a request. what() is the rendered text. A guest's fault is
// never thrown, and nothing is thrown through LLVM's frames.
class Error : public std::runtime_error {
 public:
  explicit Error(const Diagnostic& diagnostic);
  explicit Error(Diagnostics diagnostics);
  // For diagnostics that another process has already rendered.
  explicit Error(const std::string& rendered) : std::runtime_error(rendered) {}

  const Diagnostics& diagnostics() const { return diagnostics_; }
  // The first message without its place, for quoting in another.
  std::string reason() const { return diagnostics_.empty() ? what() : diagnostics_.front().message; }

 private:
  Diagnostics diagnostics_;
};

template <class... Args>
[[noreturn]] void fail(const SourceLocation& where, fmt::format_string<Args...> text, Args&&... args) {
  throw Error(Diagnostic::make(Severity::error, where, text, fmt::make_format_args(args...)));
}

}  // namespace tilevm
