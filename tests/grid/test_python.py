import json
from pathlib import Path

import numpy as np
import pytest
import tilevm
from conftest import ROOT
from tilevm import Threads, UseThreads


def threads_of(grid):
    return [axis.threads for axis in grid.axes]


def test_layers_choose_hand_on_or_say_nothing():
    def picky(request):
        if len(request.axes) == 2:
            return request.use(Threads(2, 2)) if request.axes[1].name == "row" else request.next()

    schedule = tilevm.stack(picky, UseThreads(Threads(9)))
    assert threads_of(schedule.plan({"column": 5, "row": 5})) == [2, 2]
    assert threads_of(schedule.plan({"x": 5, "y": 5})) == [9, 4]
    assert threads_of(schedule.with_layers(UseThreads(Threads(3))).plan({"n": 5})) == [3]
    grid = tilevm.Schedule().plan({"x": 1000, "y": 10, "z": 3})
    assert (threads_of(grid), grid.blocks, grid.shape) == ([256, 4, 1], 36, (3, 10, 1000))


@pytest.mark.parametrize("domain", [{}, {"x": 0}, {"x": -1}, {"x": 2**31}, {"x": 2**70}])
def test_bad_domains(domain):
    with pytest.raises(tilevm.UsageError):
        tilevm.Schedule().plan(domain)


@pytest.fixture(scope="module")
def divider(tmp_path_factory):
    source = tmp_path_factory.mktemp("odd name é") / "divide.c"
    source.write_text("""#include <attributes.h>
        __host int values[4], divisor;
        int main(void) {
          for (int index = 0; index < 4; ++index) values[index] /= divisor;
          return 0;
        }""")
    return tilevm.Kernel(source, cores=2, chip="v1B")


def test_symbols_by_core_and_statistics(divider):
    divider.save("image")
    with tilevm.Device(tilevm.Kernel("image", cores=2), "--stats=stats.json") as device:
        device.write("values", [100, -200, 300, 400])
        device.write("divisor", 2)
        device.write("divisor", 10, core=1)
        costs = [device.launch(), device.launch()]
        assert device.read("values").tolist() == [25, -50, 75, 100]
        assert device.read("values", core=1, count=2).tolist() == [1, -2]
        assert device.read("divisor", np.uint8).tolist() == [2, 0, 0, 0]
    assert device.total.cycles == costs[0].cycles + costs[1].cycles
    assert device.total.seconds == pytest.approx(device.total.cycles / 400e6)
    assert json.loads(Path("stats.json").read_text())["cycles"] == device.total.cycles


def test_the_debugger_stops_each_launch_and_changes_it(divider):
    Path("commands").write_text("continue\nset divisor = 5\n")
    with tilevm.Device(divider, "--debug", "--script=commands") as device:
        device.write("values", [100, -200, 300, 400])
        device.write("divisor", 2)
        device.launch()
        device.launch()
        assert [device.read("values", core=core)[0] for core in (0, 1)] == [10, 25]


def test_the_debugger_cannot_change_a_launch_that_is_observed(divider):
    Path("commands").write_text("set divisor = 5\n")
    with tilevm.Device(divider, "--debug", "--script=commands") as device:
        steps = []
        device.observe(lambda step: steps.append(step.cycle))
        device.write("values", [100, -200, 300, 400])
        device.write("divisor", 2)
        assert device.launch().instructions == len(steps)
        assert device.read("values")[0] == 50


def test_faults_and_bad_requests(divider):
    device = tilevm.Device(divider)
    for values in ([1.5], [2**40], "text"):
        with pytest.raises(tilevm.UsageError):
            device.write("values", values)
    with pytest.raises(tilevm.UsageError, match="core=-1"):
        device.read("values", core=-1)
    with pytest.raises(tilevm.UsageError, match="does not read a grid"):
        device.launch(tilevm.Schedule().plan({"n": 4}))
    with pytest.raises(tilevm.GuestFault, match=r"divide.c:4:\d+: error"):
        device.launch()
    Path("bad.c").write_text("int main(void) { return missing; }")
    with pytest.raises(tilevm.UsageError, match="bad.c:1:25: error"):
        tilevm.Kernel("bad.c")


