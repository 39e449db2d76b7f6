add_library(tilevm_wafer_host STATIC host.cpp)
target_link_libraries(tilevm_wafer_host PUBLIC tilevm_runtime)

tilevm_share(wse-python python)
