add_test(NAME dap COMMAND ${PROJECT_SOURCE_DIR}/tools/node/with-packages.sh ${PROJECT_BINARY_DIR}
  node --test ${CMAKE_CURRENT_SOURCE_DIR}/adapter.test.js ${CMAKE_CURRENT_SOURCE_DIR}/extension.test.js)
set_tests_properties(dap PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "TILEVM_BUILD=${PROJECT_BINARY_DIR};TILEVM_SANITIZED=${sanitized}")
