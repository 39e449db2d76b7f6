# The closed packages that poplibs' build looks for besides poplar: GCCS, libpvti, poplar_test and pva. This one
# file serves as the configuration of each.
include("${CMAKE_CURRENT_LIST_DIR}/../poplar/poplar-config.cmake")
set(GCCS_CMAKE_DIR "${POPLAR_HOME}/lib/cmake/gccs")

foreach(library gccs popsolver poplar_test pva libpvti)
  if(NOT TARGET ${library})
    add_library(${library} INTERFACE IMPORTED)
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES poplar)
  endif()
endforeach()

# All of poplibs links libpvti. It was written for older compilers and an older fmt, and these settings let it
# build with today's.
set_target_properties(libpvti PROPERTIES
  INTERFACE_COMPILE_DEFINITIONS FMT_DEPRECATED_OSTREAM
  INTERFACE_COMPILE_OPTIONS "-Wno-error;-Wno-narrowing;SHELL:-include gccs/OldFormat.hpp")
set_target_properties(pva PROPERTIES INTERFACE_COMPILE_OPTIONS "-idirafter${POPLAR_HOME}/include/gccs/old_fmt")
