"""A host for tests/wse_sdk/programs/host.csl. It checks results, then launches its argument."""

import signal
import sys

import numpy as np
from cerebras.sdk.runtime.sdkruntimepybind import SdkRuntime

TO_WAFER, TO_HOST = 4, 5
ALL = (0, 0, 3, 2)

wafer = SdkRuntime("wafer")
wafer.load()
wafer.run()
words, back = np.arange(24, dtype=np.uint32), np.zeros(24, np.uint32)
wafer.memcpy_h2d(wafer.get_id("words"), words, *ALL, 4)
wafer.memcpy_d2h(back, wafer.get_id("words"), *ALL, 4)
assert back.tolist() == words.tolist()

echoes = np.zeros(6, np.uint32)
wafer.memcpy_h2d(TO_WAFER, np.full(6, 500, np.uint32), *ALL, 1, streaming=True, nonblock=True)
wafer.memcpy_d2h(echoes, TO_HOST, *ALL, 1, streaming=True)
assert echoes.tolist() == [500 + 1000 * (10 * y + x) + 4 * (3 * y + x) for y in range(2) for x in range(3)]

wafer.launch("store", np.int16(1), np.uint32(77), np.float32(0), np.float16(0))
wafer.memcpy_d2h(back, wafer.get_id("words"), *ALL, 4)
assert back.tolist() == [1, 77, 0, 0] * 6

if sys.argv[1] == "spin":
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("the alarm has ended the launch"))
    signal.setitimer(signal.ITIMER_REAL, 0.1)
wafer.launch(sys.argv[1])
wafer.stop()
