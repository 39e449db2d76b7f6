find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(tilevm assemble.cpp dap.cpp debugged_process.cpp listings.cpp main.cpp manual.cpp outputs.cpp plan.cpp
  plot.cpp run.cpp sweep.cpp sweep_page.cpp sweep_points.cpp sweep_rows.cpp symbol_argument.cpp)
target_link_libraries(tilevm PRIVATE tilevm_mpi tilevm_runtime tilevm_limits CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(dap.cpp manual.cpp plot.cpp sweep.cpp sweep_page.cpp sweep_points.cpp sweep_rows.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS TILEVM_VERSION="${PROJECT_VERSION}")

add_dependencies(tilevm_commands tilevm)
tilevm_install_targets(tilevm)

add_custom_command(OUTPUT tilevm.1 tilevm.bash
  COMMAND tilevm --man-page > tilevm.1
  COMMAND tilevm --bash-completion > tilevm.bash
  DEPENDS tilevm
  VERBATIM)
add_custom_target(tilevm_manual DEPENDS tilevm.1 tilevm.bash)
add_dependencies(tilevm_installable tilevm_manual)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tilevm.1 DESTINATION share/man/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tilevm.bash DESTINATION share/bash-completion/completions RENAME tilevm)
