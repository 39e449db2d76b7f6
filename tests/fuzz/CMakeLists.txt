add_library(tilevm_fuzz_targets STATIC engines.cpp files.cpp sources.cpp target.cpp text_mutator.cpp)
target_include_directories(tilevm_fuzz_targets PUBLIC ${PROJECT_BINARY_DIR}/layers/tests)
target_link_libraries(tilevm_fuzz_targets PUBLIC tilevm_assembler tilevm_runtime)
add_dependencies(tilevm_fuzz_targets tilevm_commands)

tilevm_add_tests(fuzz replay_test.cpp)
target_link_libraries(test_fuzz PRIVATE tilevm_fuzz_targets)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(tilevm-fuzz libfuzzer.cpp)
  set_target_properties(tilevm-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_options(tilevm-fuzz PRIVATE -fsanitize=fuzzer)
  # The harness is not under test, and its coverage would only distract the fuzzer.
  target_compile_options(tilevm_fuzz_targets PRIVATE -fno-sanitize=fuzzer-no-link,undefined)
else()
  add_library(tilevm-fuzz OBJECT libfuzzer.cpp)
  target_compile_options(tilevm_fuzz_targets PUBLIC -O0)
endif()
target_link_libraries(tilevm-fuzz PRIVATE tilevm_fuzz_targets)
