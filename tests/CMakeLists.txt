find_package(doctest REQUIRED)

add_library(tilevm_test_support STATIC support/checking.cpp support/inspection.cpp support/machines.cpp
  support/main.cpp support/support.cpp support/travel.cpp)
tilevm_publish_headers(tilevm_test_support tests)
target_link_libraries(tilevm_test_support PUBLIC tilevm_assembler tilevm_runtime doctest::doctest)
# Tests spend their time in the libraries, and compile several times faster unoptimised.
target_compile_options(tilevm_test_support PUBLIC -O0)
target_compile_definitions(tilevm_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# One doctest executable, build/tests/test_<area>. With REFERENCE it also has a TEST_SUITE("reference"), which reads
# the folder named by TILEVM_SHARED and is reported as skipped without it.
function(tilevm_add_tests area)
  cmake_parse_arguments(PARSE_ARGV 1 arg REFERENCE "" "")
  add_executable(test_${area} ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(test_${area} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(test_${area} PRIVATE tilevm_test_support)
  add_test(NAME ${area} COMMAND test_${area} --test-suite-exclude=reference)
  if(arg_REFERENCE)
    add_test(NAME ${area}_reference COMMAND test_${area} --test-suite=reference)
    set_tests_properties(${area}_reference PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

string(REGEX MATCH "-fsanitize" sanitized "${CMAKE_CXX_FLAGS_RELEASE}")
set(python ${Python_EXECUTABLE})
if(sanitized)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
  add_executable(sanitized_python support/python.cpp)
  target_link_libraries(sanitized_python PRIVATE Python::Python)
  set_target_properties(sanitized_python PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(python ${PROJECT_BINARY_DIR}/tests/sanitized_python)
else()
  # The target only gives the linter its flags.
  add_library(sanitized_python OBJECT EXCLUDE_FROM_ALL support/python.cpp)
endif()

# Runs pytest on the current folder, with the NAME=VALUE pairs of ENVIRONMENT, and through LAUNCHER if there is one.
function(tilevm_add_python_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LAUNCHER ENVIRONMENT)
  if(NOT arg_LAUNCHER)
    set(arg_LAUNCHER ${python})
  endif()
  add_test(NAME ${name}
    COMMAND ${arg_LAUNCHER} -m pytest -q -rfEs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    TILEVM_BUILD=${PROJECT_BINARY_DIR} TILEVM_PYTHON=${python} PYTHONDONTWRITEBYTECODE=1
    TILEVM_SANITIZED=${sanitized} ${arg_ENVIRONMENT})
  if(sanitized)
    set_property(TEST ${name} PROPERTY TIMEOUT 7200)
  endif()
endfunction()

foreach(area common jit ordering ipu dpu codegen dpu_sdk poplar csl wse wse_sdk grid python values dap
    machines mpi docs formats install fuzz)
  add_subdirectory(${area})
endforeach()
