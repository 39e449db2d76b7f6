# A user's host cannot load a libdpu that was built with the sanitizers.
if(NOT sanitized)
  tilevm_add_python_tests(mpi ENVIRONMENT PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endif()
