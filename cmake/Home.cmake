# Everything that tilevm needs at run time lies in one folder, its home, and is found by relative paths. The build
# folder is a home, with links into the sources. An installation's is <prefix>/lib/tilevm, which keeps the UPMEM SDK's
# bin/clang off the user's PATH. These functions take paths within the home, and put a thing in both.
set(TILEVM_HOME lib/tilevm)

# What `cmake --install` needs built.
add_custom_target(tilevm_installable ALL)

function(tilevm_install_targets)
  install(TARGETS ${ARGN} RUNTIME DESTINATION ${TILEVM_HOME}/bin LIBRARY DESTINATION ${TILEVM_HOME}/lib)
  add_dependencies(tilevm_installable ${ARGN})
  if(TILEVM_SELF_CONTAINED)
    set_property(TARGET ${ARGN} APPEND PROPERTY LINK_OPTIONS -static-libstdc++)
    set_property(TARGET ${ARGN} APPEND PROPERTY BUILD_RPATH ${TILEVM_RELATIVE_RPATH})
  endif()
endfunction()

# Installs a file, a link or a folder that the build makes. Only what is in bin/ is executable.
function(tilevm_install_built path)
  cmake_path(GET path PARENT_PATH folder)
  if(IS_DIRECTORY ${PROJECT_BINARY_DIR}/${path})
    set(kind DIRECTORY)
  elseif(folder STREQUAL bin)
    set(kind PROGRAMS)
  else()
    set(kind FILES)
  endif()
  install(${kind} ${PROJECT_BINARY_DIR}/${path} DESTINATION ${TILEVM_HOME}/${folder})
endfunction()

# Makes a source file or folder appear in the build folder alone.
function(tilevm_link_source path source)
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${PROJECT_BINARY_DIR}/${path} SYMBOLIC)
endfunction()

function(tilevm_place path source)
  tilevm_link_source(${path} ${source})
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    install(DIRECTORY ${source}/ DESTINATION ${TILEVM_HOME}/${path}
      PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN write_built_ins.py EXCLUDE)
  else()
    cmake_path(GET path PARENT_PATH folder)
    install(FILES ${source} DESTINATION ${TILEVM_HOME}/${folder})
  endif()
endfunction()

function(tilevm_share name folder)
  tilevm_place(share/tilevm/${name} ${folder})
endfunction()

# Fills in a template's @NAMES@.
function(tilevm_configure path template)
  configure_file(${template} ${PROJECT_BINARY_DIR}/${path} @ONLY)
  tilevm_install_built(${path})
endfunction()
