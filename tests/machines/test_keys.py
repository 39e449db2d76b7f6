"""Changing each key of each target moves a figure as arithmetic says it must."""

import json
import math
from pathlib import Path

import pytest
from running import (
    BUILD,
    PROGRAMS,
    build_dpu_host,
    command,
    dpu,
    ipu,
    keys_of,
    machine,
    statistics,
    tilevm,
    wafer,
    write,
)

CASES = {}


def figure_in(found, name):
    for part in name.split("."):
        found = found[part]
    return found


def moves(target, key, values, program, by, figure="cycles", given=None, status=0):
    """Between the two values, the figure of a program's run grows by so much."""

    def check():
        before, after = (
            figure_in(statistics(*program(), *machine({**(given or {}), key: value}), status=status), figure)
            for value in values
        )
        assert after - before == pytest.approx(by, rel=1e-9, abs=1e-20)

    CASES[target, key] = check


def bounds(target, key, values, needing, refusal):
    """With each value, a run that needs just that much passes, and one that needs a little more does not."""

    def check():
        for value in values:
            tilevm("run", *needing(value, False), *machine({key: value}))
            result = tilevm("run", *needing(value, True), *machine({key: value}), status=None)
            assert result.returncode in (2, 3) and refusal in result.stderr, result.stderr

    CASES[target, key] = check


def common_energy(target, program, instructions, read_bytes, written_bytes, cycles):
    def costs(key, by, **given):
        moves(target, f"energy.{key}", (1, 3), program, 2 * by, "energy.estimated_joules", given)

    costs("core_mw", 1e-3 * cycles / 100e6, clock_mhz=100)
    costs("instruction_pj", instructions * 1e-12)
    costs("read_byte_pj", read_bytes * 1e-12)
    costs("written_byte_pj", written_bytes * 1e-12)
    moves(target, "clock_mhz", (100, 50), program, cycles / 100e6, "seconds")


# The DPU. Each of these programs has one instruction more, its `stop`.

common_energy("dpu", lambda: dpu("lw r0, zero, out; ld d0, zero, out; sh zero, out, r0"), 4, 12, 2, 4 * 11)
moves("dpu", "revolver_cycles", (4, 20), lambda: dpu("move r0, 100; add r0, r0, -1, nz, ."), 102 * 16)
# Each tasklet but the last boots the next.
moves(
    "dpu",
    "tasklets",
    (3, 9),
    lambda: dpu("jeq id, __DPU_NR_THREADS__ - 1, . + 2; boot id, 1"),
    6 * 3,
    "instructions",
)
bounds(
    "dpu",
    "wram_bytes",
    (8192, 1 << 20),
    lambda size, more: dpu(f"move r1, {size - 4 + 4 * more}; sw r1, 0, r0"),
    "WRAM",
)
bounds(
    "dpu",
    "mram_bytes",
    (1 << 16, 1 << 29),
    lambda size, more: dpu(f"move r0, out; move r1, {size - 8 + 8 * more}; sdma r0, r1, 0"),
    "MRAM",
)
bounds(
    "dpu",
    "iram_instructions",
    (100, 9000),
    lambda size, more: dpu(f".rept {size - 1 + more}; nop; .endr"),
    "IRAM",
)
bounds("dpu", "dpus", (64, 128), lambda size, more: [*dpu(""), f"--cores={size + more}"], "cannot run on")


def transfers(*each):
    """Each is "ldma" or "sdma", with its size. All begin at MRAM's address 0."""
    code = "; ".join(f"{mnemonic} r0, r1, {size // 8 - 1}" for mnemonic, size in each)
    return lambda: dpu(f"move r0, 4096; move r1, 0; {code}")


