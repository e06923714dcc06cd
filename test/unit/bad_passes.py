"""Passes that misbehave on purpose wherever they meet a product."""

import ctypes
import time

from mlir import ir

import hclopt
from hclopt.ir import ops
from hclopt.ir.builder import Builder


@hclopt.define_pass
def wrong(function):
    for op in ops.walk(function.operation, ["arith.muli"]):
        ops.replace(op, [Builder.before(op).arith("addi", *op.operands)])


@hclopt.define_pass
def crashing(function):
    if ops.walk(function.operation, ["arith.muli"]):
        ctypes.string_at(8)


@hclopt.define_pass(anchor="builtin.module")
def hanging(module):
    if ops.walk(module.operation, ["arith.muli"]):
        time.sleep(600)


@hclopt.define_pass
def invalidating(function):
    for op in ops.walk(function.operation, ["arith.muli"]):
        op.result.set_type(ir.F32Type.get())


@hclopt.define_pass(anchor="builtin.module")
def miscompiling(module):
    for op in ops.walk(module.operation, ["llvm.mul"]):
        op.operands[1] = op.operands[0]


@hclopt.define_pass
def contracting(function):
    for op in ops.walk(function.operation, ["arith.mulf", "arith.addf"]):
        op.attributes["fastmath"] = ir.Attribute.parse("#arith.fastmath<contract>")
