tilevm_add_tests(values expression_test.cpp harness.cpp random_program.cpp random_test.cpp variables_test.cpp)
add_dependencies(test_values tilevm_commands)
