# A self-contained build installs programs and libraries that need only glibc and its companion libgcc_s. It
# is made in the conda-forge environment of packaging/environment.yml, whose libraries are newer than the
# system's and must not meet them in a user's process. LLVM, fmt and libstdc++ are therefore linked in, and
# packaging/bundle.py copies the remaining libraries into an installation.
option(TILEVM_SELF_CONTAINED "Make installations need only glibc; for the conda-forge environment" OFF)

if(TILEVM_SELF_CONTAINED)
  # The compiler lies in the environment's bin/.
  cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH TILEVM_ENVIRONMENT)
  cmake_path(GET TILEVM_ENVIRONMENT PARENT_PATH TILEVM_ENVIRONMENT)
  set(CMAKE_BUILD_RPATH ${TILEVM_ENVIRONMENT}/lib)
  set(CMAKE_INSTALL_RPATH ${TILEVM_ENVIRONMENT}/lib)
  # The environment's own linker looks for an absolute path inside its sysroot, when it links a host program.
  file(RELATIVE_PATH TILEVM_RELATIVE_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${TILEVM_ENVIRONMENT}/lib)
  string(PREPEND TILEVM_RELATIVE_RPATH $ORIGIN/)
  add_link_options(LINKER:--gc-sections)
endif()