long_read, short_read, short_write = (transfers(each) for each in [("ldma", 2048), ("ldma", 8), ("sdma", 8)])
moves("dpu", "dma.setup_cycles", (36, 100), long_read, 2 * 64)
moves("dpu", "dma.burst_bytes", (1024, 256), long_read, 6 * 36)
moves("dpu", "dma.cycles_per_64_bytes", (35, 17.5), long_read, -32 * 17.5)
moves("dpu", "dma.read_return_cycles", (24, 124), short_read, 100)
moves("dpu", "dma.write_return_cycles", (16, 66), short_write, 50)
moves("dpu", "dma.overlap_bytes", (64, 16), long_read, -(128 - 32))
moves(
    "dpu",
    "energy.transfer_pj",
    (1, 3),
    transfers(("ldma", 64), ("sdma", 8)),
    2 * 2e-12,
    "energy.parts.transfers",
)
moves(
    "dpu",
    "energy.transferred_byte_pj",
    (1, 3),
    transfers(("ldma", 64), ("sdma", 8)),
    2 * 72e-12,
    "energy.parts.transferred_bytes",
)

# This DRAM has the DPU's clock, so its timings are whole cycles. They are otherwise DDR4's.
DRAM = {"dram.enabled": "true", "dram.clock_mhz": 350, "dram.t_refi": 0}
T_RCD = T_CL = T_RP = 16


def dram_moves(key, values, program, by, figure="cycles", **given):
    moves(
        "dpu", key, values, program, by, figure, DRAM | {f"dram.{name}": each for name, each in given.items()}
    )


def late_read():
    return dpu("move r0, 100; add r0, r0, -1, nz, .; move r0, 4096; ldma r0, r1, 0")


def switching_the_dram_on_replaces_the_fitted_time():
    fitted = statistics(*short_read())["cycles"]
    modelled = statistics(*short_read(), *machine({"dram.enabled": "true", "dram.setup_cycles": 100}))[
        "cycles"
    ]
    assert modelled - fitted == math.ceil(100 + (T_RCD + T_CL) * 350 / 1200 + 8 / 2) - round(36 + 35 / 8)


CASES["dpu", "dram.enabled"] = switching_the_dram_on_replaces_the_fitted_time
dram_moves("dram.setup_cycles", (10, 50), long_read, 40)
dram_moves("dram.rate_mbps", (700, 1400), long_read, -512)
dram_moves("dram.row_bytes", (1024, 512), long_read, 2 * (T_RP + T_RCD + T_CL))
dram_moves("dram.clock_mhz", (350, 175), short_read, T_RCD + T_CL)
dram_moves("dram.open_page", ("false", "true"), transfers(("ldma", 8), ("ldma", 8), ("ldma", 8)), -2 * T_RCD)
dram_moves("dram.t_rcd", (16, 26), long_read, 2 * 10)
dram_moves("dram.t_cl", (16, 26), short_read, 10)
dram_moves("dram.t_cwl", (12, 32), short_write, 20)
for timing in ("t_wr", "t_ras", "t_rp"):
    dram_moves(f"dram.{timing}", (1000, 1300), transfers(("sdma", 8), ("ldma", 8)), 300)
# The read comes a little after cycle 1,100, during the first refresh.
dram_moves("dram.t_rfc", (400, 500), late_read, 100, t_refi=1000)
dram_moves("dram.t_refi", (1000, 1050), late_read, 50, t_rfc=400)
dram_moves("energy.activation_pj", (1, 3), long_read, 2 * 2e-12, "energy.parts.activations")


def host_link_moves(key, values, work, by, rounds=0):
    """With `rounds`, the figure is the host's own clock, which also sees the little real time that passes."""

    def seconds_with(value):
        options = f"--machine host.{key}={value} --stats stats.json --device-clock"
        printed = command("./host", work, rounds or 1, options=options).stdout
        return (
            float(printed.split()[0])
            if rounds
            else json.loads(Path("stats.json").read_text())["transfer_seconds"]
        )

    def check():
        build_dpu_host()
        command("dpu-upmem-dpurte-clang", "-O2", "-o", "kernel", PROGRAMS / "kernel.c")
        assert seconds_with(values[1]) - seconds_with(values[0]) == pytest.approx(
            by, rel=0.05 if rounds else 1e-6
        )

    CASES["dpu", f"host.{key}"] = check


