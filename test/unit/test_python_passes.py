import os

import pytest
from support import PROJECT, error, hclopt, run

NESTED = (PROJECT / "examples/nested.mlir").read_text()
SQUARES = f"--load={PROJECT / 'examples/squares.py'}"
BAD = f"--load={PROJECT / 'test/unit/bad_passes.py'}"


def test_a_loaded_pass_has_reach_options_diff_and_checks():
    passes = [SQUARES, "-affine-scalrep", "-squares-to-powers"]
    assert run(NESTED, 12, flags=[*passes, "--check-each"]) == [144]
    assert "+        %0 = math.ipowi" in hclopt(NESTED, *passes, "--diff").stderr
    assert "ipowi" not in hclopt(NESTED, *passes[:2], "-squares-to-powers=least-width=64").stdout
    assert "least-width" in hclopt("", SQUARES, "--list-passes", "squares").stdout
    assert "not a valid value" in error(NESTED, SQUARES, "-squares-to-powers=least-width=wide", status=2)


def test_invalid_output_names_the_pass():
    assert "while running dynamic(invalidating)" in error(NESTED, BAD, "-invalidating", "-cse")


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        (
            "def helper():\n    return 1 / 0\n@hclopt.define_pass\ndef mine(f):\n    helper()",
            [":3:1: error", "in mine: helper()"],
        ),
        ("@hclopt.define_pass\ndef mine(f):\n    raise SystemExit(0)", [":4:1: error", "@device::@kernels::@square"]),
        ("@hclopt.define_pass\ndef mine(f):\n    f.location.emit_error('no good')", ["<stdin>:5:7: error: no good"]),
        ("def mine(:", [":2:", "SyntaxError"]),
        ("import absent_module", [":2:1: error", "absent_module"]),
        ("@hclopt.define_pass\ndef cse(f): pass", ["'cse' is already"]),
        ("@hclopt.define_pass\ndef mine(f, size): pass", ["option 'size' needs a default"]),
        ("def mine(f): pass", ["defines no pass"]),
    ],
)
def test_a_failure_shows_the_user_s_frames_alone(tmp_path, body, wanted):
    (tmp_path / "my pass.py").write_text(f"import hclopt\n{body}\n")
    said = error(NESTED, "--load", tmp_path / "my pass.py", "-mine")
    assert [each for each in wanted if each not in said] == []
    assert str(PROJECT / "hclopt") not in said and "contextlib" not in said


def test_an_installed_pass_loads_only_when_named_and_prints_apart_from_the_ir(tmp_path):
    (tmp_path / "ours-1.dist-info").mkdir()
    (tmp_path / "ours-1.dist-info/METADATA").write_text("Name: ours\nVersion: 1\n")
    (tmp_path / "ours-1.dist-info/entry_points.txt").write_text("[hclopt.passes]\ngreet = ours:greet\n")
    (tmp_path / "ours.py").write_text(
        "print('loaded')\ndef greet(function):\n    'Say hello.'\n    print(function.name)"
    )
    environment = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{PROJECT}"}
    plain, greeted = hclopt(NESTED, env=environment), hclopt(NESTED, "-greet", env=environment)
    assert (plain.stderr, greeted.stderr, greeted.stdout) == ("", 'loaded\n"square"\n', plain.stdout)
    assert "Say hello." in hclopt("", "--list-passes", "greet", env=environment).stdout


WALKER = """import hclopt
def look(op):
    return 1 / 0
@hclopt.define_pass
def walker(function, fails=False):
    hclopt.warn(function, "this looks odd")
    if fails:
        function.operation.walk(look)
"""


def test_a_pass_warns_and_a_failure_inside_a_walk_shows_only_its_own_frames(tmp_path):
    (plugin := tmp_path / "walker.py").write_text(WALKER)
    text = "func.func @f() { return }"
    assert "<stdin>:1:1: warning: this looks odd" in hclopt(text, "--load", plugin, "-walker").stderr
    hclopt(text, "--load", plugin, "-walker", "--werror", status=1)
    said = error(text, "--load", plugin, "-walker=fails")
    assert "walker.py:3:1: error: the pass 'walker' raised ZeroDivisionError: division by zero" in said
    assert "in walker: function.operation.walk(look)" in said and "executor" not in said
