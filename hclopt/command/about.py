"""The text of `--help` and `--version`."""

import click

from hclopt import __version__
from hclopt.command import flags, hcl_opt
from hclopt.native import installation

_INTRODUCTION = """\
Usage: hclopt [FILE...] [PASSES] [OPTIONS]
Run MLIR passes on FILE (default: standard input), then print or run the result.

  hclopt input.mlir --pipeline=lower-llvm
  hclopt input.mlir --run --arg 3 --arg '[1, 2]'
  hclopt input.mlir -affine-loop-tile=tile-size=8 -canonicalize

Any pass is a flag, and a function pass reaches every function at any depth. One dash works as
well as two. The flags of mlir-opt and hcl-opt work too: --help-all lists them.
"""


def version() -> str:
    return f"hclopt {__version__} ({installation.description()})\n"


def help_page(everything: bool) -> str:
    page = click.HelpFormatter(width=120)
    page.write(_INTRODUCTION)
    for title, section in (flags.SECTIONS | (flags.FURTHER_SECTIONS if everything else {})).items():
        with page.section(title):
            page.write_dl([(flag.usage, flag.help or "") for flag in section], col_max=50)
    if everything:
        names = [f"--{name}" for name in hcl_opt.FLAGS]
        with page.section("As in hcl-opt"):
            for start in range(0, len(names), 5):
                page.write_text(", ".join(names[start : start + 5]))
    return page.getvalue()
