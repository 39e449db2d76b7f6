"""Sources that would take without end are refused at their line, and the previous output stays."""

import os

import pytest

DOUBLING = "".join(f".macro m{n}\nm{n - 1}\nm{n - 1}\n.endm\n" for n in range(1, 18))
WIDE = ".macro wide\n" + ".set a, 1\n" * 40 + ".endm\n.macro m0\nwide\n.endm\n"
LAYOUT = "layout { @set_rectangle(1, 1); @set_tile_code(0, 0); }\n"


def refusal(tilevm, name, text, *arguments):
    tilevm.write("image", "old")
    message = tilevm("asm", tilevm.write(name, text), *arguments, "-o", "image", status=2).stderr
    assert tilevm.read("image") == "old"
    return message


@pytest.mark.parametrize(
    "text, reason",
    [
        (".rept 1 << 40\nnop\n.endr\n", "expand to more than 32 MiB"),
        (".rept 4000\n.rept 4000\n.set a, 1\n.endr\n.endr\n", "expand to more than 32 MiB"),
        (WIDE + DOUBLING + "m17\n", "expand to more than 32 MiB"),
        (".macro again\nagain\n.endm\nagain\n", "nested more than 20"),
        ('.include "a.s"\n', "expand to more than 32 MiB"),
        (".rept 500001\nnop\n.endr\n", "more than 500000 instructions"),
        (".data\n.rept 1000\n.zero 500000\n.endr\n", "reserves more than 256 MiB"),
        (".data\n.zero 1 << 30\n", "cannot reserve 1073741824 bytes"),
    ],
    ids=["count", "nested", "doubling", "recursion", "include", "instructions", "reserved", "section"],
)
def test_assembly(tilevm, text, reason):
    message = refusal(tilevm, "a.s", text, "--target", "ipu")
    assert message.startswith("a.s:") and message[4].isdigit() and reason in message


DEEP = 100_000
SMALLEST = "(-9223372036854775807 - 1)"
PLACES = {
    "operand": ("a.s", "nop\nsetzi $m0, {}\n"),
    "preprocessed operand": ("a.S", "#define M $m0\nsetzi M, {}\n"),
    "data": ("a.s", ".data\n.quad {}\n"),
    "assignment": ("a.s", "nop\na = {}\n"),
    "condition": ("a.s", "nop\n.if {}\n.endif\n"),
    "repetition": ("a.s", "nop\n.rept {}\nnop\n.endr\n"),
    "macro body": ("a.s", ".macro m x\n.quad \\x\n.endm\n.data\nm \"{}\"\n"),
}
EXPRESSIONS = {
    "parentheses": ("(" * DEEP + "1" + ")" * DEEP, "nested more than 512 deep"),
    "brackets": ("[" * DEEP + "1" + "]" * DEEP, "nested more than 512 deep"),
    "signs": ("-~!" * DEEP + "1", "nested more than 512 deep"),
    "sum": ("1+" * DEEP + "1", "more than 10000 terms"),
    "product": ("1*" * DEEP + "1", "more than 10000 terms"),
    "literal": ("18446744073709551616", "does not fit in 64 bits"),
    "quotient": (SMALLEST + " / -1", "by -1 overflows"),
    "remainder": ("2 + " + SMALLEST + " % (1 - 2)", "by -1 overflows"),
}


def assert_refused_at_line_2(tilevm, name, text, reason):
    first = refusal(tilevm, name, text, "--target", "ipu").partition("\n")[0]
    assert first.startswith(f"{name}:2:") and reason in first


@pytest.mark.parametrize("kind", EXPRESSIONS)
@pytest.mark.parametrize("place", PLACES)
def test_an_expression_is_refused_wherever_it_stands(tilevm, place, kind):
    name, template = PLACES[place]
    expression, reason = EXPRESSIONS[kind]
    assert_refused_at_line_2(tilevm, name, template.format(expression), reason)


