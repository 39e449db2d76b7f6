tilevm_add_tests(codegen dpu_code_test.cpp driver_test.cpp wse_code_test.cpp)
target_link_libraries(test_codegen PRIVATE tilevm_llvm)
add_dependencies(test_codegen tilevm_commands)

add_test(NAME csmith
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/csmith.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
          --count 8 --verify)
add_test(NAME csmith_ipu
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/csmith.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
          --target ipu --levels O0,O3 --count 8 --verify)
set_tests_properties(csmith csmith_ipu PROPERTIES SKIP_RETURN_CODE 77)

tilevm_add_python_tests(codelets ENVIRONMENT PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
