"""The build folder as a Poplar SDK: what a project's own Makefile, CMakeLists.txt or script meets."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

HOME = Path(os.environ["TILEVM_BUILD"])
ROOT = Path(__file__).parents[2]
# In a conda environment, the compilers and CMake lie beside Python.
SYSTEM_PATH = f"{Path(sys.executable).parent}:{os.defpath}"


def shell(folder, script, status=0, **variables):
    """Runs after enable.sh, in a bare environment whose cache is in the folder."""
    environment = {"PATH": SYSTEM_PATH, "XDG_CACHE_HOME": str(folder / "cache"), **variables}
    command = ["bash", "-ec", f'source "$0"\n{script}', HOME / "enable.sh"]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def codelet(body, base="Vertex", parameter="", before=""):
    return f"""#include <poplar/Vertex.hpp>
{before}
struct Answer : poplar::{base} {{
  poplar::Output<int> out;
  void compute({parameter}) {{
    {body}
  }}
}};
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    shutil.copy(Path(__file__).parent / "programs/host.cpp", folder)
    (folder / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.20)
        project(host CXX)
        foreach(package poplar GCCS libpvti poplar_test pva)
          find_package(${package} REQUIRED)
        endforeach()
        add_executable(host host.cpp)
        target_link_libraries(host poplar)"""
    )
    shell(folder, "cmake -G Ninja -B out -DCMAKE_CXX_COMPILER=clang++ && ninja -C out")
    return f"'{folder}/out/host'"


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heat")
    shutil.copytree(ROOT / "kernels/ipu/heat", folder, dirs_exist_ok=True)
    shell(folder, "make CXX=clang++")
    return folder


@pytest.mark.parametrize("compiler", ["g++ -std=c++11", "clang++ -std=c++14", "g++ -std=c++17"])
def test_the_headers_compile_without_warnings(tmp_path, compiler):
    if not shutil.which(compiler.split()[0], path=f"{HOME}/bin:{SYSTEM_PATH}"):
        pytest.skip("there is no such compiler")
    folders = ["gcl", "poplar", "pva", "pvti"]
    headers = [f"{folder}/{name}" for folder in folders for name in os.listdir(HOME / "include" / folder)]
    (tmp_path / "all.cpp").write_text("".join(f"#include <{name}>\n" for name in headers))
    shell(tmp_path, f"{compiler} -Wall -Wextra -Wshadow -pedantic -Werror -fsyntax-only all.cpp")


def test_a_build_finds_the_version_and_the_other_libraries(tmp_path):
    (tmp_path / "host.cpp").write_text(
        """#include <poplar/Engine.hpp>
        int main() { std::cout << std::optional(poplar::versionString()).value(); }"""
    )
    script = "popc --version | head -1; clang++ -std=c++17 host.cpp -lgcl -lpva -lpvti; ./a.out"
    assert shell(tmp_path, script).stdout == "POPLAR version 3.4.0 (tilevm)\n3.4.0 (tilevm)"


def test_the_cmake_helpers_register_each_enabled_variant(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.20)
        project(tests NONE)
        enable_testing()
        find_package(GCCS REQUIRED)
        include(${GCCS_CMAKE_DIR}/AddSystemTest.cmake)
        set(DEFAULT_TEST_VARIANTS IpuModel2 Hw)
        set(ENABLED_TEST_VARIANTS IpuModel2 Sim2 Sim2:cpp)
        add_multitarget_test(NAME plain COMMAND echo [1,2] {a})
        add_multitarget_test(chosen COMMAND echo VARIANTS Sim2:cpp Sim21 LABELS codelet)
        add_multitarget_test(NAME unbuilt COMMAND echo $<TARGET_FILE:absent>)"""
    )
    output = shell(tmp_path, "cmake -G Ninja -B out > log && ctest --test-dir out --verbose").stdout
    assert re.findall(r"Test #\d: (\w+) \.+\W+(\w+)", output) == [
        ("IpuModel2_default_plain", "Passed"),
        ("Sim2_cpp_chosen", "Passed"),
        ("IpuModel2_default_unbuilt", "Not"),
    ]
    assert "1: [1,2] {a} --device-type=IpuModel2\n" in output and "2: --device-type=Sim2\n" in output


def test_the_library_exports_only_its_interface(tmp_path):
    listing = shell(tmp_path, f"nm -DC --defined-only '{HOME}/lib/libpoplar.so'").stdout
    ours = r"((typeinfo|typeinfo name|vtable) for |void )?(poplar|gccs)::"
    ours += r"|clock|gettimeofday|operator (new|delete)|__cxa_get"
    names = [line.split(None, 2)[2] for line in listing.splitlines()]
    assert names and [name for name in names if not re.match(ours, name)] == []


