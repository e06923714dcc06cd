"""The tests of the fix dialect, in which fix-opt is hclopt with the dialect loaded."""

import importlib.util
import os
import shlex

import lit.formats

config.name = "fix"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]

home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
loads = [f"--load={os.path.join(home, name)}" for name in ("Fix.td", "passes.py", "sink_negations.pdll")]
config.substitutions.append(("fix-opt", shlex.join(["hclopt", *loads, "--meaning=lower-fix"])))

tools = os.path.join(importlib.util.find_spec("llvm").submodule_search_locations[0], "bin")
config.environment["PATH"] = os.pathsep.join([tools, os.environ["PATH"]])
# lit hides these from its tests. They choose the compiler and the cache.
config.environment.update({name: os.environ[name] for name in ("CXX", "XDG_CACHE_HOME") if name in os.environ})
