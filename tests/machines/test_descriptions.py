"""How a machine is described, refused, stored and reported."""

import json
from pathlib import Path

import pytest
from running import PROGRAMS, build_dpu_host, command, dpu, ipu, machine, statistics, tilevm, wafer, write

CHIPS = {
    "mk1": ipu,
    "mk2": ipu,
    "mk21": ipu,
    "bow": ipu,
    "v1A": dpu,
    "v1B": dpu,
    "wse2": wafer,
    "wse3": wafer,
}


def test_the_chips_are_listed():
    assert {line.split()[0] for line in tilevm("chips").stdout.splitlines()[1:]} == set(CHIPS)


@pytest.mark.parametrize("chip", CHIPS)
def test_a_printed_chip_reads_back_as_itself(chip):
    text = tilevm("chips", chip).stdout
    values = [line for line in text.splitlines() if " = " in line and not line.startswith(("#", "chip"))]
    assert text.count("# Source: ") == len(values)
    found = statistics(CHIPS[chip]("")[0], "--machine", write("chip.toml", text))
    assert (found["chip"], found["machine"]["changed"]) == (chip, False)


def test_a_changed_chip_reads_back_as_itself():
    changes = machine({"clock_mhz": 123.5, "dram.enabled": "true", "energy.mnemonic_pj.add.s": 2})
    text = tilevm("chips", "v1B", *changes).stdout
    assert "# Changed from 400.\nclock_mhz = 123.5\n" in text
    assert tilevm("chips", "--machine", write("chip.toml", text)).stdout == text


def test_later_settings_win_and_the_command_line_comes_after_the_environment():
    Path("m.toml").write_bytes(
        b"\xef\xbb\xbfclock_mhz = 1_00\r\nrevolver_cycles = 3\r\n[dma]\r\nsetup_cycles = 0x10\r\n"
    )
    result = tilevm(
        "run",
        *dpu(""),
        "--machine",
        "m.toml",
        "--machine",
        "revolver_cycles=5",
        options="--machine clock_mhz=1 --machine tasklets=2",
    )
    assert "50 ns on a changed v1A at 100 MHz" in result.stderr
    assert (
        "with clock_mhz = 100 (was 350); tasklets = 2 (was 24); revolver_cycles = 5 (was 11); "
        "dma.setup_cycles = 16 (was 36)\n"
    ) in result.stderr


def test_every_report_says_how_the_machine_was_changed():
    found = statistics(*dpu(""), "--machine=revolver_cycles=5", "--profile=p.txt", "--report=r.html")
    assert found["machine"]["changes"] == {"revolver_cycles": {"value": 5, "shipped": 11}}
    for name in ("p.txt", "r.html"):
        assert "revolver_cycles = 5 (was 11)" in Path(name).read_text()


@pytest.mark.parametrize(
    "program, setting, message",
    [
        (dpu, "revolver_cycle=3", "did you mean 'revolver_cycles'?"),
        (dpu, "t_rcd=3", "did you mean 'dram.t_rcd'?"),
        (dpu, "workers=3", "that is a key of the ipu target"),
        (dpu, "tasklets=25", "a whole number from 1 to 24"),
        (dpu, "tasklets=-1", "a whole number from 1 to 24"),
        (dpu, "tasklets=2.5", "a whole number from 1 to 24"),
        (dpu, "clock_mhz=nan", "must be a number"),
        (dpu, "clock_mhz=", "must be a number"),
        (dpu, "wram_bytes=1500", "a multiple of 1024"),
        (dpu, "dram.t_rcd=3", "no effect without the DRAM model"),
        (dpu, "energy.mnemonic_pj.ad=3", "no instruction 'ad'"),
        (dpu, "chip=wse2", "wse"),
        (dpu, "fast", "neither KEY=VALUE nor"),
        (dpu, "missing.toml", "missing.toml"),
        (ipu, "memory_bytes=16384", "in steps of 32768"),
        (wafer, "queues.input0=62", "a queue and its ramp would hold"),
        (wafer, "queues.output7=4", "no output queue 7"),
    ],
)
def test_an_impossible_machine_is_refused_with_the_reason(program, setting, message):
    assert message in tilevm("run", *program(""), "--machine", setting, status=2).stderr


def test_an_error_in_a_file_has_its_place():
    write("m.toml", "clock_mhz = 100\n\n[dma]\nsetup_cycle = 3\n")
    assert tilevm("run", *dpu(""), "--machine", "m.toml", status=2).stderr.startswith("m.toml:4:1: error:")


def test_no_output_replaces_a_description():
    write("m.toml", "clock_mhz = 100\n")
    tilevm("run", *dpu(""), "--machine", "m.toml", "--stats", "m.toml", status=2)
    assert Path("m.toml").read_text() == "clock_mhz = 100\n"


