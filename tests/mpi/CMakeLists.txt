# A user's host cannot load a libdpu that was built with the sanitizers.
if(NOT sanitized)
  tilevm_add_python_tests(mpi ENVIRONMENT PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endif()

# The tests build this as a user would. The target only gives the linter its flags.
add_library(mpi_test_plugin OBJECT EXCLUDE_FROM_ALL programs/swept_plugin.cpp)
target_include_directories(mpi_test_plugin PRIVATE ${PROJECT_BINARY_DIR}/include)
