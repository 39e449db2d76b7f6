import shutil

import pytest
from launching import TESTS, run

BUILD_SCRIPT = """
dpu-upmem-dpurte-clang -O2 -g -DNR_TASKLETS=3 -o uneven uneven.c
dpu-upmem-dpurte-clang -O2 -DNR_TASKLETS=3 -o racy "$TESTS/dpu_sdk/programs/racy.c"
for host in ranks_host.c "$TESTS/dpu_sdk/programs/paced_host.c" "$TESTS/dpu_sdk/programs/forking_host.c"; do
  clang -pthread -o "$(basename "$host" .c)" "$host" $(dpu-pkg-config --cflags --libs dpu)
done
. "$TILEVM_BUILD/enable.sh"
clang++ -std=c++17 graph_host.cpp -lpoplar -Wl,-rpath,"$TILEVM_BUILD/lib" -o graph_host
tilevm asm custom.S --target dpu --machine "$TESTS/machines/programs/plugin.py" -o custom
tilevm asm column.s --chip wse2 --machine "$TESTS/machines/programs/plugin.py" -o column
cslc "$TESTS/wse_sdk/programs/host.csl" --arch=wse3 --fabric-offsets=4,1 -o wafer
tilevm asm tiles.S --target ipu -o tiles
tilevm asm codelets/chatty.cpp --target ipu --entry chat -o chatty
"""


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A folder with the programs, and what is built from them."""
    folder = tmp_path_factory.mktemp("built")
    shutil.copytree(TESTS / "mpi/programs", folder, dirs_exist_ok=True)
    result = run(["bash", "-ec", BUILD_SCRIPT], folder)
    assert result.returncode == 0, result.stderr
    return folder
