find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

add_library(tilevm_runtime STATIC
  data/array_file.cpp
  data/csv.cpp
  data/npy.cpp
  data/shape.cpp
  data/values.cpp
  grid/domain_shape.cpp
  grid/grid_launch.cpp
  grid/schedule.cpp
  grid/tiling.cpp
  plan/buffers.cpp
  plan/expectations.cpp
  plan/formula.cpp
  plan/formula_functions.cpp
  plan/formula_parser.cpp
  plan/given_values.cpp
  plan/plan_constants.cpp
  plan/plan_grid.cpp
  plan/run_file.cpp
  plan/run_plan.cpp
  plan/runner.cpp
  plan/separations.cpp
  plan/transfers.cpp
  plan/vertex_call.cpp
  plan/vertex_fields.cpp
  session/compile.cpp
  session/debug_session.cpp
  session/monitor.cpp
  session/observers.cpp
  session/run_options.cpp)
tilevm_publish_headers(tilevm_runtime runtime)
target_include_directories(tilevm_runtime PUBLIC include)
tilevm_place(include/tilevm include/tilevm)
target_link_libraries(tilevm_runtime
  PUBLIC tilevm_emulator tilevm_machine
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

# This replaces the C library's clocks, so only the SDKs' libraries link it.
add_library(tilevm_device_clock OBJECT sdk/device_clock.cpp)
target_link_libraries(tilevm_device_clock PRIVATE tilevm_runtime)

add_subdirectory(machine)
add_subdirectory(inspect)
add_subdirectory(mpi)
add_subdirectory(device/ipu)
add_subdirectory(device/dpu)
add_subdirectory(device/wse)
add_subdirectory(library)
add_subdirectory(sdk/dpu)
add_subdirectory(sdk/poplar)
add_subdirectory(sdk/wse)
add_subdirectory(python)

# These spend their time in header-only libraries that are slow to optimise, and none is on a hot path.
set_source_files_properties(session/run_options.cpp plan/run_file.cpp PROPERTIES COMPILE_OPTIONS -O0)
