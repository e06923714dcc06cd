"""Every `console` block in the docs is run, and must print what the page shows; `...` stands for any text."""

import doctest
import re
import runpy
import shutil
import subprocess

import pytest
from support import PROJECT, environment

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
BLOCKS = [
    pytest.param(block, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))
]


@pytest.mark.parametrize("block", BLOCKS)
def test_example(block, tmp_path):
    if ("$ cc " in block or "--emit=shared" in block) and not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    if (".td" in block or "plugin" in block) and not (shutil.which("c++") and shutil.which("cmake")):
        pytest.skip("needs a C++ compiler and CMake")
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment(), stdout=-1, stderr=subprocess.STDOUT, text=True
        )
        pattern = ".*".join(re.escape(part) for part in re.split(r"(?m)^ *\.\.\.\n|\.\.\.", shown))
        assert re.fullmatch(pattern + r"\n?", done.stdout, re.DOTALL), done.stdout
        assert (done.returncode != 0) == ("error:" in shown)


def test_the_python_examples(monkeypatch):
    monkeypatch.chdir(PROJECT)
    failed, attempted = doctest.testfile(str(PROJECT / "docs/python.md"), module_relative=False)
    assert attempted and not failed


def test_the_tables_of_flags_and_passes_are_those_of_the_code():
    for name, page in runpy.run_path(PROJECT / "docs/write_reference.py")["PAGES"].items():
        assert (PROJECT / "docs" / name).read_text() == page(), "run docs/write_reference.py"
