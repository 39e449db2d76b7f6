target_sources(tilevm_assembler PRIVATE compile.cpp overaligned_typedefs.cpp whole_program.cpp)

# DPU C includes clang's own freestanding headers, such as stddef.h. The others are for other processors.
set(resources ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR})
file(GLOB headers ${resources}/include/*.h)
list(FILTER headers INCLUDE REGEX "/(_*std[^/]*|float|inttypes|iso646|limits|tgmath|unwind|varargs)\\.h$")
file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/share/tilevm/clang/include)
tilevm_install_built(share/tilevm/clang)
