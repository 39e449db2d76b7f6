# A user's programs cannot load libraries that were built with the sanitizers.
if(NOT sanitized)
  tilevm_add_python_tests(install ENVIRONMENT
    PYTHONPATH=${PROJECT_SOURCE_DIR}/packaging CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
endif()
