"""Small runs through a server, against mlir-opt and mlir-runner."""

import argparse
import compileall
import importlib.util
import os
import statistics
from pathlib import Path

import hclopt
from bench import generate
from bench.driver import FUNCTION_PASSES, MODULE_PASSES
from bench.measure import HCLOPT, header, ratios, require, row, run_once, spread

PROGRAM = "func.func @main() -> f32 { %x = arith.constant 1.5 : f32\n%y = arith.mulf %x, %x : f32\nreturn %y : f32 }"


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    require(wanted.peer, "apt-get install mlir-22-tools, or give --peer")
    compileall.compile_dir(hclopt.__path__[0], quiet=1)
    hclopt.start_server(os.environ)
    (one := scratch / "one.mlir").write_text(generate.functions(0, 1))
    (program := scratch / "program.mlir").write_text(PROGRAM)
    passes = f"--pass-pipeline=builtin.module(func.func({FUNCTION_PASSES}),{MODULE_PASSES})"
    bundled = Path(importlib.util.find_spec("mlir").submodule_search_locations[0], "bin", "mlir-runner")
    runner = wanted.peer.replace("mlir-opt", "mlir-runner") if "mlir-opt-" in wanted.peer else str(bundled)
    piped = ["sh", "-c", '"$0" "$1" -convert-to-llvm | "$2"', wanted.peer, str(program), runner]
    header("Ratio", "Time: median (range)", "Seconds")
    for title, *commands in (
        ("One small file, served / mlir-opt", [HCLOPT, passes, str(one)], [wanted.peer, passes, str(one)]),
        ("A small `--run`, served / mlir-opt piped into mlir-runner", [HCLOPT, str(program), "--run"], piped),
    ):
        run_once(commands[0])
        pairs = ([run_once(command).seconds for command in commands] for _ in range(8 * wanted.repeats))
        ours, peer = zip(*pairs, strict=True)
        row(title, spread(ratios(ours, peer)), f"{statistics.median(ours):.3g} / {statistics.median(peer):.3g}")
