#pragma once

// A failure in passing a message on leaves a host without its answer, or a message cut short. Only a lack of
// memory, threads or descriptors can cause one, and it ends the process and so the run.

#include <exception>

namespace tilevm::mpi {

[[noreturn]] void end_run_for(const std::exception& error);

}  // namespace tilevm::mpi
