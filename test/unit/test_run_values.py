"""The values that go into a run and come out of it, and the files that hold them."""

import numpy as np
import pytest
from support import error, hclopt, run

SAME = "func.func @main(%x: i64) -> i64 { return %x : i64 }"


def test_expected_integers_must_be_equal_even_if_they_were_saved_as_reals(tmp_path):
    np.savez(expected := tmp_path / "expected.npz", result0=1_000_000.0)
    hclopt(SAME, "--run", "--arg=1000000", "--expect", expected)
    assert "1000001" in error(SAME, "--run", "--arg=1000001", "--expect", expected)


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


def test_a_bf16_argument_is_rounded_once():
    # Just above the tie between 1 and 1 + 2^-7. Rounding to f32 first would make it the tie, which goes down.
    assert run("func.func @main(%x: bf16) -> bf16 { return %x : bf16 }", 1 + 2**-8 + 2**-40) == [1 + 2**-7]


def test_a_tensor_argument_gets_the_layout_that_it_names():
    text = """#columns = affine_map<(i, j) -> (j * 2 + i)>
    func.func @main(%t: tensor<2x3xi32> {bufferization.buffer_layout = #columns}) -> i32 {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %x = tensor.extract %t[%c0, %c2] : tensor<2x3xi32>
      return %x : i32
    }"""
    assert run(text, [[1, 2, 3], [4, 5, 6]]) == [3]
