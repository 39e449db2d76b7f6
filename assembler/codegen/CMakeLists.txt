set(descriptions tile.td registers.td common.td dpu.td wse.td)
foreach(table register-info instr-info asm-writer dag-isel)
  add_custom_command(OUTPUT ${table}.inc
    COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${LLVM_TOOLS_BINARY_DIR}/llvm-tblgen -gen-${table}
            -I ${LLVM_INCLUDE_DIRS} -I . tile.td -o ${CMAKE_CURRENT_BINARY_DIR}/${table}.inc
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${descriptions})
  list(APPEND tables ${table}.inc)
endforeach()
add_custom_target(tilevm_codegen_tables DEPENDS ${tables})
add_dependencies(tilevm_generated_headers tilevm_codegen_tables)

add_library(tilevm_codegen OBJECT
  access_notes.cpp block_calls.cpp block_moves.cpp calls.cpp codegen.cpp debug_values.cpp deferred_stores.cpp
  division.cpp frame.cpp fusion.cpp instructions.cpp lowering.cpp machine.cpp mram.cpp prepare.cpp printer.cpp
  provenance.cpp select.cpp vendor_loops.cpp)
add_dependencies(tilevm_codegen tilevm_codegen_tables)
target_include_directories(tilevm_codegen PRIVATE ${PROJECT_BINARY_DIR}/layers/assembler)
target_include_directories(tilevm_codegen SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tilevm_codegen PRIVATE tilevm_isa tilevm_llvm)
# The time of a build goes to LLVM's own code, so optimising these would only slow the build of tilevm.
target_compile_options(tilevm_codegen PRIVATE -O0)
target_sources(tilevm_assembler PRIVATE $<TARGET_OBJECTS:tilevm_codegen>)
# Two parts of TableGen's output define the same table, and cannot share a translation unit.
set_source_files_properties(instructions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
