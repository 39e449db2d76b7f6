#pragma once

// The user's MPI, reached through shim/shim.c. The shim is compiled on first use, and kept in the user's
// cache.

namespace tilevm::mpi {

// The functions of shim.c.
struct Library {
  int (*start)(int* number, int* count);
  void (*abort)(int status);
  void (*end)();
  void* (*begin_send)(int to, const void* bytes, int size);
  void* (*begin_receive)(int from, void* bytes, int size);
  void* (*begin_barrier)();
  int (*is_done)(void* request);
  int (*probe)(int* from, int* size);
};

// Throws Error.
Library load_library();

// Throws Error if the launcher has started several processes and yet MPI counts one, which happens when the
// two come from different MPIs. Each process would then run the whole command by itself.
void check_launcher_agrees(int count);

}  // namespace tilevm::mpi
