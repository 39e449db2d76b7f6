tilevm_share(device/dpu .)

# What is built for the DPU, by our own tools: share/tilevm/lib/dpu.
set(built ${PROJECT_BINARY_DIR}/share/tilevm/lib/dpu)
file(MAKE_DIRECTORY ${built}/include)

add_custom_command(OUTPUT ${built}/include/built_ins.h
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_built_ins.py ${built}/include/built_ins.h
  DEPENDS write_built_ins.py
  VERBATIM)

set(sources
  atomics.S divide.S handshake.S heap.S multiply.S start.S tasklet.S waiting.S
  buddy_alloc.c complex.c divide64.c double.c float.c float_formats.c fsb_allocator.c log_buffer.c memory.c
  mram_memory.c mram_unaligned.c numbers.c print.c strerror.c string.c)
file(GLOB headers include/*.h lib/*.h lib/*.inc)

foreach(source ${sources})
  # Without -fno-builtin the loop in memcpy would become a call to memcpy.
  add_custom_command(OUTPUT ${source}.o
    COMMAND tilevm-asm --as dpu-clang -mcpu=v1A -O2 -fno-builtin -Wall -Wextra -Werror
            -c ${PROJECT_BINARY_DIR}/share/tilevm/device/dpu/lib/${source} -o ${source}.o
    DEPENDS tilevm-asm lib/${source} ${headers}
    VERBATIM)
  list(APPEND objects ${source}.o)
endforeach()

add_custom_command(OUTPUT ${built}/libdpurt.a
  COMMAND ${CMAKE_COMMAND} -E rm -f ${built}/libdpurt.a
  COMMAND ${CMAKE_AR} qcS ${built}/libdpurt.a ${objects}
  DEPENDS ${objects}
  VERBATIM)

# Whatever links a DPU program needs this.
add_custom_target(tilevm_dpu_library ALL DEPENDS ${built}/libdpurt.a ${built}/include/built_ins.h)
add_dependencies(tilevm_commands tilevm_dpu_library)
tilevm_install_built(share/tilevm/lib)
