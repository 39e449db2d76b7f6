message(FATAL_ERROR "poplibs' tests need poplar_test, which is not implemented in tilevm: give -DBUILD_TESTING=OFF")
