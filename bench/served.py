"""Small runs through a server, against mlir-opt and mlir-runner."""

import argparse
import compileall
import importlib.util
import os
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from shutil import which

import hclopt
from bench import generate
from bench.driver import FUNCTION_PASSES, MODULE_PASSES
from bench.measure import HCLOPT, header, ratios, require, row, run_once, spread

PROGRAM = "func.func @main() -> f32 { %x = arith.constant 1.5 : f32\n%y = arith.mulf %x, %x : f32\nreturn %y : f32 }"
LIT_CONFIG = """import os, lit.formats
config.name, config.test_format, config.suffixes = "suite", lit.formats.ShTest(), [".mlir"]
config.test_source_root, config.test_exec_root = lit_config.params["tests"], os.path.dirname(__file__)
config.environment["PATH"] = lit_config.params["tools"] + os.pathsep + os.environ["PATH"]
"""


def _tools(package: str) -> Path:
    return Path(importlib.util.find_spec(package).submodule_search_locations[0], "bin")


def _lit(folder: Path, tests: Path, tool: str) -> list[str]:
    """Runs the tests with `tool` as their mlir-opt. Some fail with either tool, so the verdicts are ignored."""
    folder.mkdir()
    (folder / "mlir-opt").symlink_to(tool)
    (folder / "lit.site.cfg.py").write_text(LIT_CONFIG)
    settings = [f"-Dtests={tests.resolve()}", f"-Dtools={folder}{os.pathsep}{_tools('llvm')}"]
    lit = str(Path(sys.executable).with_name("lit"))
    return ["sh", "-c", '"$@"; [ $? -le 1 ]', "sh", lit, *settings, str(folder)]


def comparisons(wanted: argparse.Namespace, scratch: Path) -> Iterator[tuple[str, int, list[str], list[str]]]:
    (one := scratch / "one.mlir").write_text(generate.functions(0, 1))
    flags = [f"--pass-pipeline=builtin.module(func.func({FUNCTION_PASSES}),{MODULE_PASSES})", str(one)]
    yield "One small file, served / mlir-opt", 8, [HCLOPT, *flags], [wanted.peer, *flags]

    yield "The same with `--check-each` / without", 8, [HCLOPT, *flags, "--check-each", "--quiet"], [HCLOPT, *flags]

    if wanted.lit:
        ours, theirs = (
            _lit(scratch / name, wanted.lit, tool) for name, tool in (("a", HCLOPT), ("b", which(wanted.peer)))
        )
        yield "A lit suite, served / with mlir-opt", 1, ours, theirs

    (program := scratch / "program.mlir").write_text(PROGRAM)
    runner = (
        wanted.peer.replace("mlir-opt", "mlir-runner") if "mlir-opt-" in wanted.peer else _tools("mlir") / "mlir-runner"
    )
    piped = ["sh", "-c", '"$0" "$1" -convert-to-llvm | "$2"', wanted.peer, str(program), str(runner)]
    yield "A small `--run`, served / mlir-opt piped into mlir-runner", 8, [HCLOPT, str(program), "--run"], piped


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    require(wanted.peer, "apt-get install mlir-22-tools, or give --peer")
    compileall.compile_dir(hclopt.__path__[0], quiet=1)
    hclopt.start_server(os.environ)
    header("Ratio", "Time: median (range)", "Seconds")
    for title, times, *commands in comparisons(wanted, scratch):
        if wanted.only in title:
            # The server loads what the first run lacked, and the second waits for that.
            for _ in range(2):
                run_once(commands[0])
            pairs = ([run_once(command).seconds for command in commands] for _ in range(times * wanted.repeats))
            ours, peer = zip(*pairs, strict=True)
            row(title, spread(ratios(ours, peer)), f"{statistics.median(ours):.3g} / {statistics.median(peer):.3g}")
