import json
import os
import pty
import subprocess

import pytest
from support import COMMAND, PROJECT, environment, error, hclopt

NESTED = PROJECT / "examples" / "nested.mlir"
MISSES = "--pass-pipeline=func.func(cse)"
CRASHES = "func.func @f() { affine.for %i = 0 to 8 { affine.for %j = 0 to 8 { func.call @f() : () -> () } } return }"


def test_one_bad_file_does_not_stop_the_others(tmp_path):
    texts = {
        "a/x.mlir": "func.func private @a()",
        "b/x.mlir": "func.func private @b()",
        "bad.mlir": "?",
        "crash.mlir": CRASHES,
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    flags = ["absent.mlir", "-affine-loop-unroll-jam=unroll-jam-factor=0", "--output-dir=out", "-j2"]
    shown = hclopt("", *texts, *flags, status=1, cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)}).stderr
    assert shown.index("bad.mlir:1:1: error") < shown.index("crash.mlir: error: crashed") < shown.index("absent.mlir")
    assert "3 of 5 files failed" in shown
    written = {str(path.relative_to(tmp_path / "out")): path.read_text() for path in (tmp_path / "out").rglob("*.mlir")}
    assert written.keys() == {"a/x.mlir", "b/x.mlir"} and "@b" in written["b/x.mlir"]


def test_no_output_overwrites_another_or_an_input(tmp_path):
    for name in ("x.mlir", "x.txt"):
        (tmp_path / name).write_text("")
    assert "would both be written" in hclopt("", "x.mlir", "x.txt", "--output-dir=out", status=2, cwd=tmp_path).stderr
    assert "would overwrite the input" in hclopt("", "x.mlir", "--output-dir=.", status=2, cwd=tmp_path).stderr
    assert "need --output-dir" in error("", "x.mlir", "x.txt", status=2)


def test_json_and_github_messages():
    text = 'func.func private @"a,%\\0A::error::b"()\nfunc.func private @"a,%\\0A::error::b"()'
    [message] = map(json.loads, error(text, "--diagnostics=json").splitlines())
    assert (message["severity"], message["file"], message["line"], message["notes"][0]["line"]) == (
        "error",
        "<stdin>",
        2,
        1,
    )
    [line] = error(text, "--diagnostics=github").splitlines()
    assert line.startswith("::error file=<stdin>,line=2,col=1::redefinition of symbol named 'a,%25%0A::error::b'")


def test_werror_and_quiet(tmp_path):
    assert "[--werror]" in error("", NESTED, MISSES, "--werror", "-o", tmp_path / "out") and not os.listdir(tmp_path)
    assert hclopt("", NESTED, MISSES, "--quiet").stderr == ""


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    settings = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm", **variables}
    subprocess.run([*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=theirs, env=settings)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(65536)


def test_colour_and_progress_appear_on_a_terminal(tmp_path):
    assert b"\x1b[32m+" in on_terminal(NESTED, "-affine-scalrep", "--diff")
    assert b"\x1b" not in on_terminal(NESTED, MISSES, "-affine-scalrep", "--diff", NO_COLOR="1")
    assert b"1/1" in on_terminal(NESTED, "--output-dir", tmp_path)


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "long.mlir").write_text("".join(f"func.func private @f{n}()\n" for n in range(9000)))
    done = subprocess.run(
        "hclopt long.mlir | head -1", shell=True, cwd=tmp_path, env=environment(), capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"module {\n", b"")


@pytest.mark.parametrize(
    ("typed", "word", "offered"),
    [("-canonical", "-canonical", "-canonicalize"), ("--pipeline=lower-ll", "lower-ll", "lower-llvm")],
)
def test_bash_completion(typed, word, offered):
    script = hclopt("", "--completion=bash").stdout
    script += (
        f'COMP_LINE="hclopt {typed}" COMP_POINT=99 COMP_WORDS=(hclopt {word}) COMP_CWORD=1; _hclopt; echo $COMPREPLY'
    )
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout == f"{offered}\n"


def test_help_fits_two_screens():
    assert len(hclopt("", "--help").stdout.splitlines()) <= 64 < len(hclopt("", "--help-all").stdout.splitlines())
