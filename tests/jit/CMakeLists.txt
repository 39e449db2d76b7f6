tilevm_add_tests(jit lowering_test.cpp random_guest.cpp random_test.cpp)

# The AArch64 emitter is tested on other hosts too, in VIXL's simulator.
if(TARGET tilevm_arm64 AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  target_sources(test_jit PRIVATE simulated_arm64.cpp)
  target_link_libraries(test_jit PRIVATE tilevm_arm64)
  target_compile_definitions(test_jit PRIVATE TILEVM_SIMULATES_ARM64)
endif()
