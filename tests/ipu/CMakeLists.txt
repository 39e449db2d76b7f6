find_package(PkgConfig REQUIRED)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)

tilevm_add_tests(ipu REFERENCE
  assembler_test.cpp
  check_test.cpp
  conformance_test.cpp
  exhaustive_test.cpp
  generated_cases.cpp
  inspection_test.cpp
  kernel_test.cpp
  machine_test.cpp
  matrix_test.cpp
  model.cpp
  ordering_test.cpp
  program_builder.cpp
  random_accesses.cpp
  random_checks_test.cpp
  random_instructions.cpp
  random_program.cpp
  random_protocols.cpp
  random_test.cpp
  random_values.cpp
  reference_test.cpp
  runtime_test.cpp
  state.cpp
  stochastic_test.cpp
  written_cases.cpp)
target_link_libraries(test_ipu PRIVATE PkgConfig::mpfr)
