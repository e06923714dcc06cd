"""`--help` and `--version`, neither of which loads MLIR."""

from hclopt import __version__, flags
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
    return f"hclopt {__version__} ({installation.description()})"


def help_page(everything: bool) -> str:
    sections = {**flags.SECTIONS, **({"As in mlir-opt": flags.MLIR_OPT} if everything else {})}
    page = _INTRODUCTION
    for title, section in sections.items():
        width = max(len(flag.usage) for flag in section)
        page += f"\n{title}:\n" + "".join(f"  {flag.usage:<{width}}  {flag.help}\n" for flag in section)
    if everything:
        import textwrap

        from hclopt import hcl_opt

        names = ", ".join(f"--{name}" for name in hcl_opt.FLAGS)
        page += "\nAs in hcl-opt:\n" + textwrap.indent(textwrap.fill(names, 100, break_on_hyphens=False), "  ")
    return page.rstrip()
