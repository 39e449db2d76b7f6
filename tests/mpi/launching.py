"""Starts `tilevm mpi` on this computer alone. TILEVM_MPIRUN and TILEVM_MPICC choose among several MPIs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["TILEVM_BUILD"])
TESTS = Path(__file__).resolve().parents[1]
MPIRUN = os.environ.get("TILEVM_MPIRUN", "mpirun")
MPICC = os.environ.get("TILEVM_MPICC", "mpicc")

needs_mpi = pytest.mark.skipif(not all(map(shutil.which, [MPIRUN, MPICC])), reason="MPI is not installed")

OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_CC": str(BUILD / "bin/clang"),
}
MPICH_SETTINGS = {
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,sm",
    "FI_TCP_IFACE": "lo",
    "FI_SOCKETS_IFACE": "lo",
    "MPICH_CC": str(BUILD / "bin/clang"),
}


def environment(**more):
    return {
        **os.environ,
        **OPEN_MPI_SETTINGS,
        **MPICH_SETTINGS,
        "PATH": f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(BUILD / "tests/mpi/cache"),
        "TILEVM_OPTIONS": "",
        "TESTS": str(TESTS),
        **{name: str(value) for name, value in more.items()},
    }


def spread(processes, *command, wrapper=()):
    """The words that run a command on some processes, each started through the words of `wrapper`."""
    return [MPIRUN, "-n", str(processes), *wrapper, "tilevm", "mpi", *map(str, command)]


def run(words, folder, **variables):
    return subprocess.run(words, cwd=folder, env=environment(**variables), stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=300)
