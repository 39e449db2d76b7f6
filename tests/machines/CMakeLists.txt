tilevm_add_python_tests(machines ENVIRONMENT PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_executable(poplar_copies programs/poplar_host.cpp)
set_target_properties(poplar_copies PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(poplar_copies PRIVATE poplar)
