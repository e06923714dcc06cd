"""The time of --estimate against that of --emit=hls."""

from argparse import Namespace
from pathlib import Path

from bench.dataflow import systolic
from bench.measure import HCLOPT, header, ratios, row, run_once, spread


def filters(taps: int, count: int) -> str:
    """One pipeline, around a loop that it unrolls, whose body has `count` multiplications and additions."""
    line, table = f"memref<{1000 + taps}xf32>", f"memref<{count}x{taps}xf32>"
    body = "".join(
        f"""%w{n} = affine.load %W[{n}, %k] : {table}  %p{n} = arith.mulf %w{n}, %x : f32
        %old{n} = affine.load %Y[{n}, %i] : memref<{count}x1000xf32>  %new{n} = arith.addf %old{n}, %p{n} : f32
        affine.store %new{n}, %Y[{n}, %i] : memref<{count}x1000xf32>\n"""
        for n in range(count)
    )
    return f"""func.func @top(%X: {line}, %W: {table}, %Y: memref<{count}x1000xf32>) {{
      affine.for %i = 0 to 1000 {{ affine.for %k = 0 to {taps} {{
        %x = affine.load %X[%i + %k] : {line}  {body} }} {{unroll = 0}} }} {{pipeline_ii = 1}}
      return }}"""


def measure(wanted: Namespace, scratch: Path) -> None:
    designs = {
        "A filter of 4 taps": filters(4, 1),
        "A filter of 64 taps, unrolled": filters(64, 1),
        "Sixteen such filters in one loop": filters(64, 16),
        "A systolic array of 256 kernels": systolic(16),
    }
    header("Design", "Time of `--estimate` / `--emit=hls`: median (range)", "Seconds")
    for title, text in ((title, text) for title, text in designs.items() if wanted.only in title):
        (file := scratch / "design.mlir").write_text(text)
        commands = [[HCLOPT, str(file), "--quiet", flag] for flag in ("--estimate", "--emit=hls")]
        ours, theirs = zip(*([run_once(each).seconds for each in commands] for _ in range(wanted.repeats)), strict=True)
        row(title, spread(ratios(ours, theirs)), f"{min(ours):.2f}")
