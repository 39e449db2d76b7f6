"""Checks that Csmith's random programs print the same checksum on the DPU or the IPU as they do natively.

usage: csmith.py BIN_FOLDER [--target dpu|ipu] [--count N] [--first-seed N] [--levels O0,O2]
                            [--keep FOLDER] [--verify]
"""

import argparse
import collections
import itertools
import pathlib
import re
import shutil
import signal
import subprocess
import sys
import tempfile

# Smaller than Csmith's defaults, because IRAM holds 4,096 instructions.
SHAPE = ["--no-argc", "--concise", "--max-funcs", "4", "--max-block-depth", "3", "--max-block-size", "3",
         "--max-expr-complexity", "6", "--max-array-dim", "2", "--max-array-len-per-dim", "5"]
HEADERS = pathlib.Path(shutil.which("csmith") or "csmith").resolve().parent.parent / "include/csmith"
INCLUDE = f"-I{HEADERS}"
LEAST_LINES = 100
# Clang's does not look at the operand of ++ or --.
SANITIZERS = ["clang-19", "gcc"]
# The compiler, the ending of its output, and what `tilevm run` needs besides.
TARGETS = {"dpu": ("dpu-upmem-dpurte-clang", ".dpu", []), "ipu": ("popc", ".gp", ["--entry", "main"])}
# About one program in ten never ends. One that needs more processor time than this natively is passed over.
NATIVE_SECONDS = {"dpu": 1, "ipu": 0.1}
# A program counts as the first of these that it meets at any level.
OUTCOMES = ["WRONG", "misaligned", "too big", "same"]


def run(command: list[str], folder: pathlib.Path, seconds: float = 300) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=seconds)


def native_output(seed: int, target: str, folder: pathlib.Path) -> str:
    """Writes the seed's program. Returns what it prints, or nothing if it is too short or does not end."""
    known = folder / f"{seed}.expected"
    if not known.exists():
        source = run(["csmith", "--seed", str(seed), *SHAPE], folder).stdout
        if target == "ipu":
            # A long has 32 bits there, so constants lose the suffix that would give them 64 on the host.
            source = re.sub(r"\b((?:0x[0-9A-Fa-f]+|\d+)U?)L\b", r"\1", source)
        output = ""
        if sum(1 for line in source.splitlines() if line.strip()) >= LEAST_LINES:
            (folder / f"{seed}.c").write_text(source)
            build = run(["gcc", "-w", "-fsigned-char", INCLUDE, f"{seed}.c", "-o", "native"], folder)
            build.check_returncode()
            output = subprocess.run(
                ["./native"], cwd=folder, capture_output=True, text=True,
                preexec_fn=lambda: signal.setitimer(signal.ITIMER_VIRTUAL, NATIVE_SECONDS[target])).stdout
        known.write_text(output)
    return known.read_text()


def misaligned_natively(compiler: str, seed: int, fault: str, folder: pathlib.Path) -> bool:
    """Csmith takes the address of packed fields. Using one is undefined, and a fault on the real chips."""
    # The sanitizer passes over volatile accesses.
    flags = ["-w", "-fsigned-char", "-Dvolatile=", "-fsanitize=alignment", INCLUDE]
    flags.append("-fsanitize-undefined-trap-on-error")
    source = (folder / f"{seed}.c").read_text()
    place = re.search(r"(?:address|from|to) (0x\w+) \((g_\d+)(\+\d+)?\)", fault)
    if place:
        source += f'_Static_assert(_Alignof(__typeof__({place[2]})) == 1, "not packed");'
    (folder / "checked.c").write_text(source)
    build = run([compiler, *flags, "-S", "checked.c", "-o", "-"], folder)
    if build.returncode != 0:
        return False
    assembly = build.stdout
    if place:
        # The host may have aligned the field by chance, so the variable is put where the guest had it.
        shift = (int(place[1], 16) - int(place[3] or 0)) % 8
        assembly = assembly.replace(f"\n{place[2]}:", f"\n.p2align 3\n.zero {shift}\n{place[2]}:")
    (folder / "checked.s").write_text(assembly)
    run([compiler, "checked.s", "-o", "checked"], folder).check_returncode()
    return run(["./checked"], folder).returncode == -signal.SIGILL


def guest_outcome(seed: int, level: str, expected: str, options: argparse.Namespace,
                  folder: pathlib.Path) -> str:
    tools = options.tools.resolve()
    compiler, ending, run_flags = TARGETS[options.target]
    image = f"{seed}-{level}{ending}"
    flags = [f"-{level}", "-w", "-I.", INCLUDE, "-DSTACK_SIZE_DEFAULT=32768"]
    if options.verify:
        flags += ["-mllvm", "-verify-machineinstrs"]
    build = run([str(tools / compiler), *flags, f"{seed}.c", "-o", image], folder)
    if build.returncode == 0:
        command = [str(tools / "tilevm"), "run", image, *run_flags, "--max-cycles", "50000000000"]
        result = run(command, folder)
        (folder / image).unlink()
        if result.returncode == 0 and result.stdout == expected:
            return "same"
        if re.search("is not aligned|is misaligned", result.stderr) and any(
            misaligned_natively(native, seed, result.stderr, folder) for native in SANITIZERS
        ):
            return "misaligned"
        problem = f"expected {expected!r}, got {result.stdout!r}\n{result.stderr}"
    elif "does not fit" in build.stderr:
        return "too big"
    else:
        problem = build.stderr
    print(f"seed {seed} at -{level}: {problem[:2000]}", flush=True)
    return "WRONG"


def check(options: argparse.Namespace, folder: pathlib.Path) -> bool:
    folder.mkdir(exist_ok=True)
    if options.target == "dpu":
        # Csmith's header includes this, but uses it only for floats, which are off.
        (folder / "math.h").write_text("")
    levels = options.levels.split(",")
    tally: collections.Counter[str] = collections.Counter()
    for seed in itertools.count(options.first_seed):
        expected = native_output(seed, options.target, folder)
        if not expected:
            continue
        outcomes = [guest_outcome(seed, level, expected, options, folder) for level in levels]
        tally[min(outcomes, key=OUTCOMES.index)] += 1
        done = tally["same"] + tally["WRONG"]
        if done == options.count or tally.total() % 100 == 0:
            print(f"seeds {options.first_seed} to {seed} at {options.levels}: {dict(tally)}", flush=True)
        if done == options.count:
            break
    return tally["WRONG"] == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=pathlib.Path, help="the folder with tilevm's commands")
    parser.add_argument("--target", choices=TARGETS, default="dpu")
    parser.add_argument("--count", type=int, default=2000, help="how many programs to compare")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--levels", default="O0,O2")
    parser.add_argument("--keep", type=pathlib.Path, help="where to keep programs and their native output")
    parser.add_argument("--verify", action="store_true", help="run LLVM's machine verifier too")
    options = parser.parse_args()
    if not (shutil.which("csmith") and HEADERS.is_dir() and all(map(shutil.which, SANITIZERS))):
        print(f"skipped: this needs csmith with its headers, {' and '.join(SANITIZERS)}")
        return 77
    with tempfile.TemporaryDirectory() as temporary:
        return 0 if check(options, options.keep or pathlib.Path(temporary)) else 1


if __name__ == "__main__":
    sys.exit(main())
