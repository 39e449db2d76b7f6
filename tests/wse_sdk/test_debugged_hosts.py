"""`csdb`, and so `--debug`, stops an unmodified Python host at its launches."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path

HOST = """
import sys
import numpy as np
from cerebras.sdk.runtime.sdkruntimepybind import MemcpyDataType, SdkRuntime

wafer = SdkRuntime(sys.argv[1])
wafer.load()
wafer.run()
for wide in (100, 200, 300):
    wafer.launch("store", 1, wide, 3.0, 4.0)
    words = np.zeros(4, np.uint32)
    wafer.memcpy_d2h(words, wafer.get_id("words"), 0, 0, 1, 1, 4, data_type=MemcpyDataType.MEMCPY_32BIT)
    print("host got", words[1], flush=True)
wafer.stop()
"""


def test_a_watchpoint_lasts_and_the_host_sees_a_change(compiled: Callable[[str], Path]) -> None:
    Path("run.py").write_text(HOST)
    commands = "watch words[1] if words[1] == 200\nc\nset words[1] = 7\nc\n"
    result = subprocess.run(["csdb", "run.py", compiled("host.csl")], input=commands, capture_output=True,
                            text=True, timeout=120)
    assert result.returncode == 0 and "error" not in result.stderr, result.stderr
    assert "Old value = 100\nNew value = 200\n" in result.stdout
    assert re.findall(r"host got (\d+)", result.stdout) == ["100", "7", "300"]


def test_csdb_says_what_to_do_without_core_dumps() -> None:
    result = subprocess.run(["csdb", "out"], capture_output=True, text=True)
    assert result.returncode == 2 and "--debug-on-fault" in result.stderr
