#pragma once

// Where the debugger's commands come from: a script, a pipe, or a terminal with editing, history and
// completion.

#include <functional>
#include <memory>
#include <optional>

#include "tilevm/runtime/inspect/values/completion.hpp"

namespace tilevm::debug {

struct CommandLine {
  std::string text;
  // The command's line in the script, if it came from one.
  SourceLocation where;
  bool is_typed = false;
};

class Console {
 public:
  using Completer = std::function<values::Completions(std::string_view line)>;

  // Without a script, the commands come from standard input. Throws Error if the script cannot be read.
  explicit Console(std::string script);
  ~Console();

  void rewind_script() { lines_read_ = 0; }
  // Nothing at the end of the input. On a terminal, an empty line repeats the last command.
  std::optional<CommandLine> read_command(const Completer& complete);

 private:
  class LineEditor;

  std::string script_;
  std::vector<std::string> script_lines_;
  std::uint32_t lines_read_ = 0;
  // Made when it is first needed.
  std::unique_ptr<LineEditor> editor_;
};

void show(std::string_view text);

}  // namespace tilevm::debug
