find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

# For code that includes LLVM's or clang's headers. Some of LLVM's virtual functions exist only without NDEBUG, and
# Debian's build has it, so it is defined in every kind of build.
add_library(tilevm_llvm INTERFACE)
target_include_directories(tilevm_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(tilevm_llvm INTERFACE NDEBUG)
if(TILEVM_SELF_CONTAINED)
  # Clang's own CMake package would bring in the shared LLVM. lld takes only what is used, in any order.
  file(GLOB clang_libraries ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a)
  llvm_map_components_to_libnames(llvm_libraries asmparser asmprinter coverage frontenddriver frontendhlsl
    frontendopenmp lto option passes selectiondag windowsdriver)
  target_link_libraries(tilevm_llvm INTERFACE ${clang_libraries} ${llvm_libraries})
else()
  find_library(TILEVM_CLANG_LIBRARY clang-cpp REQUIRED HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
  target_link_libraries(tilevm_llvm INTERFACE ${TILEVM_CLANG_LIBRARY} LLVM)
endif()

add_library(tilevm_assembler STATIC
  expression.cpp
  object_records.cpp
  driver/build.cpp
  driver/toolchains.cpp
  link/linker.cpp
  link/objects.cpp
  link/placement.cpp
  mc/checked_division.cpp
  mc/expression_limits.cpp
  mc/expression_parser.cpp
  mc/match.cpp
  mc/operand_reader.cpp
  mc/parser.cpp
  mc/preprocessor.cpp
  mc/preprocessor_limits.cpp
  mc/source_text.cpp
  mc/streamer.cpp)
tilevm_publish_headers(tilevm_assembler assembler)
target_link_libraries(tilevm_assembler PUBLIC tilevm_isa PRIVATE tilevm_llvm)
# The time of a build goes to LLVM's own code, so optimising ours further would only slow the build of tilevm.
target_compile_options(tilevm_assembler PRIVATE $<$<CONFIG:Release>:-O1>)

add_subdirectory(codegen)
add_subdirectory(c)
add_subdirectory(csl)
add_subdirectory(ipu)
add_subdirectory(dpu)
add_subdirectory(wse)
