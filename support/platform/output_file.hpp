#pragma once

// Writing a file so that it is either whole or as it was. Everything here throws Error, naming the file and
// the system's reason.

#include <sys/types.h>

#include <optional>
#include <string>

#include "tilevm/support/bytes.hpp"
#include "tilevm/support/platform/cleanup_on_signal.hpp"

namespace tilevm {

void write_file(const std::string& path, ByteView contents);

// A file that is written piece by piece to a draft, which takes the place of the previous file on `commit`.
// A device or a pipe is written directly.
//
// The draft has no name where the file system allows that, so it vanishes however the process ends. The file
// belongs to the process that opened it: a forked child can neither add to it nor remove it.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void commit();

 private:
  void open_draft();
  // `create` makes a file of the name that it is given, and returns false with errno set if it cannot.
  void name_draft(const std::function<bool(const char*)>& create);
  void flush();

  // As the user gave it.
  std::string path_;
  // The file to replace, with links followed. Empty for a device or a pipe.
  std::string destination_;
  std::optional<CleanupOnSignal> named_draft_;
  int descriptor_ = -1;
  pid_t owner_;
  // Not a FILE's buffer, which a forked child would write a second time when it exits.
  std::string buffer_;
  std::size_t buffer_limit_ = 1 << 16;
};

// Whether writing to `path` makes or replaces a regular file. Several writers can share a device or a pipe.
bool names_regular_file(const std::string& path);

// Whether writing `output` would replace `other`. Neither needs to exist.
bool would_replace(const std::string& output, const std::string& other);

}  // namespace tilevm
