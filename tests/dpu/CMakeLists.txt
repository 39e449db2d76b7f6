tilevm_add_tests(dpu REFERENCE
  assembler_test.cpp checker_test.cpp conformance_test.cpp encoding_test.cpp engine_comparison.cpp fault_test.cpp
  harness.cpp inspection_test.cpp model.cpp random_checks_test.cpp random_source.cpp random_test.cpp sharing_test.cpp
  timing_test.cpp vendor_binary_test.cpp)
add_dependencies(test_dpu tilevm_commands)

# Unlike the tests this is optimised, since a long campaign generates a million programs.
add_library(dpu_random_program STATIC random_program.cpp)
target_link_libraries(dpu_random_program PRIVATE tilevm_isa)
target_link_libraries(test_dpu PRIVATE dpu_random_program)
