"""The AArch64 build against the x86-64 one, to the bit. tools/test-arm.sh runs this."""

import os
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
X86 = Path(os.environ["TILEVM_BUILD"])
ARM = Path(os.environ["TILEVM_ARM_BUILD"])

# A kernel of kernels/grid runs on every target.
KERNELS = [
    (f"{plan.parts[-3]}/{plan.parts[-2]}", target)
    for plan in sorted(ROOT.glob("kernels/*/*/run.toml"))
    for target in (["ipu", "dpu", "wse"] if plan.parts[-3] == "grid" else [plan.parts[-3]])
]

# The arithmetic that remains links the float code of the DPU's library, which each build compiled itself.
FOLDED_C = r"""
volatile float zero;
char text[] = "\xe9";
float floats[5] = {0.0f / 0.0f, __builtin_inff() - __builtin_inff(), -__builtin_nanf("5")};
int main(void) {
  floats[3] = zero / zero;
  floats[4] = text[0] + '\xe9' + (double)zero * 3;
}
"""


def output_of(home: Path, *arguments: str | Path) -> bytes:
    result = subprocess.run([home / "bin/tilevm", *arguments], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def results_in(plan: Path) -> list[str]:
    """The names of the buffers whose values the plan checks."""
    tables = tomllib.loads(plan.read_text())
    return sorted(
        {check["name"] for table in [tables, *tables.get("launch", [])] for check in table.get("expect", [])}
    )


def test_the_arm_build_has_native_code() -> None:
    assert b"native AArch64" in output_of(ARM, "--version")


def test_the_c_compiler_folds_floats_and_characters_alike(tmp_path: Path) -> None:
    source = tmp_path / "folded.c"
    source.write_text(FOLDED_C)

    def listing(home: Path) -> bytes:
        output_of(home, "asm", "-O2", source, "-o", tmp_path / "image")
        return output_of(home, "dis", tmp_path / "image")

    expected = listing(X86)
    assert b"floats" in expected
    assert listing(ARM) == expected


@pytest.mark.parametrize("kernel, target", KERNELS)
def test_a_kernel_gives_the_same_bits_and_cycles(kernel: str, target: str, tmp_path: Path) -> None:
    folder = ROOT / "kernels" / kernel
    names = results_in(folder / "run.toml")
    assert names

    def outputs(home: Path, engine: str) -> list[bytes]:
        files = [tmp_path / f"{home.name}-{engine}-{name}.npy" for name in names]
        dumps = [f"--dump={name}={file}" for name, file in zip(names, files)]
        options = [f"--target={target}", f"--engine={engine}", "--stats=-", *dumps]
        statistics = output_of(home, "run", folder, *options)
        return [statistics, *(file.read_bytes() for file in files)]

    expected = outputs(X86, "fast")
    assert b'"cycles"' in expected[0]
    for engine in ["fast", "interpreter", "step"]:
        assert outputs(ARM, engine) == expected, engine


def test_formulas_give_the_same_nans_and_conversions(tmp_path: Path) -> None:
    formulas = "0.0 / 0, inf - inf, sqrt(-1), log(-1), nan * -nan, i32(1e30), u32(-1.5), i64(nan), f16(1e-7)"
    source = tmp_path / "values.S"
    source.write_text(".worker\n.globl _start\n_start: exitz $mzero\n.data\nvalues: .zero 36\n")
    arguments = ["run", str(source), "--set", f"values:f32={formulas}", "--dump", "values:x32"]
    assert output_of(ARM, *arguments) == output_of(X86, *arguments)


def test_cslc_writes_the_same_files(tmp_path: Path) -> None:
    def files(home: Path) -> dict[str, bytes]:
        layout = ROOT / "kernels/wse/summa/layout.csl"
        options = ["--arch=wse3", "--memcpy", "--channels=1", "--fabric-dims=11,6", "--fabric-offsets=4,1"]
        out = tmp_path / home.name
        subprocess.run([home / "bin/cslc", layout, *options, "--params=side:4,block:12", "-o", out],
                       check=True)
        # An image names the library's sources, which lie in each build's folder, so only its code counts.
        return {path.name: output_of(X86, "dis", path) for path in out.glob("bin/*.elf")}

    expected = files(X86)
    assert expected and files(ARM) == expected


def test_a_dpu_host_gets_the_same_results_and_cycles(tmp_path: Path) -> None:
    programs = ROOT / "tests/dpu_sdk/programs"
    sysroot = ARM.parent / "sysroot"

    def run(*command: str | Path) -> str:
        environment = {**os.environ, "TILEVM_OPTIONS": "--stats=stats.json"}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    def outputs(home: Path, build: Path, flags: list[str], launcher: list[str]) -> tuple[list[str], str]:
        run(home / "bin/dpu-upmem-dpurte-clang", "-O2", "-DNR_TASKLETS=4", programs / "scale.c", "-oscale")
        run("clang-19", *flags, programs / "scale_host.c", f"-I{build}/include/dpu", f"-L{build}/lib",
            "-ldpu", f"-Wl,-rpath,{build}/lib", "-o", "host")
        lines = run(*launcher, "./host", "3", "5").splitlines()
        results = [line for line in lines if line.startswith(("sum=", "launch "))]
        return results, (tmp_path / "stats.json").read_text()

    expected = outputs(X86, X86, [], [])
    assert f"sum={3 * 5 * sum(range(16))}" in expected[0]
    cross = ["--target=aarch64-linux-gnu", f"--sysroot={sysroot}", "-fuse-ld=lld"]
    assert outputs(ARM, ARM.parent, cross, ["qemu-aarch64", "-L", str(sysroot)]) == expected
