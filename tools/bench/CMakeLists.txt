add_executable(tilevm-bench building.cpp checking.cpp debugging.cpp dpu.cpp dpu_host.cpp ipu.cpp machines.cpp main.cpp
  measure.cpp poplar.cpp processes.cpp profiles.cpp workloads.cpp wse.cpp)
target_link_libraries(tilevm-bench PRIVATE dpu poplar tilevm_assembler tilevm_runtime)
add_dependencies(tilevm-bench tilevm_commands heat)
tilevm_link_source(share/tilevm/bench .)

add_executable(heat ${PROJECT_SOURCE_DIR}/kernels/ipu/heat/host.cpp)
set_target_properties(heat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(heat PRIVATE poplar)
