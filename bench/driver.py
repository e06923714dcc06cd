"""Whole commands: hclopt against mlir-opt, against the floor that Python sets, and against itself."""

import argparse
import compileall
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import hclopt
from bench import generate
from bench.measure import HCLOPT, header, ratios, require, row, run_once, spread

FUNCTIONS = 4000
FUNCTION_PASSES = "affine-scalrep,affine-loop-invariant-code-motion"
MODULE_PASSES = "canonicalize,cse,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts"
ONE_CORE = ["taskset", "-c", "0"]
ONLY_THE_BINDINGS = "import sys; sys.modules['numpy'] = None; from mlir import ir; ir.Context()"


def comparisons(folder: Path, peer: str) -> Iterator[tuple[str, list[str], list[str]]]:
    def file(name: str, text: str) -> str:
        (folder / name).write_text(text)
        return str(folder / name)

    one = file("one.mlir", generate.functions(0, 1))
    small = file("small.mlir", generate.functions(0, FUNCTIONS // 10))
    flat = file("flat.mlir", generate.functions(0, FUNCTIONS))
    nested = file("nested.mlir", generate.nested(FUNCTIONS))
    ours = [HCLOPT, f"--pipeline={FUNCTION_PASSES},{MODULE_PASSES}"]
    lower = [HCLOPT, "--pipeline=lower-llvm"]

    def theirs(depths: range) -> list[str]:
        nests = ",".join("builtin.module(" * n + f"func.func({FUNCTION_PASSES})" + ")" * n for n in depths)
        return [peer, f"--pass-pipeline=builtin.module({nests},{MODULE_PASSES})"]

    for flag in ("--help", "--version"):
        yield f"`{flag}` / importing click", [HCLOPT, flag], [sys.executable, "-c", "import click"]
    yield "One small file / importing the bindings", [*ours, one], [sys.executable, "-c", ONLY_THE_BINDINGS]
    yield "One small file / mlir-opt", [*ours, one], [*theirs(range(1)), one]
    for title, passes in (
        ("One pass", "affine-scalrep"),
        ("Eight passes, down to LLVM,", f"{FUNCTION_PASSES},{MODULE_PASSES}"),
    ):
        unchecked = [HCLOPT, f"--pipeline={passes}", "--quiet", one]
        yield f"{title} with `--check-each` / without", [*unchecked, "--check-each"], unchecked
    many = [file(f"many{number}.mlir", generate.functions(number, 1)) for number in range(200)]
    loop = 'for f in "$0"/many*.mlir; do "$@" "$f" -o "$f.out" || exit; done'
    yield (
        "200 small files / a loop over mlir-opt, on one core",
        [*ONE_CORE, *ours, *many, f"--output-dir={folder / 'out'}"],
        [*ONE_CORE, "sh", "-c", loop, str(folder), *theirs(range(1))],
    )
    yield "4,000 functions / mlir-opt", [*ours, flat], [*theirs(range(1)), flat]
    yield "The same in nested modules / mlir-opt", [*ours, nested], [*theirs(range(1, 4)), nested]
    yield "Nested / flat", [*ours, nested], [*ours, flat]
    huge = file("huge.mlir", generate.functions(0, FUNCTIONS * 10))
    yield "40,000 functions / 4,000", [*ours, huge], [*ours, flat]
    yield "`lower-llvm`: nested / flat", [*lower, nested], [*lower, flat]
    yield "`lower-llvm`: 4,000 functions / 400", [*lower, flat], [*lower, small]

    hcl = file("hcl.mlir", generate.hcl_program(50_000))
    upstream = str(folder / "upstream.mlir")
    run_once([HCLOPT, hcl, "--pipeline=lower-hcl", "-o", upstream])
    yield "50,000 ops of `hcl` / the same in upstream ops", [*lower, hcl], [*lower, upstream]
    yield "50,000 ops of `hcl` / 5,000", [*lower, hcl], [*lower, file("short.mlir", generate.hcl_program(5000))]

    failing = file("failing.mlir", generate.with_one_bad_op(2000))
    sound = file("sound.mlir", generate.functions(0, 2000 // 19 + 1))
    yield "`--reduce` of 2,000 lines / lowering as many", [*lower, "--reduce", "--quiet", failing], [*lower, sound]


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    require(wanted.peer, "apt-get install mlir-22-tools, or give --peer")
    # As pip does, unless the install is editable.
    compileall.compile_dir(hclopt.__path__[0], quiet=1)
    header("Ratio", "Time: median (range)", "Peak memory", "Seconds")
    for title, *commands in comparisons(scratch, wanted.peer):
        if wanted.only in title:
            # Short runs vary most, and cost least.
            first = run_once(commands[0]).seconds
            repeats = wanted.repeats * 8 if first < 0.5 else min(wanted.repeats, 3) if first > 20 else wanted.repeats
            # In turns, so that a change in the machine's load reaches both.
            ours, peer = zip(*([run_once(command) for command in commands] for _ in range(repeats)), strict=True)
            times, memory = (ratios([each[n] for each in ours], [each[n] for each in peer]) for n in range(2))
            seconds = (f"{statistics.median(each.seconds for each in side):.3g}" for side in (ours, peer))
            row(title, spread(times), f"{statistics.median(memory):.2f}", " / ".join(seconds))
