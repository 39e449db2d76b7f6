#include "tilevm/runtime/inspect/debug/terminal/console.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "tilevm/support/files.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::debug {
namespace {

constexpr const char* prompt = "(tilevm) ";
constexpr int history_length = 1000;
constexpr std::size_t most_choices_listed = 100;

// Unbuffered, since what follows the debugger's commands may be a host program's input.
std::optional<std::string> read_piped() {
  std::string line;
  for (char next = 0; !line.ends_with('\n') && read(STDIN_FILENO, &next, 1) == 1;) line += next;
  return line.empty() ? std::nullopt : std::optional(line);
}

}  // namespace

class Console::LineEditor {
 public:
  LineEditor() {
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, history_length);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_PROMPT, +[](EditLine*) { return prompt; });
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(
        editor_.get(), EL_ADDFN, "complete", "Complete the word", +[](EditLine* editor, int) {
          LineEditor* self = nullptr;
          el_get(editor, EL_CLIENTDATA, &self);
          return self->complete_word();
        });
    el_set(editor_.get(), EL_BIND, "^I", "complete", nullptr);
  }

  std::optional<std::string> read_line(const Completer& complete) {
    complete_ = &complete;
    // Left to itself, libedit prompts first. The terminal would then echo, and Ctrl-C drop, the earliest
    // keys.
    el_set(editor_.get(), EL_PREP_TERM, 1);
    int length = 0;
    const char* line = el_gets(editor_.get(), &length);
    if (line == nullptr) {
      const bool is_interrupted = length < 0 && errno == EINTR;
      show("\n");
      return is_interrupted ? std::optional<std::string>("") : std::nullopt;
    }
    if (const std::string_view text = trimmed(line); !text.empty()) {
      HistEvent event;
      history(history_.get(), &event, H_ENTER, (last_ = text).c_str());
    }
    return last_;
  }

 private:
  // Inserts what all the choices share or, if that adds nothing, lists them.
  unsigned char complete_word() {
    const LineInfo& info = *el_line(editor_.get());
    const std::string line(info.buffer, info.cursor);
    auto [start, names] = (*complete_)(line);
    if (names.empty()) return CC_ERROR;
    const std::string shared(names.front().begin(), std::ranges::mismatch(names.front(), names.back()).in1);
    if (const std::size_t typed = line.size() - start; shared.size() > typed) {
      el_insertstr(editor_.get(), shared.c_str() + typed);
      return CC_REFRESH;
    }
    if (names.size() == 1) return CC_NORM;
    if (names.size() > most_choices_listed) {
      names[most_choices_listed] = fmt::format("... {} more", names.size() - most_choices_listed);
      names.resize(most_choices_listed + 1);
    }
    show(fmt::format("\n{}\n", fmt::join(names, "  ")));
    return CC_REDISPLAY;
  }

  std::unique_ptr<::History, void (*)(::History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{el_init("tilevm", stdin, stdout, stderr), el_end};
  const Completer* complete_ = nullptr;
  std::string last_;
};

Console::Console(std::string script) : script_(std::move(script)) {
  if (script_.empty()) return;
  script_lines_ = split(read_text(script_), "\n");
}

Console::~Console() = default;

std::optional<CommandLine> Console::read_command(const Completer& complete) {
  if (script_.empty() && isatty(STDIN_FILENO) != 0) {
    if (!editor_) editor_ = std::make_unique<LineEditor>();
    const std::optional<std::string> text = editor_->read_line(complete);
    return text ? std::optional(CommandLine{*text, {}, true}) : std::nullopt;
  }
  std::optional<std::string> text;
  if (script_.empty())
    text = read_piped();
  else if (lines_read_ < script_lines_.size())
    text = script_lines_[lines_read_];
  if (!text) return std::nullopt;
  CommandLine command{std::string(trimmed(text->substr(0, text->find('#')))), {script_, ++lines_read_}};
  if (!command.text.empty()) show(prompt + command.text + '\n');
  return command;
}

void show(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace tilevm::debug
