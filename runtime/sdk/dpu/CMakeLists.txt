# The home is also UPMEM_HOME, laid out like the SDK of this version.
set(TILEVM_UPMEM_VERSION 2024.1.0)

add_library(dpu SHARED
  library/allocation.cpp
  library/callback.cpp
  library/checkpoint.cpp
  library/failure.cpp
  library/host_link.cpp
  library/job_queue.cpp
  library/launch.cpp
  library/launch_order.cpp
  library/log.cpp
  library/machine.cpp
  library/profile.cpp
  library/program.cpp
  library/rank.cpp
  library/recorder.cpp
  library/scatter_gather.cpp
  library/sets.cpp
  library/shutdown.cpp
  library/transfer.cpp)
target_include_directories(dpu PUBLIC include)
target_link_libraries(dpu PRIVATE tilevm_runtime tilevm_device_clock)
# nodelete: its threads and its exit handler outlive a dlclose.
target_link_options(dpu PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map,--gc-sections,-z,nodelete")

tilevm_install_targets(dpu)

tilevm_place(include/dpu include)
tilevm_place(lib/python3/dpu python/dpu)
tilevm_configure(upmem_env.sh home/upmem_env.sh)
foreach(library dpuhw dpujni dpuverbose)
  tilevm_configure(lib/lib${library}.so home/libdpu_alias.ld)
endforeach()
tilevm_configure(bin/dpu-pkg-config home/dpu-pkg-config.sh)
tilevm_configure(share/pkgconfig/dpu.pc home/dpu.pc)
tilevm_configure(share/upmem/cmake/dpu.cmake home/dpu.cmake)
tilevm_configure(share/upmem/cmake/include/host/DpuHost.cmake home/DpuHost.cmake)
tilevm_configure(share/upmem/version home/version)
file(CREATE_LINK ../upmem_env.sh ${PROJECT_BINARY_DIR}/bin/upmem_env.sh SYMBOLIC)

# Projects take the host's compiler and archiver from the SDK too.
function(tilevm_add_host_tool tool candidates)
  # An older build folder has a link to the system's program here, which must not be written through.
  if(IS_SYMLINK ${PROJECT_BINARY_DIR}/bin/${tool})
    file(REMOVE ${PROJECT_BINARY_DIR}/bin/${tool})
  endif()
  tilevm_configure(bin/${tool} home/host_tool.sh)
endfunction()
tilevm_add_host_tool(clang "clang-19 clang cc gcc")
tilevm_add_host_tool(clang++ "clang++-19 clang++ c++ g++")
tilevm_add_host_tool(llvm-ar "llvm-ar-19 llvm-ar ar")
tilevm_add_host_tool(llvm-ranlib "llvm-ranlib-19 llvm-ranlib ranlib")