MACRO_CHAIN = "".join(f"#define M{n + 1}(x) F(M{n}(x))\n" for n in range(5000))
FORWARD_DOUBLING = "".join(f".set a{n}, a{n + 1} + a{n + 1}; " for n in range(60))
FORWARD_CHAIN = "".join(f".set a{n}, a{n + 1} + 1; " for n in range(3000))
LATE_OPERANDS = f".set a, {SMALLEST}\n.set b, -1\n"
SOURCES = {
    "#if parentheses": ("nop\n#if " + "(" * DEEP + "1" + ")" * DEEP + "\n#endif\n", "nested more than 512"),
    "#elif signs": ("#if 0\n#elif " + "!" * DEEP + "1\n#endif\n", "nested more than 512"),
    "#if choices": ("nop\n#if " + "0 ? 1 : " * DEEP + "1\n#endif\n", "more than 10000 terms"),
    "#if through a macro": ("#define N " + "~" * DEEP + "1\n#if N\n#endif\n", "nested more than 512"),
    "#if literal": ("nop\n#if 18446744073709551616\n#endif\n", "too large"),
    "macro calls": ("#define F(x) x\n" + "F(\n" * DEEP + "nop" + ")" * DEEP + "\n", "nested more than 512"),
    "macro chain": ("#define F(x) x\n" + MACRO_CHAIN + "#line 2\nM5000(nop)\n", "nested more than 512"),
    "long literal": (".data\n.quad " + "9" * DEEP + "\n", "does not fit in 64 bits"),
    "doubling": ("nop\n" + "".join(f"a{n + 1} = a{n} + a{n}; " for n in range(60)), "more than 10000 terms"),
    "forward doubling": ("nop\n" + FORWARD_DOUBLING, "more than 10000 terms"),
    "chain": ("nop\n" + "".join(f".set a{n + 1}, a{n} + 1; " for n in range(3000)), "more than 512 symbols"),
    "forward chain": ("nop\n" + FORWARD_CHAIN, "more than 512 symbols"),
    "own divisor": ("nop\n.set a, 2 / a\n", "more than 10000 terms"),
    "late variable": ("nop\n.set c, a / b\n" + LATE_OPERANDS, "by -1 overflows"),
    "late data": (".globl f; .data\nf: .quad a % b\n" + LATE_OPERANDS, "overflows in a division"),
    "late operand": (".globl f\nf: setzi $m0, a / b\n" + LATE_OPERANDS, "overflows in a division"),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_the_preprocessor_and_symbols_keep_the_limits(tilevm, kind):
    assert_refused_at_line_2(tilevm, "a.S", *SOURCES[kind])


def test_a_flood_of_errors_is_cut_short(tilevm):
    assert refusal(tilevm, "a.s", ".rept 400000\nnope\n.endr\n", "--target", "ipu").count("error:") <= 20


@pytest.mark.parametrize(
    "text, reason",
    [
        ("comptime { while (true) {} }", "has not finished after"),
        ("layout { @set_rectangle(1, 1); while (true) {} }", "has not finished after"),
        ("comptime { while (true) { var t = @zeros([40000]f32); t[0] = 1.0; } }", "after as much work as"),
        ("fn f(n: i32) i32 { return f(n + 1); } comptime { const x = f(0); }", "deep"),
        ("const x = " + "(" * 5000 + "1" + ")" * 5000 + ";", "deep"),
        ("comptime { var x = 3; while (true) { x *= x; } }", "more than 65536 bits"),
        ("layout { @set_rectangle(30000, 30000); }", "PEs"),
    ],
    ids=["loop", "layout", "copies", "recursion", "parentheses", "integer", "fabric"],
)
def test_csl(tilevm, text, reason):
    if "@zeros" in text and os.environ.get("TILEVM_SANITIZED"):
        pytest.skip("a sanitizer looks at every byte of every copy, which takes minutes")
    message = refusal(tilevm, "a.csl", text + "\n" + ("" if "layout" in text else LAYOUT))
    assert message.startswith("a.csl:1:") and reason in message.partition("\n")[0]
