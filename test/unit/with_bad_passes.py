"""hclopt, with three passes that misbehave on purpose wherever they meet an arith.muli."""

import ctypes
import sys
import time
from dataclasses import dataclass

from hclopt import cli
from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.passes import Pass
from hclopt.pipelines import registry


@dataclass(frozen=True)
class Wrong(Pass):
    anchor = "func.func"

    def run(self, root, report):
        for op in ops.walk(root, ["arith.muli"]):
            ops.replace(op, [Builder.before(op).arith("addi", *op.operands)])


@dataclass(frozen=True)
class Crashing(Pass):
    anchor = "func.func"

    def run(self, root, report):
        if ops.walk(root, ["arith.muli"]):
            ctypes.string_at(8)


@dataclass(frozen=True)
class Hanging(Pass):
    def run(self, root, report):
        if ops.walk(root, ["arith.muli"]):
            time.sleep(600)


sys.modules["hclopt.bad"] = sys.modules[__name__]
registry.PASSES |= {"wrong": "bad:Wrong", "crashing": "bad:Crashing", "hanging": "bad:Hanging"}
cli.main()
