"""A profile's verdict is put to the test: the limit that it names is lifted, and the gain is measured."""

import re

import pytest
from profiles import profile_of

DPU = """\
#include <defs.h>
#include <mram.h>
#include <mutex_pool.h>
MUTEX_POOL_INIT(locks, 16);
__mram_noinit char far[2048];
__dma_aligned char near[2048];
__host int rounds = 480, bytes, steps = 20, lock_mask = -1;
int main(void) {
  for (int round = me(); round < rounds; round += NR_TASKLETS) {
    if (bytes) mram_read(far, near, bytes);
    mutex_pool_lock(&locks, me() & lock_mask);
    for (volatile int step = steps; step != 0; --step);
    mutex_pool_unlock(&locks, me() & lock_mask);
  }
}
"""

IPU = """\
.data
.globl rounds
.align 4
rounds: .long 6000
.text
.globl _start
_start:
  setzi $m0, rounds
  ld32 $m0, $m0, $mzero, 0
1:
  add $m0, $m0, -WORKERS
  brnz $m0, 1b
  exitz $mzero
"""

# The west PE works and then sends, unless it is `prompt`. The east PE receives and then works.
WSE = """\
param west: u16 = 100;
param east: u16 = 100;
param words: u16 = 1;
param prompt: bool = false;
param divides: bool = false;
const host = @import_module("<memcpy/get_params>", .{ .width = 2, .height = 1 });
layout {
  @set_rectangle(2, 1);
  for (@range(u16, 2)) |x| {
    @set_tile_code(x, 0, "pe.csl", .{ .host = host.get_params(x), .sends = x == 0, .words = words,
        .rounds = if (x == 0) west else east, .prompt = prompt, .divides = divides });
  }
  @set_color_config(0, 0, @get_color(0), .{ .routes = .{ .rx = .{RAMP}, .tx = .{EAST} } });
  @set_color_config(1, 0, @get_color(0), .{ .routes = .{ .rx = .{WEST}, .tx = .{RAMP} } });
  @export_name("go", fn() void);
}
"""

PE = """\
param host;
param sends: bool;
param words: u16;
param rounds: u16;
param prompt: bool;
param divides: bool;
const memcpy = @import_module("<memcpy/memcpy>", host);
const link = @get_color(0);
const queue = @get_input_queue(2);
var data = @zeros([4000]f32);
var number: f32 = 3.0;
const block = @get_dsd(mem1d_dsd, .{ .base_address = &data, .extent = 200 });
const message = @get_dsd(mem1d_dsd, .{ .base_address = &data, .extent = words });
const outgoing = @get_dsd(fabout_dsd, .{ .extent = words, .output_queue = @get_output_queue(2),
    .fabric_color = link });
const incoming = @get_dsd(fabin_dsd, .{ .extent = words, .input_queue = queue });
fn work() void {
  for (@range(u16, rounds)) |_| {
    if (STEP) number = if (divides) number / data[0] else number * data[0] else @fadds(block, block, number);
  }
}
fn go() void {
  if (sends and !prompt) work();
  if (sends) @fmovs(outgoing, message) else @fmovs(message, incoming);
  if (prompt or !sends) work();
  memcpy.unblock_cmd_stream();
}
comptime {
  if (!sends) @initialize_queue(queue, .{ .color = link });
  @export_symbol(go);
}
"""


@pytest.fixture
def run(tilevm):
    tilevm.write("dpu.c", DPU)
    tilevm.write("ipu.S", IPU)
    for folder, is_scalar in [("vector", "false"), ("scalar", "true")]:
        tilevm.write(f"{folder}/wse.csl", WSE)
        tilevm.write(f"{folder}/pe.csl", PE.replace("STEP", is_scalar))
    return lambda words: profile_of(tilevm, *words.split())


def dpu(tasklets):
    return f"dpu.c -DNR_TASKLETS={tasklets}"


def ipu(workers):
    return f"ipu.S --target ipu --workers {workers} -DWORKERS={workers}"


VECTOR = "vector/wse.csl --entry go"
SCALAR = "scalar/wse.csl --entry go -Dprompt=true"

