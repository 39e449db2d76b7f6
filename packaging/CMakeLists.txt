# What an installation has outside its home, and the Debian package. The home is the folder lib/tilevm, which
# cmake/Home.cmake lays out.
add_dependencies(tilevm_installable tilevm_commands)

# Installs a link to the same path in the home.
function(tilevm_expose path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(RELATIVE_PATH TILEVM_HOME BASE_DIRECTORY ${folder} OUTPUT_VARIABLE home)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${home}/${path} ${CMAKE_CURRENT_BINARY_DIR}/${path} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()

foreach(command tilevm dpu-upmem-dpurte-clang dpu-clang dpu-lldb dpu-pkg-config cslc csdb cs_python cs_readelf
    sdk_debug_shell popc)
  tilevm_expose(bin/${command})
endforeach()
foreach(path include/tilevm lib/libtilevm.so lib/libtilevm.so.0 share/tilevm)
  tilevm_expose(${path})
endforeach()

install(FILES tilevm.pth DESTINATION lib/python3/dist-packages)
if(NOT TILEVM_SELF_CONTAINED)
  # Under /usr/local, Debian's Python reads only the folder of its own version.
  install(FILES tilevm.pth
    DESTINATION lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/dist-packages)
endif()

install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/tilevm)
install(DIRECTORY ../docs DESTINATION share/doc/tilevm)

if(TILEVM_SELF_CONTAINED)
  # This comes after every other rule, and so finds every program and library.
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_SOURCE_DIR}/bundle.py]]
            \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${TILEVM_HOME}\" [[${TILEVM_ENVIRONMENT}]])")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tilevm project")
set(CPACK_PACKAGE_DESCRIPTION "Runs IPU assembly, DPU C and assembly, and CSL on an ordinary computer, and
gives their results, their cycle counts and the causes of their bugs.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3 (>= 3.9), python3-numpy")
# For the host programs of UPMEM projects.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-19 | g++, make, pkgconf")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