def test_an_image_keeps_its_own_changes_but_not_the_costs_of_the_environment():
    tilevm(
        "asm",
        *dpu(""),
        "-o",
        "a.elf",
        "--machine=revolver_cycles=5",
        options="--machine clock_mhz=1 --machine wram_bytes=8192",
    )
    assert set(statistics("a.elf")["machine"]["changes"]) == {"revolver_cycles", "wram_bytes"}
    assert statistics("a.elf", "--machine=revolver_cycles=7")["cycles"] == 7
    refusal = tilevm("run", "a.elf", "--machine=wram_bytes=16384", status=2).stderr
    assert "built for wram_bytes = 8192, and the machine has 16384" in refusal


def test_the_dpus_compiler_linker_and_host_library_follow_the_sizes():
    build_dpu_host()
    compiler = ["dpu-upmem-dpurte-clang", "-O2", "-DWORDS=50000", "-o", "kernel", PROGRAMS / "kernel.c"]
    assert "WRAM" in command(*compiler, status=None).stderr
    command(*compiler, options="--machine wram_bytes=262144")
    result = command("./host", "launch,show", 1, 4 * 49999)
    assert result.stdout.split()[-1] == str(1001 * 1001)
    assert "ran a changed v1A, with wram_bytes = 262144 (was 65536)" in result.stderr
    assert (
        "cannot allocate 192" in command("./host", "many", options="--machine dpus=128", status=None).stderr
    )


def test_a_host_with_two_sets_and_two_machines():
    build_dpu_host()
    for name, megahertz in [("kernel", 700), ("slow", 70)]:
        tilevm("asm", PROGRAMS / "kernel.c", "-o", name, f"--machine=clock_mhz={megahertz}")
    notes = command("./host", "launch,second", 1, "slow", options="--stats s.json").stderr
    found = json.loads(Path("s.json").read_text())
    each = found["cycles"] / 2
    assert [(core["core"], core["cycles"]) for core in found["per_core"]] == [
        (core, each) for core in range(65)
    ]
    assert [launch["seconds"] for launch in found["launches"]] == pytest.approx([each / 700e6, each / 70e6])
    assert found["seconds"] == pytest.approx(each / 700e6 + each / 70e6)
    assert "clock_mhz = 700" in notes and "clock_mhz = 70 " in notes
    assert found["energy"]["estimated_joules"] is None


@pytest.mark.parametrize("archived", [False, True])
def test_an_object_from_a_machine_of_other_sizes_does_not_link(archived):
    tilevm("asm", "-c", PROGRAMS / "kernel.c", "--machine=tasklets=8", "-o", "old.o")
    command("llvm-ar", "rc", "old.a", "old.o")
    linker = ["dpu-upmem-dpurte-clang", "-flto", "old.a" if archived else "old.o"]
    assert "built for tasklets = 8, and the machine has 24" in command(*linker, status=None).stderr
    command(*linker, options="--machine tasklets=8")


def test_a_listing_keeps_its_machine():
    listing = tilevm("dis", *ipu("nop"), "--machine=workers=4").stdout
    assert statistics(write("listing.s", listing))["cycles"] == 2 * 4


def test_large_memories_can_be_used_whole():
    source = """#include <alloc.h>
    #include <mram.h>
    __mram_noinit char large[300 << 20];
    int main(void) { large[sizeof large - 1] = fsb_get(fsb_alloc(70000, 2)) != 0; return 0; }"""
    tilevm("run", write("a.c", source), *machine({"wram_bytes": 1 << 20, "mram_bytes": 1 << 29}))


def test_the_wafers_compiler_and_host_follow_the_sizes():
    compiler = [
        "cslc",
        PROGRAMS / "layout.csl",
        "--fabric-dims=9,3",
        "--fabric-offsets=4,1",
        "--memcpy",
        "--channels=1",
        "--params=words:13000",
        "-o",
        "out",
    ]
    assert command(*compiler, status=None).returncode != 0
    command(*compiler, options="--machine memory_bytes=61440")
    result = command("cs_python", PROGRAMS / "wafer_host.py", "launch", options="--stats s.json")
    assert "ran a changed wse2" in result.stderr
    assert json.loads(Path("s.json").read_text())["machine"]["changes"]["memory_bytes"]["value"] == 61440


@pytest.mark.parametrize(
    "kernel, setting",
    [
        ("grid/blur --target=ipu", "workers=4"),
        ("grid/saxpy --target=dpu", "tasklets=7"),
        ("grid/distance --target=wse", "memory_bytes=20480"),
        ("ipu/activation --workers=5", "workers=5"),
        ("ipu/reduction", "workers=3"),
        ("dpu/transpose", "revolver_cycles=1"),
        ("dpu/transpose", "dram.enabled=true"),
        ("wse/summa", "link.depth=1"),
        ("wse/heat_stencil", "link.hop_cycles=9"),
    ],
)
def test_kernels_are_right_on_changed_machines(kernel, setting):
    assert "results are as expected" in tilevm("run", *kernel.split(), "--machine", setting, "--check").stderr
