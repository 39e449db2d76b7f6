add_executable(tilevm-bench building.cpp checking.cpp debugging.cpp dpu.cpp dpu_host.cpp ipu.cpp machines.cpp main.cpp
  measure.cpp profiles.cpp workloads.cpp wse.cpp)
target_link_libraries(tilevm-bench PRIVATE dpu tilevm_assembler tilevm_runtime)
add_dependencies(tilevm-bench tilevm_commands)
tilevm_link_source(share/tilevm/bench .)
