"""What docs/install.md promises of LLVM 19. Run by test/llvm19.sh."""

import subprocess
import sys

import pytest

PRODUCT = "[[58.0, 64.0], [139.0, 154.0]]"
CASES = {
    "--version": (0, "LLVM 19."),
    "examples/matmul.mlir --run": (0, PRODUCT),
    "examples/matmul.mlir --pipeline=optimize --run": (0, PRODUCT),
    "examples/nested.mlir -affine-scalrep": (0, "arith.muli %arg0, %arg0"),
    "examples/nested.mlir --load examples/squares.py -affine-scalrep -squares-to-powers": (0, "math.ipowi"),
    "examples/nested.mlir --config examples/hclopt.toml --pipeline=tidy": (0, "arith.muli %arg0, %arg0"),
    "examples/layer.mlir --pipeline=optimize --remarks": (0, "the graph compiler needs newer bindings"),
    "examples/stall.mlir --run": (1, "deadlock: @writer waits for @reader"),
    "examples/fixed.mlir --pipeline=lower-llvm": (0, "llvm.func"),
    "examples/uncarried.mlir": (1, "does not dominate"),
    "examples/uncarried.mlir --repair": (0, "iter_args"),
    "examples/matmul.mlir --emit=llvm": (1, "needs newer bindings"),
}


@pytest.mark.parametrize("arguments", CASES)
def test_command(arguments):
    done = subprocess.run([sys.executable, "-m", "hclopt", *arguments.split()], capture_output=True, text=True)
    status, text = CASES[arguments]
    assert done.returncode == status and text in done.stdout + done.stderr, done.stderr
