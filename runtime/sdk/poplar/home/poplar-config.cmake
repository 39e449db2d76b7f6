# For find_package(poplar): the library `poplar`, and the compiler `popc_bin`.
get_filename_component(POPLAR_HOME "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET poplar)
  add_library(poplar SHARED IMPORTED)
  set_target_properties(poplar PROPERTIES
    IMPORTED_LOCATION "${POPLAR_HOME}/lib/libpoplar.so"
    INTERFACE_INCLUDE_DIRECTORIES "${POPLAR_HOME}/include")
  add_executable(popc_bin IMPORTED)
  set_target_properties(popc_bin PROPERTIES IMPORTED_LOCATION "${POPLAR_HOME}/bin/popc")
endif()
