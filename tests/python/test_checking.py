"""--check and --suppress, as options of a device."""

import pytest
import tilevm

SOURCE = """#include <attributes.h>
__host volatile int size = 4, values[4], others[64];
int main(void) {
  values[size] = 1;
  return others[0];
}"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "overrun.c"
    path.write_text(SOURCE)
    return tilevm.Kernel(path)


def checked_device(kernel, folder, rules):
    (folder / "known.txt").write_text(rules)
    return tilevm.Device(kernel, "--check", f"--suppress={folder / 'known.txt'}")


@pytest.mark.parametrize("rules", ["bounds overrun.c:4", "* main"])
def test_a_suppressed_finding_neither_prints_nor_fails_a_launch(kernel, tmp_path, capfd, rules):
    with checked_device(kernel, tmp_path, rules) as device:
        device.launch()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("rules", ["", "bounds overrun.c:5", "race *"])
def test_any_other_finding_fails_the_launch(kernel, tmp_path, capfd, rules):
    with checked_device(kernel, tmp_path, rules) as device, pytest.raises(tilevm.GuestFault):
        device.launch()
    assert "overrun.c:4:16: error: a 4-byte write ends 4 bytes past the end of" in capfd.readouterr().err


def test_a_bad_suppression_is_refused_at_its_line(kernel, tmp_path):
    with pytest.raises(tilevm.UsageError, match="known.txt:2:1: error: 'races' is not a kind of finding"):
        checked_device(kernel, tmp_path, "race *\nraces *\n")
