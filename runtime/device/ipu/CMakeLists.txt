tilevm_share(device/ipu .)

set(built ${PROJECT_BINARY_DIR}/share/tilevm/lib/ipu)

# The macros of matrix_flags.h as constants, for C++.
file(READ arch/matrix_flags.h flags)
string(REGEX REPLACE "#define (T(AMP|SLIC)_[^ ]+) ([^\n]+)" "constexpr unsigned \\1 = \\3;" flags "${flags}")
file(CONFIGURE OUTPUT ${built}/include/matrix_constants.h CONTENT "${flags}" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS arch/matrix_flags.h)

# The part of the run-time library that popc compiles. It is built for Mk1, whose instructions every IPU has.
# Doubles, complex numbers and strings are the DPU's code, which is plain C.
set(shared ${PROJECT_BINARY_DIR}/share/tilevm/device)
file(GLOB headers *.h arch/*.h libc/*.h lib/*.h lib/*.hpp ../dpu/lib/*.h ../dpu/lib/*.inc)

foreach(source ipu/lib/conversions.c ipu/lib/math.cpp ipu/lib/print.c ipu/lib/print_context.S
    ipu/lib/support.cpp dpu/lib/complex.c dpu/lib/double.c dpu/lib/string.c)
  cmake_path(GET source FILENAME name)
  # Without -fno-builtin the loop in strlen would become a call to strlen.
  add_custom_command(OUTPUT ${name}.gp
    COMMAND tilevm-asm --as popc --target ipu1 -fno-builtin -Wall -Wextra -Werror
            ${shared}/${source} -o ${name}.gp
    DEPENDS tilevm-asm ../${source} ${headers}
    VERBATIM)
  list(APPEND parts ${name}.gp)
endforeach()

add_custom_command(OUTPUT ${built}/runtime.gp
  COMMAND tilevm-asm --as popc ${parts} -o ${built}/runtime.gp
  DEPENDS ${parts}
  VERBATIM)

# Whatever links C++ for the IPU needs this. The DPU's folder installs all of share/tilevm/lib.
add_custom_target(tilevm_ipu_library ALL DEPENDS ${built}/runtime.gp)
add_dependencies(tilevm_commands tilevm_ipu_library)
