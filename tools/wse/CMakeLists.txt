find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(tilevm_cslc STATIC cslc.cpp metadata.cpp)
target_link_libraries(tilevm_cslc
  PRIVATE tilevm_assembler tilevm_environment tilevm_limits CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(tilevm_cslc PRIVATE -O0)
target_compile_definitions(tilevm_cslc PRIVATE TILEVM_VERSION="${PROJECT_VERSION}")

tilevm_configure(bin/csdb csdb.sh)
tilevm_configure(bin/cs_python cs_python.sh)
tilevm_configure(bin/cs_readelf cs_readelf.sh)
tilevm_configure(bin/sdk_debug_shell sdk_debug_shell.sh)
