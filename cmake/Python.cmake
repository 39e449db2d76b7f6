# The interpreter for the build's scripts and the tests. Several may be on PATH, so the first that has the
# tests' packages is preferred. -DPython_EXECUTABLE names another.
function(tilevm_has_test_packages result python)
  execute_process(COMMAND ${python} -c "import importlib.util as u; exit(not all(map(u.find_spec, \
('numpy', 'pytest', 'wheel'))))" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(Python_EXECUTABLE python3 VALIDATOR tilevm_has_test_packages NO_CACHE)
find_program(Python_EXECUTABLE python3 NO_CACHE REQUIRED)
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter)
