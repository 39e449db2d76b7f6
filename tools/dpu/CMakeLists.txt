add_library(tilevm_dpu_clang STATIC clang.cpp clang_request.cpp)
target_link_libraries(tilevm_dpu_clang PRIVATE tilevm_assembler tilevm_llvm tilevm_environment tilevm_limits)
target_compile_options(tilevm_dpu_clang PRIVATE -O0)
tilevm_configure(bin/dpu-lldb dpu-lldb.sh)
