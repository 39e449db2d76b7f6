add_library(tilevm_limits STATIC limits.cpp)
tilevm_publish_headers(tilevm_limits tools)
target_link_libraries(tilevm_limits PUBLIC tilevm_isa)

add_subdirectory(tilevm)
add_subdirectory(dpu)
add_subdirectory(wse)
add_subdirectory(compilers)
add_subdirectory(bench)
