"""C++ plugins, and the helper that hclopt compiles for itself."""

import json
import os
import subprocess
import sys

import pytest
from support import PROJECT, error, hclopt, needs_compiler

from hclopt.extensions import cache, small_library

pytestmark = needs_compiler
NESTED = (PROJECT / "examples/nested.mlir").read_text()
ENTRY = """struct Info { unsigned api; const char *name, *version; void (*add)(); };
extern "C" Info mlirGetPassPluginInfo() { return {%s, "p", "%s", [] { %s; }}; }"""


@pytest.fixture(scope="module")
def library():
    code = (PROJECT / "test/unit/dialects/probes.cpp").read_text()
    return os.path.join(cache.entry([code.encode()], lambda folder: small_library.build(code, folder, "p.so")), "p.so")


@pytest.fixture
def probes(library):
    return f"--load-pass-plugin={library}"


def test_its_passes_are_flags_with_reach_options_and_help(probes):
    assert "@square(%arg0: i32) -> i32 attributes {seen}" in hclopt(NESTED, probes, "-tag=word=seen").stdout
    assert "tagged" in hclopt("func.func @f() { return }", probes, "-tag-all").stdout
    assert "What to tag with" in hclopt("", probes, "--list-passes", "tag").stdout
    assert "--load-pass-plugin" in error(NESTED, "-tag", status=2)


def test_a_crash_has_a_reproducer_that_names_the_plugin_and_can_be_reduced(probes, tmp_path):
    said = error(NESTED, probes, "-cse", "-cleanup", f"-mlir-pass-pipeline-crash-reproducer={tmp_path}/r.mlir")
    assert "is your own pass" in said and f"--run-reproducer {probes}" in said
    assert "crashed while running cleanup" in error("", tmp_path / "r.mlir", "--run-reproducer", probes)
    assert "affine.store" not in hclopt(NESTED, probes, "-cleanup", "--reduce").stdout
    assert hclopt(NESTED, probes, "--run", "--arg=3").stdout == "9\n"


def test_many_files_and_the_api(probes, library, tmp_path):
    inputs = [PROJECT / "examples" / name for name in ("nested.mlir", "saxpy.mlir")]
    hclopt("", *inputs, probes, "-tag", "-j2", f"--output-dir={tmp_path}")
    assert all("tagged" in (tmp_path / each.name).read_text() for each in inputs)
    script = f"import hclopt; m = hclopt.read('{inputs[0]}'); hclopt.extend('{library}'); print(m.run_pipeline('tag'))"
    assert "tagged" in hclopt("", "-c", script, command=[sys.executable]).stdout


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        (ENTRY % (1, "19.1.7", ""), "is for LLVM 19.1.7"),
        (ENTRY % (7, "", ""), "version 7 of MLIR's plugin interface"),
        (ENTRY % (1, "", "__builtin_trap()"), "it would end the process"),
        ("namespace mlir { void gone(); }" + ENTRY % (1, "", "mlir::gone()"), "needs mlir::gone()"),
        ("namespace llvm { int DisableABIBreakingChecks; }" + ENTRY % (1, "", ""), "linked to another LLVM"),
        ("int nothing;", "is no pass plugin"),
        (None, "a plugin is a shared library"),
    ],
)
def test_a_bad_plugin_gets_a_message(code, wanted, tmp_path):
    (tmp_path / "p.so").write_text(NESTED)
    if code:
        command = ["c++", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "p.so"]
        subprocess.run(command, input=code, text=True, check=True)
    said = error(NESTED, "--load-pass-plugin", "p.so", cwd=tmp_path)
    assert said.startswith("p.so: error:") and wanted in said


def test_no_file_that_hclopt_finds_can_load_code(library, tmp_path):
    (tmp_path / "hclopt.toml").write_text(f'[pipelines]\np = "load-pass-plugin{{{library}}}"')
    assert "unknown pass" in error(NESTED, "--pipeline=p", status=2, cwd=tmp_path)


def test_a_debug_counter_skips_upstream_s_passes_and_not_hclopt_s_questions():
    flags = ["-affine-scalrep", "-mlir-print-debug-counter"]
    done = hclopt(NESTED, *flags, "-mlir-debug-counter=pass-execution-skip=1")
    assert "affine.load" in done.stdout and "{1,1,-1}" in done.stderr
    assert "affine.load" not in hclopt(NESTED, *flags, "-mlir-debug-counter=pass-execution-skip=0").stdout


def test_actions_are_logged_and_profiled(tmp_path):
    flags = ["-canonicalize", "-log-actions-to=-", f"-profile-actions-to={tmp_path}/p.json"]
    everything, filtered = (hclopt(NESTED, *flags, *more).stderr for more in ([], ["-log-mlir-actions-filter=x:1"]))
    assert "running `Canonicalizer`" in everything and filtered == ""
    assert json.loads((tmp_path / "p.json").read_text())[0]["name"] == "pass-execution"


def test_remarks(probes, tmp_path):
    assert "it is tagged" in hclopt(NESTED, probes, "-tag", "-remarks-filter=pro.*", "-remark-policy=final").stderr
    assert hclopt(NESTED, probes, "-tag", "-remarks-filter-missed=.*").stderr == ""
    hclopt(NESTED, probes, "-tag", "-remarks-filter-passed=.*", "-remark-format=yaml", cwd=tmp_path)
    assert "it is tagged" in (tmp_path / "mlir-remarks.yaml").read_text()


SCRIPT = """module attributes {transform.with_named_sequence} {
  module @inner { func.func @f(%%x: i32) -> i32 { %%y = arith.muli %%x, %%x : i32 return %%y : i32 } }
  transform.named_sequence @__transform_main(%%root: !transform.any_op {transform.readonly}) {
    %%f = transform.structured.match ops{["func.func"]} in %%root : (!transform.any_op) -> !transform.any_op
    %%m = transform.get_parent_op %%f {op_name = "builtin.module"} : (!transform.any_op) -> !transform.any_op
    %%done = transform.apply_registered_pass %s : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}"""


def test_a_transform_script_runs_passes_that_are_written_in_python():
    flags = [f"--load={PROJECT}/examples/squares.py", "-transform-interpreter"]
    assert "math.ipowi" in hclopt(SCRIPT % '"squares-to-powers" to %f', *flags).stdout
    assert "muli" in hclopt(SCRIPT % '"squares-to-powers" with options = {"least-width" = 64} to %m', *flags).stdout
    assert "llvm.mul" in hclopt(SCRIPT % '"lower-llvm" to %m', *flags).stdout
    assert "runs on builtin.module, not on func.func" in error(SCRIPT % '"lower-llvm" to %f', *flags)
