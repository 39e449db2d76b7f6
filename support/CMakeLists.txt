find_package(fmt REQUIRED)

add_library(tilevm_support STATIC
  bytes.cpp
  diagnostic.cpp
  files.cpp
  partial_name.cpp
  spelling.cpp
  text.cpp
  platform/cleanup_on_signal.cpp
  platform/host_clock.cpp
  platform/installation.cpp
  platform/mapped_memory.cpp
  platform/output_file.cpp
  platform/process.cpp
  platform/spool.cpp
  platform/temporary_folder.cpp)
tilevm_publish_headers(tilevm_support support)
target_link_libraries(tilevm_support PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS})
