#include "tilevm/support/platform/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

namespace fs = std::filesystem;

constexpr mode_t new_file_mode = 0666;
constexpr const char* descriptor_folder = "/proc/self/fd";

// The regular file that writing to `path` replaces or creates. Empty for anything else.
std::string destination_of(const std::string& path) {
  // These links stand for an open stream, which renaming would cut off.
  for (const char* stream : {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"})
    if (path.starts_with(stream)) return {};
  if (path.empty()) return {};
  std::error_code ignored;
  const fs::path file = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  const fs::file_status status = fs::symlink_status(file, ignored);
  return status.type() == fs::file_type::not_found || fs::is_regular_file(status) ? file : "";
}

// The descriptor that a name such as /dev/stdout stands for, if it does.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"})
    if (path.starts_with(folder)) return parse_number<int>(path.substr(folder.size()));
  return std::nullopt;
}

// Opens a device, a pipe or a stream, which gets no draft. A stream that goes to a regular file is
// duplicated: opening it again would give it a second offset, and the two writers would overwrite each other.
// So is a socket, which cannot be opened again at all.
int open_directly(const std::string& path) {
  const std::optional<int> stream = descriptor_named(path);
  struct stat status{};
  if (stream && fstat(*stream, &status) == 0 && (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode)))
    return fcntl(*stream, F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, new_file_mode);
}

}  // namespace

void write_file(const std::string& path, ByteView contents) {
  OutputFile file(path);
  file.write(text_of(contents));
  file.commit();
}

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), destination_(destination_of(path_)), owner_(getpid()) {
  if (!destination_.empty()) {
    open_draft();
    return;
  }
  descriptor_ = open_directly(path_);
  if (descriptor_ < 0) fail_to("write", path_);
  if (isatty(descriptor_) != 0) buffer_limit_ = 0;
}

void OutputFile::open_draft() {
  // An unnamed file gets its name through /proc. Network file systems have no such files.
  if (access(descriptor_folder, F_OK) == 0)
    descriptor_ =
        open(fs::path(destination_).parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, new_file_mode);
  if (descriptor_ < 0)
    name_draft([this](const char* name) {
      descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, new_file_mode);
      return descriptor_ >= 0;
    });
  if (struct stat previous{}; stat(destination_.c_str(), &previous) == 0)
    fchmod(descriptor_, previous.st_mode);
}

void OutputFile::name_draft(const std::function<bool(const char*)>& create) {
  named_draft_.emplace([&] {
    for (unsigned attempt = 0;; ++attempt) {
      std::string name =
          fs::path(destination_).replace_filename(fmt::format("tilevm-{}-{}.part", owner_, attempt));
      if (create(name.c_str())) return name;
      if (errno != EEXIST) fail_to("write", path_);
    }
  });
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (named_draft_ && owner_ == getpid()) std::remove(named_draft_->path().c_str());
}

void OutputFile::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() > buffer_limit_) flush();
}

void OutputFile::flush() {
  // What has been printed comes first, since stdio may have written only half of its last line.
  if (owner_ == getpid() && descriptor_named(path_) == STDOUT_FILENO) std::fflush(stdout);
  for (std::string_view rest = owner_ == getpid() ? std::string_view(buffer_) : ""; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) fail_to("write", path_);
    if (written > 0) rest.remove_prefix(written);
  }
  buffer_.clear();
}

void OutputFile::commit() {
  if (owner_ != getpid()) return;
  flush();
  if (!destination_.empty() && !named_draft_) {
    const std::string unnamed = fmt::format("{}/{}", descriptor_folder, descriptor_);
    name_draft([&](const char* name) {
      return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail_to("write", path_);
  if (named_draft_ && std::rename(named_draft_->path().c_str(), destination_.c_str()) != 0)
    fail_to("write", path_);
  named_draft_.reset();
}

bool names_regular_file(const std::string& path) { return !destination_of(path).empty(); }

bool would_replace(const std::string& output, const std::string& other) {
  const std::string destination = destination_of(output);
  std::error_code ignored;
  return !destination.empty() &&
         (destination == destination_of(other) || fs::equivalent(destination, other, ignored));
}

}  // namespace tilevm
