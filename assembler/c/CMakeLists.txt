target_sources(tilevm_assembler PRIVATE
  codelets.cpp compile.cpp front_end.cpp overaligned_typedefs.cpp vertex_finder.cpp whole_program.cpp)

# Guest programs include clang's own freestanding headers, such as stddef.h. The others are for other processors.
set(resources ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR})
file(GLOB headers ${resources}/include/*.h)
list(FILTER headers INCLUDE REGEX "/(_*std[^/]*|float|inttypes|iso646|limits|tgmath|unwind|varargs)\\.h$")
file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/share/tilevm/clang/include)
tilevm_install_built(share/tilevm/clang)

# The IPU's C++ has libc++'s headers, under the configuration in runtime/device/ipu/libcxx. tools/packages.sh unpacks
# Debian's package, which cannot be installed beside another version of libc++.
set(unpacked ${PROJECT_SOURCE_DIR}/.tilevm-libcxx/usr)
find_path(TILEVM_LIBCXX __assertion_handler NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
  PATHS ${LLVM_INCLUDE_DIRS} ${unpacked}/lib/llvm-${LLVM_VERSION_MAJOR}/include PATH_SUFFIXES c++/v1)
set(libcxx ${PROJECT_BINARY_DIR}/share/tilevm/libcxx)
if(TILEVM_LIBCXX)
  file(COPY ${TILEVM_LIBCXX}/ DESTINATION ${libcxx}/include FOLLOW_SYMLINK_CHAIN
    REGEX "/v1/(__config_site|experimental|ext|.*\\.(imp|modulemap))$" EXCLUDE)
  # Debian's package has its licence here. packaging/licenses.py finds conda-forge's through this dependency.
  find_file(TILEVM_LIBCXX_LICENSE copyright NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
    PATHS ${unpacked} /usr PATH_SUFFIXES share/doc/libc++-${LLVM_VERSION_MAJOR}-dev)
  if(TILEVM_LIBCXX_LICENSE)
    file(COPY_FILE ${TILEVM_LIBCXX_LICENSE} ${libcxx}/LICENSE ONLY_IF_DIFFERENT)
  endif()
  add_custom_target(tilevm_libcxx DEPENDS ${TILEVM_LIBCXX}/__config)
  add_dependencies(tilevm_installable tilevm_libcxx)
else()
  message(WARNING "popc will lack the C++ standard headers, and installing will fail; run `tools/dev setup`")
endif()
install(DIRECTORY ${libcxx} DESTINATION ${TILEVM_HOME}/share/tilevm)
