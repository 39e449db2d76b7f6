"""What must hold where Python and C++ meet: lifetimes, threads, signals, copies and odd names."""

import contextlib
import copy
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tilevm

SOURCE = """#include <attributes.h>
#include <mram.h>
__host volatile int rounds = 100;
__mram_noinit __attribute__((used)) unsigned big[1 << 22];
int main(void) {
  for (int round = 0; round < rounds; ++round) {}
  return 0;
}"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "count.c"
    path.write_text(SOURCE)
    return path


@pytest.fixture(scope="module")
def kernel(source):
    return tilevm.Kernel(source, keep=["big"])


def launches_in(path):
    return len(json.loads(Path(path).read_text())["launches"])


def test_a_device_outlives_its_kernel_and_finishes_when_dropped(source):
    device = tilevm.Device(tilevm.Kernel(source), "--stats=stats.json")
    gc.collect()
    device.launch()
    del device
    assert launches_in("stats.json") == 1


def test_a_device_whose_observer_refers_to_it_is_collected(kernel):
    def run():
        device = tilevm.Device(kernel, "--stats=stats.json")
        seen = set()
        device.observe(lambda step: seen.add(int(device.read("rounds")[0])))
        gc.collect()
        device.launch()
        return seen

    assert run() == {100}
    gc.collect()
    assert launches_in("stats.json") == 1


def test_a_device_serves_exit_handlers_and_then_finishes(source):
    script = f"""if True:
        import atexit
        atexit.register(lambda: device.launch())
        import tilevm
        device = tilevm.Device(tilevm.Kernel({str(source)!r}), "--stats=stats.json")
        device.observe(lambda step: None)
        device.launch()"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr, launches_in("stats.json")) == (0, "", 2)


def test_a_second_owner_cannot_be_made(kernel):
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(kernel)


def test_another_thread_runs_during_a_launch(kernel):
    device = tilevm.Device(kernel, f"--max-cycles={10**15}")
    device.write("rounds", 20_000_000)
    messages = []

    def launch():
        for _ in range(2000):
            if messages:
                return
            # A launch that begins during a write is refused in its turn.
            with contextlib.suppress(tilevm.UsageError):
                device.launch()

    thread = threading.Thread(target=launch)
    thread.start()
    # The refusal is possible only while a launch runs.
    while thread.is_alive() and not messages:
        try:
            device.write("big", np.zeros(0, np.uint32))
        except tilevm.UsageError as error:
            messages.append(str(error))
    thread.join()
    assert "while it is running a launch" in messages[0]


def test_ctrl_c_that_arrives_outside_an_observer_is_raised_by_the_launch(kernel):
    """A signal in C++ code raises its exception at the next Python code, which is the observer's start."""
    device = tilevm.Device(kernel)
    device.write("rounds", 20_000)
    device.observe(lambda step: None)
    # Python would discard an exception that arose while it destroyed an earlier test's device.
    gc.collect()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for microseconds in range(1000, 1400, 10):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6)
                device.launch()
                signal.sigtimedwait([], 1)
    finally:
        signal.signal(signal.SIGALRM, previous)
    steps = []
    device.observe(steps.append)
    device.write("rounds", 1)
    assert device.launch().instructions == len(steps)


def test_an_observer_that_has_raised_serves_the_next_launch(kernel):
    steps = []

    def observer(step):
        steps.append(step)
        if len(steps) == 1:
            sys.exit(5)

    device = tilevm.Device(kernel)
    device.observe(observer)
    with pytest.raises(SystemExit, match="5"):
        device.launch()
    assert len(steps) == 1
    assert device.launch().instructions == len(steps) - 1


def test_big_arrays_are_not_copied(kernel):
    device = tilevm.Device(kernel)
    values = np.arange(1 << 22, dtype=np.uint32)
    values.flags.writeable = False
    tracemalloc.start()
    device.write("big", values)
    after_write = tracemalloc.get_traced_memory()[1]
    result = device.read("big")
    after_read = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert after_write < 0.5 * values.nbytes and after_read < 1.5 * values.nbytes
    assert np.array_equal(result, values)


def test_file_names_that_are_not_utf8():
    name = os.fsdecode(b'\xff "odd')
    Path(f"{name}.S").write_text(".globl f\nf: exitz $mzero\n")
    tilevm.Kernel(f"{name}.S").save(name)
    files = set()
    with tilevm.Device(tilevm.Kernel(name), f"--stats={name}.json") as device:
        device.observe(lambda step: files.add(Path(step.file).name))
        device.launch(entry="f")
    assert files == {f"{name}.S"} and launches_in(f"{name}.json") == 1
    with pytest.raises(tilevm.UsageError, match='\ufffd "odd.gone'):
        tilevm.Kernel(f"{name}.gone.S")


def test_numbers_are_never_truncated(kernel, source):
    device = tilevm.Device(kernel)
    assert device.symbol("rounds", np.int8(0)).bytes == 4
    with pytest.raises(tilevm.UsageError, match="core=4294967296"):
        device.write("rounds", 1, core=2**32)
    with pytest.raises(tilevm.UsageError, match="cores=-1"):
        tilevm.Kernel(source, cores=-1)
    with pytest.raises(TypeError):
        device.read("rounds", core=0.5)
    with pytest.raises(TypeError):
        device.launch(entry=7)
