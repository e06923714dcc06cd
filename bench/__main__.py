"""Measures hclopt against its peers, and prints the tables of the manual."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

TABLES = ("dataflow", "dialects", "driver", "estimates", "kernels", "libraries", "models", "served")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="measure only the kernels, and take them from here")
    parser.add_argument("--table", choices=TABLES, help="measure only this table")
    parser.add_argument("--only", default="", metavar="WORD", help="measure only the rows whose title has this")
    parser.add_argument("--peer", default="mlir-opt-22")
    parser.add_argument("--lit", type=Path, metavar="FOLDER", help="time these tests of mlir-opt in the served table")
    parser.add_argument("--cpu", default="native", help="compile kernels that have a C file beside them for this CPU")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the exported models here, for next time")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw the kernels' table")
    wanted = parser.parse_args()
    # OpenBLAS may be set to a slower kernel, or take a new CPU for an older one.
    if (cpus := Path("/proc/cpuinfo")).exists() and "avx512bw" in cpus.read_text():
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"
    for name in [wanted.table] if wanted.table else ["kernels"] if wanted.folder else TABLES:
        with tempfile.TemporaryDirectory() as scratch:
            # Only now, because a child's peak memory counts what this process has loaded.
            importlib.import_module(f"bench.{name}").measure(wanted, Path(scratch))
        print()


if __name__ == "__main__":
    main()