# A process's first launch takes three times as long.
host_link_moves("launch_us", (0, 1e6), "launch", 100 + 2, rounds=100)
host_link_moves("switch_us", (0, 1e6), "to,launch", 2 * 50 - 1, rounds=50)
host_link_moves("mram_call_us", (58, 158), "to", 100e-6)
host_link_moves("wram_word_us", (2, 3), "wram", 100 * 1e-6)
for rate, work in [("to_mram_gbps", "to"), ("from_mram_gbps", "from"), ("broadcast_gbps", "broadcast")]:
    host_link_moves(rate, (2, 1), work, 64 * 4096 / 2e9)


# The IPU. Each of these programs has one instruction more, which ends it.

common_energy(
    "ipu", lambda: ipu("setzi $m0, out; ld64 $a0:1, $m0, $mzero, 0; st32 $m0, $m0, $mzero, 0"), 4, 8, 4, 4 * 6
)
moves("ipu", "workers", (2, 5), lambda: ipu("setzi $m0, 99; brnzdec $m0, ."), 102 * 3)
bounds("ipu", "tiles", (3, 20), lambda size, more: [*ipu(""), f"--cores={size + more}"], "cannot run on")
bounds(
    "ipu",
    "memory_bytes",
    (0x3C000, 0xAC000),
    lambda size, more: ipu(f"setzi $m0, {0x4C000 + size - 4 + 4 * more}; st32 $m0, $m0, $mzero, 0"),
    "memory",
)
for name, instructions in {
    "divide": ["f32div $a0, $a1, $a1", "f32oox $a0, $a1"],
    "exponential": ["f32exp $a0, $a1", "f32exp2 $a0, $a1"],
    "reciprocal_root": ["f32oorx $a0, $a1"],
    "root": ["f32sqrt $a0, $a1"],
    "sigmoid": ["f32sigm $a0, $a1", "f32tanh $a0, $a1"],
    "logarithm": ["f32ln $a0, $a1", "f32log2 $a0, $a1"],
    "half_function": ["f16v2exp $a0, $a1", "f16v2ln $a0, $a1", "f16v2sigm $a0, $a1"],
}.items():
    moves(
        "ipu",
        f"slots.{name}",
        (1, 32),
        lambda code="; ".join(instructions): ipu(code),
        31 * 6 * len(instructions),
    )
moves("ipu", "slots.split_fetch", (0, 3), lambda: ipu("bri 1f; 1: { nop; fnop }"), 3 * 6)
moves(
    "ipu",
    "supervisor.result_cycles",
    (2, 12),
    lambda: ipu("setzi $m0, 1; add $m0, $m0, 1; add $m0, $m0, 1", "supervisor"),
    2 * 10,
)
moves("ipu", "supervisor.flush_cycles", (2, 12), lambda: ipu("bri 1f; 1: bri 2f; 2:", "supervisor"), 3 * 10)


# The wafer. Each of these programs has one instruction more, which ends its task.

# A task starts in 1 cycle, and ends in 1.
common_energy(
    "wse", lambda: wafer("lw r0, zero, out; lbu r1, zero, out + 4; sh zero, out + 8, r2"), 4, 5, 2, 5
)
bounds("wse", "fabric_width", (2, 5), lambda size, more: wafer(*[""] * (size + more)), "wafer")
bounds(
    "wse",
    "fabric_height",
    (2, 1500),
    lambda size, more: [
        write(
            "tall.s",
            f".wafer 1, {size + more}\n.program 0\nmain: jump r23\n.end_program\n" ".place 0, 0, 0\n",
        ),
        "--chip=wse2",
    ],
    "wafer",
)
bounds(
    "wse",
    "memory_bytes",
    (8192, 57344),
    lambda size, more: wafer(f"move r1, {size - 4 + 4 * more}; sw r1, 0, r0"),
    "out of range",
)


def on_512_elements(operation):
    return lambda: wafer(
        f"ldsr dest, zero, to; ldsr src0, zero, from; ldsr.value src1, 1; {operation}\n"
        ".data\nto: .short 0x1000, 512, 1, 0; from: .short 0x2000, 512, 1, 0"
    )


