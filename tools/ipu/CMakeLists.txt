find_package(nlohmann_json REQUIRED)

add_library(tilevm_popc STATIC popc.cpp popc_request.cpp)
target_link_libraries(tilevm_popc PRIVATE
  tilevm_assembler tilevm_environment tilevm_llvm tilevm_limits nlohmann_json::nlohmann_json)
target_compile_definitions(tilevm_popc PRIVATE TILEVM_POPLAR_VERSION="${TILEVM_POPLAR_VERSION}")
target_compile_options(tilevm_popc PRIVATE -O0)
