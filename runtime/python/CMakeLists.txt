# The way from Python into libtilevm.so, which the packages `tilevm` and `cerebras` share.
add_library(tilevm_python OBJECT c_interface.cpp library_functions.cpp wafer_functions.cpp)
target_link_libraries(tilevm_python PRIVATE tilevm_wafer_host nlohmann_json::nlohmann_json)
target_link_libraries(tilevm_library PRIVATE tilevm_python)

tilevm_place(lib/tilevm_ffi.py tilevm_ffi.py)
