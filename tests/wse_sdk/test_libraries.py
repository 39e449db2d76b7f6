import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from cerebras.sdk.debug.debug_util import debug_util

COUNT = 512
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, np.inf, -np.inf, np.nan, 1e-40, 2.0 ** 23 - 1.5]

# In the order of math.csl: numpy's function, the range of x, and the error allowed in f32 ulps.
FUNCTIONS = [
    (np.exp, (-104, 89), 2),
    (np.log, (0, 1000), 3),
    (np.sin, (-50000, 50000), 2),
    (np.cos, (-10, 10), 2),
    (np.tanh, (-3, 3), 6),
    (lambda x: 1 / (1 + np.exp(-x)), (-20, 20), 4),
    (np.sqrt, (-1, 1000), 0),
    (lambda x: 1 / np.sqrt(x), (0, 1000), 2),
    (np.reciprocal, (-10, 10), 0),
    (np.floor, (-100, 100), 0),
    (np.ceil, (-100, 100), 0),
    (np.abs, (-100, 100), 0),
    (lambda x: (x > 0) * 1.0 - (x < 0), (-1, 1), 0),
]


def apply(wafer, function, dtype, x, y=0):
    wafer.put("x", np.resize(np.float32(x), (1, 1, COUNT)))
    wafer.put("y", np.resize(np.float32(y), (1, 1, COUNT)))
    wafer.launch("apply", function, 8 * np.dtype(dtype).itemsize)
    return wafer.get("x", (1, 1, len(x)), np.float32).ravel().astype(dtype)


def assert_within_ulps(actual, exact, ulps):
    expected = exact.astype(actual.dtype)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(actual[~finite], expected[~finite])
    errors = np.abs(np.float64(actual[finite]) - expected[finite]) / np.spacing(np.abs(expected[finite]))
    assert errors.max() <= ulps


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("function", range(len(FUNCTIONS)))
def test_math_agrees_with_numpy(start, function, dtype):
    model, (low, high), ulps = FUNCTIONS[function]
    special = [value for value in SPECIAL if not (model in (np.sin, np.cos) and 1e6 < value < np.inf)]
    x = np.array([*special, *np.random.default_rng(function).uniform(low, high, 500)]).astype(dtype)
    actual = apply(start("math.csl"), function, dtype, x)
    assert_within_ulps(actual, model(np.float64(x)), ulps if dtype == np.float32 else min(ulps, 1))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_math_of_two_arguments_and_of_classes(start):
    wafer = start("math.csl")
    x, y = np.float32([*itertools.product([0, 0.3, 1, 2, 7.5, -2], [0, 1, 3, -2, 0.5, 4.25])]).T
    np.testing.assert_allclose(apply(wafer, 13, np.float32, x, y), np.float64(x) ** y, rtol=2e-6)
    x, y = np.float32([*itertools.product([1.5, -3e-30, 1e38, 1e-44], [0, 5, -140, 200, -290, 32000])]).T
    np.testing.assert_array_equal(apply(wafer, 14, np.float32, x, y), np.ldexp(x, np.int32(y)))
    for function, model in enumerate([np.isnan, np.isinf, np.isfinite, np.signbit], start=15):
        np.testing.assert_array_equal(apply(wafer, function, np.float32, SPECIAL), model(SPECIAL))


def test_math_works_at_comptime(start):
    expected = [np.e, np.log(10), np.sin(2), np.sqrt(2), np.tanh(0.1), np.float16(np.sqrt(2))]
    actual = start("math.csl").read_symbol(0, 0, "at_comptime", "float32")
    np.testing.assert_allclose(actual, expected, rtol=3e-7)


def test_random_numbers_follow_their_seed_and_their_distributions(start):
    wafer = start("math.csl")

    def draw(seed):
        wafer.launch("draw", seed)
        return [wafer.get(name, (1, 1, COUNT), np.float32).ravel() for name in "xy"]

    uniform, normal = draw(12345)
    assert not np.array_equal(draw(54321)[0], uniform)
    np.testing.assert_array_equal(draw(12345)[0], uniform)
    # The bounds are four standard errors.
    assert -3 <= uniform.min() and uniform.max() < 5
    assert abs(uniform.mean() - 1) < 4 * 8 / np.sqrt(12 * COUNT)
    assert abs(normal.mean()) < 4 / np.sqrt(COUNT) and abs(normal.std() - 1) < 4 / np.sqrt(2 * COUNT)


def test_the_small_libraries_pass_their_own_assertions(start, arch):
    assert start("utilities.csl", arch).read_symbol(0, 0, "checks_passed", "uint16") == 4


