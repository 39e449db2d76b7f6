#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tilevm {

// A program that answers lines of text. Its standard input is a socket, which it also writes to, and its
// standard output goes to standard error. It must fork at once and let its first process end, so that it is
// no child that a host could wait for, and must end when the socket closes.
class Coprocess {
 public:
  // Searches PATH. Throws Error if the program cannot start.
  Coprocess(const std::vector<std::string>& arguments, const std::vector<std::string>& environment);
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;
  ~Coprocess();

  void write_line(std::string line) const;
  // Nothing once the program has ended.
  std::optional<std::string> read_line();

 private:
  int socket_ = -1;
  std::string unread_;
};

}  // namespace tilevm
