"""No flag replaces an input or a file of the user's, and no configuration reaches outside hclopt."""

import json

import numpy as np
import pytest
from support import hclopt

SAME = "func.func @top(%x: i32) -> i32 { return %x : i32 }\n"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def refused(tmp_path):
    (tmp_path / "in.mlir").write_text(SAME)
    (tmp_path / "link.mlir").symlink_to("in.mlir")
    (tmp_path / "hclopt.toml").write_text('[pipelines]\nmine = "cse"')
    (tmp_path / "passes.py").write_text("import hclopt\n@hclopt.define_pass\ndef nothing(function): pass")
    (tmp_path / "words").write_text("-cse")
    np.savez(tmp_path / "expected.npz", result0=1)

    def refused(words, status=2):
        before = contents(tmp_path)
        said = hclopt("", *words.split(), cwd=tmp_path, status=status).stderr
        assert contents(tmp_path) == before
        return said

    return refused


@pytest.mark.parametrize(
    "words",
    [
        "--mlir-generate-reproducer=link.mlir",
        "--emit=obj -o in.mlir",
        "--emit=hls -o ./link.mlir",
        "-cse --print-pipeline -o in.mlir",
        "-cse --reduce -o in.mlir",
        "--list-pipelines -o in.mlir",
        "-o hclopt.toml",
        "--load passes.py -o passes.py",
        "@words -o words",
        "--run --arg 1 --expect expected.npz --results expected.npz",
        "--run --arg 1 --config hclopt.toml --trace hclopt.toml",
    ],
)
def test_no_flag_replaces_an_input(words, refused):
    assert "would overwrite the input" in refused(f"in.mlir {words}")


def test_no_output_replaces_another(refused):
    assert "would both write" in refused("in.mlir -o out.mlir --mlir-generate-reproducer=./out.mlir")


def test_a_header_replaces_only_one_from_hclopt(refused, tmp_path):
    for _ in range(2):
        hclopt(SAME, "--emit=obj", "--header", "-o", tmp_path / "ours.o")
    (tmp_path / "theirs.h").write_text("int mine;")
    assert "not from hclopt" in refused("in.mlir --emit=obj --header -o theirs.o", status=1)


def test_a_project_replaces_only_what_hclopt_wrote_and_nobody_changed(refused, tmp_path):
    for value in (1, 2):
        hclopt(SAME, "--hls-project", tmp_path / "project", f"--arg={value}")
    (script := tmp_path / "project/run.tcl").write_text(script.read_text() + "export_design\n")
    assert "run.tcl: error: this file has changed" in refused("in.mlir --hls-project project", status=1)
    (tmp_path / "bench.cpp").write_text("mine")
    assert "bench.cpp: error: this file is not from hclopt" in refused("in.mlir --hls-project .", status=1)


def test_saved_files_are_those_of_the_last_run(refused, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    (folder / "notes.txt").write_text("mine")
    for passes in (["-cse", "-sccp"], ["-inline"]):
        hclopt(SAME, *passes, "--save-temps", folder)
    assert sorted(path.name for path in folder.glob("[!.]*")) == [
        "000-before-inline.mlir",
        "001-result.mlir",
        "notes.txt",
    ]
    assert "would remove the input" in refused("saved/001-result.mlir --save-temps saved")
    (folder / "001-result.mlir").write_text("edited")
    assert "has changed" in refused("in.mlir --save-temps saved", status=1)


@pytest.mark.parametrize(
    "passes",
    [
        'gpu-module-to-binary{format=bin "toolkit"=kit}',
        "gpu-module-to-binary{{toolkit}=kit}",
        "gpu-module-to-binary{opts=-o=words}",
        "nvvm-attach-target{'ptxas-cmd-options'=-o=words}",
        "func.func(snapshot-op-locations{filename=words})",
        "inline{default-pipeline=snapshot-op-locations{filename=words}}",
        "transform-preload-library{transform-library-paths=in.mlir},transform-interpreter",
    ],
)
def test_a_configuration_runs_no_program_and_writes_no_file(passes, refused, tmp_path):
    (tmp_path / "hclopt.toml").write_text(f"[pipelines]\nmine = {json.dumps(passes)}")
    assert "works only on the command line" in refused("in.mlir -mine")
