# poplibs includes this. Graphcore's version has an option for coverage, and here CMAKE_CXX_FLAGS must do that.
