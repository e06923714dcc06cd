import os
import re
import signal
import subprocess
import sys
import time

import click
import pytest
from support import COMMAND, PROJECT, error, hclopt

from hclopt.command import parsing
from hclopt.native.installation import installed_file

ADD = "func.func @main(%a: i32) -> i32 {\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}\n"


def task_and_inputs(*words):
    request = parsing.request_from(parsing.values_of(words))
    return request.task, request.inputs


def test_passes_keep_their_order_whatever_their_spelling():
    task, inputs = task_and_inputs("-cse", "f.mlir", "--pipeline", "a,b", "-o=x", "--sccp=k=1 j", "-pass-pipeline=c(d)")
    assert [request.text for request in task.passes.requests] == ["cse", "a,b", "sccp=k=1 j", "c(d)"]
    assert (inputs, task.emitting.output) == (("f.mlir",), "x")


def test_values_that_look_like_flags():
    task, _ = task_and_inputs("-run", "--arg", "-1.5", "-arg", "-inf", "-O3", "-allow-unregistered-dialect=false")
    assert task.invocation.arguments == ("-1.5", "-inf")
    assert (task.code.opt_level, task.reading.allow_unregistered_dialect) == (3, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-canonicalise"], "did you mean canonicalize"),
        (["--pipeline=lower-lvm"], "did you mean lower-llvm"),
        (["--entyr=f"], "did you mean entry"),
        (["-affine-loop-tile=tile-size=x"], "'x' value invalid"),
        (["-cse=depth=1"], "no such option depth"),
        (["--pipeline=cleanup{hard}"], "has no option 'hard'"),
        (["--pipeline=cse{"], "never closed"),
        (["--pipeline=func.func(cse"], "that closes 'func.func('"),
        (["--pipeline=cse,,cse"], "expected the name of a pass"),
        (["--pass-pipeline=func.func(sparsifier)"], "'sparsifier' runs on builtin.module, not on func.func"),
        (["--pass-pipeline=affine-scalrep"], "dynamic(affine-scalrep)"),
        (["--pass-pipeline=dynamic(lower-llvm)"], "runs on builtin.module"),
        (["--arg=1"], "--arg needs --run"),
        (["-O3"], "-O needs --run"),
        (["--run", "-O7"], "not in the range"),
        (["--run", "--arg=1", "--target-cpu=abacus"], "no CPU 'abacus'"),
        (["--emit=pdf"], "'pdf' is not one of"),
        (["-o"], "needs a value"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in error(ADD, *arguments, status=2)


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_and_version_do_not_load_mlir(flag):
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], flag], capture_output=True, text=True)
    assert done.returncode == 0 and "hclopt" in done.stdout
    assert "mlir" not in done.stderr and "rich" not in done.stderr


def test_listings():
    assert {"lower-llvm", "sparsifier"} <= {
        line.split()[0] for line in hclopt("", "--list-pipelines").stdout.splitlines() if line
    }
    assert len(hclopt("", "--list-passes").stdout.splitlines()) > 250
    tiling = hclopt("", "--list-passes", "loop-tile").stdout
    assert "tile-size=<uint>" in tiling and "canonicalize" not in tiling


@pytest.mark.parametrize("flags", [[], ["-mlir-print-op-generic"], ["-convert-to-llvm"]])
def test_prints_what_mlir_opt_prints(flags):
    peer = subprocess.run([installed_file("bin", "mlir-opt"), *flags], input=ADD, capture_output=True, text=True)
    assert hclopt(ADD, *flags).stdout == peer.stdout != ""


def test_error_shows_file_line_and_caret(tmp_path):
    (tmp_path / "bad é.mlir").write_text('func.func @f() {\n\t"é" = nonsense\n}\n')
    message = hclopt("", "bad é.mlir", status=1, cwd=tmp_path).stderr
    assert message.startswith("bad é.mlir:2:7: error: ")
    assert message.splitlines()[1:3] == ['\t"é" = nonsense', "\t    ^"]


def test_unreadable_input(tmp_path):
    assert "No such file" in error("", tmp_path / "absent.mlir")
    assert "Is a directory" in error("", tmp_path)


def test_output_is_replaced_only_on_success(tmp_path):
    target = tmp_path / "out.mlir"
    target.write_text("precious")
    target.chmod(0o640)
    error("nonsense", "-o", target)
    assert target.read_text() == "precious"
    hclopt(ADD, "-o", target)
    assert "arith.addi" in target.read_text() and target.stat().st_mode & 0o777 == 0o640
    assert os.listdir(tmp_path) == ["out.mlir"]
    assert "cannot write" in error(ADD, "-o", tmp_path / "absent" / "out.mlir")


def test_native_abort_names_the_pass(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    loop = "func.func @f() { affine.for %i = 0 to 8 { affine.for %j = 0 to 8 { func.call @f() : () -> () } } return }"
    assert "crashed while running dynamic" in error(loop, "-affine-loop-unroll-jam=unroll-jam-factor=0")


def test_deep_nesting_does_not_overflow_the_stack():
    assert hclopt("module {" * 3000 + "}" * 3000).stdout.count("module") == 3000


def test_interrupt_stops_a_running_program():
    forever = 'func.func @main() { vector.print str "started\\n"\ncf.br ^spin\n^spin: cf.br ^spin }'
    process = subprocess.Popen([*COMMAND, "--run", "-O0"], stdin=-1, stdout=-1, stderr=-1, text=True)
    process.stdin.write(forever)
    process.stdin.close()
    assert process.stdout.readline() == "started\n"
    time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    # The pipe closes only when the worker is gone too.
    assert "interrupted while running @main" in process.stderr.read()
    assert process.wait() == -signal.SIGINT


def test_bytecode_round_trip_and_newer_producer(tmp_path):
    file = tmp_path / "add.mlirbc"
    hclopt(ADD, "--emit=bytecode", "-o", file)
    assert hclopt("", file).stdout == hclopt(ADD).stdout
    file.write_bytes(file.read_bytes().replace(b"MLIR22", b"MLIR23")[:-9])
    assert "from a newer LLVM (23." in error("", file)


def test_the_version_names_the_llvm():
    assert re.fullmatch(r"hclopt [\d.]+ \(LLVM \d+\.\d+.*\)\n", hclopt("", "--version").stdout)


def test_without_bindings_the_error_says_what_to_install(tmp_path):
    (tmp_path / "click").symlink_to(click.__path__[0])
    (tmp_path / "hclopt").symlink_to(PROJECT / "hclopt")
    bare = [sys.executable, "-S", "-m", "hclopt"]
    assert "pip install 'xtc-mlir-python-bindings" in hclopt(ADD, status=1, command=bare, cwd=tmp_path).stderr
    assert "not installed" in hclopt("", "--version", command=bare, cwd=tmp_path).stdout
