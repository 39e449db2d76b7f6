tilevm_add_tests(common assembler_test.cpp backtrace_test.cpp platform_test.cpp text_test.cpp
  thread_pool_test.cpp)
add_dependencies(test_common tilevm_commands)

tilevm_add_python_tests(common_python)
