"""What a user meets after `cmake --install` or `pip install`."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import BUILD, folder_with_only

PROGRAMS = Path(__file__).parent / "programs"
ROOT = Path(__file__).parents[2]


@pytest.fixture(params=["installed", "environment"])
def prefix(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def programs(tmp_path):
    shutil.copytree(PROGRAMS, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("target", ["ipu", "dpu", "wse"])
def test_a_kernel_runs(shell, prefix, target, tmp_path):
    output = shell(prefix, f"tilevm run grid/saxpy --target {target} -D N=64 --report report.html")
    assert "results are as expected" in output
    assert "saxpy" in (tmp_path / "report.html").read_text()


def test_the_system_keeps_its_own_compilers(shell, prefix):
    assert not {"clang", "clang++", "llvm-ar", "llvm-ranlib"} & set(os.listdir(prefix / "bin"))


def test_the_home_has_all_the_commands_and_data_of_the_build_folder(prefix):
    for folder in ["bin", "include", "share/tilevm", "share/tilevm/device"]:
        left_out = set(os.listdir(BUILD / folder)) - set(os.listdir(prefix / "lib/tilevm" / folder))
        assert left_out <= {"tilevm-bench", "bench", "upmem_env.sh"}


def test_nothing_leads_back_to_the_checkout(installed):
    for path in installed.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(installed)
        # The DWARF of the device libraries says where they were compiled.
        if path.is_file() and path.name not in ("libdpurt.a", "runtime.gp"):
            contents = path.read_bytes()
            assert not any(bytes(folder) + b"/" in contents for folder in (ROOT, BUILD)), path


def test_the_dpu_library_is_quoted_from_the_installation(shell, installed):
    output = shell(installed, "echo 'int mian;' > a.c; ! tilevm run a.c 2>&1")
    assert output.startswith(f"{installed}/lib/tilevm/") and "call r23, main" in output


def test_find_package(shell, installed):
    output = shell(
        installed,
        """cmake -G Ninja -B out -DCMAKE_PREFIX_PATH="$prefix"
        ninja -C out
        out/consumer""",
    )
    assert output.endswith("\n1 thread, 2 caught, 0 in flight\n42\n")


def test_find_package_sees_an_environment_on_the_path(shell, environment, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.20)
        project(finder NONE)
        find_package(tilevm 0.1 REQUIRED)
        get_target_property(library tilevm::tilevm IMPORTED_LOCATION)
        file(WRITE found "${library}")"""
    )
    assert Path(shell(environment, "cmake -G Ninja -B out > log; cat found")).is_relative_to(environment)


def test_the_python_modules_of_an_installation(shell, installed):
    add_site = "import os, site; site.addsitedir(os.environ['prefix'] + '/lib/python3/dist-packages')"
    assert shell(installed, f'python3 -c "{add_site}; import modules"') == "42 42\n"


def test_the_python_modules_of_an_environment(shell, environment):
    assert shell(environment, "python3 modules.py") == "42 42\n"


def test_a_cerebras_project(shell, prefix):
    output = shell(
        prefix,
        """cslc "$prefix/lib/tilevm/share/tilevm/kernels/wse/ring_dot/layout.csl" --arch=wse3 --memcpy \\
            --channels=1 --fabric-dims=9,3 --fabric-offsets=4,1 --params=pes:2,length:2 -o out
        cs_python ring_dot.py""",
    )
    # The dot products of (1, 2) and (3, 4).
    assert "[5.0, 11.0, 11.0, 25.0]" in output


def test_a_codelet_finds_the_tiles_headers_and_library(shell, prefix):
    output = shell(
        prefix,
        """cat >root.cpp <<'END'
#include <poplar/Vertex.hpp>
#include <print.h>
struct Root : poplar::Vertex { void compute() { volatile double x = 2; printf("%.9f\\n", std::sqrt(x)); } };
END
        CPATH="$prefix/lib/tilevm/include" popc root.cpp
        tilevm run root.gp""",
    )
    assert "1.414213562" in output


def test_cs_python_is_the_python_of_the_environment(shell, environment):
    assert shell(environment, "cs_python -c 'import sys; print(sys.prefix)'") == f"{environment}\n"


def test_a_poplar_project(shell, prefix):
    output = shell(
        prefix,
        """cp "$prefix"/lib/tilevm/share/tilevm/kernels/ipu/heat/* .
        source "$prefix/lib/tilevm/enable.sh"
        make -s CXX=clang++
        XDG_CACHE_HOME=$PWD ./heat 2 2 6 2
        XDG_CACHE_HOME=$PWD ./heat 64 64 1 1 2>&1 || true""",
    )
    assert output.endswith("results are as expected\nthere is no tile 1472: the graph has 1472\n")


def test_an_upmem_project(shell, prefix):
    output = shell(
        prefix,
        """make -s
        ./host
        source "$prefix/lib/tilevm/upmem_env.sh"
        clang --target=dpu-upmem-dpurte -c answer.c
        llvm-ar rc answer.a answer.o
        dpu-clang answer.a -o answer
        ./host
        echo "$UPMEM_HOME" """,
    )
    assert output == f"42\n42\n{prefix}/lib/tilevm\n"


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not on PATH")
def test_an_upmem_project_with_only_gcc_and_binutils(shell, prefix, tmp_path):
    folder_with_only(tmp_path / "system", "gcc g++ as ld ar ranlib make dirname readlink sed".split())
    host = '#include <dpu>\nint main() { dpu::DpuSet::allocate(1).load("answer"); }'
    (tmp_path / "host.cpp").write_text(host)
    output = shell(
        prefix,
        """PATH=$PWD/system
        source "$prefix/lib/tilevm/upmem_env.sh"
        make -s CC=clang
        clang -target dpu-upmem-dpurte -c answer.c
        llvm-ar rc answer.a answer.o
        llvm-ranlib answer.a
        dpu-clang answer.a -o answer
        eval "clang++ host.cpp $(dpu-pkg-config --cflags --libs dpu)"
        unset LD_LIBRARY_PATH
        ./a.out
        ./host""",
    )
    assert output == "42\n"


def test_a_missing_host_compiler_is_named(shell, installed):
    output = shell(installed, 'PATH=$prefix/lib/tilevm/bin; clang host.c || echo "status $?"')
    assert "needs one of these on PATH: clang-19 clang cc gcc\nstatus 127" in output


def test_a_link_to_the_host_compiler_does_not_find_itself(shell, installed):
    script = 'mkdir own; ln -s "$prefix/lib/tilevm/bin/clang" own; PATH=$PWD/own; clang a.c || echo "$?"'
    assert shell(installed, script).endswith("127\n")


def test_a_link_of_any_name_is_the_compiler_that_it_leads_to(shell, installed):
    script = 'ln -s "$prefix/bin/dpu-clang" dpu-cc; ln -s dpu-cc kernel-cc; PATH=$PWD; kernel-cc -dumpmachine'
    assert shell(installed, script) == "dpu-upmem-dpurte\n"
