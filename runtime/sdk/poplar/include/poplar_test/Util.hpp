#pragma once

#error \
    "poplar_test is not implemented in tilevm, so poplibs' tests and tools cannot be built: build just its libraries"