EXPERIMENTS = {
    "more tasklets": ("The pipeline is under-filled", dpu(2), dpu(16)),
    "more tasklets hide transfers": (
        "The pipeline is under-filled",
        f"{dpu(1)} --set bytes=512",
        f"{dpu(16)} --set bytes=512",
    ),
    "shorter transfers": ("DMA-bound", f"{dpu(16)} --set bytes=1024", f"{dpu(16)} --set bytes=8"),
    "shorter transfers for one tasklet": (
        "DMA-bound",
        f"{dpu(1)} --set steps=2 --set bytes=2048",
        f"{dpu(1)} --set steps=2 --set bytes=8",
    ),
    "a lock for each tasklet": ("Lock contention", f"{dpu(16)} --set lock_mask=0", dpu(16)),
    "a lock for each of two tasklets": ("Lock contention", f"{dpu(2)} --set lock_mask=0", dpu(2)),
    "fewer instructions beside a busy DMA engine": (
        "Compute-bound",
        f"{dpu(16)} --set bytes=256 --set steps=45",
        f"{dpu(16)} --set bytes=256 --set steps=10",
    ),
    "even work on DPUs": (
        "Idle cores",
        f"{dpu(16)} --cores 4 --set rounds=160,160,1440,160",
        f"{dpu(16)} --cores 4",
    ),
    "more workers": ("The pipeline is under-filled", ipu(2), ipu(6)),
    "even work on tiles": (
        "Idle cores",
        f"{ipu(6)} --cores 3 --set rounds:u32=600,16800,600",
        f"{ipu(6)} --cores 3",
    ),
    "even work on PEs": (
        "Idle cores",
        f"{VECTOR} -Dprompt=true -Dwest=10 -Deast=190",
        f"{VECTOR} -Dprompt=true",
    ),
    "an earlier message": ("Waiting for the fabric", VECTOR, f"{VECTOR} -Dprompt=true"),
    "fewer wavelets": (
        "A congested link",
        f"{VECTOR} -Dprompt=true -Dwest=4 -Deast=4 -Dwords=4000",
        f"{VECTOR} -Dprompt=true -Dwest=4 -Deast=4",
    ),
    "quicker scalar instructions": ("The pipeline is under-filled", f"{SCALAR} -Ddivides=true", SCALAR),
}


@pytest.mark.parametrize("verdict, before, after", EXPERIMENTS.values(), ids=EXPERIMENTS)
def test_lifting_the_limit_gains_nearly_what_the_verdict_says(run, verdict, before, after):
    limited, lifted = run(before), run(after)
    assert limited.verdict == verdict
    gain = limited.cycles / lifted.cycles
    assert 1.1 < gain <= limited.most_gain
    # No experiment lifts its limit altogether, but each saves most of the cycles that could be saved.
    assert 1 - 1 / gain > 0.8 * (1 - 1 / limited.most_gain)


def test_transfers_that_other_tasklets_hide_are_not_the_limit(run):
    hidden, shorter = (run(f"{dpu(16)} --set steps=36 --set bytes={size}") for size in (256, 8))
    assert int(re.search(r"DMA engine is busy for (\d+)%", " ".join(hidden.reasons))[1]) > 75
    assert hidden.cycles / shorter.cycles < 1.05
    assert hidden.verdict == "Compute-bound"


@pytest.mark.parametrize(
    "words, slowest",
    [
        (f"{dpu(16)} --cores 5 --set rounds=16,800,16,1600,16", ["DPU 3", "DPU 1"]),
        (f"{ipu(6)} --cores 3 --set rounds:u32=600,600,6000", ["tile 2"]),
        (f"{VECTOR} -Dprompt=true -Dwest=190 -Deast=10", ["PE (0, 0)"]),
    ],
)
def test_the_slowest_cores_are_named(run, words, slowest):
    (sentence,) = [reason for reason in run(words).reasons if "the slowest" in reason]
    assert re.findall(r"((?:DPU|tile) \d+|PE \(.*?\)) for", sentence) == slowest


@pytest.mark.parametrize(
    "words, thread",
    [
        (f"{dpu(1)} --cores 2 --set rounds=100,400", "tasklet 0"),
        (f"{ipu(1)} --cores 2 --set rounds:u32=600,6000", "worker 0"),
        (f"{VECTOR} -Dprompt=true -Dwest=190 -Deast=10", "main thread"),
    ],
)
def test_the_closing_summary_of_a_single_thread_agrees_with_the_profile(tilevm, run, words, thread):
    profile = run(words)
    (row,) = [line for line in tilevm("run", *words.split()).stderr.splitlines() if thread in line]
    running, _, _, idle = (float(share) for share in re.findall(r"([\d.]+)%", row))
    causes = profile.lines["(total)"].causes
    assert running == pytest.approx(100 * (causes["issuing"] + causes["pipeline"]) / profile.cycles, abs=0.2)
    assert idle == pytest.approx(100 * profile.lines["(idle)"].cycles / profile.cycles, abs=0.2)
