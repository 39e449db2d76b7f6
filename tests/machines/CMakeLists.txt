tilevm_add_python_tests(machines ENVIRONMENT PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_executable(poplar_copies programs/poplar_host.cpp)
set_target_properties(poplar_copies PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(poplar_copies PRIVATE poplar)

# The tests build this as a user would. The target only gives the linter its flags.
add_library(machines_test_plugin OBJECT EXCLUDE_FROM_ALL programs/plugin.cpp)
target_include_directories(machines_test_plugin PRIVATE ${PROJECT_BINARY_DIR}/include)
