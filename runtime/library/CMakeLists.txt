# The public interface: lib/libtilevm.so, include/tilevm, the CMake package, and the Python package lib/tilevm.
add_library(tilevm_library SHARED device.cpp kernel.cpp structure.cpp)
set_target_properties(tilevm_library PROPERTIES OUTPUT_NAME tilevm SOVERSION 0
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(tilevm_library PUBLIC ../include)
target_link_libraries(tilevm_library PRIVATE tilevm_runtime)
# nodelete: its threads outlive a dlclose.
target_link_options(tilevm_library PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,nodelete")
# Only glue, which takes long to optimise.
target_compile_options(tilevm_library PRIVATE -O0)

tilevm_install_targets(tilevm_library)

# find_package looks here both from the home and from the prefix that holds it.
include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/cmake)
configure_file(tilevmConfig.cmake ${package}/tilevmConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/tilevmConfigVersion.cmake COMPATIBILITY SameMajorVersion)
tilevm_install_built(cmake)

foreach(name __init__.py _calls.py device.py fields.py kernel.py py.typed schedule.py)
  tilevm_place(lib/tilevm/${name} python/tilevm/${name})
endforeach()
