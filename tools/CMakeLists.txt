add_library(tilevm_limits STATIC limits.cpp)
tilevm_publish_headers(tilevm_limits tools)
target_link_libraries(tilevm_limits PUBLIC tilevm_isa)

add_library(tilevm_environment STATIC environment.cpp)
tilevm_publish_headers(tilevm_environment tools)
target_link_libraries(tilevm_environment PRIVATE tilevm_machine tilevm_llvm)

add_subdirectory(tilevm)
add_subdirectory(ipu)
add_subdirectory(dpu)
add_subdirectory(wse)
add_subdirectory(compilers)
add_subdirectory(bench)
