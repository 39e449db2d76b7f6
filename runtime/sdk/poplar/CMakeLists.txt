# The home is also laid out like the Poplar SDK of this version.
set(TILEVM_POPLAR_VERSION 3.4.0 CACHE INTERNAL "")

add_library(poplar SHARED
  compiler/allocator.cpp
  compiler/compile.cpp
  compiler/edges.cpp
  compiler/exchange_cost.cpp
  compiler/layout.cpp
  compiler/link.cpp
  compiler/liveness.cpp
  compiler/lowering.cpp
  compiler/moves.cpp
  compiler/steps.cpp
  compiler/vertex_state.cpp
  engine/connections.cpp
  engine/device_tiles.cpp
  engine/engine.cpp
  engine/executable.cpp
  engine/options.cpp
  engine/runner.cpp
  engine/session.cpp
  engine/tensor_text.cpp
  graph/codelet_cache.cpp
  graph/codelets.cpp
  graph/dump.cpp
  graph/graph.cpp
  graph/json.cpp
  graph/machine.cpp
  graph/programs.cpp
  graph/quarters.cpp
  graph/regions.cpp
  graph/tensor.cpp
  graph/types.cpp
  graph/variable.cpp
  graph/vertices.cpp
  graph/view.cpp
  solver/model.cpp)
target_include_directories(poplar PUBLIC include)
target_compile_definitions(poplar PRIVATE TILEVM_POPLAR_VERSION="${TILEVM_POPLAR_VERSION}")
find_package(Boost REQUIRED)
target_link_libraries(poplar PRIVATE Boost::headers tilevm_runtime tilevm_device_clock nlohmann_json::nlohmann_json)
set_target_properties(poplar PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# nodelete: its threads and its exit handler outlive a dlclose.
target_link_options(poplar PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete")
# This spends its time in a header-only library that is slow to optimise, and is on no hot path.
set_source_files_properties(graph/json.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(engine/executable.cpp PROPERTIES COMPILE_DEFINITIONS TILEVM_VERSION="${PROJECT_VERSION}")

tilevm_install_targets(poplar)

foreach(folder gccs gcl poplar poplar_test pva pvti)
  tilevm_place(include/${folder} include/${folder})
endforeach()
foreach(library gcl pva pvti)
  tilevm_configure(lib/lib${library}.so home/libpoplar_alias.ld)
endforeach()
tilevm_configure(enable.sh home/enable.sh)
tilevm_configure(lib/cmake/poplar/poplar-config.cmake home/poplar-config.cmake)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lib/cmake/poplar/poplar-config-version.cmake
  VERSION ${TILEVM_POPLAR_VERSION} COMPATIBILITY AnyNewerVersion)
tilevm_install_built(lib/cmake/poplar/poplar-config-version.cmake)

foreach(package gccs libpvti poplar_test pva)
  tilevm_configure(lib/cmake/${package}/${package}-config.cmake home/poplibs-needs.cmake)
endforeach()
foreach(module AddMarchExtensions AddSystemTest AddUnitTest EnableCoverage TestVariants)
  tilevm_place(lib/cmake/gccs/${module}.cmake home/${module}.cmake)
endforeach()
