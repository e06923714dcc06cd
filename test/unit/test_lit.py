import os
import re
import subprocess

import pytest
from support import PROJECT, TOOLS

import hclopt
from hclopt.engine import registry
from hclopt.kernels.transforms.script import DECISIONS

FILES = sorted((PROJECT / "test" / "lit").rglob("*.mlir"))


@pytest.fixture(scope="module")
def served():
    hclopt.start_server(environment := dict(os.environ))
    return environment


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_lit(file, served):
    done = subprocess.run([TOOLS / "lit", "-v", "-j1", file], env=served, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_pass_pipeline_and_schedule_primitive_has_a_lit_file():
    commands = [line for file in FILES for line in file.read_text().splitlines() if "RUN:" in line]
    shown = {file.stem for file in FILES} | {word for line in commands for word in re.findall(r"\b\w[\w-]*", line)}
    primitives = [file.stem for file in (PROJECT / "hclopt/passes/schedule/primitives").glob("[!_]*.py")]
    assert [name for name in (*registry.PASSES, *registry.PIPELINES, *primitives) if name not in shown] == []


@pytest.mark.parametrize("name", DECISIONS)
def test_every_decision_has_a_lit_file_that_asks_for_it(name):
    assert f"{name}(" in (PROJECT / "test/lit/decisions" / f"{name.replace('_', '-')}.mlir").read_text()
