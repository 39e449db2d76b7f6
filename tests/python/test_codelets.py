"""Arrays, structures and offsets, as an IPU codelet needs them."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tilevm
from conftest import BUILD, ROOT

REGION0, REGION1, BANK = 0x4C000, 0x80000, 0x4000

# Sums each row of a DELTANELEMENTS list of floats, whose elements are aligned to 4 bytes.
ROW_SUMS = """
.worker
.globl __runCodelet_RowSums___float
__runCodelet_RowSums___float:
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  shr $m3, $m1, 24
  shl $m1, $m1, 8; shr $m1, $m1, 8
  bri 4f
1:
  ld32step $m4, $mzero, $m1+=, 1
  shr $m5, $m4, 19
  shl $m4, $m4, 13; shr $m4, $m4, 11
  zero $a0
  bri 3f
2:
  ld32step $a1, $m0, $m4+=, 1
  f32add $a0, $a0, $a1
3:
  brnzdec $m5, 2b
  st32step $a0, $mzero, $m2+=, 1
4:
  brnzdec $m3, 1b
  exitz $mzero

.data
.globl table
table: .zero 16
.size table, 16
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("codelet") / "row_sums.S"
    path.write_text(ROW_SUMS)
    return path


@pytest.fixture(scope="module")
def kernel(source):
    return tilevm.Kernel(source, cores=2)


@pytest.fixture
def device(kernel):
    return tilevm.Device(kernel)


def test_a_codelet_walks_a_list_of_rows(device):
    rows = {"long": np.arange(9, dtype=">f4"), "empty": np.float32([]), "strided": np.float32(range(6))[::2]}
    for name, row in rows.items():
        device.allocate_array(name, row)
    device.allocate_array("sums", np.full(4, -1, np.float32))
    fields = [{"delta_list": list(rows), "align": 4}, {"ptr": "sums", "offset": 4}]
    state = device.allocate_structure("state", fields)
    device.write("long", [100], core=1, offset=8)
    device.launch(arguments=[state])
    assert device.read("sums").tolist() == [-1, 36, 0, 6]
    assert device.read("sums", core=1, offset=4, count=1).tolist() == [134]


def test_fields_have_the_layouts_in_the_manual(device):
    a = device.allocate_array("a", np.zeros(5, np.float16), align=16)
    b = device.allocate("b", 12, align=64, offset=4)
    device.allocate_structure("state", [
        {"u8": True}, {"i16": np.int16(-2)}, {"span": "a"}, {"short_span": "b", "count": 3},
        {"scaled_ptr128": "a"}, {"f16": 1}, {"f32": np.float32([0.1, -np.inf])}, {"u32": "core * 7"},
        {"span": [{"ptr": "a"}, {"ptr": "b"}]}])
    tenth, inner = int(np.float32(0.1).view(np.uint32)), device.symbol("state.8").address
    assert b % 64 == 4
    assert device.read("state", np.uint32, core=1).tolist() == [
        0xFFFE0001, a, 5, b | 3 << 20, a >> 4 | 0x3C00 << 16, tenth, 0xFF800000, 7, inner, 2]
    assert device.read("state.8", np.uint32).tolist() == [a, b]
    device.write("state", np.uint16(9), offset=2)
    assert device.read("state", np.uint16, count=2).tolist() == [1, 9]


def test_a_span_from_an_offset_ends_with_its_array(device):
    a = device.allocate_array("a", np.zeros(100, np.float32))
    device.allocate_structure("state", [{"span": "a", "offset": 16}, {"short_span": "a", "offset": 400}])
    assert device.read("state", np.uint32).tolist() == [a + 16, 96, a + 400]
    with pytest.raises(tilevm.UsageError):
        device.allocate_structure("beyond", [{"span": "a", "offset": 404}])


def test_memory_goes_to_the_place_that_is_asked_for(device):
    assert device.allocate("low", 8, place="bank3") == REGION0 + 3 * BANK
    assert device.allocate_array("next", np.float32([1]), place="bank3", offset=4) == REGION0 + 3 * BANK + 20
    assert REGION0 < device.allocate_structure("state", [{"u32": 1}], place="region0") < REGION1
    assert device.allocate("high", 8) >= REGION1


def test_the_shipped_block_sparse_product_needs_its_arrays_in_different_banks():
    kernel = tilevm.Kernel(ROOT / "kernels/ipu/block_sparse_matmul/block_sparse_matmul.S")
    random = np.random.default_rng(1)
    share, positions = 3, np.uint16([[0, 1], [1, 0], [1, 1]])
    blocks = np.float32(random.integers(-8, 8, (3, 8, 8)))
    vectors = np.float32(random.integers(-8, 8, (2, 6 * share, 8)))
    expected = np.zeros_like(vectors)
    for block, (row, column) in zip(blocks, positions):
        expected[row] += vectors[column] @ block.T

    def product(place_of_s, place_of_q):
        device = tilevm.Device(kernel)
        device.allocate_array("R", blocks)
        device.allocate_array("positions", positions)
        device.allocate_array("S", vectors, place=place_of_s)
        device.allocate_array("Q", np.zeros_like(vectors), place=place_of_q)
        state = device.allocate_structure("state", [{"ptr": "R"}, {"ptr": "positions"}, {"u32": len(blocks)},
                                                    {"ptr": "S"}, {"ptr": "Q"}, {"u32": share}])
        device.launch(entry="block_sparse_matmul", arguments=[state])
        return device.read("Q").reshape(vectors.shape)

    assert np.array_equal(product("bank4", "region1"), expected)
    with pytest.raises(tilevm.GuestFault, match="bank"):
        product("bank4", "bank4")


