"""Traces, timelines, profiles and the report page."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

# Each part keeps one unit of the DPU busy.
WORK = """\
#include <defs.h>
#include <mram.h>
#include <mutex.h>
MUTEX_INIT(lock);
__mram_noinit char far[2048];
__dma_aligned char near[2048];
volatile int shared;
__attribute__((noinline)) void compute(void) { for (volatile int i = 0; i < 40; ++i); }
int main(void) {
  for (int round = 0; round < 10; ++round) {
    if (PART == 0) compute();  // </script><img src=x onerror="document.title='broken'"> & "quotes"
    if (PART == 1) mram_read(far, near, sizeof near);
    if (PART == 2) { mutex_lock(lock); compute(); mutex_unlock(lock); }
  }
}
"""


def work(tilevm, part, tasklets, *arguments, name="work.c"):
    return tilevm("run", tilevm.write(name, WORK), f"-DPART={part}", f"-DNR_TASKLETS={tasklets}", *arguments)


def test_trace_filters_select_from_the_whole_trace(tilevm):
    work(tilevm, 0, 3, "--cores", "2", "--trace", "all.jsonl", "--stats", "stats.json")
    work(
        tilevm,
        0,
        3,
        "--cores",
        "2",
        "--trace",
        "some",
        "--trace-json",
        "--trace-cores",
        "1",
        "--trace-threads",
        "0,2-",
        "--trace-cycles",
        "500-2000",
        "--trace-function",
        "compute",
    )
    everything, some = (
        [json.loads(line) for line in tilevm.read(name).splitlines()] for name in ["all.jsonl", "some"]
    )
    assert len(everything) == json.loads(tilevm.read("stats.json"))["instructions"]
    assert some and some == [
        step
        for step in everything
        if step["core"] == 1
        and step["thread"] != 1
        and 500 <= step["cycle"] <= 2000
        and step["function"] == "compute"
    ]
    assert {(step["file"], step["line"]) for step in some} == {("work.c", 8)}


KERNELS = ["ipu/activation", "ipu/block_sparse_matmul", "dpu/transpose", "wse/ring_dot", "wse/heat_stencil"]


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_profile_is_the_same_on_every_engine(tilevm, kernel):
    ways = [["--engine=step"], ["--check"], ["--engine=interpreter"], ["--jobs=1"], ["--jobs=2"]]
    ways += [[*way, "--trace=trace.txt", "--trace-cycles=2000-2010"] for way in (["--engine=step"], [])]
    for number, way in enumerate(ways):
        tilevm("run", kernel, "--profile", f"{number}.txt", "--report", f"{number}.html", *way)
        assert tilevm.read(f"{number}.txt") == tilevm.read("0.txt")
        assert tilevm.read(f"{number}.html") == tilevm.read("0.html")


# On the stepper the filters only drop lines.
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    "cores, cycles", [("0,2", "0-"), ("0-", "200-260,700-705"), ("0", "150-400,350-900")]
)
def test_filters_give_the_same_files_on_the_fast_engine(tilevm, kernel, cores, cycles):
    for name, way in [("stepped", ["--engine=step"]), ("checked", ["--check"]), ("fast", [])]:
        files = ["--trace", f"{name}.txt", "--timeline", f"{name}.json"]
        tilevm("run", kernel, *files, "--trace-cores", cores, "--trace-cycles", cycles, *way)
    assert tilevm.read("fast.txt") == tilevm.read("checked.txt") == tilevm.read("stepped.txt") != ""
    assert tilevm.read("fast.json") == tilevm.read("checked.json") == tilevm.read("stepped.json")


def test_a_function_is_known_to_the_filter_although_no_core_is_selected(tilevm):
    work(tilevm, 0, 1, "--trace", "none.txt", "--trace-cores", "5", "--trace-function", "compute")
    arguments = ["-DPART=0", "--trace", "none.txt", "--trace-cores", "5", "--trace-function", "compete"]
    assert "no program that ran has a function" in tilevm("run", "work.c", *arguments, status=2).stderr


@pytest.mark.parametrize(
    "part, tasklets, verdict",
    [
        (0, 2, "The pipeline is under-filled"),
        (0, 16, "Compute-bound"),
        (1, 16, "DMA-bound"),
        (2, 16, "Lock contention"),
    ],
)
def test_the_profile_names_the_limit(tilevm, part, tasklets, verdict):
    work(tilevm, part, tasklets, "--profile", "profile.txt")
    assert tilevm.read("profile.txt").splitlines()[0] == verdict


@pytest.mark.parametrize("kernel", ["ipu/block_sparse_matmul", "dpu/transpose", "wse/ring_dot"])
def test_observing_changes_nothing_and_the_profile_adds_up(tilevm, kernel):
    tilevm("run", kernel, "--stats", "plain.json")
    tilevm(
        "run",
        kernel,
        "--stats",
        "watched.json",
        "--profile",
        "profile.txt",
        "--check",
        "--timeline",
        "timeline.json",
    )
    assert tilevm.read("plain.json") == tilevm.read("watched.json")
    cycles = json.loads(tilevm.read("plain.json"))["cycles"]
    for table in tilevm.read("profile.txt").split("\n\n")[1:3]:
        *parts, total = (int(row.split()[0]) for row in table.splitlines()[1:])
        assert sum(parts) == total == cycles

    events = json.loads(tilevm.read("timeline.json"))["traceEvents"]
    tracks = {event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert {"ipu": "worker 5", "dpu": "DMA engine", "wse": "fabric"}[kernel[:3]] in tracks
    starts, ends = ({event["id"]: event for event in events if event["ph"] == phase} for phase in "sf")
    assert starts.keys() == ends.keys() and bool(starts) == kernel.startswith("wse")
    assert all(starts[key]["ts"] <= ends[key]["ts"] for key in starts)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_page_shows_odd_names_and_source_as_text(tilevm):
    name = "a<b>&\"c'.c"
    work(tilevm, 0, 2, "--report", "page.html", name=name)
    command = [
        "chromium",
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tilevm.path / 'browser'}",
        "--dump-dom",
        (tilevm.path / "page.html").as_uri(),
    ]
    if os.geteuid() == 0:
        command.insert(1, "--no-sandbox")
    page = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True).stdout
    shown = re.sub(r"<script.*?</script>", "", page, flags=re.S)
    assert '<h1 id="verdict">The pipeline is under-filled</h1>' in shown
    assert f"<summary>{html.escape(name, quote=False)}</summary>" in shown
    assert html.escape(WORK.splitlines()[10], quote=False) in shown
    assert "<img" not in shown and "<title>tilevm profile</title>" in shown
    assert "Point at a core" in shown
    assert re.search(r"called by main <a [^>]*>at a&lt;b&gt;", shown)
    assert not re.search(r"(src|href)=\"https?:", page)


def test_a_vector_operation_is_charged_to_its_own_line(tilevm):
    source = """\
const host = @import_module("<memcpy/get_params>", .{ .width = 1, .height = 1 });
const memcpy = @import_module("<memcpy/memcpy>", host.get_params(0));
var values = @zeros([2000]f32);
const all = @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{2000} -> values[i] });
fn go() void {
  @fadds(all, all, all);
  memcpy.unblock_cmd_stream();
}
comptime { @export_symbol(go); }
layout { @set_rectangle(1, 1); @set_tile_code(0, 0); @export_name("go", fn()void); }
"""
    tilevm("run", tilevm.write("add.csl", source), "--entry", "go", "--profile", "profile.txt")
    row = next(
        row
        for row in tilevm.read("profile.txt").splitlines()
        if "add.csl:6" in row and row.split()[0].isdigit()
    )
    assert int(row.split()[0]) >= 1000
