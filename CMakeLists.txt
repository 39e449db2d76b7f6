cmake_minimum_required(VERSION 3.25)
# conda-forge's headers of Boost come without a CMake package, so CMake's own module must find them.
set(CMAKE_POLICY_DEFAULT_CMP0167 OLD)
project(tilevm VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Emulator for the Graphcore IPU, the UPMEM DPU and the Cerebras wafer")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Guest arithmetic must round exactly where the machine does, so the host compiler may not fuse.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# A plain char is signed on x86-64. On AArch64 it would be unsigned, and bytes of text would compare differently.
add_compile_options($<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-fsigned-char>)
# A switch that leaves out a value, such as a new target, stops every build.
add_compile_options(-Werror=switch)
# Clang 19 warns inside Debian 12's std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)

include(CTest)
include(cmake/Layers.cmake)
include(cmake/SelfContained.cmake)
include(cmake/Home.cmake)
include(cmake/Python.cmake)

# Folders add to these: what clang-tidy needs before it can read the sources, and what `tilevm run` needs.
add_custom_target(tilevm_generated_headers)
add_custom_target(tilevm_commands)

add_subdirectory(support)
add_subdirectory(isa)
add_subdirectory(assembler)
add_subdirectory(emulator)
add_subdirectory(runtime)
add_subdirectory(tools)
add_subdirectory(editors)
tilevm_share(kernels kernels)
add_subdirectory(packaging)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()

option(TILEVM_JOIN_SOURCES "Compile each folder as one translation unit" ON)
if(TILEVM_JOIN_SOURCES)
  tilevm_join_sources(${PROJECT_SOURCE_DIR})
endif()
