"""A user's dialect: its first build, a run that finds it in the cache, and its passes on a large file."""

import argparse
import compileall
import os
import shutil
import statistics
from pathlib import Path

import hclopt
from bench import generate
from bench.measure import HCLOPT, header, ratios, row, run_once, spread
from hclopt.extensions import toolchain

FIX = Path(__file__).parents[1] / "examples/fix"
FUNCTION = """func.func @f%d(%%a: !fix.q<8>, %%b: !fix.q<8>) -> !fix.q<8> {
  %%c = fix.neg %%a : !fix.q<8>
  %%d = fix.neg %%b : !fix.q<8>
  %%e = fix.add %%c + %%d : !fix.q<8>
  %%f = fix.mul %%e * %%a : !fix.q<8>
  %%g = fix.half %%f : !fix.q<8>
  return %%g : !fix.q<8>
}
"""


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    def file(name: str, text: str) -> str:
        (scratch / name).write_text(text)
        return str(scratch / name)

    def compare(title: str, rounds: int, *commands: list[str]) -> None:
        if wanted.only in title:
            sides = list(zip(*([run_once(each).seconds for each in commands] for _ in range(rounds)), strict=True))
            row(title, spread(ratios(*sides)), " / ".join(f"{statistics.median(side):.3g}" for side in sides))

    compileall.compile_dir(hclopt.__path__[0], quiet=1)
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    plain = [HCLOPT, file("one.mlir", generate.functions(0, 1)), "-canonicalize"]
    dialect = [f"--load={FIX}/Fix.td"]
    passes = [*dialect, f"--load={FIX}/passes.py"]
    header("Ratio", "Time: median (range)", "Seconds")
    first = ["sh", "-c", 'rm -rf "$XDG_CACHE_HOME"; exec "$@"', "sh", *plain, *dialect]
    plugin = [shutil.which("c++"), *toolchain.plugin_flags(), str(FIX.parent / "plugin/bits.cpp"), "-o", os.devnull]
    compare("The first build / compiling the example plugin", wanted.repeats, first, plugin)
    run_once([*plain, *dialect])
    compare("A small file, with the dialect from the cache / without", 8 * wanted.repeats, [*plain, *dialect], plain)
    compare("The same with `passes.py` too / without either", 8 * wanted.repeats, [*plain, *passes], plain)

    small, large = (file(f"{n}.mlir", "".join(FUNCTION % each for each in range(n))) for n in (400, 4000))
    run_once([HCLOPT, large, *passes, "-lower-fix", "-o", upstream := str(scratch / "upstream.mlir")])
    ours, theirs = [HCLOPT, large, *passes], [HCLOPT, upstream, "-convert-arith-to-llvm"]
    compare("4,000 functions: `lower-fix` / `convert-arith-to-llvm`", wanted.repeats, [*ours, "-lower-fix"], theirs)
    compare(
        "`lower-fix`: 4,000 functions / 400",
        wanted.repeats,
        [*ours, "-lower-fix"],
        [HCLOPT, small, *passes, "-lower-fix"],
    )
    compare(
        "4,000 functions: `simplify-fix` / `canonicalize`",
        wanted.repeats,
        [*ours, "-simplify-fix"],
        [*ours, "-canonicalize"],
    )

    hclopt.start_server(os.environ)
    compare("Served: with the dialect / without", 16 * wanted.repeats, [*plain, *dialect], plain)
