#pragma once

// Starting other processes, and measuring and limiting this one.

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace tilevm {

// From what waitpid gives: the exit status, or 128 plus the signal that ended the process.
int exit_status_of(int wait_status);

struct ProcessResult {
  // As exit_status_of has it.
  int status = 0;
  std::string out;
  std::string err;
};

// This process's variables, each as NAME=VALUE.
std::vector<std::string> own_environment();

// Starts a program without a shell, searching PATH, with these descriptors as its standard streams. Throws
// Error if it cannot start.
pid_t start_process(const std::vector<std::string>& arguments, std::array<int, 3> streams,
                    const std::vector<std::string>& environment = own_environment());

// Runs a program in that way, and collects its output.
ProcessResult run_process(const std::vector<std::string>& arguments);

// The same in another working folder. A program that cannot start there gives a failing status.
ProcessResult run_process(std::vector<std::string> arguments, const std::string& working_folder);

// As fork, but the child is killed when the calling thread ends.
pid_t fork_dependent();

// From now on, a descendant whose parent ends becomes this process's child.
void adopt_orphans();

// For processes that have been forked from one another since this library was loaded: true in the first of
// them to ask, and false in all the others.
bool is_first_of_forks_to_ask();

// As pipe, but the programs that this process starts inherit neither end. Returns false with errno set.
bool open_private_pipe(int (&ends)[2]);

// How many processors this process may run on. A cluster's scheduler often allows only some of the machine's.
unsigned usable_processors();

// How much of the host's memory this process occupies.
std::uint64_t resident_bytes();

// From now on this process gets SIGXCPU after so much processor time, fails to allocate more than so much
// memory, and leaves no core file. Limits that are lower already stay.
void limit_this_process(std::uint64_t processor_seconds, std::uint64_t memory_bytes);

}  // namespace tilevm
