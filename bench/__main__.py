"""Measures hclopt against a peer and against itself: python -m bench [--peer mlir-opt-22] [--repeats 5] [WORD]"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import generate
from bench.measure import compare, run_once

FUNCTIONS = 4000
FUNCTION_PASSES = "affine-scalrep,affine-loop-invariant-code-motion"
MODULE_PASSES = "canonicalize,cse,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts"
HCLOPT = [str(Path(sys.executable).with_name("hclopt"))]


def comparisons(folder: Path, peer: str) -> Iterator[tuple[str, list[str], list[str]]]:
    def file(name: str, text: str) -> str:
        (folder / name).write_text(text)
        return str(folder / name)

    empty = file("empty.mlir", "")
    small = file("small.mlir", generate.functions(0, FUNCTIONS // 10))
    flat = file("flat.mlir", generate.functions(0, FUNCTIONS))
    nested = file("nested.mlir", generate.nested(FUNCTIONS))
    ours = [*HCLOPT, f"--pipeline={FUNCTION_PASSES},{MODULE_PASSES}"]
    lower = [*HCLOPT, "--pipeline=lower-llvm"]

    def theirs(depths: range) -> list[str]:
        nests = ",".join("builtin.module(" * n + f"func.func({FUNCTION_PASSES})" + ")" * n for n in depths)
        return [peer, f"--pass-pipeline=builtin.module({nests},{MODULE_PASSES})"]

    yield "Empty file / mlir-opt", [*HCLOPT, empty], [peer, empty]
    yield "4,000 functions / mlir-opt", [*ours, flat], [*theirs(range(1)), flat]
    yield "The same in nested modules / mlir-opt", [*ours, nested], [*theirs(range(1, 4)), nested]
    yield "Nested / flat", [*ours, nested], [*ours, flat]
    yield "4,000 functions / 400", [*ours, flat], [*ours, small]
    yield "`lower-llvm`: nested / flat", [*lower, nested], [*lower, flat]
    yield "`lower-llvm`: 4,000 functions / 400", [*lower, flat], [*lower, small]

    hcl = file("hcl.mlir", generate.hcl_program(50_000))
    upstream = str(folder / "upstream.mlir")
    run_once([*HCLOPT, hcl, "--pipeline=lower-hcl", "-o", upstream])
    yield "50,000 ops of `hcl` / the same in upstream ops", [*lower, hcl], [*lower, upstream]
    yield "50,000 ops of `hcl` / 5,000", [*lower, hcl], [*lower, file("short.mlir", generate.hcl_program(5000))]

    failing = file("failing.mlir", generate.with_one_bad_op(2000))
    sound = file("sound.mlir", generate.functions(0, 2000 // 19 + 1))
    yield "`--reduce` of 2,000 lines / lowering as many", [*lower, "--reduce", "--quiet", failing], [*lower, sound]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="measure only the rows whose title has this")
    parser.add_argument("--peer", default="mlir-opt-22")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    if not shutil.which(arguments.peer):
        sys.exit(f"{arguments.peer} is not installed: apt-get install mlir-22-tools, or give --peer")
    print("| Ratio | Time: median (range) | Peak memory | Seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, ours, peer in comparisons(Path(folder), arguments.peer):
            if arguments.word in title:
                compare(title, ours, peer, arguments.repeats)


main()
