import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import PROJECT, error, hclopt

from hclopt.ir.context import open_context
from hclopt.reader import Source, read
from hclopt.support.diagnostics import HcloptError

SAMPLE = (PROJECT / "test" / "lit" / "hcl" / "every-op.mlir").read_text()


def function(body):
    return f"""func.func @top(%x: i8, %i: index, %q: !hcl.Fixed<8, 4>, %s: !hcl.struct<i8, i4>, %m: memref<4xi8>) {{
  %first = hcl.get_bit(%x : i8, %i) -> i1 {body}
  return
}}"""


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%0 = hcl.get_bit(%x `i8, %i) -> i1", "expected ':'"),
        ("%0 = hcl.get_bit(%x : i8, `%j) -> i1", "undeclared SSA value"),
        ("%0 = hcl.get_bit(`%x : i9, %i) -> i1", "expects different type"),
        ("%0 = hcl.get_bit(%x : i8, %i) ->`", "expected"),
        ("%0 = `hcl.get_bt(%x : i8, %i) -> i1", "did you mean hcl.get_bit"),
        ("%0 = `hcl.get_bit(%x : i8, %i) -> i8", "result #0 must be i1"),
        ("%0 = hcl.fixed_to_int(%q) : !hcl.Fixed<8 `4> -> i8", "expected ','"),
        ("%0 = hcl.fixed_to_int(%q) : !hcl.Fixed<`0, 4> -> i8", "width must be"),
        ("%0 = hcl.fixed_to_int(%q) : `!hcl.Fixt<8, 4> -> i8", "no type 'Fixt'"),
        ("%0 = hcl.fixed_to_int(`%q) : !hcl.Fixed<8, 3> -> i8", "'!hcl.Fixed<8, 3>' vs '!hcl.Fixed<8, 4>'"),
        ("%0 = hcl.cmp_fixed `less, %q, %q : !hcl.Fixed<8, 4>", "expected one of eq, ne"),
        ("%0 = `hcl.add_fixed(%q, %q)", "no custom syntax"),
        ("%0 = `hcl.struct_get %s[2] : <i8, i4> -> i8", "index 2 is out of range: !hcl.struct<i8, i4> has 2 fields"),
        ("%0 = `hcl.struct_get %s[1] : <i8, i4> -> i8", "field 1 is i4"),
        ("%0 = `hcl.struct_construct(%x) : i8 -> <i8, i8>", "has 1 operand, but"),
        ("%0 = `hcl.int_to_struct(%x) : i8 -> <i8, i1>", "needs 9 bits"),
        ('%0 = `"hcl.get_slice"(%x, %i) : (i8, index) -> i1', "needs 3 operands"),
        ('%0 = `"hcl.struct_get"(%s) : (!hcl.struct<i8, i4>) -> i8', "needs the attribute 'index'"),
        ("%c = arith.constant 8 : index %0 = `hcl.get_bit(%x : i8, %c) -> i1", "position 8 is out of range"),
        ("%0 = `arith.addi %q, %q : !hcl.Fixed<8, 4>", "but got '!hcl.Fixed<8, 4>'"),
        ('`"other.op"() : () -> ()', "unregistered dialect"),
        ('`hcl.print(%x) {format = "%s"} : i8', "'%s' in this format cannot print a number"),
        ('`hcl.print(%x) {format = "%d %d"} : i8', "needs more than the 1 operand"),
        ("`hcl.partition(%m : memref<4xi8>, CompletePartition, 2)", "has no dimension 2"),
        (
            "`allo.grid_map(%m) sharding = [[0]] grid = [2] { allo.yield } : memref<4xi8>",
            "cannot lower 'allo.grid_map'",
        ),
        ("%0 = `memref.alloc() : memref<2x!hcl.struct<i8, tensor<?xi8>>>", "!hcl.struct<i8, tensor<?xi8>>"),
        (
            '%f = memref.alloc() : memref<4xi8, "stream:2"> `memref.copy %m, %f '
            ': memref<4xi8> to memref<4xi8, "stream:2">',
            "on a stream",
        ),
    ],
)
def test_an_error_points_at_the_backquote(body, message):
    marked = function(body)
    column = marked.splitlines()[1].index("`") + 1
    shown = error(marked.replace("`", ""), "--pipeline=lower-llvm")
    assert message in shown and "ptr" not in shown
    if not body.endswith("`"):  # There, `return` passes for a type.
        assert shown.startswith(f"<stdin>:2:{column}: error: ")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "%0 = arith.constant 0 : index %1 = arith.constant 3 : index %2 = hcl.get_slice(%x : i8, %0, %1) -> i4",
            "is empty",
        ),
        ("hcl.print(%x, %x) : i8, i8", "prints 1 of the 2 operands"),
    ],
)
def test_warnings(body, message):
    assert re.search(f"<stdin>:2:\\d+: warning: .*{re.escape(message)}", hclopt(function(body), "-lower-hcl").stderr)


def first_error_line(text):
    source = Source("damaged.mlir", text.encode())
    with open_context(lambda _: None):
        try:
            read(source, lambda _: None)
        except HcloptError as failure:
            return source.locate(failure.diagnostics[0]).position.line
    return None


CODE_LINES = [n for n, line in enumerate(SAMPLE.splitlines()) if line.startswith("  ") and "hcl." in line]


@settings(max_examples=150)
@given(st.sampled_from(CODE_LINES), st.data())
def test_a_truncated_file_is_reported_where_it_ends(number, data):
    lines = SAMPLE.splitlines()
    kept = lines[number][: data.draw(st.integers(3, len(lines[number]) - 1))]
    assert first_error_line("\n".join([*lines[:number], kept])) == number + 1


@settings(max_examples=150)
@given(st.sampled_from(CODE_LINES), st.data())
def test_a_stray_character_is_reported_on_its_line(number, data):
    lines = SAMPLE.splitlines()
    at = data.draw(st.integers(2, len(lines[number])))
    inside_string = lines[number][:at].count('"') % 2
    lines[number] = lines[number][:at] + "~" + lines[number][at:]
    assert inside_string or first_error_line("\n".join(lines)) == number + 1
