"""A run that cannot go on ends soon, says why, and leaves nothing behind."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from launching import BUILD, environment, needs_mpi, run, spread


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class EndlessRun:
    """A script on three processes, whose host waits for DPUs that never finish."""

    def __init__(self, built, folder, temporary, options):
        # Each process leaves its own number and the system's for it.
        note = f'echo $$ >"{folder}/process${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}"; exec "$@"'
        self.folder, self.temporary = folder, Path(temporary)
        self.launcher = subprocess.Popen(
            spread(3, *options, "sh", "-c", "./ranks_host endless; true", wrapper=["sh", "-c", note, "sh"]),
            cwd=built, env=environment(TILEVM_OPTIONS=f"--stats {folder}/stats --profile {folder}/profile",
                                       TMPDIR=temporary),
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.host = next(int(line.split()[-1]) for line in self.launcher.stdout if "launched by" in line)
        self.processes = [int((folder / f"process{number}").read_text()) for number in range(3)]

    def everyone(self):
        return [self.launcher.pid, self.host, *self.processes]

    def output_at_end(self):
        deadline = time.monotonic() + 10
        output = self.launcher.communicate(timeout=10)[0]
        while self.leftovers() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert self.leftovers() == []
        return output

    def leftovers(self):
        files = [path for path in self.folder.iterdir() if not path.name.startswith("process")]
        return [*filter(is_running, self.everyone()), *files, *self.temporary.glob("tilevm*")]


@pytest.fixture
def start_endless_run(built, tmp_path):
    runs = []
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as temporary:
        yield lambda *options: runs.append(EndlessRun(built, tmp_path, temporary, options)) or runs[0]
        for process in [process for each in runs for process in each.everyone() if is_running(process)]:
            os.kill(process, signal.SIGKILL)


@needs_mpi
@pytest.mark.parametrize("victim", [0, 2])
def test_a_killed_process_ends_the_run(start_endless_run, victim):
    endless = start_endless_run()
    os.kill(endless.processes[victim], signal.SIGKILL)
    # Open MPI may drop our message, and then gives its own.
    message = f"has lost a process, so 'sh' is stopped|rank {victim} .* signal 9"
    assert re.search(message, endless.output_at_end())
    assert endless.launcher.returncode != 0


@needs_mpi
def test_an_interruption_ends_the_run(start_endless_run):
    endless = start_endless_run()
    endless.launcher.send_signal(signal.SIGINT)
    assert re.search("was interrupted|'sh' was ended by signal", endless.output_at_end())


@needs_mpi
def test_a_silent_process_ends_the_run_though_the_launcher_sees_nothing(start_endless_run):
    endless = start_endless_run("--timeout", 3)
    os.kill(endless.processes[1], signal.SIGSTOP)
    assert "process 1 of `tilevm mpi` has been silent for 3 s" in endless.output_at_end()
    assert endless.launcher.returncode != 0


@needs_mpi
def test_two_processes_fit_under_a_cap_on_memory_where_one_does_not(built):
    # The MRAM of 128 DPUs is 8 GiB, all of which counts against this limit whether or not it is used.
    capped = ["sh", "-c", f'ulimit -d {6 << 20}; exec "$@"', "sh"]
    assert "memory" in run([*capped, "./ranks_host", "large"], built).stderr
    alone = run(spread(1, "./ranks_host", "large", wrapper=capped), built)
    assert alone.returncode != 0 and "memory" in alone.stderr and "in process 0" in alone.stderr
    together = run(spread(2, "./ranks_host", "large", wrapper=capped), built)
    assert together.returncode == 0, together.stderr


@needs_mpi
def test_a_run_outlives_hosts_that_fail_and_ends_with_the_commands_status(built):
    script = """
        ./ranks_host leave
        timeout -s KILL 1 ./ranks_host endless
        tilevm debug tiles
        tilevm mpi true
        "$TILEVM_PYTHON" -c "import tilevm; device = tilevm.Device(tilevm.Kernel('tiles', cores=2)); \
            device.observe(lambda step: device.read('out', 'uint32')); device.launch()"
        ./ranks_host fork && exit 42"""
    result = run(spread(2, "sh", "-c", script), built)
    assert result.returncode == 42, result.stderr
    for message in ["the debugger does not work", "within another", "cannot be read or changed during",
                    "cannot use its parent's cores"]:
        assert message in result.stderr


@needs_mpi
def test_a_native_plug_in_gives_the_hosts_results_or_is_refused(built, tmp_path):
    script = f"""
        build() {{ "$@" -std=c++20 -shared -fPIC -I "{BUILD}/include" "{built}/swept_plugin.cpp"; }}
        use() {{ tilevm run "{built}/custom" --machine "$1" --dump out; }}
        for bias in 0 6000; do build clang++ -DBIAS=$bias -o new.so; cp new.so swept.so; use swept.so; done
        MADD_BIAS=7 use swept.so
        build clang++ -o reading.so; ln -s reading.so link.so
        mkdir inner; cd inner
        echo 60000 >bias; use ../reading.so
        echo 6 >bias; use ../link.so"""
    result = run(spread(2, "bash", "-c", script), tmp_path, MADD_BIAS=600)
    assert result.stdout.split() == ["742", "123", "6742", "1123", "60742", "10123"]
    assert "may read MADD_BIAS" in result.stderr and "for an earlier host" in result.stderr


@needs_mpi
@pytest.mark.skipif(shutil.which("g++") is None, reason="GCC is not installed")
def test_plug_ins_that_would_share_a_variable_are_refused(built, tmp_path):
    script = f"""for bias in 0 6000; do
        g++ -std=c++20 -shared -fPIC -I "{BUILD}/include" "{built}/swept_plugin.cpp" -DBIAS=$bias -o $bias.so
        tilevm run "{built}/custom" --machine $bias.so --dump out; done"""
    result = run(spread(2, "sh", "-c", script), tmp_path, MADD_BIAS=600)
    assert result.stdout == "742\n123\n" and "-fno-gnu-unique" in result.stderr


@needs_mpi
def test_a_graph_whose_launch_was_lost_gives_errors_and_does_not_hang(built):
    result = run(spread(3, "./graph_host", "throw"), built)
    assert result.returncode == 3 and "were lost when an earlier call failed" in result.stderr


@needs_mpi
def test_a_command_that_cannot_start_is_named(tmp_path):
    result = run(spread(2, "./absent"), tmp_path)
    assert result.returncode == 2 and "cannot run './absent'" in result.stderr


@needs_mpi
def test_the_link_to_another_mpi_than_the_launchers_is_refused(tmp_path):
    # MPI starts by itself here, while this variable is what srun leaves.
    result = run(["tilevm", "mpi", "touch", "ran"], tmp_path, SLURM_STEP_NUM_TASKS=4)
    assert result.returncode == 2 and "4 processes were started, and MPI knows of only one" in result.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("words, variables, message", [
    (["mpi"], {}, "needs a command"),
    (["mpi", "true"], {"TILEVM_MPICC": "absent-mpicc"}, "cannot run 'absent-mpicc'"),
    (["mpi", "true"], {"TILEVM_MPICC": "false"}, "could not compile"),
    (["mpi", "true"], {"TILEVM_MPI_LIBRARY": "absent.so"}, "cannot load the link to MPI"),
    (["run", "ipu/reduction"], {"TILEVM_MPI_SOCKET": "absent", "TILEVM_MPI_PROCESSES": 2},
     "computer of process 0"),
])
def test_a_bad_setup_is_explained(tmp_path, words, variables, message):
    result = run(["tilevm", *words], tmp_path, **variables)
    assert result.returncode == 2 and message in result.stderr
