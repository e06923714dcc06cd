"""One small input for each kind of fault that fuzzing found. `error` itself rules out a traceback."""

import pytest
from support import error, hclopt

from hclopt.support.files import LARGE_BYTES

DUMP = b"""
"func.func"() ({
  %b = "arith.addi"(%a, %a) {"NAME" = 1} : (i8, i8) -> i8
  %a = "arith.constant"() {value = 1 : i8} : () -> i8
  "END"() : () -> ()
}) {sym_name = "f", function_type = () -> ()} : () -> ()
"""


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DUMP.replace(b"NAME", b"\xff").replace(b"END", b"func.return"), "does not dominate"),
        (DUMP.replace(b"%a =", b"%b =").replace(b"END", b"no.op"), "'no.op' is of an unregistered dialect"),
        (DUMP.replace(b"NAME", b"").replace(b"END", b"func.return"), ":3:30: error: expected valid attribute name"),
        (
            DUMP.replace(b"arith.constant", b"func.return").replace(b"END", b"func.return"),
            ":4:8: error: 'func.return' op requires zero results",
        ),
        (
            b'"builtin.module"() ({ ^bb0(%a: i8): "arith.addi"(%a, %b) : (i8, i8) -> i8 }) : () -> ()',
            ":1:54: error: use of undeclared SSA value name",
        ),
        (b'func.func @f() {\n"memref"() : () -> () }', ":2:1: error: 'memref' is a dialect"),
        (DUMP.replace(b"NAME", b"overflowFlags").replace(b"END", b"func.return"), "'overflowFlags'"),
    ],
    ids=[
        "name that is not UTF-8",
        "unknown dialect in a dump",
        "empty attribute name",
        "op after a terminator",
        "module with arguments",
        "dialect as an op",
        "property of the wrong kind",
    ],
)
def test_reader(tmp_path, data, message):
    (tmp_path / "a.mlir").write_bytes(data)
    said = error("", tmp_path / "a.mlir", "--repair")
    assert message in said and "crashed" not in said


def test_a_loop_without_its_index():
    loop = '"affine.for"() ({ "affine.apply"(%i) {map = affine_map<(d) -> (d)>} : (index) -> index'
    loop += "\n^bb0(%i: index): }) : () -> ()"
    text = DUMP.decode().replace('"END"', f'{loop}\n"func.return"')
    assert ":5:3: error: 'affine.for' op expects region" in error(text, "--repair")


def test_a_stage_that_is_called_twice_before_its_buffer_exists():
    text = """func.func @main() -> i8 {
      call @stage() : () -> ()
      call @stage() : () -> ()
      %m = memref.alloc() : memref<i8>
      %x = memref.load %m[] : memref<i8>
      return %x : i8
    }
    func.func private @stage() {
      %seven = arith.constant 7 : i8
      memref.store %seven, %m[] : memref<i8>
      return
    }"""
    assert hclopt(text, "--repair", "--run").stdout == "7\n"


def test_a_malformed_op_in_older_syntax():
    clamp = (
        '%b = "tosa.clamp"(%a) {min_int = 0, max_int = 1, min_fp = 0.0, max_fp = 1.0} : (tensor<2xiA>) -> tensor<2xiA>'
    )
    assert error(f"func.func @f(%a: tensor<2xi8>) {{\n{clamp}\nreturn }}").startswith("<stdin>:2:")


def test_a_flag_s_options_print_as_they_read_back():
    printed = hclopt("", "-canonicalize=max-iterations=2 ", "--print-pipeline").stdout
    assert hclopt("", "-p", printed, "--print-pipeline").stdout == printed


def test_a_flag_s_options_stay_options():
    assert "closes nothing" in error("", "-canonicalize=},inline{", status=2)


def test_an_exponent_beyond_any_number():
    assert "out of range" in error("func.func @main(%x: f32) { return }", "--run", f"--arg=1e{'9' * 30}")


@pytest.mark.parametrize(("keyword", "padding"), [("func.func", 0), ("func", LARGE_BYTES)], ids=["today's", "large"])
def test_text_that_crashes_the_parser_without_a_rehearsal(keyword, padding):
    text = f"""{keyword} @f(%t: tensor<2xf32>) {{
      linalg.generic {{indexing_maps = [], iterator_types = [1]}} outs(%t : tensor<2xf32>) {{}}
      return
    }} // {"." * padding}"""
    said = error(text)
    assert "<stdin>:2:7: error: this line is malformed" in said and "crashed" not in said
