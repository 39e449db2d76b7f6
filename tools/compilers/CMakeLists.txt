# The compilers are one program under several names, so that a package holds LLVM once.
add_executable(tilevm-asm assembler_command.cpp main.cpp)
target_link_libraries(tilevm-asm PRIVATE
  tilevm_cslc tilevm_dpu_clang tilevm_popc tilevm_assembler tilevm_environment tilevm_limits)
add_dependencies(tilevm_commands tilevm-asm)
tilevm_install_targets(tilevm-asm)

foreach(name cslc dpu-clang dpu-upmem-dpurte-clang popc)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK tilevm-asm ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
  tilevm_install_built(bin/${name})
endforeach()
