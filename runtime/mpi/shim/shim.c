// All of tilevm's calls of MPI. The MPI libraries have different binary interfaces, so `tilevm mpi` compiles
// this file with the user's own mpicc, and loads the result. MPI's errors end the process, as by default.

#include <mpi.h>
#include <stdlib.h>

// Returns whether several threads may take turns at calling MPI.
int tilevm_mpi_start(int* number, int* count) {
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, number);
  MPI_Comm_size(MPI_COMM_WORLD, count);
  return level >= MPI_THREAD_SERIALIZED;
}

void tilevm_mpi_abort(int status) { MPI_Abort(MPI_COMM_WORLD, status); }

void tilevm_mpi_end(void) { MPI_Finalize(); }

static MPI_Request* new_request(void) {
  MPI_Request* request = malloc(sizeof *request);
  if (request == NULL) abort();
  return request;
}

void* tilevm_mpi_begin_send(int to, const void* bytes, int size) {
  MPI_Request* request = new_request();
  MPI_Isend(bytes, size, MPI_BYTE, to, 0, MPI_COMM_WORLD, request);
  return request;
}

void* tilevm_mpi_begin_barrier(void) {
  MPI_Request* request = new_request();
  MPI_Ibarrier(MPI_COMM_WORLD, request);
  return request;
}

// Frees a request that is done.
int tilevm_mpi_is_done(void* request) {
  int is_done = 0;
  MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
  if (is_done) free(request);
  return is_done;
}

// Returns whether a message has come.
int tilevm_mpi_probe(int* from, int* size) {
  int has_come = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
  if (!has_come) return 0;
  *from = status.MPI_SOURCE;
  MPI_Get_count(&status, MPI_BYTE, size);
  return 1;
}

void* tilevm_mpi_begin_receive(int from, void* bytes, int size) {
  MPI_Request* request = new_request();
  MPI_Irecv(bytes, size, MPI_BYTE, from, 0, MPI_COMM_WORLD, request);
  return request;
}
