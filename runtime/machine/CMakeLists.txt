# What --machine asks for. The compilers link this too, without the emulator.
add_library(tilevm_machine STATIC
  description.cpp fit.cpp native_plugin.cpp plugins.cpp python_plugin.cpp request.cpp served_plugin.cpp toml_file.cpp)
tilevm_publish_headers(tilevm_machine runtime)
target_include_directories(tilevm_machine PRIVATE ../include)
target_link_libraries(tilevm_machine
  PUBLIC tilevm_isa
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})
# toml++ is slow to optimise.
set_source_files_properties(request.cpp toml_file.cpp PROPERTIES COMPILE_OPTIONS -O0)

tilevm_place(lib/tilevm_plugin.py tilevm_plugin.py)
