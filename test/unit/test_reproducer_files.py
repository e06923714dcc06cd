"""Files that name the passes to run on them."""

from support import hclopt

SAME = "func.func @main(%x: i64) -> i64 { return %x : i64 }"


def test_a_reproducer_in_bytecode_runs_its_passes(tmp_path):
    text = "func.func @f() -> i32 { %a = arith.constant 2 : i32\n %b = arith.muli %a, %a : i32\n return %b : i32 }"
    hclopt(text, "-canonicalize", f"--mlir-generate-reproducer={tmp_path}/r.mlir")
    hclopt("", tmp_path / "r.mlir", "--emit=bytecode", "-o", tmp_path / "r.mlirbc")
    assert "arith.constant 4" in hclopt("", tmp_path / "r.mlirbc", "--run-reproducer").stdout


def test_resources_in_a_comment_stay_there():
    assert "gone" not in hclopt(SAME + '\n// {-# external_resources: { old: { key: "gone" } } #-}\n').stdout