@pytest.mark.parametrize("options", ["", "--engine step", "--check --jobs 1"])
def test_the_heat_kernel_has_one_answer(heat, options):
    plain = shell(heat, "./heat 2 3 7 5")
    result = shell(heat, "./heat 2 3 7 5", TILEVM_OPTIONS=options)
    assert result.stdout.endswith("results are as expected\n")
    assert (result.stdout, result.stderr) == (plain.stdout, "")


def test_a_filter_on_functions_is_checked_when_the_host_exits(heat):
    result = shell(heat, "./heat 1 1 6 1 || echo $?", TILEVM_OPTIONS="--trace trace --trace-function absent")
    assert result.stdout.endswith("expected\n2\n") and "has a function 'absent'" in result.stderr


def test_the_heat_kernels_vertex_runs_alone(heat):
    assert "results are as expected" in shell(heat, "tilevm run . --check").stderr


def test_statistics_and_the_profile_give_each_step_and_tile(heat):
    options = "--stats run.json --profile run.txt --report run.html"
    result = shell(heat, "./heat 2 2 6 3", TILEVM_OPTIONS=options)
    statistics = json.loads((heat / "run.json").read_text())
    (graph,) = statistics["graphs"]
    steps = {step["name"]: step for step in graph["steps"]}
    diffuse, copy = steps["compute set diffuse"], steps["copy even to odd"]
    assert diffuse["runs"] == 3 and [launch["entry"] for launch in statistics["launches"]] == ["diffuse"] * 3
    assert diffuse["compute_cycles"] == sum(launch["cycles"] for launch in statistics["launches"])
    counted = diffuse["compute_cycles"] + diffuse["estimated_exchange_cycles"]
    assert f"took {counted} cycles" in result.stdout
    assert statistics["cycles"] == counted + copy["estimated_exchange_cycles"]
    assert copy["bytes_moved"] == 14 * 14 * 4
    # Each tile has a quarter of two plates. Its eight rows of input all reach another tile.
    sizes = [(tile["variables"], tile["temporaries"]) for tile in graph["memory"][1:]]
    assert sizes == [(2 * 49 * 4, 8 * 8 * 4)] * 3
    profile = (heat / "run.txt").read_text()
    for part in ["compute set diffuse", "go to the exchange", "are estimates", "codelets.cpp:"]:
        assert part in profile
    page = json.loads(re.search('application/json">(.*)</script>', (heat / "run.html").read_text())[1])
    (engine,) = page["engines"]
    assert engine["steps"][0][:2] == ["compute set diffuse", counted] and engine["tileCount"] == 4


def test_an_uncaught_fault_still_leaves_the_files(tmp_path):
    (tmp_path / "a.cpp").write_text(codelet("*out = *reinterpret_cast<volatile int*>(1);"))
    (tmp_path / "host.cpp").write_text(
        """#include <poplar/Engine.hpp>
        int main() {
          const poplar::Device device = poplar::Device::createCPUDevice();
          poplar::Graph graph(device);
          graph.addCodelets("a.cpp");
          const auto out = graph.addVariable(poplar::INT, {}, poplar::VariableMappingMethod::LINEAR);
          const poplar::ComputeSet set = graph.addComputeSet();
          graph.setTileMapping(graph.addVertex(set, "Answer", {{"out", out}}), 0);
          poplar::Engine(graph, poplar::program::Execute(set)).loadAndRun(device);
        }"""
    )
    script = "clang++ host.cpp -lpoplar; ulimit -c 0; ./a.out || exit $?"
    result = shell(tmp_path, script, 128 + signal.SIGABRT, TILEVM_OPTIONS="--trace trace.txt")
    assert "application_runtime_error" in result.stderr and "a.cpp:6" in result.stderr
    assert "ld32" in (tmp_path / "trace.txt").read_text()


def test_the_cache_follows_the_source_its_headers_and_the_flags(host, tmp_path):
    (tmp_path / "a.cpp").write_text(codelet("*out = BASE + EXTRA;", before="#include <base.h>"))
    for folder in ["first", "second"]:
        (tmp_path / folder).mkdir()

    def run(extra=0):
        output = shell(tmp_path, f"{host} a.cpp '-Ifirst -Isecond -DEXTRA={extra}'").stdout
        return int(output), len(os.listdir(tmp_path / "cache/tilevm"))

    (tmp_path / "second/base.h").write_text("#define BASE 10")
    assert run() == (10, 1)
    (entry,) = (tmp_path / "cache/tilevm").iterdir()
    written = entry.stat().st_ino
    assert run() == (10, 1) and entry.stat().st_ino == written
    assert entry.parent.stat().st_mode & 0o777 == 0o700
    entry.write_bytes(entry.read_bytes()[:-200])
    assert run() == (10, 1)
    assert run(extra=1) == (11, 2)
    # A new header hides the old one.
    (tmp_path / "first/base.h").write_text("#define BASE 20")
    assert run() == (20, 3)
    # A folder that others could write to is not used.
    entry.parent.chmod(0o777)
    assert run(extra=2) == (22, 3)


