"""Counts the host's instructions for each guest instruction, on x86-64 and on AArch64, under qemu-user.

Run it after `tools/dev test-all arm`, which makes both builds.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BENCH = HERE.parent
ROOT = BENCH.parents[1]
TILEVM = str(ROOT / "build/bin/tilevm")
HOSTS = {
    "x86-64": (["qemu-x86_64", "-cpu", "max"], TILEVM),
    "AArch64": (
        ["qemu-aarch64", "-cpu", "cortex-a72", "-L", str(ROOT / "build-arm/sysroot")],
        str(ROOT / "build-arm/bin/tilevm"),
    ),
}

DPU = "-O2 -DNR_TASKLETS=16"
IPU = "--workers 6 --cores 8 --entry"
# Each has a name, a source, the options of its build and those of its run.
PROGRAMS = [
    ("IPU, sorting", "ipu/workers.S", "--entry sort", f"{IPU} sort"),
    ("IPU, adding singles", "ipu/workers.S", "--entry add_singles", f"{IPU} add_singles"),
    ("IPU, `pace` on singles", "ipu/workers.S", "--entry paced_singles", f"{IPU} paced_singles"),
    ("DPU, branchy", "dpu/branchy.c", f"{DPU} -DROUNDS=500", ""),
    ("DPU, memory-heavy", "dpu/memory.c", f"{DPU} -DROUNDS=1000", ""),
    ("DPU, a contended lock", "dpu/locks.c", f"{DPU} -DROUNDS=50000", ""),
    ("WSE, insertion sort", "wse/scalar.csl", "-Dvariant=0", ""),
    ("WSE, a stencil on singles", "wse/scalar.csl", "-Dvariant=1", ""),
    ("WSE, `@fmacs`, 256 long", "wse/product.csl", "-Dside=2 -Drows=256 -Drepeats=2000 -Dvariant=0", ""),
]


def count(host: str, plugin: Path, arguments: list[str], status: int) -> int:
    qemu, tilevm = HOSTS[host]
    command = [*qemu, "-plugin", str(plugin), tilevm, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    found = re.search(r"host instructions: (\d+)", result.stderr)
    if result.returncode != status or not found:
        raise SystemExit(f"{' '.join(command)} ended with status {result.returncode}\n{result.stderr}")
    return int(found[1])


def measure(folder: Path) -> None:
    plugin, image, statistics = folder / "count.so", folder / "image", folder / "statistics.json"
    subprocess.check_call(["clang-19", "-shared", "-fPIC", HERE / "count_instructions.c", "-o", plugin])
    print("| program | M guest instructions |", " | ".join(HOSTS), "|")
    for name, source, building, running in PROGRAMS:
        subprocess.check_call([TILEVM, "asm", BENCH / source, *building.split(), "-o", image])
        run = ["run", str(image), "--jobs=1", f"--stats={statistics}", *running.split()]
        # A run that stops at once counts what starting and loading take.
        starts = {host: count(host, plugin, [*run, "--max-cycles=1"], status=3) for host in HOSTS}
        counts = [count(host, plugin, run, status=0) - starts[host] for host in HOSTS]
        guest = json.loads(statistics.read_text())["instructions"]
        ratios = " | ".join(f"{each / guest:.1f}" for each in counts)
        print(f"| {name} | {guest / 1e6:.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
