find_package(rapidcheck REQUIRED)

tilevm_add_tests(grid schedule_test.cpp structure_test.cpp)
target_link_libraries(test_grid PRIVATE tilevm_library rapidcheck)
add_dependencies(test_grid tilevm_commands)

tilevm_add_python_tests(grid_python ENVIRONMENT PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
