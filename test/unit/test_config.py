import pytest
from support import hclopt

SQUARE = """module { func.func @main(%x: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  affine.store %x, %cell[] : memref<i32>
  %y = affine.load %cell[] : memref<i32>
  %z = arith.muli %y, %y : i32
  return %z : i32
} }
module @other {}"""
# Format 1, which every later release has to read.
STORED = """\
format = 1
[pipelines]
all = "forward, lower-llvm"  # forward comes next
[pipelines.forward]
description = "Forward stores"
passes = [
  "affine-scalrep",
  { name = "canonicalize", options = { max-iterations = 3, top-down = false } },
]
"""


def in_project(folder, text, name="hclopt.toml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    (folder / "below").mkdir(exist_ok=True)
    return lambda *arguments, status=0: hclopt(SQUARE, *arguments, status=status, cwd=folder / "below")


@pytest.mark.parametrize("name", ["hclopt.toml", "pyproject.toml"])
def test_pipelines_compose_reach_nested_functions_and_are_listed(tmp_path, name):
    text = STORED if name == "hclopt.toml" else "[tool.hclopt]\n" + STORED.replace("[pipe", "[tool.hclopt.pipe")
    command = in_project(tmp_path, text, name)
    assert command("--pipeline=all", "--run", "--arg=7").stdout == "49\n"
    assert "affine.load" not in command("-forward").stdout
    assert "canonicalize{max-iterations=3 top-down=false}" in command("-p", "forward", "--print-pipeline").stdout
    assert "Forward stores" in command("--list-pipelines").stdout


def test_a_named_file_in_any_encoding_wins(tmp_path):
    (tmp_path / "other é.toml").write_text('pipelines.forward = "cse"\r\n', "utf-16")
    assert "affine.load" in in_project(tmp_path, STORED)("-forward", "--config=../other é.toml").stdout


def test_another_project_s_broken_file_is_none_of_our_business(tmp_path):
    assert in_project(tmp_path, "[project\nneeds = ['hclopt']", "pyproject.toml")("-cse").stderr == ""


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('[pipelines]\n# cannonicalize\nmine = [\n"cse",\n"cannonicalize"]', 5, "did you mean canonicalize"),
        ('[pipelines]\nmine = "b"\nb = "c"\nc = "cse,b"', 4, "cycle: b -> c -> b"),
        ('[pipelines]\nmine = "mine"', 2, "cycle: mine -> mine"),
        ('[pipelines]\nother = "cse"\nmine = "outline{stage=1}"', 3, "has no option 'stage'"),
        ('[pipelines]\nmine = "cse{"', 2, "never closed"),
        ('\n[pipeline]\nmine = "cse"', 2, "unknown key 'pipeline'"),
        ('[pipelines.mine]\npases = "cse"', 2, "unknown key 'pases'"),
        ('load = "evil.py"', 1, "unknown key 'load'"),
        ("[pipelines]\n\nmine = cse", 3, "not valid TOML"),
        ("[pipelines]\nmine = 3", 2, "needs its passes"),
        ('[pipelines]\nmine = "cse"\nsccp = "cse"', 3, "is already"),
        ('[pipelines]\nmine = "gpu-module-to-binary{toolkit=.}"', 2, "names programs to run"),
        ("\nformat = 2", 2, "reads format 1"),
        ('[pipelines]\nmine = [{name = "cse", options = {a = "},inline{"}}]', 2, "without braces"),
        (b'[pipelines]\nmine = "\xff"', 2, "not UTF-8"),
        (
            '[pipelines]\nmine = "p40"\np0 = "cse"\n' + "".join(f'p{n + 1} = "p{n},p{n}"\n' for n in range(40)),
            17,
            "10000",
        ),
    ],
)
def test_a_fault_is_an_error_at_its_line(tmp_path, text, line, message):
    said = in_project(tmp_path, text)("--pipeline=mine", status=2).stderr
    assert said.startswith(f"../hclopt.toml:{line}:") and message in said


def test_flags_reach_optimize_inside_a_definition(tmp_path):
    printed = in_project(tmp_path, 'pipelines.mine = "optimize"')("-mine", "--fast-math", "--print-pipeline").stdout
    assert "allow-fast-math" in printed
