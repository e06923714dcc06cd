"""A lit suite written for mlir-opt, run with hclopt."""

import importlib.util
import os

import lit.formats

config.name = "my-passes"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.substitutions.append(("mlir-opt", "hclopt"))

# FileCheck, not and count are installed with hclopt.
llvm = importlib.util.find_spec("llvm").submodule_search_locations[0]
config.environment["PATH"] = os.pathsep.join([os.path.join(llvm, "bin"), os.environ["PATH"]])
