# hclopt on conda-forge's build of MLIR. docs/install.md has the two commands, and what that older LLVM cannot do.
name: hclopt
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - mlir-python-bindings=19.1.7
  - click>=8.1
  - ml_dtypes>=0.5
  - numpy>=1.24
  - rich>=13
  - webencodings>=0.5
  - pip
  - pip:
      - islpy>=2025.2
