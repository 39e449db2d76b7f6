"""The build folder as UPMEM_HOME: what a project's own Makefile, CMakeLists.txt or script meets."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HOME = Path(os.environ["TILEVM_BUILD"])
PROGRAMS = Path(__file__).parent / "programs"
# In a conda environment, the compilers and CMake lie beside Python.
SYSTEM_PATH = f"{Path(sys.executable).parent}:{os.defpath}"
BUILD_DPU = "dpu-upmem-dpurte-clang -O2 -DNR_TASKLETS=4 -o scale scale.c"


def shell(folder, script, succeeds=True, **variables):
    """Runs with only build/bin added to a bare environment."""
    environment = {"PATH": f"{HOME}/bin:{SYSTEM_PATH}", **variables}
    result = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True, timeout=120
    )
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    for name in ("scale.c", "scale_host.c"):
        shutil.copy(PROGRAMS / name, folder)
    shell(
        folder,
        BUILD_DPU + "\nclang -std=c11 -Wall -Wextra -Wpedantic -Werror -o host -Wl,--as-needed "
        "$(dpu-pkg-config --cflags --libs dpu) scale_host.c",
    )
    return folder


def report(result):
    return dict(line.split("=") for line in result.stdout.splitlines() if line.count("=") == 1)


def test_a_host_runs_without_a_library_path(project):
    result = shell(project, "./host 3 5")
    assert report(result)["sum"] == str(3 * 5 * sum(range(16)))
    assert result.stdout.count("launch 1, factor 5\n") == 3
    assert result.stderr == ""


@pytest.mark.parametrize("options", ["", "--device-clock"])
def test_a_host_built_with_the_address_sanitizer(project, options):
    build = "clang -fsanitize=address -o sanitized scale_host.c $(dpu-pkg-config --cflags --libs dpu)"
    result = shell(project, build + "\n./sanitized 3 5", TILEVM_OPTIONS=options)
    assert report(result)["sum"] == str(3 * 5 * sum(range(16)))


@pytest.mark.parametrize(
    "settings, dpus",
    [
        ({}, 64),
        ({"TILEVM_DPU_RANKS": "3", "TILEVM_DPUS_PER_RANK": "2"}, 6),
        ({"UPMEM_PROFILE": "nrDpusPerRank=1"}, 1),
    ],
)
def test_the_size_of_the_machine_is_a_setting(project, settings, dpus):
    assert report(shell(project, "./host -1 1", **settings))["dpus"] == str(dpus)


@pytest.mark.parametrize(
    "command, settings, words",
    [
        ("./host 1 0", {}, ["scale.c:14:", "assert", "DPU Error (dpu is in fault)"]),
        ("./host 65 1", {"TILEVM_DPU_RANKS": "1"}, ["cannot allocate 65 DPUs"]),
        ("./host 1 1", {"TILEVM_DPU_RANKS": "many"}, ["TILEVM_DPU_RANKS is 'many'"]),
        ("./host 1 1", {"TILEVM_OPTIONS": "--fast"}, ["TILEVM_OPTIONS", "--fast"]),
        ("./host 1 1", {"TILEVM_OPTIONS": "--max-cycles 100"}, ["cycle limit"]),
    ],
)
def test_failures_explain_themselves(project, command, settings, words):
    errors = shell(project, command, succeeds=False, **settings).stderr
    assert [word for word in words if word not in errors] == []


def statistics(project, command, options=""):
    result = shell(project, command, TILEVM_OPTIONS=f"--stats stats.json {options}", TILEVM_DPUS_PER_RANK="2")
    return json.loads((project / "stats.json").read_text()), report(result)


def test_statistics_count_a_launch_once_however_it_is_run(project):
    one, _ = statistics(project, "./host 1 3")
    assert one["seconds"] == pytest.approx(one["cycles"] / 350e6)
    assert one["transfer_seconds"] > 0
    for command, options in [("./host 5 3", "--engine step"), ("./host 5 3 async", "--trace trace.txt")]:
        five, _ = statistics(project, command, options)
        assert (five["cycles"], five["instructions"]) == (one["cycles"], 5 * one["instructions"])
        assert len(five["launches"]) == 1
    lines = (project / "trace.txt").read_text().splitlines()
    assert five["instructions"] <= len(lines) <= five["instructions"] + 5


@pytest.mark.parametrize("policy", ["", "async"])
def test_the_device_clock_shows_the_hardware_time(project, policy):
    # 32 MiB from one DPU takes the hardware 0.3 s (hardware: 8 MiB in 76 ms). The host's own work only adds.
    totals, seen = statistics(project, f"./host 1 3 {policy}", "--device-clock")
    assert float(seen["launch"]) >= totals["seconds"] + 0.2e-3 - 2e-6
    assert totals["transfer_seconds"] == pytest.approx(4 * 0.076, rel=0.05)
    for timer in ("gettimeofday", "timespec", "clock"):
        assert float(seen[timer]) >= 0.29


# Hardware, in uPIMulator's measurements of PrIM: RED takes 0.23 ms beyond its cycles on 4 DPUs and 0.12 ms on
# 64. SCAN-SSA's second launch, with no transfer to MRAM before it, adds 0.04 ms.
@pytest.mark.parametrize("dpus, after_mram", [(4, 0.23e-3), (64, 0.12e-3)])
def test_a_launch_takes_longer_after_the_host_has_used_mram(project, dpus, after_mram):
    (project / "empty.c").write_text("#include <mram.h>\n__mram long word;\nint main() {}")
    (project / "launches.c").write_text(
        """
        #include <dpu.h>
        #include <time.h>
        static double now(void) {
          struct timespec time;
          clock_gettime(CLOCK_MONOTONIC, &time);
          return time.tv_sec + time.tv_nsec * 1e-9;
        }
        int main(int argc, char** argv) {
          struct dpu_set_t set;
          DPU_ASSERT(dpu_alloc(atoi(argv[1]), NULL, &set));
          DPU_ASSERT(dpu_load(set, "empty", NULL));
          for (long round = 0; round < 40; ++round) {
            if (round % 2 == 0) DPU_ASSERT(dpu_broadcast_to(set, "word", 0, &round, 8, 0));
            const double start = now();
            DPU_ASSERT(dpu_launch(set, DPU_SYNCHRONOUS));
            printf("%.7f\\n", now() - start);
          }
        }"""
    )
    shell(project, "dpu-upmem-dpurte-clang -O2 -o empty empty.c")
    shell(project, "clang -o launches launches.c $(dpu-pkg-config --cflags --libs dpu)")
    result = shell(project, f"./launches {dpus}", TILEVM_OPTIONS="--device-clock")
    seconds = [float(line) for line in result.stdout.split()]
    # The host's own work only adds, so the shortest time is the truest.
    assert min(seconds[2::2]) == pytest.approx(after_mram, abs=0.03e-3)
    assert min(seconds[1::2]) == pytest.approx(0.04e-3, abs=0.03e-3)
    assert seconds[0] > min(seconds[2::2]) + 0.05e-3


def test_ranks_share_the_bandwidth_of_the_host(project):
    (project / "many.c").write_text(
        """
        #include <dpu.h>
        #include <stdlib.h>
        static char bytes[64][1 << 16];
        int main(int argc, char** argv) {
          struct dpu_set_t set, dpu;
          unsigned index;
          DPU_ASSERT(dpu_alloc_ranks(atoi(argv[1]), NULL, &set));
          DPU_ASSERT(dpu_load(set, "scale", NULL));
          DPU_FOREACH(set, dpu, index) DPU_ASSERT(dpu_prepare_xfer(dpu, bytes[argc > 2 ? 0 : index % 64]));
          DPU_ASSERT(dpu_push_xfer(set, DPU_XFER_TO_DPU, DPU_MRAM_HEAP_POINTER_NAME, 0, 1 << 16, 0));
        }"""
    )
    shell(project, "clang -o many many.c $(dpu-pkg-config --cflags --libs dpu)")

    def rate(ranks, same=""):
        shell(project, f"./many {ranks} {same}", TILEVM_OPTIONS="--stats many.json")
        return ranks * 64 * 65536 / json.loads((project / "many.json").read_text())["transfer_seconds"]

    # Hardware, in bp-forest-exp's measurements of 64 KiB for each DPU.
    assert rate(8) == pytest.approx(7.45e9, rel=0.05)
    assert rate(1) == pytest.approx(4.66e9, rel=0.25)
    assert rate(1, "same") > 2 * rate(1)


def test_upmem_env_sets_up_the_sdk(project):
    result = shell(
        project,
        f"""
        PATH='{SYSTEM_PATH}'
        source '{HOME}/upmem_env.sh' simulator
        echo "$UPMEM_HOME $UPMEM_PROFILE_BASE"
        clang --target=dpu-upmem-dpurte -o by_clang scale.c
        printf '#include <dpu>\\nint main() {{ dpu::DpuSet::allocate(1).load("by_clang"); }}' > host.cpp
        clang++ -std=c++11 -Wall -Wextra -Wshadow -Werror host.cpp \\
            -I"$UPMEM_HOME/include/dpu" -L"$UPMEM_HOME/lib" -ldpu -ldpuhw -ldpujni -ldpuverbose
        ./a.out""",
    )
    assert result.stdout == f"{HOME} backend=simulator\n"


def test_a_cxx_host_may_round_the_size_of_a_vector_up_to_8_bytes(project: Path) -> None:
    (project / "rounded.cpp").write_text(
        """
        #include <dpu>
        int main() {
          auto set = dpu::DpuSet::allocate(1);
          set.load("scale");
          set.copy("values", std::vector<int>{5, 6, 7}, 16);
          std::vector<std::vector<int>> back(1, std::vector<int>(4));
          set.copy(back, "values");
          return back[0][2] != 7;
        }"""
    )
    shell(project, "clang++ -o rounded rounded.cpp $(dpu-pkg-config --cflags --libs dpu) && ./rounded")


def test_an_elf_file_that_is_cut_short_or_foreign_is_refused_as_such(project: Path) -> None:
    for name in ("cut", "host"):
        result = shell(project, f"head -c 30 scale > cut; tilevm run {name}", succeeds=False)
        assert f"{name}: error: this ELF file is damaged" in result.stderr


def test_upmem_env_ignores_the_arguments_of_the_script_that_sources_it(project):
    assert report(shell(project, "set -- quick; source upmem_env.sh; ./host 1 1"))["dpus"] == "1"


def test_pg_times_sections_of_code(tmp_path):
    (tmp_path / "timed.c").write_text(
        r"""
        #include <profiling.h>
        PROFILING_INIT(section);
        __host uint32_t sixteens;
        int main(void) {
          profiling_start(&section);
          __asm__ volatile(".rept 1600\nnop\n.endr");
          profiling_stop(&section);
          sixteens = section.count[0];
        }"""
    )
    result = shell(tmp_path, "dpu-upmem-dpurte-clang -O2 -pg timed.c; tilevm run a.out --dump sixteens")
    assert 1100 <= int(result.stdout) <= 1120


@pytest.mark.parametrize("offset, is_clean", [(0, True), (8, False)])
def test_the_checkers_know_what_the_host_wrote(tmp_path, offset, is_clean):
    (tmp_path / "read.c").write_text(
        """#include <mram.h>
        __host uint64_t seen;
        int main(void) { if (*(__mram_ptr uint64_t*)DPU_MRAM_HEAP_POINTER == 1) seen = 1; }"""
    )
    (tmp_path / "host.c").write_text(
        f"""#include <dpu.h>
        int main(void) {{
          struct dpu_set_t set;
          const uint64_t one = 1;
          DPU_ASSERT(dpu_alloc(1, NULL, &set));
          DPU_ASSERT(dpu_load(set, "read", NULL));
          DPU_ASSERT(dpu_copy_to(set, DPU_MRAM_HEAP_POINTER_NAME, {offset}, &one, sizeof one));
          DPU_ASSERT(dpu_launch(set, DPU_SYNCHRONOUS));
        }}"""
    )
    result = shell(
        tmp_path,
        """
        dpu-upmem-dpurte-clang -O2 read.c -o read
        clang host.c $(dpu-pkg-config --cflags --libs dpu)
        TILEVM_OPTIONS=--check ./a.out || true""",
    )
    assert ("read.c:3:" not in result.stderr) == is_clean


@pytest.mark.parametrize("options", ["", "--stats stats.json --profile profile.txt"])
def test_a_host_may_exit_during_a_launch(tmp_path, options):
    (tmp_path / "spin.c").write_text("int main(void) { for (volatile int i = 0;; ++i); }")
    (tmp_path / "host.c").write_text(
        """
        #include <dpu.h>
        #include <unistd.h>
        int main(int argc, char** argv) {
          struct dpu_set_t set;
          DPU_ASSERT(dpu_alloc(6, NULL, &set));
          DPU_ASSERT(dpu_load(set, "spin", NULL));
          DPU_ASSERT(dpu_launch(set, DPU_ASYNCHRONOUS));
          usleep(atoi(argv[1]));
          return 7;
        }"""
    )
    result = shell(
        tmp_path,
        """dpu-upmem-dpurte-clang -O2 spin.c -o spin
                                clang host.c -o host $(dpu-pkg-config --cflags --libs dpu)
                                for delay in $(seq 0 500 9500); do ./host $delay || echo $?; done""",
        TILEVM_OPTIONS=options,
        TILEVM_DPUS_PER_RANK="2",
    )
    assert result.stdout.split() == ["7"] * 20
    assert result.stderr == ""


def test_the_compiler_takes_a_stated_language_and_standard_input(tmp_path):
    (tmp_path / "k.dpuc").write_text("__host int out; int seven(void); int main(void) { out = seven(); }")
    result = shell(
        tmp_path,
        """echo 'int seven(void) { return 7; }' | dpu-clang -E - -o seven.i
                                dpu-clang -include attributes.h -x c k.dpuc -x none seven.i -o k
                                tilevm run k --dump out && dpu-clang -dumpmachine""",
    )
    assert result.stdout == "7\ndpu-upmem-dpurte\n"


def test_what_is_not_implemented_says_so(project):
    (project / "probe.c").write_text("#include <dpu_probe.h>\nint main(void) { return dpu_probe_start(0); }")
    result = shell(project, "clang probe.c $(dpu-pkg-config --cflags --libs dpu)", succeeds=False)
    assert "tilevm does not implement energy probes" in result.stderr


def test_cmake_builds_both_sides(tmp_path):
    for side, sources in {"dpu": ["scale.c"], "host": ["scale_host.c"]}.items():
        (tmp_path / side).mkdir()
        for name in sources:
            shutil.copy(PROGRAMS / name, tmp_path / side)
    (tmp_path / "dpu/main.S").write_text(".globl main\nmain: jump scale_main\n")
    (tmp_path / "dpu/CMakeLists.txt").write_text(
        """
        cmake_minimum_required(VERSION 3.13)
        include($ENV{UPMEM_HOME}/share/upmem/cmake/dpu.cmake)
        project(scale C CXX ASM)
        set(CMAKE_C_STANDARD 11)
        set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
        add_library(body STATIC scale.c)
        target_compile_definitions(body PRIVATE NR_TASKLETS=4 main=scale_main)
        add_executable(scale main.S)
        target_link_libraries(scale body -DNR_TASKLETS=4)"""
    )
    (tmp_path / "host/CMakeLists.txt").write_text(
        """
        cmake_minimum_required(VERSION 3.13)
        project(host C)
        include($ENV{UPMEM_HOME}/share/upmem/cmake/include/host/DpuHost.cmake)
        add_executable(host scale_host.c)
        target_compile_options(host PRIVATE -Wa,-I${CMAKE_SOURCE_DIR}/../dpu/out -fno-integrated-as)
        target_include_directories(host PRIVATE ${DPU_HOST_INCLUDE_DIRECTORIES})
        target_link_directories(host PRIVATE ${DPU_HOST_LINK_DIRECTORIES})
        target_link_libraries(host ${DPU_HOST_LIBRARIES})"""
    )
    result = shell(
        tmp_path,
        """
        source upmem_env.sh
        cmake -S dpu -B dpu/out -DCMAKE_BUILD_TYPE=Release
        cmake --build dpu/out
        CC=clang cmake -S host -B host/out
        cmake --build host/out
        host/out/host 1 2""",
    )
    assert report(result)["sum"] == str(2 * sum(range(16)))


def test_the_python_package(project):
    shutil.copy(PROGRAMS / "scale_host.py", project)
    result = shell(project, "source upmem_env.sh; python3 scale_host.py")
    logs = "".join(f"=== DPU#{dpu} ===\nlaunch 1, factor 3\n" for dpu in ("0x0", "0x10000"))
    assert result.stdout == logs + "done\n"
