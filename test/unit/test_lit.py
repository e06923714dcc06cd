import subprocess

import pytest
from support import PROJECT, TOOLS

FILES = sorted((PROJECT / "test" / "lit").rglob("*.mlir"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_lit(file):
    done = subprocess.run([TOOLS / "lit", "-v", "-j1", file], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