def test_queues_and_filters_can_be_changed_at_run_time(start):
    assert start("requeue.csl").read_symbol(0, 0, "received", "uint32").tolist() == [1, 2, 3, 4, 2, 4]


def test_simprint_reaches_standard_output_and_the_log(start, capfd):
    start("printing.csl").stop()
    lines = ["42 002A 0000000000101010 42.0", "PE(1,0): {4000000000} 0000BEEF",
             "-0.125;0.0;3.0e+12;2.5e-07;1.0;"]
    assert capfd.readouterr().out.splitlines() == lines
    assert re.findall(r"^@\d+ (.*)$", Path("sim.log").read_text(), re.MULTILINE) == lines


def test_traces_come_back_with_their_types(compiled, start, capfd):
    start("printing.csl").stop()
    traces = debug_util(compiled("printing.csl"))
    *values, earlier, later = traces.read_trace(5, 1, "all kinds")
    assert values == [True, -3, 65535, -70000, -5_000_000_000, 1.5, "odd", -2.25]
    assert 0 < earlier < later
    assert traces.read_trace(4, 1, "all kinds") == []
    assert traces.read_trace(5, 1, "few") == [0, 1]
    assert "outgrew its 5 words" in capfd.readouterr().err


def collective_model(sent, operation, root, count):
    """What each PE of one row receives."""
    received = np.zeros_like(sent)
    pes = len(sent)
    if operation == 0:
        received[np.arange(pes) != root, :count] = sent[root, :count]
    elif operation == 1:
        received[:, :count] = sent[root, :pes * count].reshape(pes, count)
    elif operation == 2:
        received[root, :pes * count] = sent[:, :count].ravel()
    else:
        received[root, :count] = sent[:, :count].sum(axis=0)
    return received


@pytest.mark.parametrize("arch, width, height", [("wse2", 5, 2), ("wse3", 1, 4), ("wse3", 6, 3)])
@pytest.mark.parametrize("seed", range(4))
def test_collectives_in_any_order_and_from_any_root(start, arch, width, height, seed):
    random = np.random.default_rng(seed)
    count, length, room = 3, 24, 3 * max(width, height)
    script = [(axis, random.integers(4), random.integers((width, height)[axis]))
              for axis in random.integers(2, size=length)]
    sent = np.float32(random.integers(1, 1000, (height, width, room)))
    wafer = start("collectives.csl", arch, width=width, height=height)
    wafer.put("sent", sent)
    wafer.put("script", np.tile(np.uint16(np.dot(script, [100, 10, 1])), (height, width, 1)))
    wafer.launch("perform")
    received = wafer.get("received", (height, width, length * room), np.float32)
    received = received.reshape(height, width, length, room)
    for step, (axis, operation, root) in enumerate(script):
        expected = [collective_model(line, operation, root, count) for line in sent.swapaxes(0, axis)]
        np.testing.assert_array_equal(received[:, :, step].swapaxes(0, axis), expected)


@pytest.mark.parametrize("amounts", [[20, 20, 20, 20, 30, 0], [1, 2, 3, 4, 5, 6, 78, 2]])
def test_the_tally_waits_for_every_pe_and_for_its_total(start, arch, amounts):
    wafer = start("tally.csl", arch)
    for turn, amount in enumerate(amounts):
        assert wafer.read_symbol(1, 0, "total", "uint32") == 0
        wafer.launch("bump", (turn + 1) % 2, turn // 2 % 3, amount)
    assert wafer.read_symbol(1, 0, "total", "uint32") == sum(amounts)


@pytest.mark.parametrize("norm, inverse", [(0, 0), (0, 1), (1, 1), (2, 0)])
def test_the_fft_agrees_with_numpy(start, norm, inverse):
    def onto_pes(cube):
        pencils = np.complex64(cube).reshape(2, 4, 2, 4, 8).transpose(0, 2, 4, 1, 3)
        return pencils.reshape(2, 2, -1).view(np.float32)

    cube = np.random.default_rng(1).normal(size=(8, 8, 16)).view(complex)
    wafer = start("fft.csl")
    wafer.put("X", onto_pes(cube))
    twiddles = np.complex64(np.exp(2j * np.pi * np.arange(4) / 8))
    wafer.put("twiddle_array", np.tile(twiddles.view(np.float32), (2, 2, 1)))
    wafer.launch("csfftExecC2C", norm, inverse)
    # NumPy's own names for these three scalings need its version 1.20.
    scale = cube.size ** (norm / 2)
    expected = onto_pes(np.fft.ifftn(cube) * scale if inverse else np.fft.fftn(cube) / scale)
    actual = wafer.get("X", expected.shape, np.float32)
    np.testing.assert_allclose(actual, expected, atol=1e-6 * abs(expected).max())
