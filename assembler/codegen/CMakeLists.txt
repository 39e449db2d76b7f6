# Adds an LLVM back end to the assembler. TableGen makes PREFIX<table>.inc from the first of the descriptions.
function(tilevm_add_back_end target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" PREFIX "DESCRIPTIONS;SOURCES")
  list(GET given_DESCRIPTIONS 0 root)
  foreach(table register-info instr-info asm-writer dag-isel)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${given_PREFIX}${table}.inc)
    add_custom_command(OUTPUT ${output}
      COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${LLVM_TOOLS_BINARY_DIR}/llvm-tblgen -gen-${table}
              -I ${LLVM_INCLUDE_DIRS} -I . ${root} -o ${output}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      DEPENDS ${given_DESCRIPTIONS})
    list(APPEND tables ${output})
  endforeach()
  add_custom_target(${target}_tables DEPENDS ${tables})
  add_dependencies(tilevm_generated_headers ${target}_tables)

  add_library(${target} OBJECT ${given_SOURCES})
  add_dependencies(${target} ${target}_tables)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/layers/assembler)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE tilevm_isa tilevm_llvm)
  # The time of a build goes to LLVM's own code, so optimising these would only slow the build of tilevm.
  target_compile_options(${target} PRIVATE -O0)
  target_sources(tilevm_assembler PRIVATE $<TARGET_OBJECTS:${target}>)
  # Two parts of TableGen's output define the same table, and cannot share a translation unit.
  set_source_files_properties(instructions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

tilevm_add_back_end(tilevm_codegen
  DESCRIPTIONS tile.td registers.td common.td dpu.td wse.td
  SOURCES
  access_notes.cpp block_calls.cpp block_moves.cpp calls.cpp codegen.cpp debug_locations.cpp debug_values.cpp
  deferred_stores.cpp division.cpp frame.cpp fusion.cpp instructions.cpp lowering.cpp machine.cpp
  mram.cpp prepare.cpp printer.cpp provenance.cpp select.cpp vendor_loops.cpp)

add_subdirectory(ipu)
