#include "tilevm/runtime/mpi/mpi_library.hpp"

#include <dlfcn.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <filesystem>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/cache_folder.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::mpi {
namespace {

constexpr const char* compiler_advice =
    "put the mpicc of the same MPI as the launcher on PATH, or name it in TILEVM_MPICC";

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

ProcessResult run_compiler(std::vector<std::string> arguments) try {
  const std::string named = variable("TILEVM_MPICC");
  arguments.insert(arguments.begin(), named.empty() ? "mpicc" : named);
  return run_process(arguments);
} catch (const Error& error) {
  throw Error(Diagnostic::error({}, "{}", error.reason())
                  .note({}, "`tilevm mpi` compiles its link to MPI with that program")
                  .help("{}", compiler_advice));
}

// Empty if the user has no cache. `mpicc -show` names the MPI's folders and libraries, so each MPI gets a
// file of its own.
std::filesystem::path cached_shim(const std::string& source) {
  utsname computer{};
  uname(&computer);
  const std::size_t identity = std::hash<std::string>()(read_text(source) + run_compiler({"-show"}).out +
                                                        variable("TILEVM_MPICC") + computer.machine);
  const std::optional<std::filesystem::path> folder = cache_folder();
  return folder ? *folder / fmt::format("mpi-{:016x}.so", identity) : "";
}

// Open MPI's own plug-ins need its symbols to be global.
void* open_shim(const std::string& path) {
  void* const shim = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (shim == nullptr) fail({}, "cannot load the link to MPI: {}", dlerror());
  return shim;
}

// Other processes are compiling the same file, and may have loaded it already.
bool keep_in_cache(const std::string& built, const std::filesystem::path& cached) try {
  if (cached.empty()) return false;
  if (!std::filesystem::exists(cached)) write_file(cached, read_file(built));
  return true;
} catch (const std::runtime_error&) {
  // A cluster's nodes may see the home folder as read-only.
  return false;
}

void* find_or_build_shim() {
  if (const std::string given = variable("TILEVM_MPI_LIBRARY"); !given.empty())
    return open_shim(std::filesystem::absolute(given));
  const std::string source = shared_path("mpi/shim.c");
  const std::filesystem::path cached = cached_shim(source);
  if (std::error_code unreadable; std::filesystem::exists(cached, unreadable)) return open_shim(cached);

  const TemporaryFolder folder;
  const std::string built = folder / "mpi.so";
  const ProcessResult result = run_compiler({"-O1", "-shared", "-fPIC", source, "-o", built});
  if (result.status != 0)
    throw Error(result.err + render(Diagnostic::error({source}, "mpicc could not compile the link to MPI")
                                        .help("{}", compiler_advice)));
  return open_shim(keep_in_cache(built, cached) ? cached.string() : built);
}

}  // namespace

Library load_library() {
  void* const shim = find_or_build_shim();
  const auto find = [shim]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(shim, name));
    if (function == nullptr) fail({}, "the link to MPI lacks {}: build it from this tilevm's shim.c", name);
  };
  Library library{};
  find(library.start, "tilevm_mpi_start");
  find(library.abort, "tilevm_mpi_abort");
  find(library.end, "tilevm_mpi_end");
  find(library.begin_send, "tilevm_mpi_begin_send");
  find(library.begin_receive, "tilevm_mpi_begin_receive");
  find(library.begin_barrier, "tilevm_mpi_begin_barrier");
  find(library.is_done, "tilevm_mpi_is_done");
  find(library.probe, "tilevm_mpi_probe");
  return library;
}

void check_launcher_agrees(int count) {
  // Those of Open MPI, MPICH and srun. The first two may themselves use srun, so its variable comes last.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::optional<int> started = parse_number<int>(variable(name));
    if (!started) continue;
    if (count == 1 && *started > 1)
      throw Error(Diagnostic::error({}, "{} processes were started, and MPI knows of only one", *started)
                      .help("{}. srun may also need --mpi=pmix or --mpi=pmi2", compiler_advice));
    return;
  }
}

}  // namespace tilevm::mpi
