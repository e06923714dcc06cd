"""Writes a function of affine and scf loops on static memrefs as the same loops in C."""

import math
import re

from hclopt.ir import affine, ops
from hclopt.native.bindings import ir

_TYPES = {"f32": "float", "f64": "double", "index": "long", "i1": "_Bool"}
_INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/", "divs": "/", "rems": "%", "and": "&", "or": "|", "xor": "^"}
_REAL_TESTS = dict(enumerate(("==", ">", ">=", "<", "<=", "!="), 1))
_INTEGER_TESTS = dict(enumerate(("==", "!=", "<", "<=", ">", ">=")))
_CASTS = ("extf", "truncf", "extsi", "trunci", "sitofp", "fptosi", "index_cast")
_PRELUDE = """\
#include <math.h>
#include <stdint.h>
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
static inline long floordiv(long a, long b) { return a < 0 ? -((-a + b - 1) / b) : a / b; }
"""


def translate(function: ir.Operation) -> str:
    writer = _Writer()
    parameters = ", ".join(writer.declaration(each) for each in ops.body(function).arguments)
    return f"{_PRELUDE}void kernel({parameters}) {{\n{writer.block(ops.body(function))}}}\n"


def _scalar(type_: ir.Type) -> str:
    return _TYPES.get(str(type_)) or f"int{type_.width}_t"


