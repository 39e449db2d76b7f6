"""The shape of the source tree."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["support", "isa", "assembler", "emulator", "runtime", "tools"]
TARGET_FOLDERS = {"ipu", "poplar", "dpu", "wse", "csl"}
SOURCES = {
    path.relative_to(ROOT): path.read_text()
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*.[ch]pp")
    if "device" not in path.relative_to(ROOT).parts
}


def included_folders(text):
    return {Path(header).parent for header in re.findall(r'#include "tilevm/(\S+/\S+)"', text)}


def matching(pattern, paths):
    return sorted(str(path) for path in paths if re.search(pattern, SOURCES[path]))


def test_no_folders_include_one_another():
    graph = defaultdict(set)
    for path, text in SOURCES.items():
        graph[path.parent] |= included_folders(text) - {path.parent}
    assert Path("support") in graph[Path("isa")]
    # This raises CycleError, which names the folders, for a cycle of any length.
    graphlib.TopologicalSorter(graph).prepare()


def test_shared_code_never_asks_which_target_it_has():
    """A `switch` may choose a target's part, since it stops compiling when a target is added."""
    shared = [path for path in SOURCES if not TARGET_FOLDERS & set(path.parts) and "bench" not in path.parts]
    assert matching(r"[=!]= Target::|Target::\w+ [=!]=", shared) == []


def test_calls_that_only_linux_has_are_in_one_folder():
    calls = (
        r"\b(dladdr1|gettid|prctl|pipe2|signalfd|memfd_create|madvise|getdents64|syscall|mkostemp)\("
        r"|getauxval|sched_getaffinity"
        r'|_np\(|O_TMPFILE|RTLD_(NEXT|DEFAULT)|RLIMIT_DATA|"/proc/'
    )
    assert {str(Path(path).parent) for path in matching(calls, SOURCES)} == {"support/platform"}


def test_fmt_is_included_as_its_newest_version_needs():
    """In fmt 12.2, `join` is only in ranges.h, and core.h lacks `format`."""
    texts = {**SOURCES, **{path: path.read_text() for path in (ROOT / "tests").rglob("*.[ch]pp")}}
    assert [str(path) for path, text in texts.items() if "<fmt/core.h>" in text] == []
    joining = {str(path): text for path, text in texts.items() if "fmt::join" in text}
    assert joining and [path for path, text in joining.items() if "<fmt/ranges.h>" not in text] == []
