#include "tilevm/runtime/sdk/poplar/graph/codelet_cache.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/cache_folder.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/process.hpp"

namespace tilevm::ipu::sdk {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_cache_bytes = 256 << 20;
constexpr std::string_view entry_ending = ".codelets";

std::string compiler_path() { return installation_prefix() + "/bin/tilevm-asm"; }

ProcessResult run_popc(const CompileRequest& request, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {compiler_path(), "--as", "popc"});
  arguments.insert(arguments.end(), request.flags.begin(), request.flags.end());
  // A name that begins with '-' would be taken for a flag.
  arguments.push_back(request.source.starts_with('-') ? "./" + request.source : request.source);
  return run_process(arguments);
}

// There is none for a source that cannot be preprocessed, or whose assembly reads further files.
std::optional<std::string> key_of(const CompileRequest& request) {
  auto [status, text, messages] = run_popc(request, {"-E"});
  if (status != 0 || text.find(".incbin") != std::string::npos || text.find(".include") != std::string::npos)
    return std::nullopt;
  for (std::size_t at = 0; request.is_temporary && (at = text.find(request.source, at)) != std::string::npos;)
    text.erase(at, request.source.size());
  std::error_code ignored;
  // The source itself is there too, since preprocessing loses the columns that debug information gives.
  return fmt::format("{} {} {:?} {} {}\n{:?}\n{}",
                     fs::last_write_time(compiler_path(), ignored).time_since_epoch().count(),
                     fs::file_size(compiler_path(), ignored), fs::current_path(ignored).string(),
                     request.flags, request.changes, read_text(request.source), text);
}

std::optional<ProcessResult> read_entry(const fs::path& path, const std::string& key) {
  try {
    const Bytes entry = read_file(path);
    RecordReader in(entry);
    if (in.text() != key) return std::nullopt;
    ProcessResult result{0, in.text(), in.text()};
    if (in.number(UINT64_MAX) != std::hash<std::string>()(result.out)) return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return result;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void remove_oldest_entries(const fs::path& folder) {
  std::error_code ignored;
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  for (fs::directory_iterator file(folder, ignored); file != fs::directory_iterator();
       file.increment(ignored)) {
    std::error_code is_gone;
    const std::uintmax_t size = file->file_size(is_gone);
    if (!is_gone && file->path().extension() == entry_ending)
      entries.emplace_back(file->last_write_time(ignored), size, file->path());
  }
  std::ranges::sort(entries, std::greater());
  for (std::uintmax_t total = 0; const auto& [time, size, path] : entries)
    if ((total += size) > most_cache_bytes) fs::remove(path, ignored);
}

void write_entry(const fs::path& path, const std::string& key, const ProcessResult& result) {
  RecordWriter out;
  for (const std::string* text : {&key, &result.out, &result.err}) out.text(*text);
  out.number(std::hash<std::string>()(result.out));
  try {
    write_file(path, out.take());
  } catch (const Error&) {
    return;
  }
  remove_oldest_entries(path.parent_path());
}

ProcessResult compile_through_cache(const CompileRequest& request) {
  const auto compile = [&] { return run_popc(request, {"-o", "-"}); };
  // Assembling takes no longer than preprocessing.
  const bool is_assembly = has_ending(request.source, ".S") || has_ending(request.source, ".s");
  const std::optional<fs::path> folder = is_assembly ? std::nullopt : cache_folder();
  const std::optional<std::string> key = folder ? key_of(request) : std::nullopt;
  if (!key) return compile();
  const fs::path path = *folder / fmt::format("{:016x}{}", std::hash<std::string>()(*key), entry_ending);
  if (std::optional<ProcessResult> found = read_entry(path, *key)) return *found;
  ProcessResult result = compile();
  // Somebody may have edited a file meanwhile.
  if (result.status == 0 && key_of(request) == key) write_entry(path, *key, result);
  return result;
}

}  // namespace

Bytes compile_codelets(const CompileRequest& request) {
  const ProcessResult result = compile_through_cache(request);
  if (result.status != 0) throw Error(result.err);
  std::fputs(result.err.c_str(), stderr);
  return {result.out.begin(), result.out.end()};
}

}  // namespace tilevm::ipu::sdk
