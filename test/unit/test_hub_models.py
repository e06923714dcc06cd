"""The scripts of the manual's page on the hub print what it shows. They download about 400 MB."""

import re
import subprocess
import sys

import pytest
from support import PROJECT, environment

for package in ("onnx", "onnxruntime", "onnxscript", "torch", "torch_mlir", "transformers"):
    pytest.importorskip(package)
SHOWN = re.findall(r"^\$ python (.*)\n([^`]*)", (PROJECT / "docs/hub-models.md").read_text(), re.MULTILINE)


@pytest.mark.parametrize(("script", "shown"), SHOWN, ids=[script for script, _ in SHOWN])
def test_script(script, shown, tmp_path):
    done = subprocess.run(
        [sys.executable, PROJECT / script], cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.endswith(shown), done.stdout + done.stderr
