"""Arrays in files and lists: what is read as it was meant, and what is refused."""

import numpy as np
import pytest

KERNEL = """#include <attributes.h>
#include <stdint.h>
__host int32_t row[4], matrix[2][3];
__host uint32_t count;
__host int8_t small;
__host float real[4];
__host uint64_t wide[2];
int main(void) { return 0; }
"""


@pytest.fixture
def run(tilevm):
    tilevm("asm", tilevm.write("k.c", KERNEL), "-o", "k")
    return lambda *arguments, **options: tilevm("run", "k", *arguments, **options)


def save(tilevm, array, name="a.npy"):
    with open(tilevm.path / name, "wb") as file:
        np.save(file, array)
    return name


def expecting(tilevm, keys):
    return tilevm.write("run.toml", f'sources = "k"\n[[expect]]\nname = "row"\n{keys}\n')


@pytest.mark.parametrize("values", ['file = "a.npy"', 'file = "a.csv"', "value = [0, 0]"])
def test_an_expectation_covers_its_symbol_or_has_a_count(tilevm, run, values):
    save(tilevm, np.int32([0, 0]))
    tilevm.write("a.csv", "0,0\n")
    message = tilevm("run", expecting(tilevm, values), status=2).stderr
    assert "'row' has 4 values, but only 2 are expected" in message and "count = 2" in message
    assert "as expected" in tilevm("run", expecting(tilevm, values + "\ncount = 2")).stderr