class _Writer:
    def __init__(self) -> None:
        self._names: dict[ir.Value, str] = {}

    def name(self, value: ir.Value) -> str:
        return self._names.setdefault(value, f"v{len(self._names)}")

    def declaration(self, value: ir.Value) -> str:
        if isinstance(value.type, ir.MemRefType):
            extents = "".join(f"[{extent}]" for extent in value.type.shape or [1])
            return f"{_scalar(value.type.element_type)} {self.name(value)}{extents}"
        return f"{_scalar(value.type)} {self.name(value)}"

    def block(self, block: ir.Block) -> str:
        return "".join(self._statement(op) + "\n" for op in ops.ops_in(block)[:-1])

    def _expression(self, expression: ir.AffineExpr, inputs: list[str], dimensions: int) -> str:
        expression = expression.maybe_downcast()
        if isinstance(expression, ir.AffineConstantExpr):
            return str(expression.value)
        if isinstance(expression, ir.AffineDimExpr | ir.AffineSymbolExpr):
            return inputs[expression.position + dimensions * isinstance(expression, ir.AffineSymbolExpr)]
        a, b = (self._expression(side, inputs, dimensions) for side in (expression.lhs, expression.rhs))
        return {
            ir.AffineAddExpr: f"({a} + {b})",
            ir.AffineMulExpr: f"({a} * {b})",
            ir.AffineFloorDivExpr: f"floordiv({a}, {b})",
            ir.AffineCeilDivExpr: f"(-floordiv(-({a}), {b}))",
            ir.AffineModExpr: f"({a} - floordiv({a}, {b}) * {b})",
        }[type(expression)]

    def _map(self, map_: ir.AffineMap, operands: list[ir.Value]) -> list[str]:
        return [self._expression(each, list(map(self.name, operands)), map_.n_dims) for each in map_.results]

    def _element(self, op: ir.Operation, operands: list[ir.Value]) -> str:
        buffer, *indices = operands
        subscripts = (
            self._map(op.attributes["map"].value, indices) if "map" in op.attributes else map(self.name, indices)
        )
        return self.name(buffer) + ("".join(f"[{index}]" for index in subscripts) or "[0]")

    def _loop(self, op: ir.Operation) -> str:
        operands, body = list(op.operands), ops.body(op)
        if op.name == "scf.for":
            start, end, step = map(self.name, operands[:3])
        else:
            lows, highs, _ = op.attributes["operandSegmentSizes"]
            start = _fold("max", self._map(op.attributes["lowerBoundMap"].value, operands[:lows]))
            end = _fold("min", self._map(op.attributes["upperBoundMap"].value, operands[lows : lows + highs]))
            step = op.attributes["step"].value
        index, *carried = body.arguments
        initial = operands[len(operands) - len(carried) :]
        before = "".join(f"{self.declaration(a)} = {self.name(b)};\n" for a, b in zip(op.results, initial, strict=True))
        enter = "".join(f"{self.declaration(a)} = {self.name(b)};\n" for a, b in zip(carried, op.results, strict=True))
        inside, yielded = self.block(body), ops.terminator(body).operands
        leave = "".join(f"{self.name(a)} = {self.name(b)};\n" for a, b in zip(op.results, yielded, strict=True))
        i = self.name(index)
        return f"{before}for (long {i} = {start}; {i} < {end}; {i} += {step}) {{\n{enter}{inside}{leave}}}"

    def _statement(self, op: ir.Operation) -> str:
        operands = list(op.operands)
        if op.name in ("affine.for", "scf.for"):
            return self._loop(op)
        if op.name in ("affine.if", "scf.if") and not len(op.results):
            if op.name == "scf.if":
                test = self.name(operands[0])
            else:
                map_, equalities = affine.constraints_of(op)
                sides = zip(self._map(map_, operands), equalities, strict=True)
                test = " && ".join(f"{side} {'==' if is_equal else '>='} 0" for side, is_equal in sides)
            return f"if ({test}) " + " else ".join(f"{{\n{self.block(block)}}}" for block in ops.blocks(op))
        if op.name.endswith(".store"):
            return f"{self._element(op, operands[1:])} = {self.name(operands[0])};"
        if op.name in ("memref.alloca", "memref.alloc", "llvm.mlir.undef"):
            return f"{'static ' * (op.name == 'memref.alloc')}{self.declaration(op.result)};"
        if op.name == "memref.dealloc":
            return ""
        return f"{self.declaration(op.result)} = {self._value(op, operands)};"

    def _value(self, op: ir.Operation, operands: list[ir.Value]) -> str:
        if op.name.endswith(".load"):
            return self._element(op, operands)
        dialect, _, name = op.name.partition(".")
        inputs = list(map(self.name, operands))
        if op.name in ("affine.apply", "affine.min", "affine.max"):
            return _fold(name, self._map(op.attributes["map"].value, operands))
        if dialect == "math":
            function = {"powf": "pow", "absf": "fabs", "absi": "__builtin_abs"}.get(name, name) + "f" * (
                str(op.result.type) == "f32"
            )
            return f"{function}({', '.join(inputs)})"
        if name == "constant":
            value = op.attributes["value"].value
            if isinstance(value, float):
                return (
                    value.hex() if math.isfinite(value) else str(value).replace("inf", "INFINITY").replace("nan", "NAN")
                )
            return str(int(value))
        if name in ("cmpf", "cmpi"):
            test = (_REAL_TESTS if name == "cmpf" else _INTEGER_TESTS)[op.attributes["predicate"].value]
            return f" {test} ".join(inputs)
        if name[:-1] in _INFIX:
            return f" {_INFIX[name[:-1]]} ".join(inputs)
        if extreme := re.fullmatch(r"(min|max)(si|imumf|numf)", name):
            return _fold(extreme[1], inputs)
        if name == "select":
            return "{} ? {} : {}".format(*inputs)
        if name == "negf":
            return f"-{inputs[0]}"
        if name in _CASTS or (name == "extui" and str(operands[0].type) == "i1"):
            return inputs[0]
        if name == "extui":
            return f"(u{_scalar(operands[0].type)}){inputs[0]}"
        raise NotImplementedError(f"no C for '{op.name}'")


def _fold(function: str, arguments: list[str]) -> str:
    return arguments[0] if len(arguments) == 1 else f"{function}({arguments[0]}, {_fold(function, arguments[1:])})"
