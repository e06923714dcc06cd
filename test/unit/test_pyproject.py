"""hclopt's table in pyproject.toml."""

from support import hclopt

TWICE = "func.func @main(%x: i32) -> i32 { %y = arith.addi %x, %x : i32\n return %y : i32 }"


def test_an_inline_table_in_pyproject_is_read(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool]\nhclopt = {pipelines = {mine = "lower-llvm"}}\n')
    assert "llvm.add" in hclopt(TWICE, "--pipeline=mine", cwd=tmp_path).stdout
