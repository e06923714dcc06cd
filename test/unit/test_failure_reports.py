"""How the command reports a failure to a script."""

import json

from support import hclopt

SAME = "func.func @main(%x: i64) -> i64 { return %x : i64 }"


def test_usage_errors_take_the_form_that_was_asked_for():
    said = json.loads(hclopt("", "--diagnostics=json", "--repeat=x", status=2).stderr)
    assert said["severity"] == "error" and "--repeat" in said["message"]


def test_many_files_can_be_checked_without_keeping_output(tmp_path):
    (tmp_path / "good.mlir").write_text(SAME)
    (tmp_path / "bad.mlir").write_text("func.func @f() -> i32 { return }")
    said = hclopt("", "good.mlir", "bad.mlir", "-o", "/dev/null", cwd=tmp_path, status=1).stderr
    assert "bad.mlir:1" in said and len(list(tmp_path.iterdir())) == 2
