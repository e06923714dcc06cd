"""A lit suite written for mlir-opt, run with hclopt."""

import importlib.util
import os

import lit.formats

config.name = "my-passes"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.substitutions.append(("mlir-opt", "hclopt"))

# FileCheck, not, count and mlir-runner are installed with hclopt.
tools = [os.path.join(importlib.util.find_spec(name).submodule_search_locations[0], "bin") for name in ("llvm", "mlir")]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
