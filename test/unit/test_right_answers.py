"""Checks that must be able to fail, and compiled output that must mean what the source means."""

import ctypes
import json
import shutil
import subprocess

import numpy as np
import pytest
from support import COMMAND, error, hclopt, run

SAME = "func.func @main(%x: i64) -> i64 { return %x : i64 }"
TWICE = "func.func @main(%x: i32) -> i32 { %y = arith.addi %x, %x : i32\n return %y : i32 }"
EXITS = """func.func private @exit(i32)
func.func @main(%status: i32) { call @exit(%status) : (i32) -> ()\n return }"""
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def test_expected_integers_must_be_equal_even_if_they_were_saved_as_reals(tmp_path):
    np.savez(expected := tmp_path / "expected.npz", result0=1_000_000.0)
    hclopt(SAME, "--run", "--arg=1000000", "--expect", expected)
    assert "1000001" in error(SAME, "--run", "--arg=1000001", "--expect", expected)


def test_a_reproducer_in_bytecode_runs_its_passes(tmp_path):
    text = "func.func @f() -> i32 { %a = arith.constant 2 : i32\n %b = arith.muli %a, %a : i32\n return %b : i32 }"
    hclopt(text, "-canonicalize", f"--mlir-generate-reproducer={tmp_path}/r.mlir")
    hclopt("", tmp_path / "r.mlir", "--emit=bytecode", "-o", tmp_path / "r.mlirbc")
    assert "arith.constant 4" in hclopt("", tmp_path / "r.mlirbc", "--run-reproducer").stdout


def test_what_a_program_prints_to_a_full_disk_is_an_error():
    text = "func.func @main() { %x = arith.constant 1 : i32\n vector.print %x : i32\n return }"
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "--run"], input=text, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "error:" in done.stderr


def test_a_program_may_exit():
    assert hclopt(EXITS, "--run", "--arg=0").stderr == ""
    assert "status 3" in error(EXITS, "--run", "--arg=3")


@needs_cc
def test_a_private_function_is_neither_exported_nor_taken_from_libc(tmp_path):
    text = """func.func private @abs(%x: i32) -> i32 { %y = arith.addi %x, %x : i32\n return %y : i32 }
    func.func private @helper(%x: i32) -> i32 { %y = call @abs(%x) : (i32) -> i32\n return %y : i32 }
    func.func @f(%x: i32) -> i32 { %y = call @helper(%x) : (i32) -> i32\n return %y : i32 }"""
    hclopt(text, "--emit=shared", "-O0", "-o", tmp_path / "f.so")
    library = ctypes.CDLL(tmp_path / "f.so")
    assert library.f(-4) == -8 and not hasattr(library, "helper")


def test_the_triple_is_the_flag_or_else_the_modules():
    module = f'module attributes {{llvm.target_triple = "aarch64-unknown-linux-gnu"}} {{ {TWICE} }}'
    assert 'target triple = "aarch64-unknown-linux-gnu"' in hclopt(module, "--emit=llvm").stdout
    assert 'triple = "aarch64' in hclopt(TWICE, "--emit=llvm", "--target-triple=aarch64-linux-gnu").stdout


@pytest.mark.parametrize("name", ["x.npy", "x.npz"])
def test_a_damaged_array_file_is_named(name, tmp_path):
    (np.save if name.endswith("npy") else np.savez)(path := tmp_path / name, np.arange(100))
    path.write_bytes(path.read_bytes()[:90])
    flags = ["--arg", path] if name.endswith("npy") else ["--arg=1", "--expect", path]
    assert name in error(SAME, "--run", *flags)


def test_results_do_not_overwrite_the_input(tmp_path):
    (path := tmp_path / "a.mlir").write_text(SAME)
    assert "would overwrite" in error("", path, "--run", "--arg=1", "--results", path, status=2)
    assert path.read_text() == SAME


def test_usage_errors_take_the_form_that_was_asked_for():
    said = json.loads(hclopt("", "--diagnostics=json", "--repeat=x", status=2).stderr)
    assert said["severity"] == "error" and "--repeat" in said["message"]


def test_a_bf16_argument_is_rounded_once():
    # Just above the tie between 1 and 1 + 2^-7. Rounding to f32 first would make it the tie, which goes down.
    assert run("func.func @main(%x: bf16) -> bf16 { return %x : bf16 }", 1 + 2**-8 + 2**-40) == [1 + 2**-7]


def test_an_inline_table_in_pyproject_is_read(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool]\nhclopt = {pipelines = {mine = "lower-llvm"}}\n')
    assert "llvm.add" in hclopt(TWICE, "--pipeline=mine", cwd=tmp_path).stdout


def test_many_files_can_be_checked_without_keeping_output(tmp_path):
    (tmp_path / "good.mlir").write_text(SAME)
    (tmp_path / "bad.mlir").write_text("func.func @f() -> i32 { return }")
    said = hclopt("", "good.mlir", "bad.mlir", "-o", "/dev/null", cwd=tmp_path, status=1).stderr
    assert "bad.mlir:1" in said and len(list(tmp_path.iterdir())) == 2


def test_destructors_run_after_the_entry_in_falling_priority():
    says = """llvm.func @{}() {{
      %x = llvm.mlir.constant({} : i64) : i64
      llvm.call @printI64(%x) : (i64) -> ()
      llvm.return
    }}"""
    functions = "\n".join(says.format(*each) for each in (("main", 1), ("early", 2), ("late", 3)))
    table = """llvm.mlir.global_dtors dtors = [@late, @early], priorities = [5 : i32, 9 : i32],
      data = [#llvm.zero, #llvm.zero]"""
    assert hclopt(f"llvm.func @printI64(i64)\n{table}\n{functions}", "--run").stdout.strip() == "123"


def test_a_tensor_argument_gets_the_layout_that_it_names():
    text = """#columns = affine_map<(i, j) -> (j * 2 + i)>
    func.func @main(%t: tensor<2x3xi32> {bufferization.buffer_layout = #columns}) -> i32 {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %x = tensor.extract %t[%c0, %c2] : tensor<2x3xi32>
      return %x : i32
    }"""
    assert run(text, [[1, 2, 3], [4, 5, 6]]) == [3]


def test_resources_in_a_comment_stay_there():
    assert "gone" not in hclopt(SAME + '\n// {-# external_resources: { old: { key: "gone" } } #-}\n').stdout


def test_a_blank_may_precede_the_bracket_of_a_type_in_an_hcl_op():
    text = "func.func @main(%m: memref <2xi32>) { hcl.print_memref(%m) : memref\t<2xi32>\n return }"
    assert "[4,  5]" in hclopt(text, "--run", "--arg=[4, 5]").stdout