def test_codelets_follow_a_changed_machine(host, tmp_path):
    last_worker = "if (worker == numWorkers() - 1) *out = worker;"
    (tmp_path / "a.cpp").write_text(codelet(last_worker, "MultiVertex", "unsigned worker"))
    for change, answer in [("workers=6", 5), ("workers=4", 3), ("memory_bytes=507904", 5), ("chip=mk1", 5)]:
        result = shell(tmp_path, f"{host} a.cpp", TILEVM_OPTIONS=f"--machine {change} --stats run.json")
        assert int(result.stdout) == answer
        assert [core["core"] for core in json.loads((tmp_path / "run.json").read_text())["per_core"]] == [5]
    four = {"TILEVM_OPTIONS": "--machine workers=4"}
    assert shell(tmp_path, f"popc a.cpp && {host} a.gp", **four).stdout == "3\n"
    assert "workers" in shell(tmp_path, f"{host} a.gp", status=3).stderr


def test_a_codelet_may_use_a_custom_instruction(host, tmp_path):
    body = 'int sum = 4; asm("madd %0, %1, 7" : "+r"(sum) : "r"(5)); *out = sum;'
    (tmp_path / "a.cpp").write_text(codelet(body))
    plugin = ROOT / "tests/machines/programs/plugin.py"
    assert shell(tmp_path, f"{host} a.cpp", TILEVM_OPTIONS=f"--machine '{plugin}'").stdout == "27\n"


def test_a_codelet_from_a_stream_is_cached_too(host, tmp_path):
    (tmp_path / "text").write_text(codelet("*out = 7;"))
    assert shell(tmp_path, f"{host} - < text; {host} - < text").stdout == "7\n7\n"
    assert len(os.listdir(tmp_path / "cache/tilevm")) == 1


def test_a_vertex_type_that_is_defined_twice_keeps_the_first_with_a_warning(host, tmp_path):
    (tmp_path / "a.cpp").write_text(codelet("*out = 1;"))
    (tmp_path / "b.cpp").write_text(codelet("*out = 2;"))
    for first, second, answer in [("a.cpp", "b.cpp", "1\n"), ("b.cpp", "a.cpp", "2\n")]:
        result = shell(tmp_path, f"{host} {first} -O2 {second}")
        assert result.stdout == answer and f"{second} defines the vertex type Answer again" in result.stderr
    assert shell(tmp_path, f"{host} a.cpp -O2 a.cpp").stderr == ""


def test_bad_codelets_and_options_are_exceptions(host, tmp_path):
    (tmp_path / "a.cpp").write_text(codelet("*out = unknown;"))
    (tmp_path / "b.gp").write_text("not an object")
    (tmp_path / "c.cpp").write_text(codelet("*out = elsewhere();", before="int elsewhere();"))
    for arguments, options, parts in [
        ("a.cpp", "", ["graph_program_compilation_error: ", "a.cpp:6:"]),
        ("b.gp", "", ["graph_object_load_error: ", "b.gp"]),
        ("missing.cpp", "", ["graph_object_load_error: ", "missing.cpp"]),
        ("c.cpp", "", ["link_error: ", "elsewhere"]),
        ("c.cpp", "--jbos 2", ["invalid_option: ", "--jbos"]),
    ]:
        message = shell(tmp_path, f"{host} {arguments}", status=3, TILEVM_OPTIONS=options).stderr
        assert all(part in message for part in parts), message


def test_the_checker_the_limit_and_the_debugger_name_the_tile(host, tmp_path):
    (tmp_path / "a.cpp").write_text(codelet("*out = worker;", "MultiVertex", "unsigned worker"))
    (tmp_path / "script").write_text("break a.cpp:6\ncontinue\nquit\n")
    checked = shell(tmp_path, f"{host} a.cpp", TILEVM_OPTIONS="--check")
    assert re.search(r"a.cpp:6.*data race.*tile 5", checked.stderr)
    limited = shell(tmp_path, f"{host} a.cpp", status=3, TILEVM_OPTIONS="--max-cycles 60")
    assert "--max-cycles" in limited.stderr and "tile 5" in limited.stderr
    debugged = shell(tmp_path, f"{host} a.cpp -g", TILEVM_OPTIONS="--debug --script script")
    assert re.search(r"Breakpoint 1\ntile 5, worker", debugged.stdout)
