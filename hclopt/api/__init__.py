"""The Python API, as docs/python.md describes it."""

from hclopt.api.kernel import Kernel
from hclopt.api.module import Module, parse, read
from hclopt.api.passes import define_pass, warn
from hclopt.support.diagnostics import Diagnostic, HcloptError

__all__ = ["Diagnostic", "Error", "Kernel", "Module", "define_pass", "parse", "read", "warn"]

Error = HcloptError
