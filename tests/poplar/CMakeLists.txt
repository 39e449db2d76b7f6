tilevm_add_tests(poplar REFERENCE
  engine_test.cpp exchange_test.cpp executable_test.cpp memory_test.cpp model.cpp quarter_test.cpp
  random_graph_test.cpp solver_test.cpp tensor_test.cpp transpose_test.cpp vertex_test.cpp)
find_package(Boost REQUIRED)
target_link_libraries(test_poplar PRIVATE poplar Boost::headers)
add_dependencies(test_poplar tilevm_commands)

# A user's host cannot load a libpoplar that was built with the sanitizers.
if(NOT sanitized)
  tilevm_add_python_tests(poplar_home)
endif()

# test_home.py builds this as a user would. The target only gives the linter its flags.
add_library(poplar_test_host OBJECT EXCLUDE_FROM_ALL programs/host.cpp)
target_link_libraries(poplar_test_host PRIVATE poplar)
