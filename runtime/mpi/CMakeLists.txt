# The processes of `tilevm mpi`. Nothing here links MPI: shim.c is shipped as source, for the user's mpicc.
add_library(tilevm_mpi STATIC
  keeper.cpp mailbox.cpp mpi_library.cpp network.cpp node.cpp relay_failure.cpp served_channel.cpp)
target_link_libraries(tilevm_mpi PUBLIC tilevm_runtime PRIVATE ${CMAKE_DL_LIBS})
tilevm_share(mpi shim)