moves("wse", "simd_bytes", (8, 32), on_512_elements("v.mov16 dest, src0"), 512 // 16 - 512 // 4)
moves("wse", "multiply_lanes", (1, 4), on_512_elements("v.fmuls dest, src0, src1"), 512 // 4 - 512)
moves(
    "wse",
    "energy.element_pj",
    (1, 3),
    on_512_elements("v.mov16 dest, src0"),
    2 * 512e-12,
    "energy.parts.elements",
)


def along_a_row(sent, received, output=2, queue=0, chip="wse2", options=0):
    """The first of four PEs sends colour 0 to the last."""
    buffer = "buffer: .short 0x1000, {}, 1, 0".format
    sender = f"copy fabric, buffer, {options}\n.data\nfabric: .short {output}, {sent}, 0, 3; {buffer(sent)}"
    receiver = f"copy buffer, fabric\n.data\nfabric: .short {queue}, {received}, 0, 2; {buffer(received)}"
    routes = ".route 0, 0, 0, rx=R tx=E\n.route 1..2, 0, 0, rx=W tx=E\n.route 3, 0, 0, rx=W tx=R"
    return lambda: wafer(sender, "", "", receiver, routes=routes, chip=chip)


moves("wse", "link.hop_cycles", (1, 16), along_a_row(1, 1), 3 * 15)
moves("wse", "link.ramp_cycles", (2, 15), along_a_row(1, 1), 2 * 13)
moves("wse", "energy.hop_pj", (1, 3), along_a_row(10, 10), 2 * 30e-12, "energy.parts.hops")
# The receiver takes one wavelet, so the sender gets as many more away as the buffers between them hold.
moves("wse", "link.depth", (1, 50), along_a_row(500, 1), 3 * 49, "elements", status=3)
for number in range(8):
    moves(
        "wse", f"queues.input{number}", (3, 50), along_a_row(500, 1, queue=number), 47, "elements", status=3
    )
    moves(
        "wse",
        f"queues.output{number}",
        (3, 50),
        along_a_row(500, 1, output=number, chip="wse3"),
        47,
        "elements",
        status=3,
    )
# Of 50 pairs, all but the first wait for room.
moves("wse", "queues.shallow_cycles", (7, 17), along_a_row(100, 100, output=0), 49 * 10)
moves("wse", "stream.setup_cycles", (1, 101), along_a_row(1, 1), 100)
moves("wse", "stream.microthread_start_cycles", (2, 102), along_a_row(1, 1, options=1), 100)
moves(
    "wse",
    "stream.microthread_finish_cycles",
    (100, 300),
    lambda: wafer(
        "bind.local 8, 1f; copy fabric, buffer, 3 + 8 * 256; 1:\n"
        ".data\nfabric: .short 2, 1, 0, 3; buffer: .short 0x1000, 1, 1, 0",
        routes=".route 0, 0, 0, rx=R tx=E",
    ),
    200,
)

DSD = "\n.data\ndsd: .short out, 1, 1, 0"
for name, code, times in [
    ("address_arithmetic", "move r1, out; lw r0, r1, 0; lw r0, r1, 4", 2),
    ("float_latency", "fadd r0, r1, r1; fadd r0, r0, r0; fadd r0, r0, r0", 2),
    ("store_latency", "sw zero, out, r0; lw r0, zero, out", 1),
    ("dsr_latency", "copy dsd, dsd" + DSD, 1),
    ("jump", "jump 1f; 1: jne zero, 0, 1b", 2),
    ("landing", "jump 1f; 1: jump 2f; 2: jne zero, 0, 1b", 2),
    ("comparison", "jump 1f; 1: jne zero, 0, 1b", 1),
    ("task_end", "", 1),
    ("task_start", "", 1),
    ("timestamp", "timestamp zero, out; timestamp zero, out", 2),
    ("descriptor_record", "ldsr dest, zero, dsd; sh zero, dsd, r0" + DSD, 1),
    ("integer_division", "move r1, 1; udiv r0, r1, r1; srem r0, r1, r1", 2),
    ("float_division", "fdiv r0, r1, r1", 1),
    ("square_root", "fsqrt r0, r1", 1),
]:
    moves("wse", f"scalar.{name}", (10, 1000), lambda code=code: wafer(code), 990 * times)


def memcpy_moves(key, values, work, by):
    def cycles_with(value):
        command(
            "cs_python",
            PROGRAMS / "wafer_host.py",
            work,
            options=f"--machine host.{key}={value} --stats s.json",
        )
        found = json.loads(Path("s.json").read_text())
        return found["cycles"] if work == "launch" else found["transfer_seconds"] * 850e6

    def check():
        command(
            "cslc",
            PROGRAMS / "layout.csl",
            "--fabric-dims=9,3",
            "--fabric-offsets=4,1",
            "--memcpy",
            "--channels=1",
            "-o",
            "out",
        )
        assert cycles_with(values[1]) - cycles_with(values[0]) == pytest.approx(by)

    CASES["wse", f"host.{key}"] = check


memcpy_moves("launch_cycles", (300, 800), "launch", 500)
memcpy_moves("copy_in_cycles", (200, 900), "in", 700)
memcpy_moves("copy_out_cycles", (500, 100), "out", -400)
memcpy_moves("channel_word_cycles", (1, 2.5), "in", 200 * 1.5)
memcpy_moves("word_out_cycles", (52, 62), "out", 100 * 10)
memcpy_moves("word_out_column_cycles", (40, 50), "out", 100 * 2 * 10)


def exchange_moves(key, values, copy, by):
    """A cycle takes a nanosecond, and `copy` is the arguments of poplar_host.cpp."""

    def cycles_with(value):
        command(
            BUILD / "tests/poplar_copies",
            *copy.split(),
            options=f"--machine clock_mhz=1000 --machine {key}={value} --stats s.json",
        )
        found = json.loads(Path("s.json").read_text())
        assert found["seconds"] == pytest.approx(found["cycles"] / 1e9)
        return found["cycles"]

    def check():
        assert cycles_with(values[1]) - cycles_with(values[0]) == by

    CASES["ipu", key] = check


# A column has 92 tiles, two in each row. Tile 1472 is the first of the second IPU.
exchange_moves("exchange.wire_cycles", (59, 159), "same 1000 1", 100)
exchange_moves("exchange.sync_cycles", (46, 96), "same 1000 1", 50)
exchange_moves("exchange.cycles_per_row", (6, 16), "same 1000 20", 10 * 10)
exchange_moves("exchange.cycles_per_column", (9, 19), "same 1000 276", 3 * 10)
exchange_moves("exchange.least_cycles", (150, 500), "same 1 1", 350)
exchange_moves("exchange.scatter_cycles", (225, 325), "different 1000 1 2", 100)
exchange_moves("exchange.bytes_per_cycle", (4, 8), "same 1000 1", -500)
exchange_moves("exchange.wide_multicast_tiles", (4, 2), "same 1000 1 2", -500)
exchange_moves("exchange.copy_cycles_per_word", (18, 28), "same 4 0", 4 * 10)
exchange_moves("exchange.worker_copy_cycles", (288, 388), "same 1000 0", 100)
exchange_moves("exchange.worker_copy_bytes_per_cycle", (8, 16), "same 1000 0", -250)
exchange_moves("link.latency_ns", (633, 1633), "same 1 1472", 1000)
exchange_moves("link.message_ns", (1000, 3000), "same 1 1472", 2000)
exchange_moves("link.rate_gbps", (1, 2), "same 1000 1472", -2000)
exchange_moves("host.latency_ns", (8810, 9810), "host 1000 1", 1000)
exchange_moves("host.rate_gbps", (1, 2), "host 1000 1", -2000)


@pytest.mark.parametrize("target, key", CASES)
def test_key(target, key):
    CASES[target, key]()


def test_a_faster_dpu_has_no_faster_dram():
    found = statistics(
        *transfers(*[("ldma", 2048)] * 10)(), *machine({"dram.enabled": "true", "clock_mhz": 3500})
    )
    # Twenty rows each open, wait for their data and close, and three refreshes fall due.
    dram_cycles = 20 * (16 + 16 + 16) + 3 * 312
    assert found["seconds"] == pytest.approx(10 * 2048 / 700e6 + dram_cycles / 1200e6, rel=0.01)


@pytest.mark.parametrize("target, chip", [("dpu", "v1A"), ("ipu", "mk2"), ("wse", "wse3")])
def test_every_key_has_a_case(target, chip):
    assert keys_of(chip) == {key for each, key in CASES if each == target}
