"""Copies 100 words to or from each of two PEs, or launches them, as its argument says."""

import sys

import numpy as np
from cerebras.sdk.runtime.sdkruntimepybind import MemcpyDataType, MemcpyOrder, SdkRuntime

runtime = SdkRuntime("out")
runtime.load()
runtime.run()
words = np.zeros(200, np.uint32)
how = {"streaming": False, "order": MemcpyOrder.ROW_MAJOR, "data_type": MemcpyDataType.MEMCPY_32BIT}
if sys.argv[1] == "in":
    runtime.memcpy_h2d(runtime.get_id("buffer"), words, 0, 0, 2, 1, 100, nonblock=False, **how)
elif sys.argv[1] == "out":
    runtime.memcpy_d2h(words, runtime.get_id("buffer"), 0, 0, 2, 1, 100, nonblock=False, **how)
else:
    runtime.launch("work", nonblock=False)
runtime.stop()
