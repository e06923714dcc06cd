#!/bin/sh
# Lowers every file given, then checks one program's numbers against numpy's.
set -eu
hclopt "$@" --pipeline=lower-llvm --output-dir lowered -j 0 --timeout 60 --werror --diagnostics=github
python -c "import numpy; numpy.savez('expected.npz', result0=[[58, 64], [139, 154]])"
hclopt examples/matmul.mlir --run --check-bounds --expect expected.npz --rtol 1e-6
