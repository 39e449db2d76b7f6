# A user's host cannot load a libdpu that was built with the sanitizers.
if(NOT sanitized)
  tilevm_add_python_tests(mpi ENVIRONMENT PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endif()

# The tests build these as a user would. The targets only give the linter their flags.
add_library(mpi_test_plugin OBJECT EXCLUDE_FROM_ALL programs/swept_plugin.cpp)
target_include_directories(mpi_test_plugin PRIVATE ${PROJECT_BINARY_DIR}/include)
add_library(mpi_test_graph OBJECT EXCLUDE_FROM_ALL programs/graph_host.cpp)
target_link_libraries(mpi_test_graph PRIVATE poplar)
