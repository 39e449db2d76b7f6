find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET GLOBAL libelf libdw)

add_library(tilevm_isa STATIC
  chip.cpp
  code_records.cpp
  custom_instruction.cpp
  debug_info.cpp
  device_library.cpp
  disassembler.cpp
  dwarf_file.cpp
  element_type.cpp
  elf.cpp
  frame_info.cpp
  image.cpp
  machine_keys.cpp
  portable_instructions.cpp
  program.cpp
  table.cpp
  targets.cpp)
tilevm_publish_headers(tilevm_isa isa)
target_link_libraries(tilevm_isa PUBLIC tilevm_support PRIVATE PkgConfig::elfutils)

add_subdirectory(ipu)
add_subdirectory(dpu)
add_subdirectory(wse)