@pytest.mark.parametrize(
    "argument, message",
    [
        ("real=1e40", "f32, which cannot hold 1e+40"),
        ("real:f16=65520", "f16, which cannot hold 65520"),
        ("count=-1", "u32, which cannot hold -1"),
        ("small=128", "i8, which cannot hold 128"),
        ("small=18446744073709551615", "cannot hold 18446744073709551615"),
        ("count=1.5", "cannot hold 1.5"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(run, argument, message):
    assert message in run("--set", argument, status=2).stderr


@pytest.mark.parametrize(
    "name, array", [("real", np.float64([1e39])), ("count", np.int64([-1])), ("small", np.int16([200]))]
)
def test_an_array_that_does_not_fit_is_refused(tilevm, run, name, array):
    assert "cannot hold" in run("--set", f"{name}={save(tilevm, array)}", status=2).stderr


@pytest.mark.parametrize(
    "name, values, dumped",
    [
        ("row", "min(1,2),max(3,min(4,5)),sum(k,3,k),", "1 4 3 0"),
        ("real", "inf,3.4028235e38,18446744073709551615,-0.0", "inf 3.4028235e+38 1.8446744e+19 -0"),
        ("count", "u32(-1)", "4294967295"),
        ("wide", "18446744073709551615,1e19", "18446744073709551615 10000000000000000000"),
    ],
)
def test_values_that_fit(run, name, values, dumped):
    assert run("--set", f"{name}={values}", "--dump", name).stdout.split() == dumped.split()


@pytest.mark.parametrize(
    "name, shape, cores, message",
    [
        ("matrix", (3, 2), 1, "has shape (3, 2), and the program declares (2, 3)"),
        ("matrix", (2, 3, 2), 2, "has shape (3, 2), and the program declares (2, 3)"),
        ("row", (4, 3), 3, "whose rows cannot be shared among 3 cores"),
    ],
)
def test_an_array_of_the_wrong_shape_is_refused(tilevm, run, name, shape, cores, message):
    file = save(tilevm, np.zeros(shape, np.int32))
    assert message in run("--cores", str(cores), "--set", f"{name}={file}", status=2).stderr


@pytest.mark.parametrize("shape", [(12,), (2, 6), (4, 3), (2, 2, 3)])
def test_the_shapes_that_are_dealt_out(tilevm, run, shape):
    file = save(tilevm, np.arange(12, dtype=np.int32).reshape(shape))
    result = run("--cores=2", "--set", f"matrix={file}", "--dump", "matrix")
    assert result.stdout.split() == [str(n) for n in range(12)] and "warning" not in result.stderr


def test_short_rows_go_one_to_each_core(tilevm, run):
    file = save(tilevm, np.int32([[1, 2, 3], [4, 5, 6]]))
    assert run("--cores=2", "--set", f"row={file}", "--dump", "row").stdout.split() == list("12304560")


def test_rows_that_could_be_meant_either_way_get_a_warning(tilevm, run):
    assert "not one row" in run("--cores=2", "--set", "row=" + save(tilevm, np.zeros((2, 2), "i4"))).stderr
    assert "warning" not in run("--cores=2", "--set", "matrix=" + save(tilevm, np.zeros((2, 3), "i4"))).stderr


def test_a_column_for_each_core_gets_a_warning(tilevm, run):
    assert "not by columns" in run("--cores=2", "--set", "row=" + save(tilevm, np.zeros((4, 2), "i4"))).stderr
    assert "warning" not in run("--cores=2", "--set", "row=" + save(tilevm, np.zeros((2, 4), "i4"))).stderr


def blur(tilevm, file, *arguments, **options):
    sizes = ["--target=dpu", "-DWIDTH=12", "-DHEIGHT=6"]
    return tilevm("run", "kernels/grid/blur", *sizes, "--set", f"sharp={file}", *arguments, **options)


@pytest.mark.parametrize(
    "shape, message",
    [((12, 6), "has shape (12, 6), and the domain (6, 12)"), ((36,), "the 36 values for 'sharp' cannot")],
)
def test_an_array_must_cover_the_domain(tilevm, shape, message):
    assert message in blur(tilevm, save(tilevm, np.zeros(shape, np.uint8)), status=2).stderr


def test_csv_over_a_domain(tilevm):
    picture = np.arange(72).reshape(6, 12)
    np.savetxt(tilevm.path / "in.csv", picture, delimiter=",")
    blur(tilevm, "in.csv", "--dump", "sharp=out.csv")
    assert np.array_equal(np.loadtxt(tilevm.path / "out.csv", delimiter=","), picture)
    np.savetxt(tilevm.path / "in.csv", picture.T, delimiter=",")
    assert "has shape (12, 6)" in blur(tilevm, "in.csv", status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,-6\n",
        "\ufeff1,2,3\r\n4,5,-6\r\n\r\n",
        "1,2,3\r4,5,-6",
        'a,"b",größe\n"1", 2 ,+3\n4.0,5e0,-6\n',
        "#careful!\n1,2,3\n#7,8,9\n4,5,-6\n",
        "# made by numpy\n0x1\n2\n3\n4\n5\n-6",
    ],
)
def test_csv_as_people_save_it(tilevm, run, text):
    result = run("--set", "matrix=" + tilevm.write("my data.CSV", text), "--dump", "matrix")
    assert result.stdout.split() == ["1", "2", "3", "4", "5", "-6"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("1,2\n3\n", "a.csv:2:1: error: this row has 1 value, and the first has 2"),
        ("1,x\n", "a.csv:1:3: error: 'x' is not a number"),
        ("1O\n2\n", "'1O' is not a number"),
        ("1\n#N/A\n3\n", "a.csv:2:1: error: '#N/A' is not a number"),
        ("#DIV/0!,2\n3,4\n", "a.csv:1:1: error: '#DIV/0!' is not a number"),
        ("NA\n2\n3\n", "a.csv:1:1: error: 'NA' is not a number"),
        ("1;2\n", "separate the values with commas"),
        (",0\n0,5\n", "index=False"),
        ("0\n7\n8\n", "a.csv:1:1: error: this row could be values, or pandas' heading"),
        ('\ufeff"0"\r\n7\r\n', "header=False"),
        ("0,1\n5,6\n7,8\n", "6 values are too many"),
        ("name\n", "holds no numbers"),
        ("1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_csv_that_cannot_be_read(tilevm, run, text, message):
    assert message in run("--set", "row=" + tilevm.write("a.csv", text), status=2).stderr


@pytest.mark.parametrize("text, row", [("0,1\n2,3\n", "0123"), ("#\n0\n7\n", "0700"), ("0,1,2\n", "0120")])
def test_csv_that_opens_with_column_numbers_but_has_no_heading(tilevm, run, text, row):
    assert run("--set", "row=" + tilevm.write("a.csv", text), "--dump", "row").stdout.split() == list(row)


def test_a_csv_that_sizes_its_buffer_cannot_open_with_column_numbers(tilevm, run):
    tilevm.write("a.csv", "0,1\n5,6\n")
    plan = 'sources = "k"\n[[buffer]]\nname = "table"\nplace = "host"\nfile = "a.csv"\n'
    assert "header=False" in tilevm("run", tilevm.write("run.toml", plan), status=2).stderr
    tilevm("run", tilevm.write("run.toml", plan + "count = 4"))


@pytest.mark.parametrize(
    "name, array", [("real", np.float32([[0.1, -0.0, np.inf, 1e-45], [np.nan, 3, -1e38, 7]])),
                    ("wide", np.uint64([[2**64 - 1, 2**53 + 1], [0, 1]]))]
)
def test_a_dumped_csv_reads_back_to_the_bit(tilevm, run, name, array):
    run("--cores=2", "--set", f"{name}={save(tilevm, array)}", "--dump", f"{name}=out.csv")
    assert len(tilevm.read("out.csv").splitlines()) == 2
    run("--cores=2", "--set", f"{name}=out.csv", "--dump", f"{name}=out.npy")
    assert np.load(tilevm.path / "out.npy").tobytes() == array.tobytes()
