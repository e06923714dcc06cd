#!/usr/bin/env bash
# Tests hclopt on conda-forge's LLVM 19. Needs micromamba, or another conda in $CONDA_EXE.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$PWD/build/llvm19
[ -d "$prefix" ] || "${CONDA_EXE:-micromamba}" env create -y -q -p "$prefix" -f environment.yml
"$prefix/bin/python" -m pip install -q pytest pytest-xdist
PYTHONPATH=$PWD "$prefix/bin/python" -m pytest -q test/llvm19
