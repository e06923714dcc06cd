import itertools
import os
import re
import shlex
import signal
import subprocess
import time

import numpy as np
import pytest
from support import COMMAND, PROJECT, error, hclopt, run

BAD = [*COMMAND, f"--load={PROJECT / 'test/unit/bad_passes.py'}"]
MATMUL = PROJECT / "examples" / "matmul.mlir"
SQUARE = (PROJECT / "examples" / "nested.mlir").read_text()
HELPER = """func.func private @step{n}(%m: memref<8xi32>) {{
  %k = arith.constant {n} : i32
  affine.for %i = 0 to 8 {{
    %x = affine.load %m[%i] : memref<8xi32>
    %y = arith.{op} %x, %k : i32
    %z = arith.xori %y, %k : i32
    affine.store %z, %m[%i] : memref<8xi32>
  }}
  return
}}
"""
LARGE = "".join(HELPER.format(n=n, op="muli" if n == 77 else "addi") for n in range(182))
LARGE += "func.func @main(%m: memref<8xi32>) {\n"
LARGE += "".join(f"  call @step{n}(%m) : (memref<8xi32>) -> ()\n" for n in range(182)) + "  return\n}\n"


def bad(text, *arguments, status, **options):
    return hclopt(text, *arguments, status=status, command=BAD, **options)


def test_a_crash_names_the_pass_and_leaves_a_reproducer(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    shown = bad(SQUARE, "--pass-pipeline=dynamic(affine-scalrep,crashing,cse)", status=1, env=environment).stderr
    assert "error: crashed while running dynamic(crashing): segmentation fault" in shown
    _, path, *flags = shlex.split(re.search("to replay just that pass: (.*)", shown)[1])
    assert "affine.load" not in (tmp_path / os.path.basename(path)).read_text()
    assert "dynamic(crashing)" in bad("", path, *flags, status=1, env=environment).stderr


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [("wrong", ["--check-each", "-O0"], "wrong changes"), ("crashing", [], "crashed while")],
)
def test_reduce_shrinks_the_input_and_the_pipeline(name, flags, message, tmp_path):
    assert LARGE.count("\n") > 2000
    small = bad(LARGE, "-cse", f"-{name}", "-canonicalize", "--reduce", *flags, status=0).stdout
    assert small.count("\n") < 30 and f'pipeline: "builtin.module(dynamic({name}))"' in small
    assert (
        message in bad(small, "--run-reproducer", *flags, status=1, env={**os.environ, "TMPDIR": str(tmp_path)}).stderr
    )


def test_reduce_shrinks_what_does_not_parse_and_refuses_what_works():
    assert hclopt(SQUARE.replace("arith.muli", "arith.mull"), "--reduce").stdout.count("\n") <= 4
    assert "nothing to reduce" in error(SQUARE, "-cse", "--reduce")


def processes_with(word):
    listing = subprocess.run(
        ["ps", "-eo", "args"], capture_output=True, text=True, env={**os.environ, "COLUMNS": "999"}
    )
    return [line for line in listing.stdout.splitlines() if word in line]


def test_an_interrupted_reduction_keeps_its_best_and_leaves_no_process(tmp_path):
    (tmp_path / "in.mlir").write_text(LARGE)
    command = [*BAD, tmp_path / "in.mlir", "-hanging", "--timeout=1", "--reduce"]
    process = subprocess.Popen(command, stdout=-1, stderr=-1, text=True)
    assert "timed out while running hanging" in process.stderr.readline()
    assert "lines so far" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    best, said = process.communicate()
    assert "interrupted" in said and "arith.muli" in best and best.count("\n") < LARGE.count("\n")
    time.sleep(0.2)
    assert processes_with(str(tmp_path)) == []


def test_timeout_stops_a_running_program():
    forever = "func.func @main() { cf.br ^spin\n^spin: cf.br ^spin }"
    assert "timed out while running @main" in error(forever, "--run", "-O0", "--timeout=3")


@pytest.mark.parametrize("name", ["one-shot-bufferize", "convert-scf-to-cf", "bufferize", "loops"])
def test_a_stopped_pipeline_can_be_resumed(name):
    half = hclopt("", MATMUL, "--pipeline=lower-llvm", f"--stop-after={name}").stdout
    assert "func.func" in half and "tensor<2x2" not in half and run(half) == [[[58, 64], [139, 154]]]


def test_start_at_and_names_that_never_come_up():
    assert "affine.load" in hclopt(SQUARE, "-affine-scalrep", "-cse", "--start-at=cse").stdout
    assert "this input gets: cse" in error(SQUARE, "-cse", "--stop-after=sccp")


def test_each_saved_step_replays_to_the_next(tmp_path):
    hclopt("", MATMUL, "--pipeline=lower-llvm", "--save-temps", tmp_path)
    saved = sorted(tmp_path.glob("*.mlir"))
    for before, after in list(itertools.pairwise(saved))[::3]:
        assert after.read_text().startswith(hclopt("", before, "--run-reproducer").stdout.rstrip())
    assert len(saved) > 6


def test_timing_counts_ops():
    rows = [line.split()[2:] for line in hclopt(SQUARE, "-affine-scalrep", "--timing").stderr.splitlines()[1:3]]
    assert rows == [["9", "(input)"], ["6", "affine-scalrep"]]


@pytest.mark.parametrize(
    "access",
    [
        "affine.load %m[%i] : memref<4xi32>",
        "memref.load %m[%i] : memref<4xi32>",
        "tensor.extract %t[%i] : tensor<4xi32>",
        "vector.load %m[%i] : memref<4xi32>, vector<1xi32>",
    ],
)
def test_check_bounds(access):
    type_ = "vector<1xi32>" if "vector" in access else "i32"
    text = f"func.func @f(%m: memref<4xi32>, %t: tensor<4xi32>, %i: index) -> {type_} {{\n"
    text += f"%x = {access}\nreturn %x : {type_} }}"
    flags = ["--pipeline=lower-llvm", "--run", "--check-bounds", *["--arg=[1,2,3,4]"] * 2]
    assert hclopt(text, *flags, "--arg=3").stdout.strip("[]\n") == "4"
    for index in (4, -1):
        assert re.match(r"<stdin>:2:6: error: .*out-of-bounds", error(text, *flags, f"--arg={index}"))


def test_expect_shows_the_worst_element(tmp_path):
    np.savez(tmp_path / "near.npz", result0=[[58.001, 64], [139, 155]])
    flags = [MATMUL, "--run", "--expect", tmp_path / "near.npz"]
    assert "result0[1, 1] is 154.0 instead of 155.0 (2 of 4 elements differ" in error("", *flags)
    hclopt("", *flags, "--atol=1.5")
    np.savez(tmp_path / "near.npz", output=[1])
    assert "there is no output" in error("", *flags)