def test_an_observer_joins_a_trace_and_may_raise(divider):
    steps = []
    with tilevm.Device(divider, "--trace=trace.txt") as device:
        device.write("divisor", 1)
        device.observe(steps.append)
        cost = device.launch()
    assert len(steps) == cost.instructions == len(Path("trace.txt").read_text().splitlines())
    assert 4 in {step.line for step in steps if step.file.endswith("odd name é0/divide.c")}

    device = tilevm.Device(divider)
    device.write("divisor", 1)
    device.observe(lambda step: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        device.launch()
    device.observe(lambda step: device.observe(None))
    with pytest.raises(tilevm.UsageError, match="can only be read"):
        device.launch()
    device.observe(None)
    assert device.launch().cycles == cost.cycles


def test_an_ipu_vertex_in_allocated_memory():
    Path("vertex.S").write_text("""
        .globl double
        double: ld32 $a0, $mvertex_base, 0; f32mul $a0, $a0, $a1; st32 $a0, $mvertex_base, 0; exitz $mzero
    """)
    device = tilevm.Device(tilevm.Kernel("vertex.S"))
    state = device.allocate("state", 4)
    device.write("state", np.float32(3))
    device.launch(entry="double", arguments=[state], registers={"a1": 0.5})
    assert device.read("state", np.float32).tolist() == [1.5]


def test_arrays_of_any_order_but_the_right_shape_and_type():
    device = tilevm.Device(tilevm.Kernel(ROOT / "kernels/grid/saxpy/saxpy.c"))
    device.write("a", 2)
    grid = tilevm.Schedule().plan({"n": 5})
    y = np.ones(10, ">f4")
    device.launch(grid, inputs={"x": range(5)}, outputs={"y": y[::-2]})
    assert y.tolist() == [1, 9, 1, 7, 1, 5, 1, 3, 1, 1]
    with pytest.raises(tilevm.UsageError, match="holds f32, and the host's array f64"):
        device.launch(grid, outputs={"y": np.ones(5)})
    with pytest.raises(tilevm.UsageError, match="has shape"):
        device.launch(grid, inputs={"x": np.ones((2, 5))})


def test_values_that_would_be_scrambled_or_overflow_are_refused(tmp_path):
    source = tmp_path / "k.c"
    source.write_text("#include <attributes.h>\n__host float matrix[2][3];\nint main(void) { return 0; }\n")
    device = tilevm.Device(tilevm.Kernel(source))
    with pytest.raises(tilevm.UsageError, match=r"has shape \(3, 2\), and the program declares \(2, 3\)"):
        device.write("matrix", np.zeros((3, 2)))
    with pytest.raises(tilevm.UsageError, match="cannot represent"):
        device.write("matrix", [1e40])
    with pytest.raises(tilevm.UsageError, match="does not fit in an f32"):
        device.launch(arguments=[1e40])
    device.write("matrix", [[1, 2, np.inf], [4, 5, 6]])
    assert device.read("matrix").tolist() == [1, 2, np.inf, 4, 5, 6]


def test_a_symbol_that_the_first_pe_lacks(tmp_path):
    (tmp_path / "idle.csl").write_text("")
    (tmp_path / "holder.csl").write_text("export var data: [2]u32;")
    (tmp_path / "layout.csl").write_text(
        'layout { @set_rectangle(2, 1); @set_tile_code(0, 0, "idle.csl");'
        ' @set_tile_code(1, 0, "holder.csl"); }'
    )
    device = tilevm.Device(tilevm.Kernel(tmp_path / "layout.csl", keep=["data"]))
    device.write("data", [7, 8])
    assert device.read("data", core=1).tolist() == [7, 8]
    assert device.symbol("data") == device.symbol("data", core=1)
    with pytest.raises(tilevm.UsageError, match="has no symbol 'data'"):
        device.symbol("data", core=0)
