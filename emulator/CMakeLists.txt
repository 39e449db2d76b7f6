add_library(tilevm_emulator STATIC byte_ranges.cpp counts.cpp machine.cpp parallel.cpp print_records.cpp
  remote_steps.cpp selection.cpp thread_pool.cpp unwinder.cpp)
tilevm_publish_headers(tilevm_emulator emulator)
target_link_libraries(tilevm_emulator PUBLIC tilevm_isa)

add_subdirectory(jit)
add_subdirectory(ordering)
add_subdirectory(check)
add_subdirectory(census)
add_subdirectory(profile)
add_subdirectory(ipu)
add_subdirectory(dpu)
add_subdirectory(wse)
add_subdirectory(spread)
