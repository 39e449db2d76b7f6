find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET GLOBAL libedit)

target_sources(tilevm_runtime PRIVATE
  annotated_program.cpp energy.cpp formatting.cpp graph_record.cpp ordered_file.cpp progress.cpp report.cpp
  statistics.cpp step_filter.cpp timeline.cpp tracer.cpp
  check/finding_log.cpp check/suppressions.cpp
  profile/call_graph.cpp profile/function_names.cpp profile/limits.cpp profile/page.cpp profile/profiler.cpp
  profile/source_line.cpp profile/summary.cpp profile/text.cpp profile/verdict.cpp)
target_sources(tilevm_runtime PRIVATE
  values/arithmetic.cpp values/catalogue.cpp values/completion.cpp values/expression.cpp values/format.cpp
  values/location.cpp values/scopes.cpp values/syntax.cpp values/tokens.cpp values/type.cpp values/type_reader.cpp
  values/value.cpp values/variables.cpp)
target_link_libraries(tilevm_runtime PRIVATE PkgConfig::elfutils)
target_link_libraries(tilevm_runtime PRIVATE PkgConfig::libedit)
tilevm_share(report profile/page)

add_subdirectory(debug)
