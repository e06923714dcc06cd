"""A user's pipeline or pass wins over any name of hclopt's."""

import os

import pytest
from support import error, hclopt

TWICE = (
    "func.func @main(%x: i32) -> i32 { %a = arith.addi %x, %x : i32\n %b = arith.addi %x, %x : i32\n return %b : i32 }"
)
GREETING = "import hclopt\n@hclopt.define_pass\ndef {}(function):\n    print('hello')\n"


@pytest.mark.parametrize("name", ["trace", "profile", "cleanup", "lower-llvm", "normalize", "simplify", "timing"])
@pytest.mark.parametrize("dashes", ["-", "--"])
def test_a_pipeline_hides_a_flag_or_a_pass(name, dashes, tmp_path):
    (tmp_path / "hclopt.toml").write_text(f'[pipelines]\n{name} = "cse"')
    done = hclopt(TWICE, dashes + name, "-sccp", "--print-pipeline", cwd=tmp_path)
    assert done.stdout.split() == ["builtin.module(", "cse,", "sccp", ")"]
    assert f"note: '{name}' is your own pipeline from hclopt.toml" in done.stderr
    done = hclopt(TWICE, "--run", dashes + name, "-cse", "--arg=4", "--quiet", cwd=tmp_path)
    assert (done.stdout, done.stderr, os.listdir(tmp_path)) == ("8\n", "", ["hclopt.toml"])


def test_a_pipeline_can_extend_the_one_that_it_hides(tmp_path):
    (tmp_path / "hclopt.toml").write_text('[pipelines]\nlower-llvm = "cse,lower-llvm"')
    assert hclopt(TWICE, "-lower-llvm", cwd=tmp_path).stdout.count("llvm.add") == 1


def test_what_hclopt_chooses_and_what_it_stored_keep_their_meaning(tmp_path):
    hclopt(TWICE, "-simplify", "--mlir-generate-reproducer=stored.mlir", cwd=tmp_path)
    (tmp_path / "hclopt.toml").write_text('[pipelines]\nsimplify = "lower-llvm"\nlower-llvm = "cse"')
    assert hclopt("", "stored.mlir", "--run-reproducer", cwd=tmp_path).stdout.count("arith.addi") == 1
    assert "llvm.add" in hclopt(TWICE, "--lower-to-llvm", cwd=tmp_path).stdout


@pytest.mark.parametrize("name", ["trace", "check_races", "bufferize", "std_expand"])
def test_a_loaded_pass_hides_a_flag_or_a_pass(name, tmp_path):
    (tmp_path / "mine.py").write_text(GREETING.format(name))
    done = hclopt(TWICE, "--load", "mine.py", "-" + name.replace("_", "-"), "--run", "--arg=4", cwd=tmp_path)
    assert done.stdout == "8\n" and done.stderr.count("hello") == 1


def test_a_name_that_is_known_too_late_is_refused(tmp_path):
    (tmp_path / "inner.py").write_text(GREETING.format("timing"))
    (tmp_path / "mine.py").write_text("import inner")
    assert "taken for hclopt's flag" in error(TWICE, "--load", tmp_path / "mine.py", "-timing", status=2)


@pytest.mark.parametrize("name", ["trace", "simplify"])
def test_an_installed_pass_hides_a_flag_or_a_pass(name, tmp_path):
    (tmp_path / "ours-1.dist-info").mkdir()
    (tmp_path / "ours-1.dist-info/METADATA").write_text("Name: ours\nVersion: 1\n")
    (tmp_path / "ours-1.dist-info/entry_points.txt").write_text(f"[hclopt.passes]\n{name} = ours:greet\n")
    (tmp_path / "ours.py").write_text("def greet(function):\n    print('hello')\n")
    said = hclopt(TWICE, f"-{name}", "-cleanup", env={**os.environ, "PYTHONPATH": str(tmp_path)}).stderr
    assert said.count("hello") == 1 and f"'{name}' is your own pass" in said