@pytest.mark.parametrize("fields, message", [
    ([], "needs at least one field"),
    ({"ptr": "a"}, "the fields are a list"),
    ([{"u8": 1}, "a"], r"state\[1\]: a field is a dict with one kind"),
    ([{"ptr": "a", "cuont": 1}], "a field is a dict with one kind"),
    ([{"pointer": "a"}], "'pointer' is not a kind of field"),
    ([{"u8": None}], "not None"),
    ([{"span": [{"u32": 5}, {"ptr": "sum"}]}], r"state\[0\]\[1\]: error: .*\n.*did you mean 'sums'"),
    ([{"ptr": [{"u32": 5}]}, {"u16": 70000}], r"state\[1\]: error: .*cannot hold 70000"),
    ([{"u16": 0.5}], "cannot hold 0.5"),
    ([{"ptr": "sums-4"}], "cannot use 'sums-4' as a name"),
    ([{"ptr": ["sums", "raw"]}], "points to one buffer"),
    ([{"span": "raw"}], "'raw' has no type"),
    ([{"span": "table"}], "'table' has no type"),
    ([{"delta_list": ["sums"]}], "needs 'align'"),
    ([{"delta_n": []}], "list is empty"),
    ([{"u8": 1, "count": 2}], "only a pointer or a span"),
    ([{"ptr": "sums", "align": 8}], "only a delta_list"),
    ([{"scaled_ptr128": "sums", "offset": 4}], "not a multiple of 16"),
])
def test_a_bad_structure_is_refused_and_changes_nothing(device, fields, message):
    device.allocate("raw", 16)
    sums = device.allocate_array("sums", np.zeros(4, np.float32))
    with pytest.raises(tilevm.UsageError, match=message):
        device.allocate_structure("state", fields)
    assert device.allocate("state", 64) == sums + 16
    assert not device.read("state", np.uint8).any()


@pytest.mark.parametrize("request_, message", [
    (lambda device: device.write("v", [1, 2], offset=12), "has 8 bytes, and 'v' only 4 after the offset 12"),
    (lambda device: device.write("v", [1], offset=1), "an offset is in bytes"),
    (lambda device: device.write("v", [1], offset=-4), "offset=-4"),
    (lambda device: device.write("v", [1], offset=2**32 - 4), "past the end"),
    (lambda device: device.read("v", offset=20), "past the end"),
    (lambda device: device.read("v", offset=2), "an offset is in bytes"),
    (lambda device: device.allocate("w", 4, place="bank99"), "no free place called 'bank99'"),
    (lambda device: device.allocate("w", 4, place="host"), "only for the tables"),
    (lambda device: device.allocate("w", BANK + 1, place="bank3"), "do not fit"),
    (lambda device: device.allocate("w", 4, align=0), "align: error"),
    (lambda device: device.allocate_array("w", [1.0]), "give a numpy array"),
    (lambda device: device.allocate_array("v", np.float32([1])), "two buffers called 'v'"),
    (lambda device: device.allocate_array("table", np.float32([1]), place="region0"), "already has a symbol"),
])
def test_bad_places_and_offsets(device, request_, message):
    device.allocate_array("v", np.float32([5, 6, 7, 8]))
    with pytest.raises(tilevm.UsageError, match=message):
        request_(device)
    assert device.read("v").tolist() == [5, 6, 7, 8]


def test_a_dpu_follows_a_structure_in_wram():
    Path("sum.c").write_text("""struct Span { int* values; int count; };
        void sum(struct Span* span) {
          for (int i = 1; i < span->count; ++i) span->values[0] += span->values[i];
        }
        int main(void) { return 0; }""")
    device = tilevm.Device(tilevm.Kernel("sum.c", keep=["sum"]))
    device.allocate_array("values", np.int32([1, 2, 39]), place="wram")
    span = device.allocate_structure("span", [{"span": "values"}], place="wram")
    device.launch(entry="sum", arguments=[span])
    assert device.read("values").tolist() == [42, 2, 39]


def test_a_partial_entry_gets_the_same_advice_everywhere(device, source):
    advice = "help: did you mean '__runCodelet_RowSums___float'?\n"
    with pytest.raises(tilevm.UsageError) as error:
        device.launch(entry="RowSums<float>")
    assert str(error.value).endswith(advice)
    Path("run.toml").write_text(f'sources = ["{source}"]\n[[launch]]\nentry = "rowsums"\n')
    for arguments in (["."], [source, "--entry=RowSums_float"]):
        result = subprocess.run([BUILD / "bin/tilevm", "run", *arguments], capture_output=True, text=True)
        assert result.returncode == 2 and result.stderr.endswith(advice)
