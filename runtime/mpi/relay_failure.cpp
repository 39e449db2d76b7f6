#include "tilevm/runtime/mpi/relay_failure.hpp"

#include <cstdio>
#include <cstdlib>

#include "tilevm/runtime/session/exit_status.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::mpi {

void end_run_for(const std::exception& error) {
  const auto* known = dynamic_cast<const Error*>(&error);
  const Diagnostic failure = Diagnostic::error({}, "`tilevm mpi` cannot go on: {}",
                                               known != nullptr ? known->reason() : error.what())
                                 .help("check the limits on memory, threads and open files");
  std::fputs(render(failure).c_str(), stderr);
  std::_Exit(bad_input);
}

}  // namespace tilevm::mpi
