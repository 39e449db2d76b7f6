"""The figures of --stats, for programs that are short enough to count by hand."""

import csv
import json
import re
from pathlib import Path

import pytest
import tilevm as library
from running import PROGRAMS, build_dpu_host, dpu, ipu, machine, statistics, tilevm, wafer, write

COPY = """move r0, 10; move r1, out; move r2, 0
1: ldma r1, r2, 3; lw r3, r1, 0; sb r1, 4, r3; sdma r1, r2, 0; add r0, r0, -1, nz, 1b"""


@pytest.mark.parametrize("engine", ["step", "fast"])
def test_a_dpu(engine):
    found = statistics(*dpu(COPY), "--cores=3", f"--engine={engine}")
    assert found["instruction_mix"] == {
        "add": 30,
        "ldma": 30,
        "lw": 30,
        "sb": 30,
        "sdma": 30,
        "move": 9,
        "stop": 3,
    }
    assert found["memories"] == {
        "WRAM": {"reads": 30, "read_bytes": 120, "writes": 30, "written_bytes": 30},
        "MRAM": {"reads": 30, "read_bytes": 960, "writes": 30, "written_bytes": 240},
    }
    assert found["dma"]["sizes"] == {"8": {"reads": 0, "writes": 30}, "32": {"reads": 30, "writes": 0}}
    assert found["stalls"]["pipeline"] == 3 * 54 * 10
    assert sum(found["stalls"].values()) + found["instructions"] == 3 * found["cycles"]
    assert [(core["core"], core["instructions"], core["dma_read_bytes"]) for core in found["per_core"]] == [
        (core, 54, 320) for core in range(3)
    ]
    assert (found["roofline"]["operations"], found["roofline"]["bytes"]) == (162, 1200)
    assert found["roofline"]["peak_operations_per_second"] == 3 * 350e6


def test_a_lone_launch_has_the_times_of_the_whole_run():
    found = statistics(*ipu("setzi $m0, 1"))
    [launch] = found["launches"]
    for name in ("cycles", "instructions", "seconds", "threads"):
        assert launch[name] == found[name]


def test_spinning_is_a_stall_on_a_lock():
    code = """jnz id, 1f; acquire zero, 0; boot id, 1
    move r0, 10000; add r0, r0, -1, nz, .; release zero, 0; stop
              1: acquire zero, 0, nz, ."""
    found = statistics(*dpu(code))
    assert found["instruction_mix"]["acquire"] == pytest.approx(10000, abs=3)
    assert found["stalls"]["lock"] == pytest.approx(11 * 10000, abs=33)


def test_the_dram_counts_rows():
    found = statistics(
        *dpu(COPY), *machine({"dram.enabled": "true", "dram.open_page": "true", "dram.t_refi": 0})
    )
    assert found["dram"] == {"activations": 1, "row_hits": 19, "refreshes": 0}


def test_an_ipu():
    code = """setzi $m0, out; { rpt 10, 0; fnop }; { ld64 $a0:1, $m0, $mzero, 0; f32add $a2, $a2, $a3 }
              bri 1f; 1: { nop; f32div $a0, $a1, $a2 }"""
    found = statistics(*ipu("nop; " + code), "--workers=2")
    assert found["instruction_mix"]["ld64"] == found["instruction_mix"]["f32add"] == 20
    assert found["memories"]["memory"] == {"reads": 20, "read_bytes": 160, "writes": 0, "written_bytes": 0}
    # Each worker issues 16 groups, of which the division takes three slots.
    assert (found["stalls"]["pipeline"], found["stalls"]["fetch"]) == (2 * (18 * 6 - 16), 2 * 6)


def test_a_wafer():
    sender = "copy fabric, buffer\n.data\nfabric: .short 2, 9, 0, 3; buffer: .short out, 9, 1, 0"
    receiver = """copy buffer, fabric; lhu r0, zero, out
    .data; fabric: .short 0, 9, 0, 2; buffer: .short out, 9, 1, 0"""
    found = statistics(
        *wafer(
            receiver,
            "",
            sender,
            routes=".route 2, 0, 0, rx=R tx=W\n.route 1, 0, 0, rx=E tx=W\n" ".route 0, 0, 0, rx=E tx=R",
        )
    )
    assert found["links"] == {"west": 18, "east": 0, "south": 0, "north": 0, "ramp": 9}
    assert [(core["link_west"], core["link_ramp"], core["elements"]) for core in found["per_core"]] == [
        (0, 9, 9),
        (9, 0, 0),
        (9, 0, 9),
    ]
    assert found["memories"]["memory"] == {"reads": 10, "read_bytes": 38, "writes": 9, "written_bytes": 36}
    # The receiver waits for two ramps and two hops.
    assert found["stalls"]["fabric"] == pytest.approx(2 * 2 + 2 * 1, abs=1)


