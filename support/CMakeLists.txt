find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(tilevm_support STATIC
  bytes.cpp
  diagnostic.cpp
  files.cpp
  partial_name.cpp
  spelling.cpp
  text.cpp
  platform/cache_folder.cpp
  platform/cleanup_on_signal.cpp
  platform/coprocess.cpp
  platform/host_clock.cpp
  platform/installation.cpp
  platform/library_links.cpp
  platform/local_socket.cpp
  platform/mapped_memory.cpp
  platform/output_file.cpp
  platform/process.cpp
  platform/process_tree.cpp
  platform/spool.cpp
  platform/temporary_folder.cpp)
tilevm_publish_headers(tilevm_support support)
target_link_libraries(tilevm_support PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})

if(TILEVM_SELF_CONTAINED)
  add_library(tilevm_fmt STATIC ../cmake/fmt_library.cc)
  get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(tilevm_fmt SYSTEM PUBLIC ${fmt_headers})
  target_link_libraries(tilevm_support PUBLIC tilevm_fmt)
else()
  target_link_libraries(tilevm_support PUBLIC fmt::fmt)
endif()
