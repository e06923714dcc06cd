"""The same flags on the same file give the wheel's mlir-opt and hclopt the same output and the same verdict."""

import json
import subprocess

import pytest
from support import COMMAND, PROJECT, error, hclopt

from hclopt.command import flags as all_flags
from hclopt.native.installation import installed_file

PLAIN = """#swap = affine_map<(i, j) -> (j, i)>
func.func private @outside()
func.func @f(%m: memref<2x2xi32, #swap>) -> (i32, tensor<3xi32>, tensor<1xi32>) {
  %a = arith.constant 1 : i32 loc("one")
  %b = arith.addi %a, %a : i32
  %t = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %r = arith.constant dense_resource<blob> : tensor<1xi32>
  return %b, %t, %r : i32, tensor<3xi32>, tensor<1xi32>
}
func.func @g() { return }
{-# dialect_resources: { builtin: { blob: "0x0400000001000000" } },
    external_resources: {
      mlir_reproducer: { pipeline: "builtin.module(func.func(canonicalize))", verify_each: true } } #-}
"""
SPLIT = "func.func private @a()\n// -----\n\n  func.func private @b()\n// -----\nbroken\n// -----\n// =====\n"
EXPECTING = """func.func private @twice() // expected-note {{see existing symbol}}
// expected-error-re@below {{redefinition of {{[a-z]+}} named}}
func.func private @twice()
// -----
func.func @f() -> i32 { return }
// expected-error@above {{has 0 operands}}
// -----
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.debug.emit_remark_at %root, "seen" : !transform.any_op // expected-remark@-2 {{seen}}
    transform.yield
  }
}
"""
IRDL = "irdl.dialect @toy { irdl.operation @nop { %0 = irdl.is i32 irdl.results(r: %0) } }"
VERIFY = "-split-input-file -transform-interpreter -verify-diagnostics"

CASES = [
    *(
        (PLAIN, flags)
        for flags in [
            "",
            "-o - -p builtin.module(cse) -verify-each=false -mlir-disable-threading",
            "-run-reproducer",
            "-mlir-print-debuginfo",
            "-mlir-print-debuginfo -mlir-pretty-debuginfo -mlir-print-local-scope",
            "-mlir-use-nameloc-as-prefix -mlir-print-skip-regions",
            "-mlir-elide-elementsattrs-if-larger=2 -mlir-elide-resource-strings-if-larger=4",
        ]
    ),
    (PLAIN.partition("{-#")[0].replace("dense_resource<blob>", "dense<1>"), "-verify-roundtrip"),
    (SPLIT, "-split-input-file -mlir-print-debuginfo"),
    (SPLIT.replace("broken", ""), "-split-input-file=//_===== -output-split-marker=~~"),
    ("func.func @alone() { return }", "-no-implicit-module -p func.func(cse)"),
    ('%0 = "toy.nop"() : () -> i32', "-irdl-file=toy.irdl"),
    ('%0 = "toy.nop"() : () -> i64', "-irdl-file=toy.irdl"),
    (PLAIN, "@more.rsp"),
    ("affine.for %i = 0 to 2 {}", "-verify-roundtrip"),
    (PLAIN, "-mlir-print-value-users -mlir-print-unique-ssa-ids"),
    ("%0 = arith.constant dense<[1, 2]> : tensor<2xi8>", "-mlir-print-elementsattrs-with-hex-if-larger=1"),
    (EXPECTING, VERIFY),
    (EXPECTING.replace("expected-remark", "expected-warning"), VERIFY),
    (EXPECTING.replace("// expected-note", "//"), VERIFY),
    (EXPECTING.replace("// expected-note", "//"), VERIFY + "=only-expected"),
    ("func @old() // expected-error {{custom op 'func' is unknown}}", "-verify-diagnostics"),
]


def both(text, flags, folder):
    (folder / "in.mlir").write_text(text)
    (folder / "toy.irdl").write_text(IRDL)
    (folder / "more.rsp").write_text("-pass-pipeline='builtin.module( canonicalize )'\n-mlir-print-op-generic\n")
    arguments = ["in.mlir", *(flag.replace("//_", "// ") for flag in flags.split())]
    commands = ([installed_file("bin", "mlir-opt")], COMMAND)
    return [subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True) for command in commands]


@pytest.mark.parametrize(("text", "flags"), CASES, ids=[flags for _, flags in CASES])
def test_same_output_and_status(text, flags, tmp_path):
    theirs, ours = both(text, flags, tmp_path)
    assert (ours.returncode, ours.stdout) == (theirs.returncode, theirs.stdout), ours.stderr


@pytest.mark.parametrize(
    "flags",
    [
        "-mlir-print-ir-before-all",
        "-mlir-print-ir-after=cse",
        "-mlir-print-ir-after=cse -mlir-print-value-users",
        "-mlir-print-ir-before=affine-scalrep,canonicalize -mlir-print-ir-after=cse",
        "-mlir-print-ir-after-all -mlir-print-ir-after-change -mlir-print-ir-module-scope",
        "-mlir-pass-statistics -mlir-pass-statistics-display=list",
    ],
)
def test_same_reports(flags, tmp_path):
    text = (PROJECT / "examples" / "transpose.mlir").read_text() + (PROJECT / "examples" / "matmul.mlir").read_text()
    theirs, ours = both(
        text, f"-affine-scalrep -affine-loop-normalize -cse -canonicalize -mlir-disable-threading {flags}", tmp_path
    )
    assert (ours.returncode, ours.stderr) == (0, theirs.stderr)


def test_dialects(tmp_path):
    theirs, ours = (set(done.stdout.split(",")) for done in both("", "-show-dialects", tmp_path))
    assert ours >= theirs and "linalg" in ours


def test_timing_report(tmp_path):
    report = both(PLAIN, "-cse -canonicalize -mlir-timing", tmp_path)[1].stderr
    assert report.count("Execution time report") == 1 and "Canonicalizer" in report and "CSE" in report


def test_timing_as_json(tmp_path):
    flags = "-cse -canonicalize -mlir-timing -mlir-timing-display=list -mlir-output-format=json"
    assert {"CSE", "Canonicalizer"} <= {row["name"] for row in json.loads(both(PLAIN, flags, tmp_path)[1].stderr)}


def test_bytecode_without_resources(tmp_path):
    text = """%0 = arith.constant dense_resource<r> : tensor<1xi32>
    {-# dialect_resources: { builtin: { r: "0x0400000041424344" } } #-}"""
    both(text, "-emit-bytecode -elide-resource-data-from-bytecode -o out.bc", tmp_path)
    assert b"ABCD" not in (tmp_path / "out.bc").read_bytes()
    assert "dense_resource<r>" in hclopt("", tmp_path / "out.bc").stdout


def test_stack_traces():
    assert "emitted with trace" in error("x", "-mlir-print-stacktrace-on-diagnostic")


def test_refused_flags_are_named_and_documented():
    assert "-mlir-enable-debugger-hook is not supported: " in error("", "-mlir-enable-debugger-hook", status=2)
    page = (PROJECT / "docs" / "flags.md").read_text()
    assert [name for name in all_flags.REFUSED if f"`--{name}`" not in page] == []