def test_energy_is_an_estimate_from_published_costs_or_asks_for_a_table():
    found = statistics(*dpu(COPY), "--cores=128")
    assert found["energy"]["estimated_joules"] == pytest.approx(13.92 * found["seconds"])
    energy = statistics(*ipu(""))["energy"]
    assert energy["estimated_joules"] is None and "give your own" in energy["note"]


def test_a_mnemonic_can_have_its_own_energy():
    write("costs.toml", "[energy]\ncore_mw = 0\ninstruction_pj = 100\n[energy.mnemonic_pj]\nlw = 1100\n")
    assert "an estimated 15.4 nJ" in tilevm("run", *dpu(COPY), "--machine=costs.toml").stderr


def test_the_csv_has_the_same_figures():
    found = statistics(*dpu(COPY), "--cores=2")
    tilevm("run", *dpu(COPY), "--cores=2", "--stats=s.csv")
    rows = {(row["core"], row["name"]): row["value"] for row in csv.DictReader(Path("s.csv").open())}
    assert int(rows["", "cycles"]) == found["cycles"]
    assert (rows["", "instruction_mix.lw"], rows["", "dma.sizes.32.reads"], rows["1", "reads"]) == (
        "20",
        "20",
        "10",
    )


def test_the_library_gives_them_for_all_launches_so_far(monkeypatch):
    monkeypatch.setenv("TILEVM_OPTIONS", "--machine revolver_cycles=11")
    kernel = library.Kernel(dpu(COPY)[0], target="dpu", machine={"revolver_cycles": 4})
    with pytest.raises(library.UsageError, match="--count"):
        library.Device(kernel).statistics()
    device = library.Device(kernel, "--count", "--machine=clock_mhz=100")
    for launches in (1, 2):
        device.launch()
        assert device.statistics()["instruction_mix"]["lw"] == 10 * launches
    assert set(device.statistics()["machine"]["changes"]) == {"revolver_cycles", "clock_mhz"}
    assert "0,reads,20\n" in device.statistics_csv()


def test_a_sweep_over_machines_ranks_by_time_and_plots_each_setting():
    write("<b>.toml", "dma.setup_cycles = 1")
    arguments = [
        "--machine",
        "clock_mhz=100,400",
        "--machine",
        "revolver_cycles=2..4",
        "--machine",
        "<b>.toml",
    ]
    rows = json.loads(tilevm("sweep", *dpu("nop"), *arguments, "--format=json", "--report=page.html").stdout)
    assert [row["seconds"] for row in rows] == pytest.approx(
        sorted(2 * cycles / clock for cycles in (2, 3, 4) for clock in (100e6, 400e6))
    )
    page = Path("page.html").read_text()
    assert re.findall(r'aria-label="[^"]* against ([^"]*)"', page) == ["clock_mhz", "revolver_cycles"]
    assert "<b>.toml" not in page and "&#60;b&#62;.toml" in page


def test_a_sweep_sees_the_hosts_link():
    build_dpu_host()
    tilevm("asm", PROGRAMS / "kernel.c", "-o", "kernel")
    found = tilevm(
        "sweep", "--machine", "host.to_mram_gbps=1,4", "--format=json", "--", "./host", "to,launch"
    )
    assert [row["values"]["host.to_mram_gbps"] for row in json.loads(found.stdout)] == [4, 1]


def test_a_swept_command_gets_its_machine_from_the_environment():
    found = tilevm(
        "sweep",
        "--machine",
        "revolver_cycles=3,5",
        "--format=json",
        "--report=page.html",
        "--",
        "tilevm",
        "run",
        *dpu(COPY),
    )
    first, second = json.loads(found.stdout)
    assert first["values"] == {"revolver_cycles": 3} and first["cycles"] < second["cycles"]
    assert "a roof of 0.35 G operations" in Path("page.html").read_text()
