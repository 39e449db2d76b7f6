target_sources(tilevm_emulator PRIVATE
  breakpoints.cpp host.cpp program.cpp tally.cpp
  ir/flags.cpp ir/functions.cpp ir/lower.cpp ir/print.cpp ir/recorder.cpp ir/register_values.cpp ir/schedule.cpp
  ir/simplify_vectors.cpp ir/simplify_words.cpp ir/verify.cpp
  interpreter/interpreter.cpp
  driver/allocation.cpp driver/driver.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(tilevm_emulator PRIVATE x64/emitter.cpp x64/memory.cpp x64/vectors.cpp x64/words.cpp)
endif()

# On a host other than AArch64, only the tests link this emitter. They run its code in VIXL's simulator.
find_package(PkgConfig REQUIRED)
pkg_check_modules(vixl IMPORTED_TARGET GLOBAL vixl)
if(vixl_FOUND)
  add_library(tilevm_arm64 OBJECT EXCLUDE_FROM_ALL
    arm64/emitter.cpp arm64/known_lanes.cpp arm64/memory.cpp arm64/vector_places.cpp arm64/vectors.cpp arm64/words.cpp)
  target_include_directories(tilevm_arm64 PRIVATE ${PROJECT_BINARY_DIR}/layers/emulator)
  target_link_libraries(tilevm_arm64 PUBLIC tilevm_isa PkgConfig::vixl)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND vixl_FOUND)
  target_sources(tilevm_emulator PRIVATE $<TARGET_OBJECTS:tilevm_arm64>)
  target_link_libraries(tilevm_emulator PRIVATE PkgConfig::vixl)
  set_source_files_properties(host.cpp TARGET_DIRECTORY tilevm_emulator PROPERTIES
    COMPILE_DEFINITIONS TILEVM_ARM64_EMITTER)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  message(WARNING "VIXL (libvixl-dev) is missing, so the fast engine will only interpret.")
endif()
